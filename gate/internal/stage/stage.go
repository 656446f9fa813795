// Package stage makes the folder of accepted files, which appears whole or not at all.
package stage

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

// Validate refuses a stage folder whose use would touch a user's files.
func Validate(stage, distDir, evidenceDir string) error {
	switch {
	case stage == "":
		return nil
	case fsx.Overlap(stage, distDir):
		return fault.Usagef("the stage folder %s overlaps %s, which is never written; choose another", stage, distDir)
	case fsx.Overlap(stage, evidenceDir):
		return fault.Usagef("the stage folder %s overlaps the evidence folder %s; choose another", stage, evidenceDir)
	case fsx.Resolve(stage) == fsx.Resolve("."):
		return fault.Usagef("the stage folder cannot be the working directory, since it is replaced; name a subfolder")
	}
	if _, err := os.Lstat(stage); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if info, err := os.Stat(stage); err != nil || !info.IsDir() {
		return fault.Usagef("the stage folder %s must be absent or an empty folder, and it is neither", stage)
	}
	if entries, err := os.ReadDir(stage); err != nil || len(entries) > 0 {
		return fault.Usagef("the stage folder %s is not empty; remove it, or choose another", stage)
	}
	return nil
}

// A Stage is a folder of accepted files. It is filled under another name, and
// appears by one rename.
type Stage struct {
	target string
	// Draft is the folder to fill.
	Draft string
}

// New makes the draft of a stage at dir. The stage is not nil, even with an error.
func New(dir string) (*Stage, error) {
	target := fsx.Resolve(dir)
	s := &Stage{target: target, Draft: filepath.Join(filepath.Dir(target), ".skillgate-stage-"+rand.Text())}
	if err := os.MkdirAll(s.Draft, 0o777); err != nil {
		return s, fmt.Errorf("no folder can be made beside the stage, which appears by a rename: %w", fsx.Cause(err))
	}
	return s, nil
}

// Commit makes the stage appear.
func (s *Stage) Commit() error {
	// Remove takes a folder only if it is still empty.
	if info, err := os.Lstat(s.target); err == nil {
		if !info.IsDir() {
			return fs.ErrExist
		}
		if err := os.Chmod(s.Draft, info.Mode().Perm()); err != nil {
			return err
		}
		if err := os.Remove(s.target); err != nil {
			return fmt.Errorf("the stage folder cannot be replaced (%s); name a new folder inside it", fsx.Cause(err).Error())
		}
	}
	return os.Rename(s.Draft, s.target)
}

// Withdraw takes a committed stage back, for Close to remove.
func (s *Stage) Withdraw() error { return os.Rename(s.target, s.Draft) }

// Close removes a stage that was not committed.
func (s *Stage) Close() {
	_ = os.RemoveAll(s.Draft) // the run's own result matters more than this
}
