package gate

import (
	"context"

	"github.com/skillgate/skillgate/checks"
)

// A ruling is what came of running the rules.
type ruling struct {
	unread  []checks.Finding // about the baseline and the rebuild
	outcome checks.Outcome
	err     error
}

// runRules waits for the scan. It runs beside the steps, so of c it reads only
// the options.
func (c *check) runRules(ctx context.Context, s *scan, input checks.Input) (r ruling) {
	if input.Archives, r.err = s.wait(); r.err != nil || c.stepsOnly {
		return r
	}
	input.Contents = &s.contents
	if input.Baseline, r.err = r.readReference(ctx, "baseline", c.opts.Baseline, c.opts.Progress); r.err != nil {
		return r
	}
	if input.Rebuild, r.err = r.readReference(ctx, "rebuild", c.opts.Rebuild, c.opts.Progress); r.err != nil {
		return r
	}
	r.outcome = checks.Run(input)
	return r
}

func (c *check) applyRules(r ruling) error {
	if c.add(r.unread...); r.err != nil || c.stepsOnly {
		return r.err
	}
	c.add(c.policy.soften(r.outcome.Findings)...)
	c.add(c.policy.stale()...)
	c.result.Record.Predicate.Rules = c.policy.account(r.outcome)
	return nil
}
