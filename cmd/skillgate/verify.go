package main

import (
	"context"
	"errors"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/words"
)

type verifyCommand struct {
	Dist string `arg:"" default:"dist" help:"The folder of wheels and sdists (default: dist)."`

	Evidence string `default:"skillgate-evidence" placeholder:"DIR" help:"The folder that check wrote (default: skillgate-evidence)."`
	trustFlags
	sourceFlags
	Stage       string `placeholder:"DIR" help:"Copy the verified files into this new folder."`
	StageAssets string `placeholder:"DIR" help:"Copy the verified assets into this new folder."`
}

func (c *verifyCommand) Help() string {
	return "Example:\n\n  skillgate verify dist --digest \"$DIGEST\" --stage staged"
}

func (c *verifyCommand) Run(ctx context.Context, con *console) error {
	opts, err := c.options(ctx, con)
	var v *gate.Verification
	if err == nil {
		line := con.progress()
		opts.Progress = line.work
		v, err = gate.Verify(ctx, opts)
		line.clear()
	}
	if err != nil {
		return errors.Join(err, con.setOutputs(outputs{}))
	}
	c.show(con, v)
	return c.finish(con, render.Verified{Verification: v}, v.Proof != "")
}

func (c *verifyCommand) options(ctx context.Context, con *console) (opts gate.VerifyOptions, err error) {
	opts = gate.VerifyOptions{Dist: c.Dist, Evidence: c.Evidence, Stage: c.Stage, StageAssets: c.StageAssets}
	if opts.Digest, opts.Key, err = c.trust(); err != nil {
		return opts, err
	}
	if con.runner != nil && opts.Digest == "" && opts.Key == nil {
		return opts, fault.Usagef("in Actions --digest or --key is required, since any job can replace an artifact; pass the digest output of the check")
	}
	source, err := c.source(ctx, con)
	opts.Commit, opts.Tag = source.Commit, source.Tag
	return opts, err
}

func (c *verifyCommand) show(con *console, v *gate.Verification) {
	render.Findings(con.stdout, v.Findings, v.Paths, render.Options{Color: con.color})
	con.annotate(render.FindingAnnotations(v.Findings, v.Paths))

	if v.Proof == "" {
		con.say("refused: these files must not be published")
		return
	}

	files := words.Count(len(v.Record.Subject), "file")
	if v.Proof == gate.Authentic {
		con.say("verified, authentic: the accepted record is the expected one, and matches %s", files)
	} else {
		con.say("verified, consistent: the accepted record matches %s (--digest or --key would also prove whose record it is)", files)
	}
	for _, staged := range render.Staged(&v.Record.Predicate, v.Staged, v.StagedAssets) {
		con.say("staged %s", staged)
	}
}

// finish sets the outputs, writes the job summary and gives the exit code.
func (c *verifyCommand) finish(con *console, v render.Verified, passed bool) error {
	out, code := outputs{decision: evidence.Accepted, digest: v.Digest}, error(nil)
	if !passed {
		out.decision, code = evidence.Blocked, exitBlocked
	}
	if v.Record != nil {
		out.evidence, out.packages = c.Evidence, v.Record.Predicate.Packages
	}
	return errors.Join(code, con.setOutputs(out), con.runner.Summary(v.Markdown()))
}
