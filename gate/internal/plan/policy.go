package plan

import (
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/policy"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

// LoadWithPolicy is Load for a configuration under a policy, which may be nil.
func LoadWithPolicy(file, policyFile *config.File) (*Plan, error) {
	p, err := Load(file)
	if err != nil || policyFile == nil {
		return p, err
	}
	required, err := Load(policyFile)
	if err != nil {
		return nil, err
	}
	if err := policy.Validate(policyFile.Config, p.Config); err != nil {
		return nil, &fault.UsageError{Err: err}
	}
	joined := p.under(required)
	if p.Config.Path != "" && fsx.Resolve(p.Config.LockPath()) == fsx.Resolve(policyFile.LockPath()) {
		// One lock serves both, so an entry is left over only if neither has its step.
		joined.Findings = slices.DeleteFunc(p.Findings, func(f checks.Finding) bool { return !slices.Contains(required.Findings, f) })
		return joined, nil
	}
	joined.Findings = p.Findings
	for _, f := range required.Findings {
		f.Message, f.Hint = "in the policy, "+f.Message, policyLockHint
		joined.Findings = append(joined.Findings, f)
	}
	return joined, nil
}

const policyLockHint = "use an unchanged copy of the policy; its owners update its lock with skillgate lock --config POLICY"

// under joins a repository's plan to a policy's. The policy's steps run first,
// so nothing that the repository's steps make can reach them.
func (p *Plan) under(required *Plan) *Plan {
	joined := &Plan{Config: policy.Merge(required.Config.Config, p.Config), Repository: p.Config, Policy: required.Config}
	for _, step := range required.Steps {
		step.FromPolicy = true
		joined.Steps = append(joined.Steps, step)
	}
	for _, step := range p.Steps {
		if !policy.HasStep(required.Config.Config, step.Name) { // the bundled step runs once
			joined.Steps = append(joined.Steps, step)
		}
	}
	return joined
}

// ConfigOf returns the configuration to which a step's paths are relative.
func (p *Plan) ConfigOf(step *Step) *config.File {
	if step.FromPolicy {
		return p.Policy
	}
	return p.Config
}
