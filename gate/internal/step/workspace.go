package step

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// A workspace is the run's one temporary folder, which only its owner can enter.
type workspace struct{ root string }

func newWorkspace() (*workspace, error) {
	root, err := os.MkdirTemp("", "skillgate-")
	if err != nil {
		return nil, fmt.Errorf("nothing can be made in the temporary folder (TMPDIR): %w", fsx.Cause(err))
	}
	return &workspace{root: fsx.Resolve(root)}, nil
}

// folder makes a new folder that a sandbox's user can read.
func (w *workspace) folder(kind string) (string, error) {
	dir, err := os.MkdirTemp(w.root, kind+"-")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

// close removes the workspace. A nil workspace is none.
func (w *workspace) close() {
	if w != nil {
		_ = sandbox.RemoveAll(w.root) // the run's own result matters more than this
	}
}

// inputs are a candidate and its manifest, laid out for a helper.
type inputs struct {
	files       candidate.Files
	scan        *candidate.Scan // of files
	distDir     string
	manifestDir string
	unpackedDir string // empty until a step asks for it
}

func (w *workspace) layOut(ctx context.Context, files candidate.Files, manifest []byte) (in *inputs, err error) {
	in = &inputs{files: files}
	if in.distDir, err = w.folder("dist"); err != nil {
		return nil, err
	}
	if in.manifestDir, err = w.layOutManifest(manifest); err != nil {
		return nil, err
	}
	return in, files.Flatten(ctx, in.distDir)
}

func (w *workspace) layOutManifest(manifest []byte) (string, error) {
	dir, err := w.folder("manifest")
	if err != nil {
		return "", err
	}
	return dir, writeReadable(dir, evidence.ManifestName, manifest)
}

// writeReadable writes a file below dir that every user can read, whatever the umask.
func writeReadable(dir, name string, data []byte) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
		if err := os.Chmod(filepath.Join(dir, parent), 0o755); err != nil {
			return err
		}
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}
