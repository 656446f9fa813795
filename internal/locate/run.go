package locate

import (
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/fsx"
)

// A Run is what GitHub Actions says about a job. It is zero elsewhere.
type Run struct {
	Workspace  string
	Repository string // OWNER/NAME
	Commit     string
	Workflow   string // the workflow's file, relative to the repository
}

// Find returns the top of the checkout that a command in dir works with, or "".
// That is the one around dir. In a run, if there is none or it is of another
// repository, it is the workspace's checkout of the run's repository: see the
// input path of actions/checkout. If several fit, Find returns the first and an
// error that names them.
func Find(ctx context.Context, dir string, run Run) (string, error) {
	around := Checkout(dir)
	if run.Workspace == "" {
		return around, nil
	}
	run.Workspace = fsx.Resolve(run.Workspace)
	if url := origin(around); fsx.Below(around, run.Workspace) && (url == "" || run.isOrigin(url)) {
		return around, nil
	}
	found := run.checkouts()
	for _, top := range found {
		if _, inside := fsx.Within(top, dir); inside && top != run.Workspace {
			return top, nil
		}
	}
	if len(found) > 1 {
		current := slices.DeleteFunc(slices.Clone(found), func(top string) bool {
			head, err := Head(ctx, top)
			return err == nil && !strings.EqualFold(head, run.Commit)
		})
		if len(current) > 0 {
			found = current
		}
	}
	switch len(found) {
	case 0:
		return around, nil
	case 1:
		return found[0], nil
	}
	return found[0], fmt.Errorf("several folders may be this run's checkout of %s: %s", run.Repository, strings.Join(found, ", "))
}

// checkouts lists the workspace's checkouts of the run's repository.
func (r Run) checkouts() (found []string) {
	// A folder that cannot be read is not one that actions/checkout made.
	_ = filepath.WalkDir(r.Workspace, func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil //nolint:nilerr // see above
		case entry.Name() == ".git" || entry.Name() == "node_modules":
			return fs.SkipDir
		case r.isOrigin(origin(dir)):
			found = append(found, dir)
			return fs.SkipDir
		case r.isArchive(dir):
			found = append(found, dir)
		}
		return nil
	})
	return found
}

// isArchive reports whether dir is what actions/checkout leaves where there is
// no git: the repository's files, among them the running workflow, and no .git.
// An unpacked sdist may have the workflow too, but also has PKG-INFO.
func (r Run) isArchive(dir string) bool {
	return r.Workflow != "" && fsx.Exists(filepath.Join(dir, r.Workflow)) &&
		!fsx.Exists(filepath.Join(dir, "PKG-INFO")) && !fsx.Below(Checkout(dir), r.Workspace)
}

func (r Run) isOrigin(url string) bool {
	url = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(url), "/"), ".git")
	name := strings.TrimSuffix(strings.ToLower(r.Repository), ".git")
	return name != "" && (strings.HasSuffix(url, "/"+name) || strings.HasSuffix(url, ":"+name))
}

var originURL = regexp.MustCompile(`(?m)^\[remote "origin"\][^\[]*?^\s*url\s*=\s*(\S+)`)

// origin returns the address that the checkout at top was fetched from, or "".
func origin(top string) string {
	config, _ := fsx.Read(filepath.Join(top, ".git", "config"), 1<<20) // most folders have none
	if match := originURL.FindSubmatch(config); top != "" && match != nil {
		return string(match[1])
	}
	return ""
}

// HasGit reports whether the checkout at top was made with git, and so has a history.
func HasGit(top string) bool { return top != "" && fsx.Exists(filepath.Join(top, ".git")) }

// Head returns the commit of the checkout at top.
func Head(ctx context.Context, top string) (string, error) {
	// Naming .git keeps git from looking further up, and from distrusting a
	// container job's checkout, which belongs to another user.
	out, err := exec.CommandContext(ctx, "git", "--git-dir="+filepath.Join(top, ".git"), "rev-parse", "--verify", "HEAD").Output()
	return strings.TrimSpace(string(out)), err
}
