package docker

import (
	"bytes"
	"io"
	"strconv"

	"github.com/skillgate/skillgate/gate/internal/host/watch"
)

// maxCLIOutput is how much is kept of text that is not the command's.
const maxCLIOutput = 8 << 10

// A frame is a writer that passes on what lies between two marks. So the CLI's
// own messages are not taken for the command's, nor a cut stream for a whole one.
type frame struct {
	// done is closed once the end mark and the status after it have come.
	opened, closed, done chan struct{}
	// before may be read once opened is closed, and after once writing has ended.
	before, after watch.Output

	start, end []byte
	body       io.Writer
	pending    []byte // what may be the beginning of the next mark
}

func newFrame(start, end string, body io.Writer) *frame {
	done := make(chan struct{})
	return &frame{
		opened: make(chan struct{}), closed: make(chan struct{}), done: done,
		before: watch.Output{Limit: maxCLIOutput},
		after:  watch.Output{Limit: 3, Full: func() { close(done) }},
		start:  []byte(start), end: []byte(end), body: body,
	}
}

// part returns where bytes go now, the mark that ends that, and the channel to close then.
func (f *frame) part() (to io.Writer, mark []byte, passed chan struct{}) {
	switch {
	case !isClosed(f.opened):
		return &f.before, f.start, f.opened
	case !isClosed(f.closed):
		return f.body, f.end, f.closed
	}
	return &f.after, nil, nil
}

func (f *frame) Write(p []byte) (int, error) {
	f.pending = append(f.pending, p...)
	for {
		to, mark, passed := f.part()
		text, rest, found := bytes.Cut(f.pending, mark)
		if mark == nil || !found {
			keep := min(len(mark), len(f.pending))
			for !bytes.HasSuffix(f.pending, mark[:keep]) {
				keep--
			}
			_, err := to.Write(f.pending[:len(f.pending)-keep])
			f.pending = append(f.pending[:0], mark[:keep]...)
			return len(p), err
		}
		if _, err := to.Write(text); err != nil {
			return 0, err
		}
		f.pending = rest
		close(passed)
	}
}

// flush passes on what was held back, once no more will come.
func (f *frame) flush() {
	to, _, _ := f.part()
	_, _ = to.Write(f.pending) // a watch.Output never fails
	f.pending = nil
}

// status reads the three digits that stand between the end mark and a full stop.
func (f *frame) status() (code int, ok bool) {
	n, err := strconv.ParseUint(string(f.after.Bytes), 10, 8)
	return int(n), err == nil && f.after.Overflowed
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
