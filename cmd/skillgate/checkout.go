package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/actions"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
)

// findCheckout is locate.Find for this process's run, if it has one.
func findCheckout(dir string) (string, error) {
	r := actions.New(os.Getenv, os.Stderr)
	return locate.Find(context.Background(), dir, locate.Run{Workspace: r.Workspace(), Repository: r.Repository(), Commit: r.SHA(), Workflow: r.Workflow()})
}

// runCheckout is for callers to which any of several fitting checkouts will do.
func runCheckout() string {
	top, _ := findCheckout(".")
	return top
}

// chooseCheckout returns the top of the checkout that --checkout means, or "".
func chooseCheckout(flag string, file *config.File) (string, error) {
	switch flag {
	case "none":
		return "", nil
	case "":
		top, err := findCheckout(".")
		if file != nil && (err != nil || !locate.HasGit(top)) {
			if near, _ := findCheckout(file.Dir()); locate.HasGit(near) {
				return near, nil
			}
		}
		return top, nil // any of the run's checkouts at its commit will do
	}
	top := locate.Checkout(flag)
	if info, err := os.Stat(flag); err != nil || !info.IsDir() || top == "" {
		return "", fault.Usagef("--checkout %q is not a folder of a git checkout; name one, or pass `--checkout none` to compare nothing", flag)
	}
	return top, nil
}

// enterCheckout changes to the top of the run's checkout, unless the working directory is in it.
func enterCheckout() error {
	top, err := findCheckout(".")
	if err != nil {
		return fault.Usagef("%w; name the skillgate.yml to use with `config` (--config)", err)
	}
	if _, inside := fsx.Within(top, "."); top == "" || inside {
		return nil
	}
	return os.Chdir(top)
}

// findConfig returns the nearest config, or "". Outside a checkout it looks
// here, and at the top of the run's checkout.
func findConfig() (string, error) {
	top, err := findCheckout(".")
	if err != nil {
		return "", fmt.Errorf("%w; name the skillgate.yml to use with `config` (--config)", err)
	}
	if _, inside := fsx.Within(top, "."); top == "" || inside {
		return nearestConfig(".", top)
	}
	near, err := nearestConfig(".", checkoutRoot())
	if err != nil {
		return "", err
	}
	if relative, below := fsx.Within(".", top); below {
		top = relative
	}
	own, err := config.Find(top)
	if near != "" && own != "" {
		return "", fmt.Errorf("both %s and the checkout's %s exist; name one with `config` (--config)", near, own)
	}
	return cmp.Or(own, near), err
}

// nearestConfig looks in dir, and then in each parent up to top, if there is one.
func nearestConfig(dir, top string) (string, error) {
	here := "."
	if top != "" {
		here, _ = fsx.Within(top, dir)
	}
	for range locate.ConfigDirs(here) {
		if path, err := config.Find(dir); path != "" || err != nil {
			return path, err
		}
		dir = filepath.Join(dir, "..")
	}
	return "", nil
}

// requireCheckout refuses a run in which the search for a config, which found
// file, may have missed the repository's.
func (c *checkCommand) requireCheckout(con *console, file *config.File) error {
	if con.runner == nil || c.Config != "" {
		return nil
	}
	const advice = "name the file with `config` (--config), or set `config: none` if the repository has none"
	top := runCheckout()
	_, inDist := fsx.Within(c.Dist, top)
	_, around := fsx.Within(top, ".")
	switch {
	case top != "" && inDist && !around:
		return fault.Usagef("the only checkout, %s, is among the files to check, which may not configure their own check; %s", top, advice)
	case file != nil || locate.HasGit(top):
		return nil
	case top == "":
		return fault.Usagef("no checkout of this repository was found in the workspace, so its skillgate.yml would be missed; "+
			"add actions/checkout before the gate, %s", advice)
	}
	if attributes, _ := fsx.Read(filepath.Join(top, ".gitattributes"), 1<<20); bytes.Contains(attributes, []byte("export-ignore")) {
		return fault.Usagef("the checkout was made without git, so export-ignore in .gitattributes may have left out skillgate.yml; "+
			"install git before actions/checkout, %s", advice)
	}
	return nil
}
