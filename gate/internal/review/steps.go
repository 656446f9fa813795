package review

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
)

// A reviewer gathers the changes from an earlier gate to the working tree's.
type reviewer struct {
	file    *config.File // the working tree's
	top     string       // the repository's folder, or else the config's
	changes []Change
	files   map[[3]string]int // a file's place in changes, by name and digests
}

// A reviewedStep is a step on one side of the comparison.
type reviewedStep struct {
	skill.Entry
	tree    *skill.Tree // nil for a step of a lock, and with treeErr
	treeErr error
	pinned  bool
	content func(name string) (data []byte, found bool)
}

func workingSteps(planned []plan.Step) []reviewedStep {
	var steps []reviewedStep
	for _, p := range planned {
		tree := cmp.Or(p.Tree, &skill.Tree{})
		data := map[string][]byte{}
		for _, f := range tree.Files() {
			data[f.Path] = f.Data
		}
		steps = append(steps, reviewedStep{
			Entry: skill.Pin(p.Step, p.Runtime, tree), tree: tree, treeErr: p.TreeErr, pinned: p.Pinned,
			content: func(name string) ([]byte, bool) {
				content, found := data[name]
				return content, found
			},
		})
	}
	return steps
}

func (r *reviewer) add(c Change, risk Risk, reason string) {
	c.Risk, c.Reason = risk, reason
	r.changes = append(r.changes, c)
}

func stepNamed(steps []reviewedStep, name string) *reviewedStep {
	if i := slices.IndexFunc(steps, func(s reviewedStep) bool { return s.Step.Name == name }); i >= 0 {
		return &steps[i]
	}
	return nil
}

func (r *reviewer) steps(before, after []reviewedStep) {
	for _, a := range before {
		if name := a.Step.Name; stepNamed(after, name) == nil {
			r.add(Change{Kind: "step", Name: name, Action: actionRemoved, Steps: []string{name}, Old: stepSummary(a.Step)},
				RiskHigh, "what the step caught no longer blocks a release")
		}
	}
	for i := range after {
		b := &after[i]
		a := stepNamed(before, b.Step.Name)
		if a == nil {
			r.newStep(b)
		} else {
			r.stepSettings(a, b)
		}
		// A skill that another step already ran is not new.
		if same := slices.IndexFunc(before, func(s reviewedStep) bool { return path.Clean(s.Step.Skill) == path.Clean(b.Step.Skill) }); a == nil && same >= 0 {
			a = &before[same]
		}
		switch unreadable := (Change{Kind: "file", Name: b.Step.Skill, Action: actionUnreadable, Steps: []string{b.Step.Name}}); {
		case b.treeErr != nil:
			unreadable.Note = fsx.Cause(b.treeErr).Error()
			r.add(unreadable, RiskHigh, "the skill cannot be read, so its files cannot be shown, and check will block")
		case a != nil && a.treeErr != nil:
			unreadable.Note = a.treeErr.Error()
			r.add(unreadable, RiskHigh, "the skill cannot be read at the base, so all its files are shown as new")
			r.skillFiles(nil, b)
		default:
			r.skillFiles(a, b)
		}
	}
}

// newStep shows a step in one piece, and apart from it what it is granted.
func (r *reviewer) newStep(b *reviewedStep) {
	bare := &reviewedStep{Entry: skill.Entry{Step: b.Step}}
	bare.Step.Permissions = config.Permissions{}
	if test := b.Step.Test; test != nil {
		ungranted := *test
		ungranted.Permissions = config.Permissions{}
		bare.Step.Test = &ungranted
	}
	c := Change{Kind: "step", Name: b.Step.Name, Action: actionAdded, Steps: []string{b.Step.Name}, New: stepSummary(bare.Step)}
	if b.pinned {
		r.add(c, RiskMedium, "a new command runs in the gate")
	} else {
		r.add(c, RiskLow, "one more bundled step must pass")
	}
	r.stepSettings(bare, b)
}

func stepSummary(step config.Step) string {
	fields, _ := asJSON(step).(map[string]any)
	delete(fields, "name")
	return valueText(fields)
}

// order reports steps that are on both sides, and run in another order.
func (r *reviewer) order(before, after []reviewedStep) {
	shared := func(steps, others []reviewedStep) (names []string) {
		for _, s := range steps {
			if stepNamed(others, s.Step.Name) != nil {
				names = append(names, s.Step.Name)
			}
		}
		return names
	}
	if was, is := shared(before, after), shared(after, before); !slices.Equal(was, is) {
		r.add(Change{Kind: "step", Name: "steps", Action: actionReordered, Old: valueText(was), New: valueText(is)},
			RiskLow, "the same steps must pass, each in a sandbox of its own")
	}
}

// finish masks the changes, makes one of those that differ only in their step,
// and puts the highest risk first.
func (r *reviewer) finish() []Change {
	changes, seen := []Change{}, map[string]int{}
	for _, c := range r.changes {
		steps := c.Steps
		c.Steps = nil
		key := valueText(c) // before masking, which can make two changes look alike
		if _, ok := seen[key]; !ok {
			seen[key] = len(changes)
			for _, text := range []*string{&c.Name, &c.Old, &c.New, &c.Note} {
				*text = maskText(*text)
			}
			changes = append(changes, c)
		}
		for _, name := range steps {
			if merged, name := &changes[seen[key]], maskText(name); !slices.Contains(merged.Steps, name) {
				merged.Steps = append(merged.Steps, name)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return b.Risk.rank() - a.Risk.rank() })
	return changes
}

func maskText(text string) string { return string(secrets.Mask([]byte(text))) }

// shortLine bounds a line that is already masked: a cut could hide a secret from the rules.
func shortLine(line string) string {
	const most = 300
	if len(line) <= most {
		return line
	}
	return strings.ToValidUTF8(line[:most], "") + "… (the line goes on)"
}
