package gate

import (
	"context"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
)

// A scan is the gate's own reading of the archives, under way.
type scan struct {
	done     chan struct{}
	archives []*dist.Archive
	contents checks.Contents
	err      error
}

func startScan(ctx context.Context, files heldFiles, report func(Progress)) *scan {
	s := &scan{done: make(chan struct{})}
	sources := files.sources()
	go func() {
		defer close(s.done)
		s.archives, s.err = dist.Read(ctx, sources, dist.Options{Inspect: s.contents.Inspect, Progress: reading(report, "archives")})
	}()
	return s
}

func (s *scan) wait() ([]*dist.Archive, error) {
	<-s.done
	if s.err != nil {
		return nil, s.err
	}
	return s.archives, nil
}
