// Package skilldir puts a skill into a repository's skills folder and, for a new
// one, its step into the configuration. A failure leaves both as they were.
package skilldir

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// A File is a file to write. Its Path is relative to the skill, with slashes.
type File struct {
	Path       string
	Data       []byte
	Executable bool
}

// Placed is a skill that was written.
type Placed struct {
	Dir string
	// Warnings are the ways in which it breaks the Agent Skills specification.
	Warnings   []string
	madeParent bool
}

// CheckName accepts the names that suit both a skill and a step.
func CheckName(name string) error {
	if len(name) > 64 || !regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(name) {
		return fault.Usagef("%.80q cannot name a skill; use at most 64 lower-case letters and digits, with single hyphens between", name)
	}
	return nil
}

// Place writes files as skills/NAME below dir, where it appears by one rename.
func Place(dir, name string, files []File) (_ *Placed, err error) {
	parent := filepath.Join(dir, "skills")
	if err := cmp.Or(CheckName(name), checkInside(dir, parent)); err != nil {
		return nil, err
	}
	p := &Placed{Dir: filepath.Join(parent, name)}
	if _, err := os.Lstat(p.Dir); err == nil {
		return nil, fault.Usagef("%s exists already, and nothing is overwritten; remove or rename it first", p.Dir)
	}
	p.madeParent = os.Mkdir(parent, 0o777) == nil
	defer func() {
		if err != nil {
			err = errors.Join(err, p.removeParent())
		}
	}()
	temp, err := tempdir.NewIn(parent, "skill", 0o700)
	if err != nil {
		return nil, fault.Usagef("cannot write in %s: %w", parent, fsx.Cause(err))
	}
	defer func() { _ = temp.Remove() }() // else a later run sweeps it
	staged := filepath.Join(temp.Path, name)
	for _, f := range files {
		path, mode := filepath.Join(staged, filepath.FromSlash(f.Path)), fs.FileMode(0o666)
		if f.Executable {
			mode = 0o777
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), fsx.Create(os.OpenFile, path, mode, bytes.NewReader(f.Data))); err != nil {
			return nil, err
		}
	}
	tree, err := skill.Read(staged)
	if err != nil {
		return nil, fault.Usagef("skill %s: %w", name, errors.Unwrap(err))
	}
	p.Warnings = tree.Warnings()
	return p, os.Rename(staged, p.Dir)
}

func (p *Placed) undo() error { return errors.Join(os.RemoveAll(p.Dir), p.removeParent()) }

func (p *Placed) removeParent() error {
	if !p.madeParent {
		return nil
	}
	return os.Remove(filepath.Dir(p.Dir))
}

// checkInside refuses a path that a link leads out of the checkout around dir.
func checkInside(dir, path string) error {
	if _, inside := fsx.Within(cmp.Or(locate.Checkout(dir), dir), path); !inside {
		return fault.Usagef("%s is a link out of the repository, where nothing is written", path)
	}
	return nil
}
