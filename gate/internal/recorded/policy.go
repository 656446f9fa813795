// Package recorded compares how a record says that its release was gated with
// how it should have been: under a policy, or with a commit's configuration.
package recorded

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/policy"
	"github.com/skillgate/skillgate/gate/internal/waiver"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/skilltree"
)

// A Policy is a configuration with the digest of the code of each of its steps.
type Policy struct {
	*config.File
	digests map[string]string
}

// LoadPolicy reads a policy's lock. Its skills need not be there, but those that
// are must match the lock. Its error is a usage error.
func LoadPolicy(file *config.File) (*Policy, error) {
	p, err := plan.Load(file)
	if err != nil {
		return nil, err
	}
	lock, err := plan.ReadLock(file)
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for _, step := range p.Steps {
		i := slices.IndexFunc(lock.Entries, func(e skill.Entry) bool { return e.Step.Name == step.Name })
		switch {
		case step.Pinned && (i < 0 || len(step.Unreviewed) > 0):
			return nil, fault.Usagef("the policy's step %.80q is not as %s pins it, so nothing says which code had to run; use an unchanged copy of the policy and its lock", step.Name, file.LockPath())
		case step.Dir == "":
			digests[step.Name] = step.Tree.Digest()
		default:
			digests[step.Name] = lock.Entries[i].Digest
		}
	}
	return &Policy{file, digests}, nil
}

// Shortfalls says in which ways a release was gated less strictly than the policy
// asks. It does not matter whether the check had the policy, or equal settings of its own.
func (p *Policy) Shortfalls(r *evidence.Predicate) []string {
	inForce := decide.Recorded(r)
	all := slices.Concat(p.missedSteps(r), p.lowerLevels(r, inForce), p.missedRequirements(r, inForce))
	if p.Strict && !r.Strict {
		all = append(all, "the policy is strict, but warnings did not block")
	}
	for _, l := range policy.Loosenings(p.Config, p.beyond(r, inForce)) {
		all = append(all, l.What+" loosens the policy: "+l.Why)
	}
	if why := policy.Protects(p.Config, "version-tag"); why != "" && r.Expected.From == "release-version" &&
		len(decide.TagConflicts(r.Source.Tag, r.Expected.Version, r.Packages)) > 0 {
		all = append(all, "--release-version overrode the version in the tag, but "+why)
	}
	return all
}

// beyond returns the settings in force, without those that are the policy's own
// or that made no difference.
func (p *Policy) beyond(r *evidence.Predicate, inForce *config.File) config.Config {
	c := inForce.Config
	c.Rules, c.Waivers, c.Sandbox.Image = maps.Clone(c.Rules), nil, ""
	maps.DeleteFunc(c.Rules, func(rule, level string) bool { return blocksAnyway(r, rule, level) })
	for _, w := range r.Judgement().Waivers {
		granted := slices.ContainsFunc(p.Waivers, func(own config.Waiver) bool {
			if !waiver.InForce(own, r.Time) {
				return false
			}
			return own.Rule == w.Rule && cmp.Or(own.File, w.File) == w.File && cmp.Or(own.Member, w.Member) == w.Member
		})
		if !granted && (len(w.Waived) > 0 || waiver.InForce(w.Waiver, r.Time)) {
			c.Waivers = append(c.Waivers, w.Waiver)
		}
	}
	if r.Deep == nil {
		c.BuildTimeout = 0
	}
	return c
}

// blocksAnyway reports whether strictness made a rule at this level block.
func blocksAnyway(r *evidence.Predicate, rule, level string) bool {
	return r.Strict && level != decide.LevelOff && !strings.Contains(rule, "/")
}

func (p *Policy) missedSteps(r *evidence.Predicate) (all []string) {
	if r.RulesOnly && len(p.Steps) == 0 {
		return nil // a check under the policy may leave out the bundled step too
	}
	for _, want := range p.AllSteps() {
		i := slices.IndexFunc(r.Steps, func(s evidence.Step) bool { return s.Name == want.Name })
		switch {
		case r.RulesOnly:
			all = append(all, fmt.Sprintf("the policy's step %s did not run: the check was made with --rules-only", want.Name))
		case i < 0:
			all = append(all, fmt.Sprintf("the policy's step %s did not run", want.Name))
		default:
			all = append(all, each.Map(p.stepDifferences(want, r.Steps[i], r), func(difference string) string {
				return fmt.Sprintf("the step %s is not the policy's: %s", want.Name, difference)
			})...)
		}
	}
	return all
}

func (p *Policy) stepDifferences(want config.Step, ran evidence.Step, r *evidence.Predicate) (all []string) {
	if digest := p.digests[want.Name]; ran.Skill.Digest != digest && !skilltree.WasReleased(want.Skill, ran.Skill.Digest) {
		all = append(all, fmt.Sprintf("its code was %.22s, and the policy pins %.22s", ran.Skill.Digest, digest))
	}
	owner, image := configOf(ran, r), r.Config.Sandbox.Image
	if r.Policy != nil {
		image = cmp.Or(r.Policy.Config.Sandbox.Image, image)
	}
	steps := owner.AllSteps()
	i := slices.IndexFunc(steps, func(s config.Step) bool { return s.Name == want.Name })
	if i < 0 {
		return append(all, "the recorded configuration does not have it")
	}
	got := steps[i]
	if len(want.Permissions.Read) > 0 && !ran.Policy {
		all = append(all, "it read the repository's files in place of the policy's")
	}
	if inImage := ran.Sandbox.Backend == "docker" || ran.Sandbox.Backend == "opensandbox"; inImage && image != p.Sandbox.Image && (p.Sandbox.Image != "" || len(p.Steps) > 0) {
		all = append(all, fmt.Sprintf("it ran in the image %.200q", image))
	}
	all = append(all, differences(owner.Environments[got.Environment], p.Environments[want.Environment], "environment.", "the policy")...)

	// What only makes a step stricter, or cannot make it pass, may differ.
	got.Skill, got.Environment, got.Timeout, got.Memory = want.Skill, want.Environment, want.Timeout, want.Memory
	got.Test, got.ExpectMessages = want.Test, want.ExpectMessages
	if got.Level != string(checks.Warning) {
		got.Level = want.Level
	}
	if max(got.Repeat, 1) >= want.Repeat {
		got.Repeat = want.Repeat
	}
	if len(lacking(got.Expect, want.Expect)) == 0 {
		got.Expect = want.Expect
	}
	if len(lacking(got.Controls, want.Controls)) == 0 {
		got.Controls = want.Controls
	}
	if len(lacking(exitCodes(want), exitCodes(got))) == 0 {
		got.ExitCodes = want.ExitCodes
	}
	if reflect.DeepEqual(got, want) {
		return all
	}
	return append(all, differences(got, want, "", "the policy")...)
}

func exitCodes(s config.Step) []int {
	if len(s.ExitCodes) == 0 {
		return []int{0}
	}
	return s.ExitCodes
}

// configOf returns the configuration that a step came from.
func configOf(step evidence.Step, r *evidence.Predicate) config.Config {
	if step.Policy && r.Policy != nil {
		return r.Policy.Config
	}
	return r.Config
}

// lacking returns the wanted items that have does not contain.
func lacking[T comparable](have, wanted []T) []T {
	return each.Filter(wanted, func(item T) bool { return !slices.Contains(have, item) })
}

// lowerLevels covers the rules that the policy sets and the record left alone.
// One that the record sets lower is a loosening.
func (p *Policy) lowerLevels(r *evidence.Predicate, inForce *config.File) (all []string) {
	// The gate raises the other rules itself, and a record does not list them.
	outcome := checks.Run(checks.Input{})
	listed := func(id string, ran []string, skipped map[string]string) bool {
		return slices.Contains(ran, id) || skipped[id] != ""
	}
	comparison, needsComparison := r.Judgement().Comparison, ""
	for _, id := range slices.Sorted(maps.Keys(p.Rules)) {
		want, got := p.Rules[id], inForce.Rules[id]
		if want == decide.LevelOff || got == decide.LevelOff {
			continue
		}
		rule, err := checks.Find(id)
		warned := slices.ContainsFunc(r.Findings, func(f checks.Finding) bool { return f.Rule == id && f.Severity == checks.Warning })
		// Differences from HEAD, in place of a claimed commit, only warn unless the rule is raised.
		compared := comparison.Compared && (comparison.Claimed || got == string(checks.Error) || r.Strict)
		switch blocks := want == string(checks.Error) || p.Strict; {
		case blocks && err == nil && strings.HasPrefix(id, "source-") && !compared:
			needsComparison = cmp.Or(needsComparison, id)
		case listed(id, outcome.Ran, outcome.Skipped) && !listed(id, r.Rules.Ran, r.Rules.Skipped):
			all = append(all, fmt.Sprintf("the policy sets %s to %s, but the gate that made the record did not have that rule", id, want))
		case want == string(checks.Error) && got == "" && !blocksAnyway(r, id, got) && (rule.Severity != checks.Error || warned):
			all = append(all, fmt.Sprintf("the policy sets %s to error, but the check let it warn", id))
		}
	}
	if id := needsComparison; id != "" {
		all = append(all, fmt.Sprintf("the policy sets %s to %s, but at the check: %.300s", id, p.Rules[id], comparison.Summary()))
	}
	return all
}

func (p *Policy) missedRequirements(r *evidence.Predicate, inForce *config.File) (all []string) {
	for _, glob := range p.Require.Files {
		meets := func(f evidence.Distribution) bool {
			named := func(asset string) bool { return doublestar.MatchUnvalidated(path.Base(asset), f.Name) }
			return doublestar.MatchUnvalidated(glob, f.Name) && (!f.Asset || f.From != "" || slices.ContainsFunc(p.Assets, named))
		}
		standsIn := func(f evidence.Distribution) bool { return doublestar.MatchUnvalidated(glob, f.Name) }
		if !slices.Contains(inForce.Require.Files, glob) {
			all = append(all, fmt.Sprintf("the policy requires the file %q, but the check did not", glob))
		} else if !slices.ContainsFunc(r.Files, meets) && slices.ContainsFunc(r.Files, standsIn) {
			all = append(all, fmt.Sprintf("the policy requires the file %q, but only an asset that the policy does not name matches it", glob))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(p.Require.Members)) {
		for _, member := range lacking(inForce.Require.Members[file], p.Require.Members[file]) {
			all = append(all, fmt.Sprintf("the policy requires the member %q in %q, but the check did not", member, file))
		}
	}
	return all
}
