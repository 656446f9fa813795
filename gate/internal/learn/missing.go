package learn

import (
	"path/filepath"

	"github.com/skillgate/skillgate/gate/internal/trace"
	"github.com/skillgate/skillgate/internal/fsx"
)

// wanted is the access of a repository file that a run looked for in {work}.
const wanted = "looked for in {work}"

// takeMissing finds the repository's file behind a path that was not there. A
// helper starts in an empty folder and runs from a copy of its skill, so a path
// that is relative to either leads nowhere, even with no sandbox.
func (s *study) takeMissing(access trace.Access, byHelper bool) {
	repository := fsx.Resolve(s.Config.Dir())
	named := func() bool { return s.skill.findPath(access.Name)[helperCode] != "" }
	if name, err := filepath.Rel(s.Run.Work, access.Name); err == nil && filepath.IsLocal(name) {
		// Interpreters and libraries probe for many files that they can do without.
		if file := filepath.Join(repository, name); fsx.Exists(file) && (access.Kind != trace.Stat || named()) {
			s.paths.add(file, wanted, byHelper)
			s.notef("It looked for %q, which the repository has. Grant it, or pass it as %q, which needs no grant. Then trace again: it may want more.", name, s.inSource(file))
		}
		return
	}
	name, err := filepath.Rel(s.SkillDir, access.Name)
	if err != nil || s.step.Dir == "" || filepath.IsLocal(name) {
		return
	}
	if file := filepath.Join(fsx.Resolve(s.step.Dir), name); fsx.Below(file, s.top()) && fsx.Exists(file) && named() {
		s.notef("It looked for %q from its skill's folder, of which it gets only a copy. No grant changes that: pass it %q.", name, s.inSource(file))
	}
}

// inSource spells a file of the repository as a step names it.
func (s *study) inSource(file string) string {
	name, _ := filepath.Rel(s.top(), file) // both are absolute
	return filepath.Join("{source}", name)
}
