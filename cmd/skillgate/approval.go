package main

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
)

type approvalFlags struct {
	RequireApproval bool     `help:"Require that the config and the lock last changed in an approved, merged pull request. Reads GITHUB_TOKEN."`
	ApprovalBranch  []string `placeholder:"BRANCH" sep:"none" help:"A branch, beside the default one, into which that pull request may have been merged. Repeatable."`
	repoFlag
}

// findApproval asks GitHub, if the flags say so, and puts the answer in opts.
func (c *checkCommand) findApproval(ctx context.Context, con *console, opts *gate.CheckOptions) error {
	if !c.RequireApproval {
		if len(c.ApprovalBranch) > 0 || c.Repo != "" {
			return fault.Usagef("--approval-branch and --repo do nothing without --require-approval")
		}
		return nil
	}
	if opts.Source.Commit == "" {
		return fault.Usagef("--require-approval needs the commit that was built; pass --source-sha")
	}
	github, err := c.github(con, true)
	if err != nil {
		return err
	}
	query := configPlaces(opts.Config, c.Config == "")
	query.GitHub, query.Commit, query.Branches = github, opts.Source.Commit, c.ApprovalBranch
	if branch, ok := strings.CutPrefix(os.Getenv("GITHUB_REF"), "refs/heads/"); ok && con.runner != nil && len(query.Branches) == 0 {
		query.Branches = []string{branch}
	}
	opts.Approval, err = release.FindApproval(ctx, query)
	return err
}

// configPlaces names the paths of the repository that decide how this run is
// configured. If the config was searched for, they include each place that the
// search passed, since deleting a config there changes which one applies.
func configPlaces(file *config.File, searched bool) (places release.ApprovalOptions) {
	here := fsx.Resolve(".")
	top, ambiguous := findCheckout(".")
	if ambiguous != nil && file != nil {
		top, _ = findCheckout(filepath.Dir(file.Path))
	}
	top = cmp.Or(top, here)
	if file != nil {
		configPath, lockPath := repositoryPath(top, file.Path), repositoryPath(top, file.LockPath())
		if configPath == "" || lockPath == "" {
			return places
		}
		if places.Config, places.Lock = configPath, lockPath; !searched {
			return places
		}
	}
	for _, dir := range locate.ConfigDirs(repositoryPath(top, here)) {
		if file != nil && dir == path.Dir(places.Config) {
			break
		}
		places.Absent = append(append(places.Absent, locate.ConfigNames(dir)...), path.Join(dir, locate.LockName))
	}
	return places
}

// repositoryPath returns the path that the repository at top has for a file.
// It is empty for one outside, and for one behind a link, whose history is not
// that of its content.
func repositoryPath(top, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(fsx.Resolve("."), name)
	}
	inside := ""
	// The outermost match, so that a link back to the top is seen as a link.
	for dir := filepath.Clean(name); ; dir = filepath.Dir(dir) {
		if fsx.Resolve(dir) == top {
			inside, _ = filepath.Rel(dir, name) // dir is an ancestor
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if inside == "" || fsx.Resolve(name) != filepath.Join(top, inside) {
		return ""
	}
	return filepath.ToSlash(inside)
}
