package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// A question is one of the four that a check answers.
type question int

const (
	wellFormed question = iota
	willWork
	taggedSource
	skillsAgree
)

// questions gives each question its families of rules. A rule's family is the
// first word of its ID, unless the whole ID is listed.
var questions = [...]struct{ title, families string }{
	wellFormed: {"Is it well formed?", "archive candidate checksum code dependency description field filename index license manifest " +
		"member metadata name packed record require requires secret stray top upload wheel"},
	willWork:     {"Will it work?", "entry files import install module native python release sdist typed dependency-sibling index-dependency wheel-empty"},
	taggedSource: {"Is it the tagged source?", "baseline rebuild source version"},
	skillsAgree:  {"Do the skills agree?", "evidence gate helper report sandbox skill waiver"},
}

// questionOf returns the question that a rule helps to answer. A rule that this
// version does not know still counts, under the first.
func questionOf(rule string) (q question, known bool) {
	if ruleid.StepOf(rule) != "" {
		return skillsAgree, true
	}
	family, _, _ := strings.Cut(rule, "-")
	for _, name := range []string{rule, family} {
		for i, q := range questions {
			if slices.Contains(strings.Fields(q.families), name) {
				return question(i), true
			}
		}
	}
	return wellFormed, false
}

// notAskedFor are the reasons to skip a rule that leave no gap in an answer: the
// rule compares with something optional, or does not apply to this release.
var notAskedFor = []string{
	"no baseline was given", "no rebuild was given", "no manifest was given", "the build wrote no checksum file",
	"require.files is not set", "require.members is not set", "the index is private",
}

// leaveUnread are the rules whose findings mean that the other rules did not see all of the release.
var leaveUnread = []string{
	"archive-damaged", "archive-limit", "metadata-missing", "metadata-invalid",
	"candidate-unreadable", "candidate-unsupported", "candidate-limit", "candidate-changed", "candidate-duplicate",
}

// An answer is what a record says to one question. Its text is Markdown.
type answer struct {
	// findings names the rules that found something, by severity.
	findings map[checks.Severity][]string
	rulesRan int
	// seen is what was checked, gaps what should have been and was not, and
	// notes what nobody asked for.
	seen, gaps, notes []string
	// unasked says that the heart of the question was not looked at.
	unasked, stepFailed, stepWarned bool
}

// result is "passed" only if all that applies ran to its end and found nothing.
func (a *answer) result() (sign, word string) {
	switch {
	case len(a.findings[checks.Error]) > 0 || a.stepFailed:
		return "❌", "failed"
	case a.unasked:
		return "➖", "not checked"
	case len(a.gaps) > 0:
		return "⚠️", "partly checked"
	case len(a.findings[checks.Waived]) > 0:
		return "⚠️", "waived"
	case len(a.findings[checks.Warning]) > 0 || a.stepWarned:
		return "⚠️", "warned"
	}
	return "✅", "passed"
}

func (a *answer) details() string {
	var parts []string
	add := func(label, separator string, items []string) {
		if len(items) > 0 {
			parts = append(parts, label+strings.Join(first(6, items), separator)+".")
		}
	}
	add("Errors: ", ", ", a.findings[checks.Error])
	add("Warnings: ", ", ", a.findings[checks.Warning])
	add("Waived: ", ", ", a.findings[checks.Waived])
	if len(a.seen) > 0 {
		add("", "; ", append([]string{capital(a.seen[0])}, a.seen[1:]...))
	}
	if _, word := a.result(); word == "failed" {
		a.notes = nil // they would only hide the fault
	}
	add("Not checked: ", "; ", slices.Concat(a.gaps, a.notes))
	return strings.Join(parts, " ")
}

type answers [len(questions)]answer

func (all *answers) to(rule string) *answer {
	q, _ := questionOf(rule)
	return &all[q]
}

func answersOf(p *evidence.Predicate) *answers {
	all, j := &answers{}, p.Judgement()
	all.addFindings(p)
	all.addRules(p, j)
	all.addSource(p, j)
	all.addSteps(p)
	all.addDeep(p)
	return all
}

func (all *answers) addFindings(p *evidence.Predicate) {
	for q := range all {
		all[q].findings = map[checks.Severity][]string{}
	}
	for _, g := range groups(p.Findings, p.Omitted, 1) {
		switch a := all.to(g.rule); g.rule {
		case ruleid.GateIncomplete:
			for q := range all {
				all[q].gaps = append(all[q].gaps, "whatever was left when the gate stopped ("+code(g.rule)+")")
			}
		case ruleid.SandboxUnavailable:
			a.gaps = append(a.gaps, "what needs a sandbox ("+code(g.rule)+")")
		default:
			a.findings[g.severity] = append(a.findings[g.severity], code(g.rule))
		}
		for q := range all[:skillsAgree] {
			if slices.Contains(leaveUnread, g.rule) {
				all[q].gaps = append(all[q].gaps, "what could not be read ("+code(g.rule)+")")
			}
		}
	}
}

func (all *answers) addRules(p *evidence.Predicate, j *evidence.Judgement) {
	for _, rule := range p.Rules.Ran {
		all.to(rule).rulesRan++
	}
	for q := range all {
		a := &all[q]
		isGap := func(rule string) bool {
			return all.to(rule) == a && !slices.Contains(notAskedFor, p.Rules.Skipped[rule]) && !saidOfSource(p, rule)
		}
		for _, s := range skipsOf(p, isGap) {
			rules := words.Count(len(s.rules), "rule")
			if len(s.rules) <= 3 {
				rules = strings.Join(mapEach(s.rules, code), ", ")
			}
			a.gaps = append(a.gaps, rules+" ("+prose(s.reason)+")")
		}
		if question(q) == wellFormed || question(q) == willWork {
			if a.unasked = a.rulesRan == 0; !a.unasked {
				a.seen = append(a.seen, words.Count(a.rulesRan, "rule")+" ran")
			}
		}
	}
	if j.PrivateIndex {
		all[wellFormed].notes = append(all[wellFormed].notes, "PyPI's own rules (the index is private)")
	}
}

// saidOfSource reports whether addSource tells why a rule was skipped.
func saidOfSource(p *evidence.Predicate, rule string) bool {
	return strings.HasPrefix(rule, "source-") && (p.Comparison == nil || !p.Comparison.Compared) ||
		rule == "version-tag" && versionNotChecked(p) != "" ||
		rule == "source-tag" && notYetTagged(p) ||
		p.Trial && strings.HasPrefix(p.Rules.Skipped[rule], "this is a trial")
}

// notYetTagged reports whether the run had no tag to look for, as in a project that tags after uploading.
func notYetTagged(p *evidence.Predicate) bool {
	return p.Source.Tag == "" && p.Rules.Skipped["source-tag"] == "the checkout has no release tag"
}

func (all *answers) addSource(p *evidence.Predicate, j *evidence.Judgement) {
	a := &all[taggedSource]
	switch c := j.Comparison; {
	case !c.Compared:
		a.unasked, a.gaps = true, slices.Insert(a.gaps, 0, "the commit ("+prose(c.Reason)+")")
	case !c.Claimed:
		a.gaps = append(a.gaps, "that HEAD is the release's commit")
		fallthrough
	default:
		a.seen = append(a.seen, prose(c.Summary()))
	}
	a.addUncompared(p, j)
	found := slices.ContainsFunc(p.Findings, func(f checks.Finding) bool { return f.Rule == "version-tag" })
	if why := versionNotChecked(p); why != "" {
		a.gaps = append(a.gaps, "the version ("+prose(why)+")")
	} else if p.Expected.Version != "" && !found && slices.Contains(p.Rules.Ran, "version-tag") {
		a.seen = append(a.seen, "the version is "+code(p.Expected.Version)+", as expected")
	}
	if notYetTagged(p) {
		a.notes = append(a.notes, "where the tag points (the run has none)")
	}
	if p.Trial {
		a.gaps = append(a.gaps, "the tag, and local or placeholder versions (a trial)")
	}
	switch {
	case len(p.Changes) > 0:
		a.seen = append(a.seen, "compared with the last release")
	case a.unasked:
	case p.Deep == nil:
		a.notes = append(a.notes, "the last release (needs "+code("--deep")+" or "+code("--baseline")+")")
	case p.Deep.Index == "":
		a.notes = append(a.notes, "the last release (needs an index or "+code("--baseline")+")")
	}
}

// addUncompared tells of the files that no finding is about, though they were not seen to be the commit's.
func (a *answer) addUncompared(p *evidence.Predicate, j *evidence.Judgement) {
	explained := slices.ContainsFunc(slices.Concat(mapEach(p.Findings, func(f checks.Finding) string { return f.Rule }), slices.Collect(maps.Keys(p.Rules.Skipped))),
		func(rule string) bool { return rule == "source-extra" || rule == "source-startup" })
	if n := j.Comparison.Unknown; n > 0 && !explained {
		a.gaps = append(a.gaps, words.Count(n, "file")+" whose source is not in the checkout, as in a submodule")
	}
	if j.Comparison.Generated == 0 || len(j.Generated) == 0 {
		return
	}
	leftOut := "what " + code("source.generated") + " lists (" + strings.Join(first(3, mapEach(j.Generated, code)), ", ") + ")"
	if j.Comparison.Same == 0 {
		a.gaps = append(a.gaps, leftOut)
	} else {
		a.notes = append(a.notes, leftOut)
	}
}

func (all *answers) addSteps(p *evidence.Predicate) {
	skills := &all[skillsAgree]
	skills.unasked = !slices.ContainsFunc(p.Steps, func(s evidence.Step) bool { return s.ExitCode != nil })
	if p.RulesOnly {
		skills.gaps = append(skills.gaps, "no helper ran ("+code("--rules-only")+")")
	} else if len(p.Steps) == 0 {
		skills.gaps = append(skills.gaps, "no helper ran")
	}
	for _, s := range p.Steps {
		skills.addOutcome(stepTitle(p, s, code), s.Status, s.Reason)
		if installs(s) {
			all[willWork].addOutcome(stepTitle(p, s, code), s.Status, s.Reason)
		}
	}
}

func installs(s evidence.Step) bool { return s.Skill.Source == "builtin:install" }

// addOutcome adds a step or a deep check. Why it did not finish is the record's text.
func (a *answer) addOutcome(title string, status evidence.Status, why string) {
	switch status {
	case evidence.StepPassed, evidence.StepWarned, evidence.StepFailed:
		a.seen = append(a.seen, title+": "+string(status))
		a.stepFailed = a.stepFailed || status == evidence.StepFailed
		a.stepWarned = a.stepWarned || status == evidence.StepWarned
	default:
		a.gaps = append(a.gaps, title+" ("+prose(cmp.Or(why, string(status)))+")")
	}
}

func (all *answers) addDeep(p *evidence.Predicate) {
	if p.Deep == nil {
		note := "building and installing it"
		if slices.ContainsFunc(p.Steps, installs) {
			note = "building the sdist"
		}
		if a := &all[willWork]; !a.unasked {
			a.notes = append(a.notes, note+" (needs "+code("--deep")+")")
		}
		return
	}
	counts := map[[2]string]int{}
	for _, c := range p.Deep.Checks {
		counts[[2]string{deepKind(p, c), string(c.Status)}]++
	}
	for _, c := range p.Deep.Checks {
		kind := deepKind(p, c)
		key := [2]string{kind, string(c.Status)}
		n := counts[key]
		delete(counts, key)
		a, title := all.to(kind), words.Count(n, prose(kind)+" check")
		if kind == "build" || kind == "dependency" {
			a = &all[willWork]
		}
		switch {
		case n == 0, c.Kind == "baseline" && c.Status == evidence.StepPassed: // said already
		case c.Kind == "baseline" && c.Status == evidence.StepSkipped:
			a.notes = append(a.notes, "the last release ("+prose(c.Detail)+")")
		case c.Status == evidence.StepFailed: // its findings say whether that blocks
			a.seen, a.stepWarned = append(a.seen, title+": failed"), true
		default:
			a.addOutcome(title, c.Status, c.Detail)
		}
	}
}

// deepKind tells the look-up of dependencies from the index's other checks, which are named for a package.
func deepKind(p *evidence.Predicate, c evidence.DeepCheck) string {
	if c.Kind == "index" && c.Name == "dependencies" &&
		!slices.ContainsFunc(p.Packages, func(pkg checks.Package) bool { return strings.EqualFold(pkg.Name, c.Name) }) {
		return "dependency"
	}
	return c.Kind
}

func (m *markdown) checklist(p *evidence.Predicate) {
	// The padding keeps long details from squeezing the first two columns.
	const pad = "\u00a0"
	m.printf("\n### Checklist\n\n| Question%s | Answer%s | Details |\n| :-- | :-- | :-- |\n", strings.Repeat(pad, 28), strings.Repeat(pad, 20))
	for q, a := range answersOf(p) {
		sign, word := a.result()
		m.row(questions[q].title, sign+" "+word, a.details())
	}
}

func capital(s string) string {
	if s != "" && 'a' <= s[0] && s[0] <= 'z' {
		return strings.ToUpper(s[:1]) + s[1:]
	}
	return s
}
