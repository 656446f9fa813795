package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
)

// Validate names each line of the repository's configuration that would loosen the policy.
func Validate(policy config.Config, repository *config.File) error {
	var faults []error
	for i, step := range repository.Steps {
		if HasStep(policy, step.Name) {
			faults = append(faults, repository.Errorf(fmt.Sprintf("steps[%d].name", i), "the policy has a step named %q; rename this one, or remove it", step.Name))
		}
	}
	for _, l := range Loosenings(policy, repository.Config) {
		faults = append(faults, repository.Errorf(l.key, "%s would loosen the policy: %s; %s", l.What, l.Why, l.fix))
	}
	return errors.Join(faults...)
}

// A Loosening is a setting that a policy does not allow.
type Loosening struct {
	What, Why string
	key, fix  string
}

// Loosenings lists the repository's settings that loosen the policy.
func Loosenings(policy, repository config.Config) (all []Loosening) {
	refuse := func(key, what, why, fix string) {
		if why != "" {
			all = append(all, Loosening{what, why, key, fix})
		}
	}
	const remove = "remove it, or have the policy changed"

	for _, id := range slices.Sorted(maps.Keys(repository.Rules)) {
		if level := repository.Rules[id]; lowers(policy, id, level) {
			refuse("rules."+id, fmt.Sprintf("setting %s to %s", id, level), Protects(policy, id), remove)
		}
	}
	for i, w := range repository.Waivers {
		refuse(fmt.Sprintf("waivers[%d].rule", i), "the waiver of "+w.Rule, Protects(policy, w.Rule), "remove it, or have it added to the policy")
	}
	if repository.Index == "private" && policy.Index != "private" {
		// It lifts some rules whole and others in part, so any protected rule counts.
		why := ProtectsAny(config.Config{Rules: policy.Rules, Strict: policy.Strict}, "")
		if policy.Index != "" {
			why = "the policy's index is " + policy.Index
		}
		refuse("index", "index: private, which lifts rules,", why, "remove it, or use a policy that says index: private")
	}
	for i, glob := range repository.Source.Generated {
		if !slices.Contains(policy.Source.Generated, glob) {
			refuse(fmt.Sprintf("source.generated[%d]", i), fmt.Sprintf("leaving %q out of the comparison", glob), ProtectsAny(policy, "source-"), remove)
		}
	}
	for i, glob := range repository.Assets {
		if !slices.Contains(policy.Assets, glob) {
			refuse(fmt.Sprintf("assets[%d]", i), fmt.Sprintf("taking %q for assets, not stray files,", glob), Protects(policy, "stray-file"), remove)
		}
	}
	if limit := repository.BuildTimeout; limit != 0 && limit < policy.BuildTimeLimit() {
		why := ProtectsAny(policy, "sdist-")
		if policy.BuildTimeout != 0 {
			why = "the policy allows more time"
		}
		refuse("build_timeout", "a shorter build_timeout, past which a build only warns,", why, remove)
	}
	if image := repository.Sandbox.Image; image != "" && image != policy.Sandbox.Image && (policy.Sandbox.Image != "" || len(policy.Steps) > 0) {
		refuse("sandbox.image", "sandbox.image", "the policy's steps would run in it", "remove it, and give your own steps an image under environments")
	}
	return all
}

// lowers reports whether a repository's level is below the policy's, or below
// what a rule's findings have with none.
func lowers(policy config.Config, rule, level string) bool {
	if level == string(checks.Error) || level == policy.Rules[rule] {
		return false
	}
	// Under strict a warning still blocks. A step's finding may not: its step may only warn.
	stillBlocks := level == string(checks.Warning) && policy.Strict && !strings.Contains(rule, "/")
	return !stillBlocks || policy.Rules[rule] != ""
}
