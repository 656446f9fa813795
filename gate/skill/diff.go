package skill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/skilltree"
)

// A Change is one difference between a step as it was locked and as it is.
type Change struct {
	Step string `json:"step"`
	// What is a file's path, or a setting such as "run", "env.LANG",
	// "permissions.read" or "environment.python". It is empty for a whole step.
	What string `json:"what,omitempty"`
	Kind Kind   `json:"kind"`
	// Old and New are digests, or a setting's JSON. Empty means absent.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
}

// A Kind says what sort of change it is.
type Kind string

// The kinds of change.
const (
	StepAdded      Kind = "step-added"
	StepRemoved    Kind = "step-removed"
	SettingChanged Kind = "setting-changed"
	FileAdded      Kind = "file-added"
	FileRemoved    Kind = "file-removed"
	FileChanged    Kind = "file-changed"
	// LineEndsChanged is a file that differs only in CRLF versus LF.
	LineEndsChanged Kind = "line-ends-changed"
	// EntryDamaged is an entry that contradicts itself, as after a hand edit.
	EntryDamaged Kind = "entry-damaged"
)

// String describes the change in one line, without the name of its step.
func (c Change) String() string {
	text, known := map[Kind]string{
		StepAdded:       "the step is not in the lock",
		StepRemoved:     "the step was removed",
		FileAdded:       c.What + " was added",
		FileRemoved:     c.What + " was removed",
		FileChanged:     c.What + " was changed",
		LineEndsChanged: c.What + " was changed (only its line ends differ)",
		EntryDamaged:    "the digests in the lock's entry disagree with each other: it was edited by hand or badly merged",
	}[c.Kind]
	switch {
	case known:
	case c.Old == "":
		text = fmt.Sprintf("%s was set to %s", c.What, c.New)
	case c.New == "":
		text = fmt.Sprintf("%s was unset (it was %s)", c.What, c.Old)
	default:
		text = fmt.Sprintf("%s changed from %s to %s", c.What, c.Old, c.New)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// Check compares a step with its entry. The result is empty only if the entry
// exists and is identical, or differs only in the release of a bundled skill.
func (l *Lock) Check(step config.Step, env config.Environment, tree *Tree) []Change {
	now := Pin(step, env, tree)
	locked, ok := l.byName()[step.Name]
	if !ok {
		return []Change{{Step: step.Name, Kind: StepAdded, New: now.Digest}}
	}
	if skilltree.WasReleased(step.Skill, locked.Digest) {
		now.Digest, now.Files = locked.Digest, locked.Files
	}
	return diffEntries(locked, now)
}

// Diff returns what changed between two locks, step by step. A new step is
// followed by each of its settings and files, since all of them need review.
// A nil lock is an empty one.
func Diff(before, after *Lock) []Change {
	was, is := before.byName(), after.byName()
	var changes []Change
	for _, name := range keysOfBoth(was, is) {
		a, existed := was[name]
		b, exists := is[name]
		if !exists {
			changes = append(changes, Change{Step: name, Kind: StepRemoved, Old: a.Digest})
			continue
		}
		if !existed {
			changes = append(changes, Change{Step: name, Kind: StepAdded, New: b.Digest})
			a = Entry{Step: config.Step{Name: name}, Digest: digest(nil)}
		}
		changes = append(changes, diffEntries(a, b)...)
	}
	return changes
}

func (l *Lock) byName() map[string]Entry {
	entries := map[string]Entry{}
	if l != nil {
		for _, e := range l.Entries {
			entries[e.Step.Name] = e
		}
	}
	return entries
}

func diffEntries(a, b Entry) []Change {
	var changes []Change
	add := func(kind Kind, what, before, after string) {
		changes = append(changes, Change{Step: b.Step.Name, What: what, Kind: kind, Old: before, New: after})
	}
	was, is := a.settings(), b.settings()
	for _, key := range keysOfBoth(was, is) {
		if was[key] != is[key] {
			add(SettingChanged, key, was[key], is[key])
		}
	}
	damaged := a.Digest != digest(a.Files) || b.Digest != digest(b.Files)
	for _, name := range keysOfBoth(a.Files, b.Files) {
		x, existed := a.Files[name]
		y, exists := b.Files[name]
		switch {
		case !existed:
			add(FileAdded, name, "", y.SHA256)
		case !exists:
			add(FileRemoved, name, x.SHA256, "")
		case x.SHA256 == y.SHA256:
			damaged = damaged || x != y
		case cmp.Or(x.LF, x.SHA256) == cmp.Or(y.LF, y.SHA256):
			add(LineEndsChanged, name, x.SHA256, y.SHA256)
		default:
			add(FileChanged, name, x.SHA256, y.SHA256)
		}
	}
	if damaged {
		add(EntryDamaged, "", a.Digest, b.Digest)
	}
	return changes
}

// settings flattens the step and its environment through their JSON form, so
// that a field added to either is compared with no change here.
func (e Entry) settings() map[string]string {
	flat := map[string]string{}
	flatten(flat, "", toJSONValue(e.Step))
	flatten(flat, "environment.", toJSONValue(e.Environment))
	if e.Step.Skill == "" {
		delete(flat, "skill")
	}
	return flat
}

func flatten(flat map[string]string, prefix string, v any) {
	object, ok := v.(map[string]any)
	if !ok {
		var text strings.Builder
		_ = encode(&text, v, "") // v came from JSON
		flat[strings.TrimSuffix(prefix, ".")] = strings.TrimSpace(text.String())
	}
	for key, value := range object {
		flatten(flat, prefix+key+".", value)
	}
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
