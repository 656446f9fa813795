package checks

import (
	"fmt"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/text"
)

// A release is what a rule's functions get: the input, and what several rules
// would otherwise each work out. Rules run at the same time, so none may change
// what it finds here.
type release struct {
	Input
	packages []Package
	projects []*project
	memo     sync.Map // from a key of once to a func() T
}

func newRelease(in Input) *release {
	projects := groupProjects(in.Archives)
	return &release{Input: in, packages: packagesOf(projects), projects: projects}
}

// once returns what compute returns, and calls it once a run for each key.
func once[T any](r *release, key string, compute func(*release) T) T {
	get, ok := r.memo.Load(key)
	if !ok {
		get, _ = r.memo.LoadOrStore(key, sync.OnceValue(func() T { return compute(r) }))
	}
	return get.(func() T)()
}

// share is the check of a rule that shares one pass over the input with the
// rest of its family. The pass sets each finding's Rule.
func share(id, family string, pass func(*release) []Finding) func(*release) []Finding {
	return func(r *release) []Finding {
		var own []Finding
		for _, f := range once(r, family, pass) {
			if f.Rule == id {
				own = append(own, f)
			}
		}
		return own
	}
}

// eachArchive makes a check from one that looks at a single archive, and sets
// File in its findings.
func eachArchive(check func(*release, *dist.Archive) []Finding) func(*release) []Finding {
	return func(r *release) []Finding {
		var all []Finding
		for _, a := range r.Archives {
			for _, f := range check(r, a) {
				f.File = a.Name
				all = append(all, f)
			}
		}
		return all
	}
}

// eachWheel is eachArchive for wheels only.
func eachWheel(check func(*release, *dist.Archive) []Finding) func(*release) []Finding {
	return eachArchive(func(r *release, a *dist.Archive) []Finding {
		if a.Kind != dist.Wheel {
			return nil
		}
		return check(r, a)
	})
}

// onPrivateIndex is the skip function of a rule that is only PyPI's policy.
func onPrivateIndex(r *release) string {
	if r.PrivateIndex {
		return "the index is private"
	}
	return ""
}

// found starts a finding. Text from the candidate goes through text.Quote or
// text.Word on its way into the message.
func found(format string, args ...any) Finding {
	return Finding{Message: fmt.Sprintf(format, args...)}
}

func (f Finding) under(rule string) Finding {
	f.Rule = rule
	return f
}

func (f Finding) inFile(name string, line int) Finding {
	f.File, f.Line = name, line
	return f
}

func (f Finding) inMember(name string, line int) Finding {
	f.Member, f.Line = name, line
	return f
}

func (f Finding) withHint(hint string) Finding {
	f.Hint = hint
	return f
}

func (f Finding) asWarning() Finding {
	f.Severity = Warning
	return f
}

// listOf joins the first few items and counts the rest.
func listOf[T any](items []T, show func(T) string) string {
	const shown = 5
	var parts []string
	for _, item := range items[:min(len(items), shown)] {
		parts = append(parts, show(item))
	}
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(items)-shown)
	}
	return strings.Join(parts, ", ")
}

func showPackage(p Package) string { return text.Word(p.Name) + " " + text.Word(p.Version) }
