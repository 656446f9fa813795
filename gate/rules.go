package gate

import (
	"cmp"
	"context"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/candidate"
)

// ruleResults are what came of running the rules.
type ruleResults struct {
	// outcome is nil if the rules did not run.
	outcome  *checks.Outcome
	findings []checks.Finding
	err      error
}

// runRules waits for the scan, and applies the rules to what it read.
func runRules(ctx context.Context, opts CheckOptions, file *config.File, c *candidate.Candidate, scan *candidate.Scan, contents *checks.Contents) (r ruleResults) {
	archives, err := scan.Wait()
	if err != nil {
		return r // Candidate.Confirm reports it
	}
	in := checks.Input{
		Archives:       archives,
		Contents:       contents,
		Checksums:      c.Checksums,
		Tag:            opts.Source.Tag,
		ReleaseVersion: opts.ReleaseVersion,
		PrivateIndex:   file.Index == "private",
		RequireFiles:   file.Require.Files,
		RequireMembers: file.Require.Members,
	}
	if c.Manifest != nil {
		in.Manifest = c.Manifest.Manifest
	}
	read := func(role, dir string) *checks.Reference {
		reference, unread, err := candidate.ReadReference(ctx, role, dir, dist.Options{Progress: progressOf(opts.Progress, "reading the "+role)})
		r.findings, r.err = append(r.findings, unread...), cmp.Or(r.err, err)
		return reference
	}
	if in.Baseline, in.Rebuild = read("baseline", opts.Baseline), read("rebuild", opts.Rebuild); r.err == nil {
		outcome := checks.Run(in)
		r.outcome, r.findings = &outcome, append(r.findings, outcome.Findings...)
	}
	return r
}
