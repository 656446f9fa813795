package candidate

import (
	"context"

	"github.com/skillgate/skillgate/checks/dist"
)

// A Scan is the gate's own reading of the archives, running in the background.
type Scan struct {
	done     chan struct{}
	archives []*dist.Archive
	err      error
}

// Scan starts the one pass over every member of every file.
func (files Files) Scan(ctx context.Context, opts dist.Options) *Scan {
	s, sources := &Scan{done: make(chan struct{})}, files.Sources()
	go func() {
		defer close(s.done)
		if s.archives, s.err = dist.Read(ctx, sources, opts); s.err != nil {
			s.archives = nil
		}
	}()
	return s
}

// Wait returns one archive for each file, in order, or none and an error.
func (s *Scan) Wait() ([]*dist.Archive, error) {
	<-s.done
	return s.archives, s.err
}
