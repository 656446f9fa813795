// Package watch enforces the limits of a running command.
package watch

// An Output is a writer that keeps the first Limit bytes.
type Output struct {
	Limit int64
	// Full, if set, is called once, when a byte beyond the limit arrives.
	Full func()

	// Bytes and Overflowed may be read once writing has ended.
	Bytes      []byte
	Overflowed bool
}

// Write never fails, so that the command is not left blocked on a full pipe.
func (o *Output) Write(p []byte) (int, error) {
	keep := min(int64(len(p)), o.Limit-int64(len(o.Bytes)))
	o.Bytes = append(o.Bytes, p[:keep]...)
	if keep < int64(len(p)) && !o.Overflowed {
		o.Overflowed = true
		if o.Full != nil {
			o.Full()
		}
	}
	return len(p), nil
}
