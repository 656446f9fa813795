package gate

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/pep440"
)

// CheckOptions say what to check. Dist and Evidence are required.
type CheckOptions struct {
	// Dist is the folder of distributions. It is never written.
	Dist string
	// Evidence is the folder for the record: absent, empty or an earlier run's.
	Evidence string
	// Stage, if set, is an absent or empty folder for the accepted files.
	Stage string
	// StageAssets is the same for the assets, since Stage holds distributions only.
	StageAssets string

	// Config is the configuration, or nil for the default.
	Config *config.File
	// Policy, if set, is an organisation's configuration. Its steps run first,
	// under its own lock, and a Config that would loosen it is a *UsageError.
	// Backends must not take their image from Config.
	Policy *config.File
	// Manifest is the manifest's path. If it is empty the manifest is the one
	// in Dist, or else is made from the file names.
	Manifest string

	Source evidence.Source
	// Checkout is the top of a git checkout. The files are compared with its
	// Source.Commit, or else the commit under Source.Tag, or else HEAD, which
	// only warns. If it is empty, nothing is compared.
	Checkout string
	// ReleaseVersion is the expected version, where the tag does not give it.
	ReleaseVersion string
	// Baseline is the previous release, and Rebuild a second build of this
	// one. Each is a folder to compare with, or empty.
	Baseline, Rebuild string
	// ReportOnly records the findings without deciding.
	ReportOnly bool
	// Trial is for files that will not be published. Local and placeholder
	// versions and the tag are not judged, and a pass is Trial, never Accepted.
	Trial bool
	// Strict makes warnings block, as the config's Strict does.
	Strict bool
	// RulesOnly runs no helper. The config and the policy must then have no step of their own.
	RulesOnly bool
	// Deep, if set, also asks the index, builds each sdist, installs each
	// package and renders each description.
	Deep *DeepOptions
	// Approval, if set, must show that the config and the lock were approved.
	Approval *Approval

	// SignKey, if set, signs the record.
	SignKey *evidence.PrivateKey

	// Backends are tried in order, until one works on this machine.
	Backends []sandbox.Backend
	// Environ is the environment, of which a helper gets only what its step is granted.
	Environ []string
	// Now is the time, for the record and for waivers. If it is zero, no waiver applies.
	Now time.Time
	// Version is the gate's version, for the record.
	Version string

	// Progress, if set, is told how far reading and staging have come.
	Progress func(Progress)
	// Prepare, if set, is called as soon as an earlier run's record is gone, to
	// fill in options that may be slow or fail, such as Config and Approval. Of
	// files and folders it may name only Checkout. Check returns its error.
	Prepare func(context.Context, *CheckOptions) error

	// replayed is the commit that a replay gives to its steps, and does not compare with.
	replayed func() *git.Checkout
}

// Progress is how far a long task has come, in bytes. Within a task Done never
// falls, and calls that report it come one at a time.
type Progress struct {
	// Task says what is being done, in a few words such as "reading archives".
	Task string
	// File is set where the task is done a file at a time. The counts are then its own.
	File        string
	Done, Total int64
}

// progressOf adapts report, which may be nil, to one task.
func progressOf(report func(Progress), task string) func(done, total int64) {
	if report == nil {
		return nil
	}
	return func(done, total int64) { report(Progress{Task: task, Done: done, Total: total}) }
}

// A UsageError is a fault in the options or the configuration, as opposed to
// one in the release or the machine.
type UsageError = fault.UsageError

// LoadConfig reads a configuration, and refuses all that Check would refuse in
// it. config.Load alone does not know the rules or the bundled skills.
func LoadConfig(path string) (*config.File, error) {
	file, err := config.Load(path)
	if err != nil {
		return nil, &UsageError{Err: err}
	}
	if _, err := plan.Validate(file); err != nil {
		return nil, err
	}
	return file, nil
}

// planCheck finds every fault in the options before any work is done. It
// returns the plan, and the manifest that the options name, if any.
func planCheck(ctx context.Context, opts *CheckOptions) (p *plan.Plan, manifest *candidate.Manifest, err error) {
	if opts.Prepare != nil {
		if err := opts.Prepare(ctx, opts); err != nil {
			return nil, nil, err
		}
	}
	if err := validateStages(opts.Stage, opts.StageAssets, opts.Dist, opts.Evidence); err != nil {
		return nil, nil, err
	}
	opts.Source.Tag = cleanTag(opts.Source.Tag)
	if opts.Source.Commit, err = git.CleanCommit(opts.Source.Commit); err != nil {
		return nil, nil, err
	}
	if v := opts.ReleaseVersion; v != "" && !pep440.Valid(v) {
		return nil, nil, fault.Usagef("the release version %.80q is not a version as PEP 440 defines it, such as 1.2.3 or 2.0rc1", v)
	}
	if manifest, err = candidate.ReadNamedManifest(opts.Manifest, opts.Dist); err != nil {
		return nil, nil, err
	}
	if p, err = plan.LoadWithPolicy(opts.Config, opts.Policy); err == nil && opts.RulesOnly {
		err = p.DropBundledStep()
	}
	return p, manifest, errors.Join(err, opts.Deep.validate(opts.RulesOnly),
		candidate.ValidateReference("baseline", opts.Baseline, opts.Dist),
		candidate.ValidateReference("rebuild", opts.Rebuild, opts.Dist))
}

func cleanTag(tag string) string { return strings.TrimPrefix(tag, "refs/tags/") }
