// Package install runs the bundled install step alone, as audit does.
package install

import (
	"cmp"
	"context"
	"slices"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/report"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// Run installs and imports the wheels in dir, in a sandbox, and applies no
// rule. It returns a record that is not written anywhere, and the end of what
// the step printed if it failed.
func Run(ctx context.Context, dir, wheelhouse string, backends []sandbox.Backend) (record evidence.Record, output map[string]string, err error) {
	install := config.Step{Name: "install", Skill: report.InstallSkill, Wheelhouse: wheelhouse}
	p, err := plan.Load(&config.File{Config: config.Config{Version: 1, Bundled: new(false), Steps: []config.Step{install}}})
	if err != nil {
		return record, nil, err
	}
	c := candidate.Open(ctx, dir, nil)
	defer c.Close()
	in, steps := decide.Input{Config: p.Config}, step.NotRun(p)
	if len(c.Files) > 0 {
		runner := step.NewRunner(ctx, p, c, step.Options{Backends: backends})
		defer runner.Close()
		scan := c.Files.Scan(ctx, dist.Options{})
		steps = runner.Run(ctx, scan)
		in.Archives, in.Findings, err = c.Confirm(ctx, scan)
	}
	in.Steps, in.Manifest = steps.Steps, steps.Manifest
	in.Findings = slices.Concat(c.Findings, steps.Findings, in.Findings, finding.Incomplete(ctx, "the check", cmp.Or(c.Err, err, steps.Err)))
	return decide.Record(in), steps.Output, nil
}
