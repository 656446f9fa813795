package dist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/each"
)

// ErrUnsound is wrapped by the errors of Extract that are the archive's fault.
var ErrUnsound = errors.New("cannot be unpacked safely")

const (
	// maxDepth bounds the work that one name can cause: os.Root walks from its
	// top for each folder that it makes.
	maxDepth = 128
	maxPart  = 255
)

// Extract unpacks f into dir, within the limits of Read. It makes only folders
// and regular files, with the mode 0755 or 0644, and replaces nothing that was
// there. An sdist's links and devices are left out; a wheel's become files, as
// they do when pip installs it.
//
// A path that would leave dir, or any fault but [Policy], is an error that wraps
// [ErrUnsound]. After an error, the caller should discard what dir holds.
func Extract(ctx context.Context, f File, dir *os.Root) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	x := &extraction{dir: dir, archive: f.Name, fail: fail, made: map[string]MemberType{".": Directory}}
	archives, err := Read(ctx, []File{f}, Options{Inspect: x.inspect})
	if err != nil {
		return err
	}
	if faults := each.Filter(archives[0].Faults, func(f Fault) bool { return f.Kind != Policy }); faults != nil {
		return x.refuse(faults[0].Member, faults[0].Message)
	}
	for _, m := range each.Filter(archives[0].Members, func(m Member) bool { return m.Type == Directory }) {
		name, err := x.localName(m.Name)
		if err == nil {
			err = cmp.Or(ctx.Err(), x.makeFolder(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type extraction struct {
	dir     *os.Root
	archive string
	fail    context.CancelCauseFunc

	mu   sync.Mutex
	made map[string]MemberType
}

func (x *extraction) refuse(member, why string) error {
	if member != "" {
		why = fmt.Sprintf("%q: %s", member, why)
	}
	return fmt.Errorf("%s %w: %s", x.archive, ErrUnsound, why)
}

func (x *extraction) localName(member string) (string, error) {
	name, parts := path.Clean(member), strings.Split(member, "/")
	if !filepath.IsLocal(name) || strings.ContainsAny(member, "\\\x00") || slices.Contains(parts, "..") {
		return "", x.refuse(member, "its path could leave the folder")
	}
	if slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxPart }) {
		return "", x.refuse(member, fmt.Sprintf("a part of its path is longer than the %d bytes that file systems allow", maxPart))
	}
	return name, nil
}

func (x *extraction) inspect(a *Archive, m *Member) Inspector {
	if a.Kind == Sdist && m.Type != Regular {
		return nil
	}
	file, err := x.create(m)
	if err != nil {
		x.fail(err)
		return nil
	}
	return &extractedFile{file, x.fail}
}

func (x *extraction) create(m *Member) (*os.File, error) {
	name, err := x.localName(m.Name)
	if err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.makeFolder(path.Dir(name)); err != nil {
		return nil, err
	}
	if earlier, ok := x.made[name]; ok {
		if earlier == Directory {
			return nil, x.refuse(name, "is both a file and a folder")
		}
		// In a tar, a later member replaces an earlier one.
		if kind, _, _ := ParseName(x.archive); kind != Sdist {
			return nil, x.refuse(name, "two members have this path")
		}
		if err := x.dir.Remove(name); err != nil {
			return nil, err
		}
	}
	x.made[name] = Regular
	mode := fs.FileMode(0o644)
	if m.Mode&0o111 != 0 {
		mode = 0o755
	}
	return x.dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

func (x *extraction) makeFolder(name string) error {
	if earlier, ok := x.made[name]; ok {
		if earlier != Directory {
			return x.refuse(name, "is both a file and a folder")
		}
		return nil
	}
	if strings.Count(name, "/") >= maxDepth {
		return x.refuse(name, fmt.Sprintf("is nested deeper than the limit of %d folders", maxDepth))
	}
	if len(x.made) > 2*maxMembers {
		return x.refuse("", fmt.Sprintf("makes more than the limit of %d files and folders", 2*maxMembers))
	}
	if err := x.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	x.made[name] = Directory
	return x.dir.MkdirAll(name, 0o755)
}

// An extractedFile ends the extraction if it cannot be written.
type extractedFile struct {
	file *os.File
	fail context.CancelCauseFunc
}

func (f *extractedFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if err != nil {
		f.fail(err)
	}
	return n, err
}

func (f *extractedFile) Close() {
	if err := f.file.Close(); err != nil {
		f.fail(err)
	}
}
