package checks

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/internal/text"
)

// A release is what a rule's functions get: the input, and the facts that the
// rule declared. Rules run at the same time, so none may change what it finds here.
type release struct {
	Input
	packages []Package
	projects []*project
	scope    facts.Scope
}

func newRelease(in Input) *release {
	store := new(facts.Store)
	if in.Contents != nil {
		store = in.Contents.facts()
	}
	projects := groupProjects(in.Archives)
	return &release{in, packagesOf(projects), projects, facts.NewScope(store)}
}

func (r release) with(scope facts.Scope) *release {
	r.scope = scope
	return &r
}

func needs(list ...facts.Fact) []facts.Fact { return list }

// A derived is a fact that is computed from the release, once for all rules.
type derived[T any] struct {
	facts.Derived[T]
	compute func(*release) T
}

// derive returns the fact that compute makes, reading no facts but needs.
func derive[T any](compute func(*release) T, needs ...facts.Fact) *derived[T] {
	return &derived[T]{facts.Derived[T]{Needs: needs}, compute}
}

func (d *derived[T]) get(r *release) T {
	return d.Get(r.scope, func(s facts.Scope) T { return d.compute(r.with(s)) })
}

// eachArchive makes a check from one that looks at a single archive, and sets
// File in its findings.
func eachArchive(check func(*release, *dist.Archive) []Finding) func(*release) []Finding {
	return func(r *release) []Finding {
		return each.FlatMap(r.Archives, func(a *dist.Archive) []Finding { return inArchive(a, check(r, a)) })
	}
}

func inArchive(a *dist.Archive, findings []Finding) []Finding {
	for i := range findings {
		findings[i].File = a.Name
	}
	return findings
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
func onPrivateIndex(r *release) string { return skipIf(r.PrivateIndex, "the index is private") }

// skipIf returns the reason to skip a rule, or "".
func skipIf(skip bool, reason string) string {
	if skip {
		return reason
	}
	return ""
}

// found starts a finding. Text from the candidate goes through text.Quote or
// text.Word on its way into the message.
func found(format string, args ...any) Finding {
	return Finding{Message: fmt.Sprintf(format, args...)}
}

// findingIf is the result of a check that has one finding at most.
func findingIf(fires bool, f Finding) []Finding {
	if fires {
		return []Finding{f}
	}
	return nil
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
	parts := each.Map(items[:min(len(items), shown)], show)
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(items)-shown)
	}
	return strings.Join(parts, ", ")
}

func showArchive(a *dist.Archive) string { return text.Word(a.Name) }

func showPackage(p Package) string { return text.Word(p.Name) + " " + text.Word(p.Version) }

// inParallel returns what do makes of each item, in order, using every core.
func inParallel[In, Out any](items []In, do func(In) Out) []Out {
	results := make([]Out, len(items))
	var taken atomic.Int64
	work := func() {
		for n := int(taken.Add(1)); n <= len(items); n = int(taken.Add(1)) {
			results[n-1] = do(items[n-1])
		}
	}
	var others sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return results
}
