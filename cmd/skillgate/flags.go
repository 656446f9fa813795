package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
)

// The flags that several commands share.

type sourceFlags struct {
	Tag       string `placeholder:"TAG" help:"The release's tag. In Actions, the run's by default."`
	SourceSHA string `name:"source-sha" placeholder:"SHA" help:"The commit that was built. In Actions, the run's by default."`
}

// source fills in from the runner what the flags leave open.
func (f sourceFlags) source(ctx context.Context, con *console) (evidence.Source, error) {
	return f.sourceIn(ctx, con, "")
}

// sourceIn is source for the checkout that a check compares with, or for the run's if top is empty.
func (f sourceFlags) sourceIn(ctx context.Context, con *console, top string) (evidence.Source, error) {
	source := evidence.Source{
		Repository: con.runner.Repository(),
		Commit:     cmp.Or(f.SourceSHA, con.runner.SHA()),
		Tag:        cmp.Or(f.Tag, con.runner.Tag()),
		Run:        con.runner.RunURL(),
	}
	if f.SourceSHA != "" || source.Commit == "" {
		return source, nil
	}
	if top == "" {
		top = runCheckout()
	} else if _, err := exec.LookPath("git"); err != nil {
		return source, nil //nolint:nilerr // the record will say that nothing was compared, and why
	}
	if !locate.HasGit(top) {
		return source, nil
	}
	head, err := locate.Head(ctx, top)
	if err != nil {
		return source, fault.Usagef("the checkout's HEAD cannot be read (%v); say which commit was built with --source-sha", err)
	}
	if !strings.EqualFold(head, source.Commit) {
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

type sandboxFlags struct {
	Sandbox string `default:"auto" placeholder:"NAME" help:"The sandbox: ${sandboxes}. A named one never falls back."`
	Image   string `placeholder:"REF" help:"The image for docker and opensandbox, pinned by digest."`
}

func (f sandboxFlags) choice(file *config.File) backends.Choice {
	return backends.Choice{Name: f.Sandbox, Image: f.Image, Config: *cmp.Or(file, &config.File{})}
}

// backends returns the back ends to try.
func (f sandboxFlags) backends(file *config.File) ([]sandbox.Backend, error) {
	return f.choice(file).Candidates()
}

// trustFlags are the two ways to know that a record is authentic. They are
// pointers because an empty value must not mean "no check wanted": the runner
// drops an empty or masked job output silently.
type trustFlags struct {
	Digest *string `placeholder:"sha256:HEX" help:"The digest that check printed. It makes the proof authentic."`
	Key    *string `placeholder:"FILE" help:"The public key (PEM) that must have signed the record. It does the same."`
}

func (f trustFlags) trust() (digest string, key *evidence.PublicKey, err error) {
	if f.Digest != nil {
		if digest = strings.TrimSpace(*f.Digest); digest == "" {
			return "", nil, fault.Usagef("--digest is empty; pass the digest output of the check")
		}
	}
	if f.Key != nil {
		key, err = readKey("--key", *f.Key, evidence.ParsePublicKey)
	}
	return digest, key, err
}

// readKey also reads a pipe, so that a private key need never touch a disk.
func readKey[Key any](flag, path string, parse func([]byte) (*Key, error)) (*Key, error) {
	if strings.Contains(path, "-----BEGIN") {
		return nil, fault.Usagef("%s takes the name of a file, not the key itself", flag)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Usagef("%s %q cannot be read: %w", flag, path, fsx.Cause(err))
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 64<<10))
	var key *Key
	if err == nil {
		key, err = parse(data)
	}
	if err != nil {
		return nil, fault.Usagef("%s %s: %w", flag, path, fsx.Cause(err))
	}
	return key, nil
}

type repoFlag struct {
	Repo string `placeholder:"OWNER/NAME" help:"The repository. By default GITHUB_REPOSITORY."`
}

// github says how to reach the repository. It reads GITHUB_TOKEN only if
// authenticated, and then requires it.
func (f repoFlag) github(con *console, authenticated bool) (release.GitHub, error) {
	g := release.GitHub{
		APIURL:     os.Getenv("GITHUB_API_URL"),
		Repository: cmp.Or(f.Repo, os.Getenv("GITHUB_REPOSITORY")),
		Notify:     con.notify,
	}
	if g.Repository == "" {
		return g, fault.Usagef("no repository is named; pass --repo OWNER/NAME")
	}
	if authenticated {
		if g.Token = strings.TrimSpace(os.Getenv("GITHUB_TOKEN")); g.Token == "" {
			return g, fault.Usagef("GITHUB_TOKEN is not set; in a workflow, pass it with `env: {GITHUB_TOKEN: \"${{ github.token }}\"}`")
		}
	}
	return g, nil
}
