package main

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
)

type sourceFlags struct {
	Tag       string `placeholder:"TAG" help:"The release's tag. In Actions, the run's by default."`
	SourceSHA string `name:"source-sha" placeholder:"SHA" help:"The commit that was built. In Actions, the run's by default."`
}

// source fills in from the runner what the flags leave open.
func (f sourceFlags) source(ctx context.Context, con *console) (evidence.Source, error) {
	source := evidence.Source{
		Repository: con.runner.Repository(),
		Commit:     cmp.Or(f.SourceSHA, con.runner.SHA()),
		Tag:        cmp.Or(f.Tag, con.runner.Tag()),
		Run:        con.runner.RunURL(),
	}
	if f.SourceSHA != "" || source.Commit == "" {
		return source, nil
	}
	top := checkoutRoot()
	if top == "" {
		return source, nil
	}
	// A container job's checkout belongs to another user, which git distrusts.
	out, err := exec.CommandContext(ctx, "git", "-c", "safe.directory="+top, "-C", top, "rev-parse", "--verify", "HEAD").Output()
	if err != nil {
		return source, fault.Usagef("the checkout's HEAD cannot be read (%v); say which commit was built with --source-sha", err)
	}
	if head := strings.TrimSpace(string(out)); !strings.EqualFold(head, source.Commit) {
		return source, fault.Usagef("the checkout is at %s, but the run is of %s; say which commit was built with --source-sha", head, source.Commit)
	}
	return source, nil
}

func checkoutRoot() string { return locate.Checkout(".") }

type configFlag struct {
	Config string `placeholder:"FILE|none" help:"The configuration. By default skillgate.yml, here or further up in the checkout."`
}

// load returns the configuration, or nil for the default one.
func (f configFlag) load() (*config.File, error) {
	path, err := f.Config, error(nil)
	if path == "" {
		path, err = findConfig()
	}
	if err != nil {
		return nil, &gate.UsageError{Err: err}
	} else if path == "" || path == "none" {
		return nil, nil
	}
	return gate.LoadConfig(path)
}

// require is load for a command that has nothing to do without a configuration.
func (f configFlag) require() (*config.File, error) {
	file, err := f.load()
	if file == nil && err == nil {
		err = fault.Usagef("there is no skillgate.yml here, so there are no steps of your own; name one with --config")
	}
	return file, err
}

// findConfig returns the nearest config, or "". Outside a checkout it looks only here.
func findConfig() (string, error) {
	here, dir := ".", "."
	if top := checkoutRoot(); top != "" {
		here, _ = fsx.Within(top, ".")
	}
	for range locate.ConfigDirs(here) {
		if path, err := config.Find(dir); path != "" || err != nil {
			return path, err
		}
		dir = filepath.Join(dir, "..")
	}
	return "", nil
}
