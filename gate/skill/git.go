package skill

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/fsx"
)

// Ignored returns the files of tree, read from dir, that git ignores and does
// not track. A fresh checkout lacks them, so a lock that pins one fails there.
// Outside a repository there are none.
func Ignored(ctx context.Context, dir string, tree *Tree) ([]string, error) {
	if repositoryTop(fsx.Resolve(dir)) == "" {
		return nil, nil
	}
	cmd := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false",
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	cmd.Dir = dir
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot ask git which files of %s it ignores: %w: %s", dir, err, bytes.TrimSpace(stderr.Bytes()))
	}
	listed := map[string]bool{}
	for name := range strings.SplitSeq(string(out), "\x00") {
		listed[strings.TrimSuffix(name, "/")] = true
	}
	var ignored []string
	for _, f := range tree.files {
		// Git lists a link to a folder, or a nested repository, as one entry.
		name := f.Path
		for !listed[name] && name != "." {
			name = path.Dir(name)
		}
		if listed[name] {
			ignored = append(ignored, f.Path)
		}
	}
	return ignored, nil
}

// repositoryTop returns the top of the working tree that holds dir, or nothing.
func repositoryTop(dir string) string {
	for {
		// .git is a file in a worktree or a submodule, and else a folder with a HEAD.
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil && !info.IsDir() {
			return dir
		}
		if _, err := os.Stat(filepath.Join(dir, ".git", "HEAD")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}
