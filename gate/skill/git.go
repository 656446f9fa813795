package skill

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/git"
)

// Ignored returns the files of tree, read from dir, that git ignores and does
// not track. A fresh checkout lacks them, so a lock that pins one fails there.
// Outside a repository there are none.
func Ignored(ctx context.Context, dir string, tree *Tree) ([]string, error) {
	if git.Find(dir) == nil {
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
	for _, f := range tree.Files() {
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

// ReadCommit returns the skill that a commit has in dir, within the limits of [Read].
//
// Deprecated: No other module can make the commit that it takes. Use [Read] on a checkout.
func ReadCommit(ctx context.Context, commit *git.Commit, dir string) (*Tree, error) {
	return git.ReadSkill(ctx, commit, dir)
}
