package step

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// fails reports whether findings fail a step. The gate's own do as they are.
// The helper's do as the step's level, and the config's levels and waivers, leave them.
func (r *Runner) fails(step *plan.Step, findings []checks.Finding) bool {
	var listed []checks.Finding
	for _, f := range findings {
		if ruleid.StepOf(f.Rule) != "" {
			listed = append(listed, atLevel(step, f))
		} else if f.Blocks() {
			return true
		}
	}
	listed, _ = decide.Apply(r.plan.Config, r.opts.Now, listed)
	return finding.AnyBlocks(listed)
}

// atLevel applies a step's `level: warning` to what the helper lists.
func atLevel(step *plan.Step, f checks.Finding) checks.Finding {
	if step.Warns() && ruleid.StepOf(f.Rule) != "" {
		f.Severity = checks.Warning
	}
	return f
}

// applyLevel lowers the findings of a step that only warns, and reports whether
// none is left to block. Faults of the lock, the sandbox and the machine stay,
// and so does all that `skillgate test` finds against the helper.
func (t *stepRun) applyLevel() (lowered bool) {
	step := t.job.step
	if !step.Warns() {
		return false
	}
	for i, f := range t.found {
		t.found[i] = atLevel(step, f)
		if !t.testing && (strings.HasPrefix(f.Rule, "helper-") || strings.HasPrefix(f.Rule, "report-")) {
			t.found[i].Severity = checks.Warning
		}
	}
	return !t.failed()
}

// listsNewError reports whether a run lists an error that another, which may be
// nil, does not. Lowering and waiving say nothing of a helper, so they do not count.
func (r *Runner) listsNewError(o, other *outcome) bool {
	known := map[[2]string]bool{}
	if other != nil {
		for _, f := range other.listed {
			known[[2]string{f.Rule, f.Message}] = true
		}
	}
	return slices.ContainsFunc(o.listed, func(f checks.Finding) bool {
		isError := f.Blocks() || r.plan.Config.Rules[f.Rule] == string(checks.Error)
		return isError && ruleid.StepOf(f.Rule) != "" && !known[[2]string{f.Rule, f.Message}]
	})
}
