package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/internal/report"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// Warns reports whether the step's findings and its failure only warn.
func (s *Step) Warns() bool { return s.Level == string(checks.Warning) }

// ListsFindings reports whether the step's report is a list of findings.
func (s *Step) ListsFindings() bool { return report.FormatOf(s.Step).Read != nil }

// OwnName is the step's name in the config, without what TestsOf adds.
func (s *Step) OwnName() string {
	name, _, _ := strings.Cut(s.Name, " ")
	return name
}

// checkStepRule refuses a STEP/RULE that no step can raise.
func checkStepRule(steps []Step, id string) error {
	name, rule, _ := strings.Cut(id, "/")
	i := slices.IndexFunc(steps, func(s Step) bool { return s.Name == name })
	switch {
	case i < 0:
		return fmt.Errorf("there is no step %.80q, so there is no rule %.80q; only the file that has a step can set or waive its rules", name, id)
	case !steps[i].ListsFindings():
		return fmt.Errorf("step %s has no rules of its own; that takes `report: findings` or `report: sarif`", name)
	case rule == "" || ruleid.OfStep(name, rule) != id:
		return fmt.Errorf("%.80q must name one rule of the step, as a finding gives it in brackets", id)
	}
	return nil
}

// AddSourcePaths adds to paths the repository's files that helpers' findings
// name. Those of {source} are relative to the top of the checkout, which may be
// "", and granted ones to the config.
func (p *Plan) AddSourcePaths(paths map[string]string, findings []checks.Finding, checkout string) {
	folders := map[string]string{}
	for _, step := range p.Steps {
		dir := p.ConfigOf(&step).Dir()
		if checkout != "" && slices.Contains(step.Placeholders(), "source") {
			dir = checkout
		}
		if rel, inside := fsx.Within(".", dir); inside {
			dir = rel
		}
		folders[step.OwnName()] = dir
	}
	for _, f := range findings {
		if dir, ok := folders[ruleid.StepOf(f.Rule)]; ok && f.File != "" && paths[f.File] == "" {
			paths[f.File] = filepath.Join(dir, filepath.FromSlash(f.File))
		}
	}
}
