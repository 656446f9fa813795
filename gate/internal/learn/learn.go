// Package learn turns the trace of a step's run into narrow candidates for its
// permissions, and writes them as YAML.
package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/gate/internal/trace"
)

// Whose need a candidate is.
const (
	Helper     = "helper"
	TestRunner = "test runner"
	TestData   = "test data"
	Shared     = "shared"
	Unclear    = "unclear"
)

// A Candidate is one grant that a run would have needed. Package gate exports it as LearnedGrant.
type Candidate struct {
	// Key is read, env or network, and Name is the path or the variable. For
	// network it is "loopback" if that is enough, and otherwise empty.
	Key, Name string
	// Class is helper, test runner, test data, shared or unclear.
	Class string
	// Access is what was seen.
	Access []string
	// Code is the FILE:LINE in the skill that names it, or empty.
	Code string
	// Granted says that the config has it already.
	Granted bool
}

// A Lesson is what one run showed. Package gate exports it.
type Lesson struct {
	// Path is the file that holds the candidates and the notes.
	Path       string
	Candidates []Candidate
	// Notes say what cannot be granted, and what the run could not show.
	Notes []string
	// Failure is how the traced command failed, if it did, and Output is the
	// end of what it said then. The candidates may be incomplete.
	Failure, Output string
}

// An observation is a traced run and its surroundings.
type observation struct {
	// Run is the trace, in which the skill was at SkillDir.
	Run      trace.Result
	SkillDir string
	// Bare is a run of the interpreter alone, and NoTests one of the test
	// command without tests. Either may be empty.
	Bare, NoTests trace.Result
	// Home is the user's folder, and Scratch one that holds the run's own.
	Home, Scratch string
}

// A use is all that was seen of one path, of one variable or of the network.
type use struct {
	access            map[string]bool
	byHelper, byTests bool
}

// uses holds each use by its name.
type uses map[string]*use

func (all uses) add(name, access string, byHelper bool) {
	all.merge(name, &use{access: map[string]bool{access: true}, byHelper: byHelper, byTests: !byHelper})
}

func (all uses) merge(name string, other *use) {
	if all[name] == nil {
		all[name] = &use{access: map[string]bool{}}
	}
	u := all[name]
	maps.Copy(u.access, other.access)
	u.byHelper, u.byTests = u.byHelper || other.byHelper, u.byTests || other.byTests
}

func (all uses) sorted() []string { return slices.Sorted(maps.Keys(all)) }

// A study is the state of one call of learner.study.
type study struct {
	*learner
	observation
	Lesson
	paths, variables, network uses
	// helpers says which processes are the helper's own.
	helpers map[*trace.Process]bool
	// started and imported say how the tests reached the helper.
	started, imported bool
}

// study says what a run needed beyond its baselines.
func (l *learner) study(seen observation) Lesson {
	s := &study{learner: l, observation: seen, paths: uses{}, variables: uses{}, network: uses{}}
	s.gather()
	s.proposePaths()
	s.proposeVariables()
	s.proposeNetwork()
	if advice := step.SourceAdvice(s.step.Permissions); advice != "" {
		s.notef("In this step, %s.", advice)
	}
	switch {
	case !s.started && s.imported:
		s.notef("The tests import the helper, so its needs are told from theirs by the names in its code. Trace it without --tests to be sure.")
	case !s.started:
		s.notef("The tests never started the helper, so nothing of the helper's own was seen. Trace it without --tests.")
	}
	slices.Sort(s.Notes)
	s.Notes = append(slices.Compact(s.Notes), "A mocked access cannot be learned, nor one on a path that this run did not take.")
	return s.Lesson
}

func (s *study) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func accessesOf(run trace.Result) map[trace.Access]bool {
	all := map[trace.Access]bool{}
	for _, p := range run.Processes {
		for _, access := range p.Accesses {
			all[access] = true
		}
	}
	return all
}

func (s *study) gather() {
	bare, noTests := accessesOf(s.Bare), accessesOf(s.NoTests)
	s.helpers = map[*trace.Process]bool{}
	for _, p := range s.Run.Processes {
		own := !s.Tests || s.helpers[p.Parent] || s.skill.isHelper(p, s.SkillDir)
		s.helpers[p], s.started = own, s.started || own
		files := s.skill.readBy(p, s.SkillDir)
		imports := !own && s.skill.importedBy(p, s.SkillDir)
		if s.imported = s.imported || imports; s.Partial && !own && !imports {
			continue
		}
		for _, access := range p.Missing {
			s.takeMissing(access, own)
		}
		for _, access := range p.Accesses {
			if !bare[access] && (own || !noTests[access]) {
				s.take(access, own, noTests[access])
			} else if !bare[access] && access.Kind == trace.Read && !s.Partial {
				s.notef("The test command reads %q even with no tests, so it is no candidate. If `skillgate test` fails, grant it in test.permissions.", access.Name)
			}
		}
		if !p.Hooked {
			for _, name := range variablesIn(files, s.Run.Inherited) {
				s.variables.add(name, "named in the code, not seen being read", own)
			}
		}
	}
}

func (s *study) take(access trace.Access, byHelper, byRunnerToo bool) {
	all, name, how := s.paths, access.Name, string(access.Kind)
	switch access.Kind {
	case trace.Socket:
		s.notef("It used the unix socket %q, which cannot be granted.", name)
		return
	case trace.Variable:
		all, how = s.variables, "read, seen by a start-up hook"
	case trace.Network:
		all, name, how = s.network, "", name
	default:
	}
	all.add(name, how, byHelper)
	all[name].byTests = all[name].byTests || byRunnerToo
}

// grants are those that the traced command has in a sandbox.
func (s *study) grants(class string) config.Permissions {
	if !s.Tests || class == Helper || class == Shared {
		return s.step.Permissions
	}
	return plan.TestPermissions(s.step.Step)
}

func (s *study) proposeVariables() {
	for _, name := range s.variables.sorted() {
		found := s.skill.find(func(line string) bool { return namesVariable(line, name) })
		set := slices.Contains(s.Run.Inherited, name)
		_, literal := s.step.Env[name]
		alwaysSet := literal || slices.Contains([]string{"PATH", "HOME", "TMPDIR", "LANG"}, name)
		if code := cmp.Or(found[:]...); !set && code != "" && !alwaysSet {
			s.notef("%s looks up %s, which had no value in this run. If it needs one, grant it under env.", code, name)
		} else if set {
			c := s.candidate("env", name, s.variables[name], found, false)
			c.Granted = slices.Contains(s.grants(c.Class).Env, name)
			s.propose(c, s.variables[name])
		}
	}
}

// propose keeps a candidate, unless only the helper's are wanted and it is the tests' own.
func (s *study) propose(c Candidate, u *use) {
	if !s.Partial || u.byHelper || c.Class != TestRunner && c.Class != TestData {
		s.Candidates = append(s.Candidates, c)
	}
}

// candidate classes a use. firm says that it is more than a library's probe.
func (s *study) candidate(key, name string, u *use, found mentions, firm bool) Candidate {
	c := Candidate{Key: key, Name: name, Class: Unclear, Access: slices.Sorted(maps.Keys(u.access)), Code: found[helperCode]}
	inTests := cmp.Or(found[testCode], found[runnerCode])
	// An imported helper runs in the tests' processes.
	helperNeeds := c.Code != "" && (u.byHelper || s.imported)
	switch {
	case !s.Tests:
		if firm || helperNeeds {
			c.Class = Helper
		}
	case helperNeeds && (u.byHelper && u.byTests || !u.byHelper && inTests != ""):
		c.Class = Shared
	case helperNeeds:
		c.Class = Helper
	case found[testCode] != "":
		c.Class, c.Code = TestData, inTests
	case u.byHelper && u.byTests:
		c.Class, c.Code = Shared, inTests
	case !u.byHelper && (inTests != "" || !s.imported):
		c.Class, c.Code = TestRunner, inTests
	}
	return c
}
