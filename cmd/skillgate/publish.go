package main

import (
	"context"
	"errors"
	"strings"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/words"
)

type publishCommand struct {
	verifyCommand
	repoFlag
	Prerelease   *bool  `negatable:"" help:"Mark the release as a pre-release. By default the version decides."`
	Draft        bool   `help:"Leave the release as a draft."`
	Title        string `placeholder:"TEXT" help:"The title of a new release (default: the tag)."`
	NotesFile    string `placeholder:"FILE" help:"A file with the text of a new release (default: a few lines from the report)."`
	EvidenceOnly bool   `help:"Attach the evidence and the assets, but not the distributions."`
}

func (c *publishCommand) Help() string {
	return "The token comes from GITHUB_TOKEN. After any failure, run it again.\n\n" +
		"Example:\n\n  skillgate publish dist --digest \"$DIGEST\" --repo OWNER/NAME --tag v1.2.3"
}

func (c *publishCommand) Run(ctx context.Context, con *console) error {
	p, err := c.publish(ctx, con)
	if err != nil {
		return errors.Join(err, con.setOutputs(outputs{}))
	}
	c.show(con, p.Verification)
	for _, refusal := range p.Refusals {
		con.fail(errors.New(refusal))
	}
	summary := render.Verified{Verification: p.Verification, Refusals: p.Refusals, URL: p.URL}
	switch {
	case p.Complete:
		done, kind := "published", "release"
		if p.Draft {
			done = "drafted"
		}
		if p.Prerelease {
			kind = "pre-release"
		}
		summary.Release = done + " the " + kind + " " + p.Tag
		con.say("%s: %s uploaded, %d there already", summary.Release, words.Count(len(p.Uploaded), "asset"), len(p.Kept))
	case p.Verification.Proof != "":
		con.say("refused: the errors above prevent the release of %s", p.Tag)
	}
	if p.URL != "" {
		con.say("%s", p.URL)
	}
	return c.finish(con, summary, p.Complete)
}

func (c *publishCommand) publish(ctx context.Context, con *console) (_ *release.Publication, err error) {
	opts := release.PublishOptions{Title: c.Title, Prerelease: c.Prerelease, Draft: c.Draft, EvidenceOnly: c.EvidenceOnly}
	opts.Report = func(v *gate.Verification) (report, notes string) { return render.Report(v), render.ReleaseNotes(v) }
	if opts.Verify, err = c.options(ctx, con); err != nil {
		return nil, err
	}
	if opts.GitHub, err = c.github(con, true); err != nil {
		return nil, err
	}
	if c.NotesFile != "" {
		notes, err := fsx.Read(c.NotesFile, 1<<20)
		if err != nil {
			return nil, fault.Usagef("--notes-file %q cannot be read: %w", c.NotesFile, fsx.Cause(err))
		}
		opts.Notes = strings.TrimPrefix(string(notes), "\ufeff")
	}
	if line, notify := con.progress(), opts.GitHub.Notify; line != nil {
		defer line.clear()
		opts.Verify.Progress, opts.Progress = line.work, line.work
		opts.GitHub.Notify = func(text string) {
			line.clear()
			notify(text)
		}
	}
	return release.Publish(ctx, opts)
}
