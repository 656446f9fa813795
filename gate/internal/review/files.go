package review

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
)

const (
	maxDiffLines = 40
	maxDiffBytes = 1 << 20
)

// skillFiles compares the files of two steps. A nil a means a new skill.
func (r *reviewer) skillFiles(a, b *reviewedStep) {
	if _, bundled := b.Step.Builtin(); bundled && (a == nil || a.Step.Skill != b.Step.Skill) {
		return // part of skillgate, not of the branch
	}
	for _, d := range fileDifferences(a, b) {
		c := Change{Kind: "file", Name: path.Join(b.Step.Skill, d.What), Action: fileActions[d.Kind], Steps: []string{b.Step.Name}, Old: d.Old, New: d.New}
		data, _ := b.content(d.What)
		risk, reason := rateFile(d, data, b, a == nil)

		// Steps share skills. A file is shown once, at the highest of its risks.
		key := [3]string{c.Name, c.Old, c.New}
		if i, ok := r.files[key]; ok {
			first := &r.changes[i]
			if first.Steps = append(first.Steps, b.Step.Name); risk.rank() > first.Risk.rank() {
				first.Risk, first.Reason = risk, reason
			}
			continue
		}
		if a == nil && isText(data) {
			c.Note = fmt.Sprintf("lines: %d", len(slices.Collect(bytes.Lines(data))))
		} else if a == nil || d.Kind == skill.FileAdded {
			c.describe(nil, data)
		} else if d.Kind == skill.LineEndsChanged {
			c.Note = "only its line ends differ"
		} else if old, found := a.content(d.What); found {
			c.describe(old, data)
		} else {
			c.Note = "git does not have the locked version, so there is no diff"
		}
		if r.files == nil {
			r.files = map[[3]string]int{}
		}
		r.files[key] = len(r.changes)
		r.add(c, risk, reason)
	}
}

var fileActions = map[skill.Kind]string{
	skill.FileAdded: actionAdded, skill.FileRemoved: actionRemoved, skill.FileChanged: actionChanged, skill.LineEndsChanged: actionChanged,
}

func fileDifferences(a, b *reviewedStep) []skill.Change {
	var before skill.Entry
	if a != nil {
		before.Files = a.Files
	}
	all := skill.Diff(skill.NewLock([]skill.Entry{before}), skill.NewLock([]skill.Entry{{Files: b.Files}}))
	return slices.DeleteFunc(all, func(d skill.Change) bool { return fileActions[d.Kind] == "" })
}

func rateFile(d skill.Change, data []byte, b *reviewedStep, newSkill bool) (Risk, string) {
	switch {
	case d.Kind == skill.LineEndsChanged && (path.Ext(d.What) == ".sh" || bytes.HasPrefix(data, []byte("#!"))):
		return RiskMedium, "line ends can change how a script starts, and how a shell reads it"
	case d.Kind == skill.LineEndsChanged:
		return RiskLow, "the text is the same"
	case !isText(data):
		return RiskHigh, "the file is not text, so it cannot be read here"
	case isDocument(d.What) && !b.names(path.Base(d.What)):
		return RiskLow, "a document that no command or code of the skill names, though an agent may follow it"
	case !reflect.DeepEqual(b.Step.Permissions, config.Permissions{}):
		return RiskHigh, "this code runs with its step's permissions"
	case newSkill:
		return RiskMedium, "the files of a new skill: read them whole"
	}
	return RiskMedium, "the helper may now pass what it used to reject"
}

// names reports whether the step's settings, or its skill's code, hold text.
func (s *reviewedStep) names(text string) bool {
	return strings.Contains(valueText(s.Step), text) || slices.ContainsFunc(s.tree.Files(), func(f skill.File) bool {
		return !isDocument(f.Path) && bytes.Contains(f.Data, []byte(text))
	})
}

func isDocument(name string) bool {
	return slices.Contains([]string{".md", ".rst"}, path.Ext(name)) ||
		slices.Contains([]string{"LICENSE", "NOTICE", "README"}, strings.TrimSuffix(path.Base(name), ".txt"))
}

func isText(data []byte) bool { return utf8.Valid(data) && !bytes.Contains(data, []byte{0}) }

// describe gives the change a diff, or says why it has none.
func (c *Change) describe(before, after []byte) {
	switch sizes := fmt.Sprintf("from %d to %d bytes", len(before), len(after)); {
	case !isText(before) || !isText(after):
		c.Note = "binary, " + sizes
		return
	case max(len(before), len(after)) > maxDiffBytes:
		c.Note = "too large for a diff, " + sizes
		return
	case len(before)+len(after) == 0:
		c.Note = "empty"
		return
	}
	// Whole files are masked, since a few lines of a key do not look like one.
	plain := func(data []byte) []byte { return bytes.ReplaceAll(secrets.Mask(data), []byte("\r\n"), []byte("\n")) }
	text := string(diff.Diff("old", plain(before), "new", plain(after)))
	if bytes.Contains(before, []byte("\r\n")) != bytes.Contains(after, []byte("\r\n")) && c.Action == actionChanged {
		c.Note = "its line ends differ too"
	}
	if text == "" {
		c.Note = "only masked text or line ends differ"
		return
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")[3:] // after the names
	c.DiffOmitted = max(0, len(lines)-maxDiffLines)
	for _, line := range lines[:len(lines)-c.DiffOmitted] {
		c.Diff = append(c.Diff, shortLine(line))
	}
}

// controlInputs compares the files of the controls that both sides have. The
// lock pins only their names.
func (r *reviewer) controlInputs(ctx context.Context, commit *git.Commit, base *config.File) {
	for _, step := range r.file.Steps {
		i := slices.IndexFunc(base.Steps, func(s config.Step) bool { return s.Name == step.Name })
		for _, control := range step.Controls {
			if i < 0 || !slices.Contains(base.Steps[i].Controls, control) {
				continue
			}
			add := func(c Change) {
				c.Kind, c.Steps = "control", []string{step.Name}
				r.add(c, RiskMedium, "the step may now reject this control for another fault than the one it was made for")
			}
			// What cannot be read counts as absent: a dist is often built, and not in git.
			if name := control.Manifest; name != "" {
				before, _ := commit.ReadFile(ctx, path.Join(path.Dir(base.Path), name))
				if after, _ := fsx.Read(r.file.Locate(name), 128<<20); !bytes.Equal(before, after) {
					c := Change{Name: name, Action: actionChanged}
					c.describe(before, after)
					add(c)
				}
			}
			if name := control.Dist; name != "" {
				before, err := git.ReadSkill(ctx, commit, path.Join(path.Dir(base.Path), name))
				if after, _ := skill.Read(r.file.Locate(name)); err == nil && (after == nil || before.Digest() != after.Digest()) {
					add(Change{Name: name, Action: actionChanged, Note: "the folder holds other files"})
				}
			}
		}
	}
}
