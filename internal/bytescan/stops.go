package bytescan

// Stops are the bytes that end a run of text: each is at the index of its low
// four bits, so no two may share those. They are ASCII, and include the zero
// byte unless index 0 has another value.
type Stops [16]byte

var brackets = [256]int8{'(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1}

// Run returns how many bytes of data come before a stop, and how many more
// brackets open than close in them.
func (s *Stops) Run(data []byte) (n, opened int) {
	if vector && len(data) >= 64 {
		if n, opened = runBlocks(s, data); n < len(data)&^63 {
			return n, opened
		}
	}
	return s.runBytes(data, n, opened)
}

func (s *Stops) runBytes(data []byte, from, before int) (n, opened int) {
	for n, opened = from, before; n < len(data) && s[data[n]&15] != data[n]; n++ {
		opened += int(brackets[data[n]])
	}
	return n, opened
}
