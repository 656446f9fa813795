// Package policy combines an organisation's configuration with a repository's,
// which can add to it and not loosen it.
package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
)

const levelOff = "off"

// Merge returns the settings in force. It keeps the repository's path and lines,
// and lists the repository's waivers first. Validate says whether the two may be merged.
func Merge(policy config.Config, repository *config.File) *config.File {
	merged := *repository
	merged.Steps = slices.Concat(policy.Steps, repository.Steps)
	merged.Assets = union(policy.Assets, repository.Assets)
	merged.BuildTimeout = cmp.Or(repository.BuildTimeout, policy.BuildTimeout)
	merged.Index = cmp.Or(repository.Index, policy.Index)
	merged.Source.Generated = union(policy.Source.Generated, repository.Source.Generated)
	merged.Strict = policy.Strict || repository.Strict
	merged.Waivers = slices.Concat(repository.Waivers, policy.Waivers)

	merged.Rules = map[string]string{}
	maps.Copy(merged.Rules, policy.Rules)
	maps.Copy(merged.Rules, repository.Rules)

	merged.Require = config.Require{Files: union(policy.Require.Files, repository.Require.Files), Members: map[string][]string{}}
	for _, required := range []map[string][]string{policy.Require.Members, repository.Require.Members} {
		for file, members := range required {
			merged.Require.Members[file] = union(merged.Require.Members[file], members)
		}
	}
	return &merged
}

func union(first, second []string) []string {
	all := slices.Clone(first)
	for _, s := range second {
		if !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}

// Protects says why a repository may not waive a rule or turn it off. It
// returns "" if the policy leaves the rule to the repository.
func Protects(policy config.Config, rule string) (why string) {
	step, _, ofStep := strings.Cut(rule, "/")
	switch level := policy.Rules[rule]; {
	case level == levelOff:
		return ""
	case level != "":
		return "the policy sets " + rule + " to " + level
	case ofStep && HasStep(policy, step):
		return rule + " comes from the policy's step " + step
	case rule == "require-files" && len(policy.Require.Files) > 0, rule == "require-members" && len(policy.Require.Members) > 0:
		return rule + " checks what the policy requires"
	case policy.Strict && !ofStep:
		return "the policy is strict"
	}
	return ""
}

// ProtectsAny is Protects for the built-in rules whose IDs start with prefix.
func ProtectsAny(policy config.Config, prefix string) (why string) {
	for _, rule := range checks.Rules() {
		if why == "" && strings.HasPrefix(rule.ID, prefix) && !checks.Integrity(rule.ID) {
			why = Protects(policy, rule.ID)
		}
	}
	return why
}

// HasStep reports whether the policy runs a step of this name, in any letter case.
func HasStep(policy config.Config, name string) bool {
	return slices.ContainsFunc(policy.AllSteps(), func(s config.Step) bool { return strings.EqualFold(s.Name, name) })
}
