package step

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/skilltree"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// The limits of {source}.
const (
	maxSourceBytes = 1 << 30
	maxSourceFiles = 200_000
)

// A source is the commit's tracked files, laid out for helpers.
type source struct {
	dir string
	evidence.SourceTree
}

// layOutSource writes the commit's files into a new folder. It writes no link:
// one that stays in the commit becomes a copy, and any other is left out.
func (r *Runner) layOutSource() (*source, error) {
	if r.opts.Checkout == nil {
		return nil, inputError{errors.New("{source} has no value: there is no checkout")}
	}
	checkout := r.opts.Checkout()
	if err := checkout.Err(); err != nil {
		return nil, fmt.Errorf("{source} cannot be read from the commit: %w", err)
	} else if cause := checkout.Tree.NotCompared; cause != "" {
		return nil, inputError{fmt.Errorf("{source} has no value: %s", strings.TrimSuffix(cause, " to compare with"))}
	}
	all, err := checkout.Measure(checkout.Tree.Files)
	if err != nil {
		return nil, fmt.Errorf("{source} cannot be read from the commit: %w", err)
	}
	files, err := sourceFiles(all)
	if err != nil {
		return nil, inputError{fmt.Errorf("{source} cannot be made: %w", err)}
	}
	s := &source{SourceTree: evidence.SourceTree{Files: len(files), LeftOut: len(checkout.Tree.Files) - len(files)}}
	if s.dir, err = r.workspace.folder("source"); err != nil {
		return nil, err
	}
	s.Digest, err = writeSource(checkout, files, s.dir)
	return s, err
}

// sourceFiles chooses the files to write, and checks them against the limits.
func sourceFiles(all []sourcetree.Blob) (files []sourcetree.Blob, err error) {
	var size int64
	for _, f := range all {
		parts := strings.Split(f.Path, "/")
		switch {
		case f.Mode == sourcetree.Link || f.Mode == sourcetree.Submodule:
			continue // it leads out, or is not checked out
		case f.Unknown != "":
			return nil, fmt.Errorf("%.200q cannot be read: %s", f.Path, f.Unknown)
		case !filepath.IsLocal(f.Path) || slices.ContainsFunc(parts, isReservedName):
			return nil, fmt.Errorf("the commit has the path %.200q, which git itself would not check out", f.Path)
		}
		files, size = append(files, f), size+f.Size
		if size > maxSourceBytes || len(files) > maxSourceFiles {
			return nil, fmt.Errorf("the commit is past the limit of %s or %d files", config.Size(maxSourceBytes), maxSourceFiles)
		}
	}
	return files, nil
}

func isReservedName(name string) bool {
	return name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git")
}

// writeSource writes the files, and returns their digest.
func writeSource(checkout *git.Checkout, files []sourcetree.Blob, dir string) (digest string, err error) {
	sums := make(map[string]string, len(files))
	readErr := checkout.Blobs(files, func(f sourcetree.Blob, data []byte) {
		if err != nil {
			return
		}
		mode := fs.FileMode(0o644)
		if f.Mode == sourcetree.Executable {
			mode = 0o755
		}
		sums[f.Path] = fsx.Sum(data)
		if cause := fsx.WriteReadable(dir, filepath.FromSlash(f.Path), data, mode); cause != nil {
			err = fmt.Errorf("{source} cannot be made: %.200q: %w", f.Path, fsx.Cause(cause))
			if errors.Is(cause, fs.ErrExist) || errors.Is(cause, syscall.ENOTDIR) || errors.Is(cause, syscall.ENAMETOOLONG) {
				err = inputError{err} // the commit's fault, not the machine's
			}
		}
	})
	if readErr != nil {
		return "", fmt.Errorf("{source} cannot be read from the commit: %w", readErr)
	}
	return skilltree.Digest(sums), err
}
