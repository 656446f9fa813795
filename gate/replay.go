package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// ReplayOptions say what to check again.
type ReplayOptions struct {
	// Dist and Evidence are folders that Verify has found to match Record.
	Dist, Evidence string
	Record         *evidence.Record
	// Checkout is the configuration of a checkout that may have the recorded
	// skills. If it is nil, they are looked for in the working directory.
	Checkout *config.File
	Backends []sandbox.Backend
	Environ  []string
}

// Replay makes a recorded decision again, with the recorded configuration and
// time. A rule that is newer than the record only warns. A step that cannot be
// replayed leaves the result unverified. Nothing is written, so the result has
// no digest.
//
// The record may be a stranger's. So a helper runs only if its skill has the
// recorded digest, and gets permissions or an environment only if the
// checkout's own lock pins that very step.
func Replay(ctx context.Context, opts ReplayOptions) (*Result, error) {
	recorded := &opts.Record.Predicate
	file, err := revalidate(recorded.Config)
	if err != nil {
		return nil, fmt.Errorf("the recorded configuration cannot be replayed: %w", err)
	}
	if opts.Checkout != nil {
		file.Path = opts.Checkout.Path
	}
	again := CheckOptions{Dist: opts.Dist, Config: file, Source: recorded.Source, Backends: opts.Backends, Environ: opts.Environ, Now: recorded.Time}
	if recorded.Expected.From == "release-version" {
		again.ReleaseVersion = recorded.Expected.Version
	}

	c := newCheck(again)
	c.policy.known = slices.AppendSeq(slices.Clone(recorded.Rules.Ran), maps.Keys(recorded.Rules.Skipped))
	if !recorded.Manifest.Generated {
		if c.manifest, err = readManifest(filepath.Join(opts.Evidence, evidence.ManifestName), evidence.Original{Path: evidence.ManifestName}); err != nil {
			return nil, err
		}
	}
	if c.steps, c.lock, err = planSteps(file); err != nil {
		return nil, fmt.Errorf("the recorded steps cannot be replayed: %v", err) //nolint:errorlint // not the caller's wrong usage
	}
	for i := range c.steps {
		step := &c.steps[i]
		step.prepareReplay(recorded.Steps)
		step.unreplayable = cmp.Or(step.unreplayable, replayWheelhouse(step.Wheelhouse, file, opts.Checkout))
	}
	return c.unofficially(ctx, c.examine)
}

// revalidate holds a recorded configuration to all that a written one must meet.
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

// prepareReplay puts the record in the place of the lock.
func (s *plannedStep) prepareReplay(recorded []evidence.Step) {
	i := slices.IndexFunc(recorded, func(step evidence.Step) bool { return step.Name == s.Name })
	grants := s.Permissions
	reaches := len(grants.Read)+len(grants.Env) > 0 || grants.Network || s.Environment != ""
	switch {
	case s.treeErr != nil:
		s.unreplayable = fmt.Errorf("its skill %s is not here; run in a checkout of the recorded commit", s.Skill)
	case i < 0 || recorded[i].Skill.Digest != s.tree.Digest():
		s.unreplayable = fmt.Errorf("the skill %s here is not the recorded one; use the recorded commit, and the recorded version of skillgate", s.Skill)
	case reaches && len(s.unreviewed) > 0:
		s.unreplayable = errors.New("it asks for permissions or an environment that this checkout's lock does not give it")
	}
	s.unreviewed, s.Controls = nil, nil // controls test the helper, not the release
}

// replayWheelhouse says why a recorded wheelhouse cannot be had here, if it
// cannot. Without it the step could fail through no fault of the release.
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

// InstallOptions say what to install.
type InstallOptions struct {
	Dist string
	// Wheelhouse, if set, is a folder of wheels that the dependencies come from.
	Wheelhouse string
	Backends   []sandbox.Backend
}

// Install runs the bundled install step, and no rule, on the files in Dist.
// Nothing is written, so the result has no digest.
func Install(ctx context.Context, opts InstallOptions) (*Result, error) {
	step := config.Step{Name: "install", Skill: installSkill, Wheelhouse: opts.Wheelhouse}
	file := &config.File{Config: config.Config{Version: 1, Bundled: new(false), Steps: []config.Step{step}}}
	c := newCheck(CheckOptions{Dist: opts.Dist, Config: file, Backends: opts.Backends})
	c.stepsOnly = true
	var err error
	if c.steps, c.lock, err = planSteps(file); err != nil {
		return nil, err
	}
	return c.unofficially(ctx, c.examine)
}

// unofficially runs a check whose evidence is not kept.
func (c *check) unofficially(ctx context.Context, work func(context.Context) error) (*Result, error) {
	dir, err := os.MkdirTemp("", "skillgate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the run's own result matters more
	if c.folder, err = evidence.Create(dir); err != nil {
		return nil, err
	}
	defer c.folder.Close() //nolint:errcheck // the whole folder goes
	defer c.close()
	if err := work(ctx); err != nil {
		c.incomplete(ctx, "the check", err)
	}
	c.conclude()
	return &c.result, nil
}
