// Package checks holds the rules that a release must meet: pure functions from
// what was read to findings. It knows no sandbox, network, environment or clock.
//
// To add a rule, write it in its family's file and give it, in that family's
// test file, a case where it fires and one where it must not. A new family
// also joins the list in allRules. A rule that reads the bytes of members, or a
// value that rules share, lists that fact in its needs: see internal/facts.
//
// One fault should give one finding. A rule says nothing about what could not
// be read (a partial archive, a member that is not Read, nil Metadata), since
// the archive and metadata rules block on those.
package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/sourcetree"

	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/internal/suggest"
)

// A Rule is one thing that the gate asks of a release.
type Rule struct {
	// ID names the rule in output, configuration and waivers.
	ID string
	// Summary is one line that says what must hold.
	Summary string
	// Doc says, in Markdown, when the rule fires and why that matters.
	Doc string
	// Fix is the hint of every finding that has no better one.
	Fix string
	// Severity is that of every finding that does not set its own.
	Severity Severity

	// check is nil for a rule that is raised outside Run.
	check func(*release) []Finding
	// needs lists the facts that check reads. To read another panics.
	needs []facts.Fact
	// shared takes the place of check and needs where a family's findings come
	// from one pass over the input. The pass sets each finding's Rule.
	shared *derived[[]Finding]
	// skip, if set, returns why the rule does not apply, or "".
	skip func(*release) string
}

// Rules returns every rule, in the order in which findings are reported.
func Rules() []Rule { return slices.Clone(table()) }

var table = sync.OnceValue(func() []Rule {
	return each.Map(allRules(), func(rule Rule) Rule {
		if rule.shared != nil {
			rule.needs, rule.check = needs(rule.shared), rule.ownFindings
		}
		return rule
	})
})

func (rule Rule) ownFindings(r *release) []Finding {
	return each.Filter(rule.shared.get(r), func(f Finding) bool { return f.Rule == rule.ID })
}

func allRules() []Rule {
	return slices.Concat(
		candidateRules(),
		archiveRules(),
		filenameRules(),
		memberRules(),
		metadataRules(),
		fieldRules(),
		descriptionRules(),
		dependencyRules(),
		recordRules(),
		versionRules(),
		manifestRules(),
		checksumRules(),
		layoutRules(),
		packedRules(),
		moduleRules(),
		importRules(),
		pythonRules(),
		nativeRules(),
		machORules(),
		peRules(),
		secretRules(),
		requireRules(),
		sourceRules(),
		baselineRules(),
		rebuildRules(),
		sdistBuildRules(),
		deepInstallRules(),
		indexRules(),
		gateRules(),
		reportRules(),
		evidenceRules(),
	)
}

// An Outcome is what the rules made of a release. The rules that the gate
// raises itself are in neither Ran nor Skipped.
type Outcome struct {
	Findings []Finding
	Ran      []string
	Skipped  map[string]string // from a rule's ID to why it did not apply
	// Changes compares the first 100 packages that the baseline has too.
	Changes []PackageChanges
	// Source is what came of the comparison with Input.Source.
	Source sourcetree.Result
}

// Run applies the rules. The same input gives the same outcome, in the same
// order. An empty candidate is for the caller to refuse.
func Run(in Input) Outcome {
	r := newRelease(in)
	out := Outcome{Skipped: map[string]string{}, Findings: assetFaults(r), Source: sourcetree.Result{Reason: noDistribution}}
	var comparisons sync.WaitGroup
	if !assetsAlone(r) {
		comparisons.Go(func() { out.Changes, out.Source = changesSinceBaseline(r), sourceResult(r) })
	}
	type result struct {
		skipped  string
		findings []Finding
	}
	rules := each.Filter(table(), func(rule Rule) bool { return rule.check != nil })
	results := inParallel(rules, func(rule Rule) result {
		if why := rule.whySkipped(r); why != "" {
			return result{skipped: why}
		}
		return result{findings: distinctFirst(rule.run(r))}
	})
	comparisons.Wait()
	for i, rule := range rules {
		if results[i].skipped != "" {
			out.Skipped[rule.ID] = results[i].skipped
			continue
		}
		out.Ran = append(out.Ran, rule.ID)
		out.Findings = append(out.Findings, each.Map(results[i].findings, rule.complete)...)
	}
	return out
}

// whySkipped says why a rule does not apply, or returns "".
func (rule Rule) whySkipped(r *release) string {
	switch {
	case r.Contents.isOff(rule.ID):
		return "the configuration turns it off"
	case assetsAlone(r) && needsDistribution(rule.ID):
		return noDistribution
	case rule.skip != nil:
		return rule.skip(r)
	}
	return ""
}

func (rule Rule) run(r *release) []Finding { return rule.check(r.with(r.scope.Declare(rule.needs))) }

// distinctFirst moves to the end what an earlier file's finding already said,
// so that one fault in many wheels does not push the others out of view.
func distinctFirst(findings []Finding) []Finding {
	var first, again []Finding
	firstFile := map[string]string{}
	for _, f := range findings {
		if file, said := firstFile[f.Message]; said && file != f.File {
			again = append(again, f)
		} else {
			first, firstFile[f.Message] = append(first, f), f.File
		}
	}
	return append(first, again...)
}

// New returns a finding with its rule's severity and hint. A finding for an
// unknown rule blocks.
func New(id, message string) Finding {
	return lookup(id).complete(Finding{Message: message})
}

// Integrity reports whether a rule guards the gate's own integrity, so that it
// cannot be lowered or waived. That includes the two which say that an archive
// was not read in full, since no other rule has then seen the rest of it.
func Integrity(id string) bool {
	family, _, dashed := strings.Cut(id, "-")
	switch family {
	case "skill", "helper", "report", "sandbox", "candidate", "checksum", "gate", "evidence":
		return dashed && !strings.Contains(id, "/") // a helper's rule is STEP/RULE
	}
	return id == "archive-damaged" || id == "archive-limit"
}

func lookup(id string) Rule {
	if rule, err := Find(id); err == nil {
		return rule
	}
	return Rule{ID: id, Severity: Error}
}

// Find returns the rule with this ID, or an error that suggests a near one.
func Find(id string) (Rule, error) {
	if i := slices.IndexFunc(table(), func(rule Rule) bool { return rule.ID == id }); i >= 0 {
		return table()[i], nil
	}
	known := each.Map(table(), func(rule Rule) string { return rule.ID })
	if near, ok := suggest.Nearest(id, known); ok {
		return Rule{}, fmt.Errorf("there is no rule %.80q; did you mean %s?", id, near)
	}
	return Rule{}, fmt.Errorf("there is no rule %.80q; skillgate explain lists them", id)
}

func (rule Rule) complete(f Finding) Finding {
	f.Rule = rule.ID
	f.Severity = cmp.Or(f.Severity, rule.Severity)
	f.Hint = cmp.Or(f.Hint, rule.Fix)
	return f
}
