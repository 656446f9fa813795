package step

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// A workspace is the run's one temporary folder, which only its owner can enter.
type workspace struct {
	*tempdir.Dir
	root string // with links resolved
}

func newWorkspace() (workspace, error) {
	root, err := tempdir.New("run")
	if err != nil {
		return workspace{}, fmt.Errorf("nothing can be made in the temporary folder (TMPDIR): %w", fsx.Cause(err))
	}
	return workspace{root, fsx.Resolve(root.Path)}, nil
}

// folder makes a new folder that a sandbox's user can read.
func (w workspace) folder(kind string) (string, error) {
	dir, err := os.MkdirTemp(w.root, kind+"-")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

// inputs are a candidate and its manifest, laid out for a helper.
type inputs struct {
	files       candidate.Files
	scan        *candidate.Scan // of files
	members     int             // in all files; 0 until the scan has been waited for
	distDir     string
	assets      candidate.Files
	assetsDir   string
	manifestDir string
	unpackedDir string // empty until a step asks for it
}

// wait returns the scan's archives, and counts their members.
func (in *inputs) wait() ([]*dist.Archive, error) {
	archives, err := in.scan.Wait()
	in.members = 0
	for _, a := range archives {
		in.members += len(a.Members)
	}
	return archives, err
}

func (w workspace) layOut(ctx context.Context, files candidate.Files, manifest []byte) (in *inputs, err error) {
	in = &inputs{files: files}
	if in.distDir, err = w.folder("dist"); err != nil {
		return nil, err
	}
	if in.manifestDir, err = w.layOutManifest(manifest); err != nil {
		return nil, err
	}
	return in, files.Flatten(ctx, in.distDir)
}

func (w workspace) layOutManifest(manifest []byte) (string, error) {
	dir, err := w.folder("manifest")
	if err != nil {
		return "", err
	}
	return dir, fsx.WriteReadable(dir, evidence.ManifestName, manifest, 0o644)
}

// unpack extracts the files, once, each into a folder of its own name.
func (in *inputs) unpack(ctx context.Context, w workspace) (string, error) {
	if in.unpackedDir != "" {
		return in.unpackedDir, nil
	}
	dir, err := w.folder("unpacked")
	if err != nil {
		return "", err
	}
	for _, file := range in.files.Sources() {
		if err := extract(ctx, file, filepath.Join(dir, file.Name)); err != nil {
			return "", err
		}
	}
	in.unpackedDir = dir
	return dir, nil
}

func extract(ctx context.Context, file dist.File, dir string) error {
	if err := errors.Join(os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = dist.Extract(ctx, file, root)
	if errors.Is(err, dist.ErrUnsound) {
		return inputError{err}
	}
	return err
}

// wheelhouse lays out the distributions of a step's wheelhouse, flat, and
// nothing else that lies there. With no wheelhouse the folder is empty.
func (r *Runner) wheelhouse(ctx context.Context, given string) (string, error) {
	dir, err := r.workspace.folder("wheelhouse")
	if err != nil || given == "" {
		return dir, err
	}
	if info, err := os.Stat(r.config.Locate(given)); err != nil || !info.IsDir() {
		return "", inputError{fmt.Errorf("its wheelhouse %s is not a folder", given)}
	}
	wheels, err := candidate.OpenFiles(ctx, r.config.Locate(given))
	if err != nil {
		return "", err
	}
	defer wheels.Close()
	return dir, wheels.Files.Flatten(ctx, dir)
}
