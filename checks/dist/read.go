package dist

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"

	"github.com/skillgate/skillgate/internal/each"
)

// Options adjust Read. The zero value is ready to use.
type Options struct {
	// Progress is told how much of the files' total size is done. Calls come
	// one at a time, done never falls, and on success it ends at total.
	Progress func(done, total int64)

	// Inspect is called before each member that has content is unpacked, from
	// many goroutines at once, and returns nil if it has no interest. Of a it
	// may read only Name, Kind, Size, Project and Version, and it must not keep
	// m after Close. Until then, m.Size is only what the archive declares.
	Inspect func(a *Archive, m *Member) Inspector

	// SpareCore, if not nil, leaves one of several cores to other work until it is closed.
	SpareCore <-chan struct{}
}

// An Inspector sees one member's bytes as they are unpacked, in order, on one
// goroutine.
type Inspector interface {
	// Write must not keep or change its argument. Returning an error declines
	// the rest of the member, and is no fault.
	io.Writer
	// Close is always called, once the member's Read, Size and SHA256 are final.
	Close()
}

// Read reads the files in parallel, and returns their archives in the same
// order. It fails only if ctx ends or a file cannot be read; for a file shorter
// than its Size, the error wraps [io.ErrUnexpectedEOF].
func Read(ctx context.Context, files []File, opts Options) ([]*Archive, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &run{ctx: ctx, fail: fail, opts: opts, pool: newPool()}
	r.originals.plan(files)
	scans := each.Map(files, r.start)
	r.pool.drain(ctx, opts.SpareCore)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if opts.Progress != nil {
		opts.Progress(r.total, r.total)
	}
	return each.Map(scans, (*scan).finish), nil
}

// A run is one call of Read.
type run struct {
	ctx      context.Context
	fail     context.CancelCauseFunc
	opts     Options
	pool     *pool
	retained atomic.Int64 // counted toward maxRetainedSize

	originals originals

	total    int64
	progress sync.Mutex // guards fetched, and orders the calls of Progress
	fetched  int64
}

// How much longer it takes to unpack a byte of a file than to hash it.
const inflateCost = 8

func (r *run) start(f File) *scan {
	a := &Archive{Name: f.Name, Size: f.Size}
	a.Kind, a.Project, a.Version = ParseName(f.Name)
	s := &scan{run: r, Archive: a, data: f.Data}
	r.total += f.Size
	r.pool.add(f.Size, s.hashFile)
	switch a.Kind {
	case Wheel:
		// Listing comes first, because it is what finds the large members.
		r.pool.add(math.MaxInt64, s.readWheel)
	case Sdist:
		r.pool.add(f.Size*inflateCost, s.readSdist)
	default:
		s.stop(faultf(Damaged, "", "is neither a wheel (.whl) nor an sdist (.tar.gz)"))
	}
	return s
}

func (r *run) advance(n int) {
	if r.opts.Progress == nil {
		return
	}
	r.progress.Lock()
	defer r.progress.Unlock()
	const step = 1 << 20
	before := r.fetched
	if r.fetched += int64(n); r.fetched/step != before/step {
		// Each byte is fetched twice: to hash the file, and to unpack it.
		r.opts.Progress(min(r.fetched/2, r.total), r.total)
	}
}

// retain accounts for memory that outlives the run.
func (r *run) retain(n int64) *Fault {
	if r.retained.Add(n) > maxRetainedSize {
		return faultf(Limit, "", "the release's member lists and metadata take more than the limit of %d MiB", maxRetainedSize>>20)
	}
	return nil
}

// A scan is the reading of one archive. One job lists it, and only that job
// adds to faults; the jobs that unpack a wheel each own some of its entries.
type scan struct {
	*run
	*Archive
	data    io.ReaderAt
	faults  faultList
	entries []zipEntry // a wheel's, parallel to Members
}

// ReadAt reads the file. A failure ends the whole run, so the parsers need not
// tell it from damage: their faults are then never seen.
func (s *scan) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.data.ReadAt(p, offset)
	if n == len(p) {
		return n, nil
	}
	if err == nil || errors.Is(err, io.EOF) {
		err = fmt.Errorf("it is shorter than the %d bytes it had: %w", s.Size, io.ErrUnexpectedEOF)
	}
	s.fail(fmt.Errorf("reading %s: %w", s.Name, err))
	return n, err
}

// stop records the fault that ends the listing of members.
func (s *scan) stop(f *Fault) {
	s.faults.add(f)
	s.Partial = true
}

// addMember adds a member to the list, unless that passes a limit.
func (s *scan) addMember(m Member) *Fault {
	if len(s.Members) == maxMembers {
		return tooManyMembers()
	}
	if n := max(len(m.Name), len(m.Link)); n > MaxNameLength {
		return faultf(Limit, fmt.Sprintf("%.100s", m.Name), "its name or link target has %d bytes, more than the limit of %d", n, MaxNameLength)
	}
	if f := s.retain(int64(memberOverhead + len(m.Name) + len(m.Link))); f != nil {
		return f
	}
	s.Members = append(s.Members, m)
	return nil
}

// mayKeep reports whether a member's content fits in memory, adding a fault if not.
func (s *scan) mayKeep(m *Member, limit int64) bool {
	if m.Size > limit {
		s.faults.addf(Limit, m.Name, "has %d bytes, more than the limit of %d MiB", m.Size, limit>>20)
		return false
	}
	f := s.retain(m.Size)
	s.faults.add(f)
	return f == nil
}

func (s *scan) setMetadata(m *Member) {
	if m == nil || m.Content == nil {
		return
	}
	metadata, whole := parseMetadata(m.Name, string(m.Content))
	if !whole {
		s.faults.addf(Limit, m.Name, "has more than the limit of %d headers", maxMetadataFields)
	} else if f := s.retain(m.Size + int64(len(metadata.Fields))*fieldOverhead); f != nil {
		s.faults.add(f)
	} else {
		s.Metadata = metadata
	}
}

func (s *scan) hashFile(w *worker) {
	sum := sha256.New()
	if _, err := w.open(s, 0, s.Size).WriteTo(sum); err == nil {
		s.SHA256 = hex.EncodeToString(sum.Sum(nil))
	}
}

func (s *scan) finish() *Archive {
	for i := range s.entries {
		s.faults.add(s.entries[i].fault)
	}
	s.Faults = s.faults.all()
	return s.Archive
}
