package main

import (
	"cmp"
	"maps"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fault"
)

// loadPolicy returns the policy, or nil if none is named. It refuses the flags
// that would loosen it and that gate.Check never sees.
func (c *checkCommand) loadPolicy() (*config.File, error) {
	policy, err := readPolicy(c.Policy)
	switch {
	case policy == nil:
		return nil, err
	case c.Image != "" && c.Image != policy.Sandbox.Image && (policy.Sandbox.Image != "" || len(policy.Steps) > 0):
		return nil, fault.Usagef("--image would loosen the policy: the policy's steps would run in it; leave it out, and set sandbox.image in %s", policy.Path)
	case c.Checkout == "none" && policy.Strict:
		return nil, fault.Usagef("--checkout none would loosen the policy: the policy is strict, and the source rules would not run; leave it out")
	}
	return policy, nil
}

// readPolicy reads the file that --policy names, if the flag was given.
func readPolicy(flag *string) (*config.File, error) {
	if flag == nil {
		return nil, nil
	}
	if *flag == "" {
		return nil, fault.Usagef("--policy is empty; name the policy's file")
	}
	policy, err := gate.LoadConfig(*flag)
	if err != nil {
		return nil, fault.Usagef("--policy: %w", err)
	}
	return policy, nil
}

// sandboxConfig returns what the back ends need of the two configurations,
// either of which may be nil. The policy's settings win.
func sandboxConfig(file, policy *config.File) *config.File {
	if policy == nil {
		return file
	}
	own := cmp.Or(file, &config.File{})
	both := config.Config{Environments: map[string]config.Environment{}}
	both.Sandbox = config.Sandbox{Image: cmp.Or(policy.Sandbox.Image, own.Sandbox.Image), CPU: cmp.Or(policy.Sandbox.CPU, own.Sandbox.CPU)}
	maps.Copy(both.Environments, own.Environments)
	for name, environment := range policy.Environments {
		both.Environments["policy/"+name] = environment
	}
	return &config.File{Config: both}
}
