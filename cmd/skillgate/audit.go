package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
)

// auditsType names the JSON of several audits.
const auditsType = "https://github.com/skillgate/skillgate/audits/v1"

type auditCommand struct {
	Dir *string `arg:"" optional:"" help:"A folder of a release's downloaded files, to audit offline."`

	repoFlag
	Tag     []string `sep:"none" placeholder:"TAG" help:"The release's tag; repeat it for a table of several. In Actions, the run's by default."`
	Package []string `sep:"none" placeholder:"NAME==VERSION" help:"Run the rules on a release of the index, which needs no record and no GitHub. May be repeated."`
	trustFlags
	Checkout      *string `placeholder:"DIR" help:"A git checkout: compare the files with the recorded commit, and the recorded configuration with that commit's."`
	Policy        *string `placeholder:"FILE" help:"Fail a release that was gated less strictly than this policy asks."`
	IndexURL      string  `name:"index-url" placeholder:"URL" help:"Take the distributions from this package index. With --package, PyPI's by default."`
	Absent        bool    `help:"Prove that the tag has no published release."`
	Replay        bool    `help:"Run the recorded rules and helpers again."`
	Authenticated bool    `help:"Send GITHUB_TOKEN to GitHub. Otherwise no credentials are sent."`
	Wheelhouse    string  `placeholder:"DIR" help:"A folder of wheels for the installation's dependencies."`
	NoInstall     bool    `help:"Do not install the wheels."`
	sandboxFlags
	configFlag
	Format string `default:"text" placeholder:"text|json" help:"What to print."`
}

func (c *auditCommand) Help() string {
	return "Examples:\n\n  skillgate audit --repo OWNER/NAME --tag v1.2.3\n" +
		"  skillgate audit --repo OWNER/NAME --tag v1.2.3 --tag v1.2.4 --checkout . --policy policy/skillgate.yml\n" +
		"  skillgate audit downloads --key release.pub --replay\n  skillgate audit --package demo==1.2.3"
}

func (c *auditCommand) Run(ctx context.Context, con *console) error {
	if c.Format != "text" {
		con.reserveStdout()
	}
	reports, err := c.audit(ctx, con)
	if err != nil {
		return errors.Join(err, con.setOutputs(outputs{}))
	}

	// The flags decide the form, so that a script's does not depend on whether two tags are the same.
	several, status := len(c.Package) > 1 || len(c.Package) == 0 && len(c.Tag) > 1, render.WorstAudit(reports)
	switch opts := (render.Options{Color: con.color}); {
	case c.Format == "json" && several:
		err = con.printJSON(map[string]any{"type": auditsType, "status": status, "audits": reports})
	case c.Format == "json":
		err = con.printJSON(reports[0])
	case several:
		render.Audits(con.stdout, reports, opts)
	default:
		render.Audit(con.stdout, reports[0], opts)
	}

	out := outputs{decision: evidence.Unverified}
	var exit error = exitUnverified
	switch proof := reports[0].Proof; {
	case status == release.AuditFailed:
		out.decision, exit = evidence.Blocked, exitBlocked
	case status != release.AuditPassed:
	case proof == release.Absent || proof == release.Unrecorded:
		out.decision, exit = evidence.Decision(proof), nil // a later job must not take it for an accepted release
	default:
		out.decision, exit = evidence.Accepted, nil
	}
	if con.runner == nil {
		return errors.Join(exit, err)
	}
	for _, report := range reports {
		annotations := render.AuditAnnotations(report)
		for i := 0; several && i < len(annotations); i++ {
			annotations[i].Title += ", " + render.Plain(cmp.Or(report.Package, report.Tag))
		}
		con.annotate(annotations)
		out.packages = append(out.packages, report.Packages...)
	}
	if several {
		return errors.Join(exit, err, con.setOutputs(out), con.runner.Summary(render.AuditsMarkdown(reports)))
	}
	out.digest = reports[0].Digest
	return errors.Join(exit, err, con.setOutputs(out), con.runner.Summary(render.AuditMarkdown(reports[0])))
}

func (c *auditCommand) audit(ctx context.Context, con *console) ([]*release.AuditReport, error) {
	switch {
	case c.Format != "text" && c.Format != "json":
		return nil, fault.Usagef("there is no format %q; choose text or json", c.Format)
	case c.Checkout != nil && *c.Checkout == "":
		return nil, fault.Usagef("--checkout is empty; name a folder of a git checkout")
	case len(c.Package) > 0:
		return c.auditPackages(ctx, con)
	}
	opts, err := c.options(con)
	if err != nil {
		return nil, err
	}
	if len(c.Tag) > 1 {
		return release.AuditTags(ctx, opts, c.Tag...)
	}
	return release.AuditTags(ctx, opts, opts.Tag)
}

func (c *auditCommand) gitCheckout() string {
	if c.Checkout == nil || *c.Checkout == "none" {
		return ""
	}
	return *c.Checkout
}

func (c *auditCommand) auditPackages(ctx context.Context, con *console) (_ []*release.AuditReport, err error) {
	if c.Dir != nil || c.Repo != "" || c.Digest != nil || c.Key != nil || c.Policy != nil || c.Absent || c.Replay || c.Authenticated || c.Wheelhouse != "" {
		return nil, fault.Usagef("--package asks only the index, and has no record to check, so it takes no DIR, --repo, --digest, --key, --policy, --absent, --replay, --authenticated or --wheelhouse")
	}
	opts := release.PackageAuditOptions{
		Packages: c.Package, IndexURL: cmp.Or(c.IndexURL, defaultIndex), GitCheckout: c.gitCheckout(), Tags: c.Tag, Now: time.Now(), Notify: con.notify,
	}
	// A config that happens to lie here says nothing about someone's package.
	if c.Config != "" {
		if opts.Config, err = c.load(); err != nil {
			return nil, err
		}
		opts.Config = cmp.Or(opts.Config, &config.File{Config: config.Config{Version: 1}})
	}
	return release.AuditPackages(ctx, opts)
}

func (c *auditCommand) options(con *console) (opts release.AuditOptions, err error) {
	opts = release.AuditOptions{IndexURL: c.IndexURL, Absent: c.Absent, Replay: c.Replay, NoInstall: c.NoInstall, Wheelhouse: c.Wheelhouse}
	opts.Tag, opts.GitCheckout, opts.Environ = cmp.Or(c.Tag...), c.gitCheckout(), os.Environ()
	switch {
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
	if opts.Policy, err = readPolicy(c.Policy); err != nil {
		return opts, err
	}
	// Only a replay needs the working tree's config, so a stray one must not stop the rest.
	if c.Config == "" && c.Replay && opts.GitCheckout != "" {
		opts.Checkout, err = configAround(opts.GitCheckout)
	} else if c.Config != "" || c.Replay {
		opts.Checkout, err = c.load()
	}
	if err != nil {
		return opts, err
	}
	opts.Backends, err = c.backends(sandboxConfig(opts.Checkout, opts.Policy))
	return opts, err
}

// configAround loads the config in a folder of a checkout or above it. There may be none.
func configAround(folder string) (*config.File, error) {
	top := locate.Checkout(folder)
	if _, inside := fsx.Within(top, folder); top == "" || !inside {
		return nil, nil // the audit refuses the folder
	}
	path, err := nearestConfig(fsx.Resolve(folder), top)
	if err != nil {
		return nil, &gate.UsageError{Err: err}
	} else if path == "" {
		return nil, nil
	}
	return gate.LoadConfig(path)
}
