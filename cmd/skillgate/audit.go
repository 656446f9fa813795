package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/fault"
)

type auditCommand struct {
	Dir *string `arg:"" optional:"" help:"A folder of a release's downloaded files, to audit offline."`

	repoFlag
	Tag string `placeholder:"TAG" help:"The release's tag. In Actions, the run's by default."`
	trustFlags
	IndexURL      string `name:"index-url" placeholder:"URL" help:"Take the distributions from this package index, such as https://pypi.org/simple/."`
	Absent        bool   `help:"Prove that the tag has no published release."`
	Replay        bool   `help:"Run the recorded rules and helpers again."`
	Authenticated bool   `help:"Send GITHUB_TOKEN to GitHub. Otherwise no credentials are sent."`
	Wheelhouse    string `placeholder:"DIR" help:"A folder of wheels for the installation's dependencies."`
	NoInstall     bool   `help:"Do not install the wheels."`
	sandboxFlags
	configFlag
	Format string `default:"text" placeholder:"text|json" help:"What to print."`
}

func (c *auditCommand) Help() string {
	return "Examples:\n\n  skillgate audit --repo OWNER/NAME --tag v1.2.3\n  skillgate audit downloads --key release.pub --replay"
}

func (c *auditCommand) Run(ctx context.Context, con *console) error {
	if c.Format != "text" {
		con.reserveStdout()
	}
	opts, err := c.options(con)
	var report *release.AuditReport
	if err == nil {
		report, err = release.Audit(ctx, opts)
	}
	if err != nil {
		return errors.Join(err, con.setOutputs(outputs{}))
	}

	if c.Format == "json" {
		err = con.printJSON(report)
	} else {
		render.Audit(con.stdout, report, render.Options{Color: con.color})
	}
	out := outputs{decision: evidence.Unverified, digest: report.Digest, packages: report.Packages}
	var exit error = exitUnverified
	switch {
	case report.Proof == release.Absent:
		out.decision, exit = "absent", nil // a later job must not take it for an accepted release
	case report.Status == release.AuditPassed:
		out.decision, exit = evidence.Accepted, nil
	case report.Status == release.AuditFailed:
		out.decision, exit = evidence.Blocked, exitBlocked
	}
	if con.runner != nil {
		con.annotate(render.AuditAnnotations(report))
		err = errors.Join(err, con.setOutputs(out), con.runner.Summary(render.AuditMarkdown(report)))
	}
	return errors.Join(exit, err)
}

func (c *auditCommand) options(con *console) (opts release.AuditOptions, err error) {
	opts = release.AuditOptions{Tag: c.Tag, IndexURL: c.IndexURL, Absent: c.Absent, Replay: c.Replay, NoInstall: c.NoInstall, Wheelhouse: c.Wheelhouse}
	opts.Environ = os.Environ()
	switch {
	case c.Format != "text" && c.Format != "json":
		return opts, fault.Usagef("there is no format %q; choose text or json", c.Format)
	case c.Dir != nil && *c.Dir == "":
		return opts, fault.Usagef("the name of DIR cannot be empty")
	case c.Dir != nil && c.Authenticated:
		return opts, fault.Usagef("a folder is audited offline, so --authenticated has no use")
	case c.Dir != nil:
		opts.Dir, opts.GitHub.Repository = *c.Dir, c.Repo
	default:
		if opts.GitHub, err = c.github(con, c.Authenticated); err != nil {
			return opts, err
		}
		// The run's tag says nothing about another repository.
		if opts.Tag == "" && strings.EqualFold(opts.GitHub.Repository, os.Getenv("GITHUB_REPOSITORY")) {
			opts.Tag = con.runner.Tag()
		}
	}
	if opts.Digest, opts.Key, err = c.trust(); err != nil {
		return opts, err
	}
	// Only a replay needs the checkout, so a stray config must not stop the rest.
	if c.Replay || c.Config != "" {
		if opts.Checkout, err = c.load(); err != nil {
			return opts, err
		}
	}
	opts.Backends, err = c.backends(opts.Checkout)
	return opts, err
}
