package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/secrets"
)

type checkCommand struct {
	Dist string `arg:"" default:"dist" help:"The folder of wheels and sdists (default: dist)."`

	configFlag
	Policy   *string `placeholder:"FILE" help:"An organisation's configuration, which the repository can add to and not loosen."`
	Manifest string  `placeholder:"FILE" help:"A CSV of package,version. By default release-manifest.csv in DIST, else made from the file names."`
	sourceFlags
	Checkout       string `placeholder:"DIR|none" help:"The git checkout whose commit the files are compared with. By default the one around the working directory or the config."`
	ReleaseVersion string `placeholder:"VERSION" help:"The version to expect, where no tag gives it."`
	sandboxFlags
	Evidence    string `default:"skillgate-evidence" placeholder:"DIR" help:"Where to write the record (default: skillgate-evidence)."`
	Stage       string `placeholder:"DIR" help:"Copy the accepted files into this new folder."`
	StageAssets string `placeholder:"DIR" help:"Copy the accepted assets into this new folder."`
	ReportOnly  bool   `help:"Show the findings and exit 0, accepting nothing."`
	Trial       bool   `help:"Nothing will be published, as on a pull request: do not judge local and placeholder versions or the tag. Accepts and stages nothing."`
	Strict      bool   `help:"Make warnings block."`
	RulesOnly   bool   `help:"Run no helper, so need no Python and no sandbox."`
	deepFlags
	approvalFlags

	SignKey  string `placeholder:"FILE" help:"Sign the record with this Ed25519 or ECDSA private key (PEM)."`
	Baseline string `placeholder:"DIR" help:"The previous release, to compare with."`
	Rebuild  string `placeholder:"DIR" help:"A second build, which must be byte-identical."`
	Format   string `default:"text" placeholder:"text|json|sarif" help:"What to print. json is the record itself."`
}

func (c *checkCommand) Help() string {
	return "Example:\n\n  skillgate check dist --tag v1.2.3 --stage staged"
}

func (c *checkCommand) Run(ctx context.Context, con *console) error {
	if c.Format != "text" {
		con.reserveStdout()
	}
	line := con.progress()
	result, err := gate.Check(ctx, gate.CheckOptions{
		Dist:           c.Dist,
		Evidence:       c.Evidence,
		Stage:          c.Stage,
		StageAssets:    c.StageAssets,
		Manifest:       c.Manifest,
		ReleaseVersion: c.ReleaseVersion,
		ReportOnly:     c.ReportOnly,
		Trial:          c.Trial,
		Strict:         c.Strict,
		RulesOnly:      c.RulesOnly,
		Baseline:       c.Baseline,
		Rebuild:        c.Rebuild,
		Environ:        os.Environ(),
		Now:            time.Now(),
		Version:        version(),
		Progress:       c.progress(con, line),
		Prepare:        func(ctx context.Context, opts *gate.CheckOptions) error { return c.prepare(ctx, con, opts) },
	})
	line.clear()
	if result == nil {
		return errors.Join(err, con.setOutputs(outputs{}))
	}
	// A result says itself, in a finding, that its record could not be written.

	p := &result.Record.Predicate
	out := outputs{decision: p.Decision, digest: result.Digest, packages: p.Packages}
	if result.Digest != "" {
		out.evidence = c.Evidence
	}
	err = c.print(con, result)
	if con.runner != nil {
		con.annotate(render.Annotations(result))
		err = errors.Join(err, con.setOutputs(out), con.runner.Summary(render.Markdown(result)))
	}
	if err != nil && p.Decision != evidence.Blocked {
		return err
	}

	return exitFor(p.Decision)
}

func exitFor(decision evidence.Decision) error {
	switch decision {
	case evidence.Accepted, evidence.ReportOnly, evidence.Trial:
		return nil
	case evidence.Blocked:
		return exitBlocked
	}
	return exitUnverified
}

func (c *checkCommand) print(con *console, result *gate.Result) (err error) {
	document := result.JSON
	switch {
	case c.Format == "text":
		render.Text(con.stdout, result, render.Options{Color: con.color, Evidence: c.Evidence})
		return nil
	case c.Format == "sarif":
		if document, err = render.SARIF(result, c.Dist, cmp.Or(runCheckout(), ".")); err == nil {
			err = con.saveSARIF(document)
		}
	case document == nil:
		document, err = evidence.Marshal(&result.Record)
	}
	if err == nil {
		_, err = con.stdout.Write(secrets.Mask(document))
	}
	return err
}

// prepare fills in the options that can fail. By then the earlier record is gone.
func (c *checkCommand) prepare(ctx context.Context, con *console, opts *gate.CheckOptions) (err error) {
	// Checked here, not by the parser, so that the earlier record is cleared.
	if c.Format != "text" && c.Format != "json" && c.Format != "sarif" {
		return fault.Usagef("there is no format %q; choose text, json or sarif", c.Format)
	}
	if opts.Config, err = c.load(); err != nil {
		return err
	}
	if err := c.requireCheckout(con, opts.Config); err != nil {
		return err
	}
	if opts.Policy, err = c.loadPolicy(); err != nil {
		return err
	}
	if opts.Deep, err = c.deep(opts.Config, opts.Policy); err != nil {
		return err
	}
	if c.SignKey != "" {
		if opts.SignKey, err = readKey("--sign-key", c.SignKey, evidence.ParsePrivateKey); err != nil {
			return err
		}
	}
	if opts.Backends, err = c.backends(sandboxConfig(opts.Config, opts.Policy)); err != nil {
		return err
	}
	if opts.Checkout, err = chooseCheckout(c.Checkout, opts.Config); err != nil {
		return err
	}
	if opts.Source, err = c.sourceIn(ctx, con, opts.Checkout); err == nil {
		err = c.findApproval(ctx, con, opts)
	}
	return err
}
