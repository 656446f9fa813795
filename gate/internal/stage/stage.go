// Package stage makes the folder of accepted files, which appears whole or not at all.
package stage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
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
	temp   *tempdir.Dir // holds Draft
	// Draft is the folder to fill.
	Draft string
}

// New makes the draft of a stage at dir, and removes the drafts that dead runs
// left beside it. The stage is not nil, even with an error.
func New(dir string) (*Stage, error) {
	s := &Stage{target: fsx.Resolve(dir)}
	parent := filepath.Dir(s.target)
	tempdir.Sweep(parent)
	err := os.MkdirAll(parent, 0o777)
	if err == nil {
		s.temp, err = tempdir.NewIn(parent, "stage", 0o777)
	}
	if err != nil {
		return s, fmt.Errorf("no folder can be made beside the stage, which appears by a rename: %w", fsx.Cause(err))
	}
	s.Draft = filepath.Join(s.temp.Path, "files")
	return s, os.Mkdir(s.Draft, 0o777)
}

// Fingerprint identifies the files in dir by name, size and time of writing,
// which a rename of dir keeps. It is empty if there are none, or it cannot tell.
func Fingerprint(dir string) string {
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) == 0 {
		return ""
	}
	var list []byte
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return ""
		}
		list = fmt.Appendf(list, "%q %d %d\n", info.Name(), info.Size(), info.ModTime().UnixNano())
	}
	return fsx.Sum(list)
}

// Reclaim removes the stage at dir if it is exactly the one that a dead run made.
// If that fails, Validate says that the folder is not empty.
func Reclaim(dir, fingerprint string) {
	if fingerprint == "" || Fingerprint(dir) != fingerprint {
		return
	}
	s, err := New(dir)
	if err == nil && os.Remove(s.Draft) == nil {
		_ = s.Withdraw()
	}
	s.Close()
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
	_ = s.temp.Remove() // the run's own result matters more than this
}
