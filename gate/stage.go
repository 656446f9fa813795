package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

// checkStage refuses a stage folder whose use would touch a user's files.
func checkStage(stage, distDir, evidenceDir string) error {
	switch {
	case stage == "":
		return nil
	case fsx.Overlap(stage, distDir):
		return fault.Usagef("the stage folder %s overlaps %s, which is never written; choose another", stage, distDir)
	case fsx.Overlap(stage, evidenceDir):
		return fault.Usagef("the stage folder %s overlaps the evidence folder %s; choose another", stage, evidenceDir)
	}
	if fsx.Resolve(stage) == fsx.Resolve(".") {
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

// A stage is a folder of accepted files. It is filled under another name, and
// appears by one rename.
type stage struct {
	target string
	draft  string
}

func newStage(dir string) (*stage, error) {
	target := fsx.Resolve(dir)
	s := &stage{target: target, draft: filepath.Join(filepath.Dir(target), ".skillgate-stage-"+rand.Text())}
	if err := os.MkdirAll(s.draft, 0o777); err != nil {
		return s, fmt.Errorf("no folder can be made beside the stage, which appears by a rename: %w", fsx.Cause(err))
	}
	return s, nil
}

func (s *stage) commit() error {
	// Remove takes a folder only if it is still empty.
	if info, err := os.Lstat(s.target); err == nil {
		if !info.IsDir() {
			return fs.ErrExist
		}
		if err := os.Chmod(s.draft, info.Mode().Perm()); err != nil {
			return err
		}
		if err := os.Remove(s.target); err != nil {
			return fmt.Errorf("the stage folder cannot be replaced (%s); name a new folder inside it", fsx.Cause(err).Error())
		}
	}
	return os.Rename(s.draft, s.target)
}

// withdraw takes a committed stage back, for close to remove.
func (s *stage) withdraw() error { return os.Rename(s.target, s.draft) }

// close removes a stage that was not committed. A nil stage is no stage.
func (s *stage) close() {
	if s != nil {
		_ = os.RemoveAll(s.draft) // the run's own result matters more than this
	}
}

// hash returns the files' checksums, in order. With a stage, they are the
// checksums of the copies that it makes there.
func (files heldFiles) hash(ctx context.Context, s *stage, progress *meter) ([]string, error) {
	sums := make([]string, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, h := range files {
		group.Go(func() (err error) {
			content := progress.watch(h.reader())
			if s == nil {
				_, sums[i], err = fsx.Copy(ctx, io.Discard, content)
			} else {
				sums[i], err = copyTo(ctx, filepath.Join(s.draft, h.name()), content)
			}
			return err
		})
	}
	return sums, group.Wait()
}
