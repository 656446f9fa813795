package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/skilltree"
)

// ForReplay makes the plan of a recorded check. The recorded skills are looked
// for beside checkout, and those of a policy beside policyFile, or else there
// too. Either may be nil.
func ForReplay(recorded *evidence.Predicate, checkout, policyFile *config.File) (*Plan, error) {
	p, err := replayConfig(recorded.Config, recorded, checkout)
	if err != nil || recorded.Policy == nil {
		return p, err
	}
	required, err := replayConfig(recorded.Policy.Config, recorded, cmp.Or(policyFile, checkout))
	if err != nil {
		return nil, fmt.Errorf("in the policy, %w", err)
	}
	for i, step := range required.Steps {
		if step.unreplayable != nil && step.Dir != "" && policyFile == nil {
			required.Steps[i].unreplayable = fmt.Errorf("it comes from the policy %.200s, whose skills are not at hand; name a copy of that policy with --policy", recorded.Policy.Name)
		}
	}
	return p.under(required), nil
}

// replayConfig makes the plan of one of a record's configurations.
func replayConfig(written config.Config, recorded *evidence.Predicate, checkout *config.File) (*Plan, error) {
	file, err := revalidate(written)
	if err != nil {
		return nil, fmt.Errorf("the recorded configuration cannot be replayed: %w", err)
	}
	if checkout != nil {
		file.Path = checkout.Path
	}
	// Rule names are not validated: a newer gate may have made the record.
	stepsOnly := *file
	stepsOnly.Rules, stepsOnly.Waivers = nil, nil
	p, err := Load(&stepsOnly)
	if err == nil && recorded.RulesOnly {
		err = p.DropBundledStep()
	}
	if err != nil {
		return nil, fmt.Errorf("the recorded steps cannot be replayed: %v", err) //nolint:errorlint // not the caller's wrong usage
	}
	for i := range p.Steps {
		step := &p.Steps[i]
		step.prepareReplay(recorded.Steps)
		step.unreplayable = cmp.Or(step.unreplayable, replayWheelhouse(step.Wheelhouse, file, checkout))
	}
	return &Plan{Config: file, Repository: file, Steps: p.Steps}, nil // without the findings about the lock
}

// revalidate checks a recorded configuration as strictly as a written one.
func revalidate(recorded config.Config) (*config.File, error) {
	data, err := json.Marshal(recorded)
	if err != nil {
		return nil, err
	}
	parsed, err := config.Parse(evidence.RecordName, data)
	if err != nil {
		return nil, err
	}
	return &config.File{Config: parsed.Config}, nil
}

// prepareReplay compares the step with the record instead of the lock.
func (s *Step) prepareReplay(recorded []evidence.Step) {
	i := slices.IndexFunc(recorded, func(step evidence.Step) bool { return step.Name == s.Name })
	grants := s.Permissions
	hasGrants := len(grants.Read)+len(grants.Env) > 0 || grants.Network || grants.Loopback || s.Environment != ""
	switch {
	case s.TreeErr != nil:
		s.unreplayable = fmt.Errorf("its skill %s is not here; run in a checkout of the recorded commit", s.Skill)
	case i < 0 || recorded[i].Skill.Digest != s.Tree.Digest() && !skilltree.WasReleased(s.Skill, recorded[i].Skill.Digest):
		s.unreplayable = fmt.Errorf("the skill %s here is not the recorded one; use the recorded commit, and the recorded version of skillgate", s.Skill)
	case hasGrants && len(s.Unreviewed) > 0:
		s.unreplayable = errors.New("it asks for permissions or an environment that this checkout's lock does not give it")
	}
	if i >= 0 {
		s.Recorded = &recorded[i].Given
	}
	s.Unreviewed, s.Controls = nil, nil // controls test the helper, not the release
}

// replayWheelhouse says why a recorded wheelhouse is not available here, if it
// is not. Without it the step could fail through no fault of the release.
func replayWheelhouse(dir string, recorded, checkout *config.File) error {
	if dir == "" {
		return nil
	}
	// A record does not choose which of this machine's folders are read.
	if !filepath.IsLocal(dir) && (checkout == nil || !slices.ContainsFunc(checkout.Steps, func(s config.Step) bool { return s.Wheelhouse == dir })) {
		return fmt.Errorf("its wheelhouse %.200s lies outside, and this checkout's configuration does not name it", dir)
	}
	if info, err := os.Stat(recorded.Locate(dir)); err != nil || !info.IsDir() {
		return fmt.Errorf("its wheelhouse %.200s is not here; fill it as the release's workflow did", dir)
	}
	return nil
}
