// Package gate makes the decision. Check reads a candidate, runs the reviewed
// helpers in a sandbox, holds their reports against what it read, and writes
// the evidence. Verify proves later that the files are the accepted ones.
//
// The package reads no flag, environment variable or clock: the caller hands
// it the back ends and the time.
package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// CheckOptions say what to check. Dist and Evidence are required.
type CheckOptions struct {
	// Dist is the folder of distributions. It is never written.
	Dist string
	// Evidence is the folder for the record: absent, empty or an earlier run's.
	Evidence string
	// Stage, if set, is an absent or empty folder for the accepted files.
	Stage string

	// Config is the configuration, or nil for the default.
	Config *config.File
	// Manifest is the manifest's path. If it is empty the manifest is the one
	// in Dist, or else is made from the file names.
	Manifest string

	Source evidence.Source
	// ReleaseVersion is the expected version, where the tag does not give it.
	ReleaseVersion string
	// Baseline holds the previous release, and Rebuild a second build of this
	// one. Each is a folder to compare with, or empty.
	Baseline, Rebuild string
	// ReportOnly records the findings without deciding.
	ReportOnly bool
	// Approval, if set, must show that the config and the lock were approved.
	Approval *Approval

	// SignKey, if set, signs the record.
	SignKey *evidence.PrivateKey

	// Backends are tried in order, until one works on this machine.
	Backends []sandbox.Backend
	// Environ is the environment, of which a helper gets only what its step is granted.
	Environ []string
	// Now and Version are the time and the gate's version, for the record.
	Now     time.Time
	Version string

	// Progress, if set, is told how far reading and staging have come.
	Progress func(Progress)
}

// Check decides on a candidate and writes the evidence.
//
// A *UsageError comes with no result. Any other error says that the record
// could not be written, and comes with a result that is not accepted. Either
// way, an earlier run's record is gone.
func Check(ctx context.Context, opts CheckOptions) (result *Result, err error) {
	folder, err := openEvidence(opts)
	if _, wrong := errors.AsType[*UsageError](err); wrong {
		return nil, err
	}
	c := newCheck(opts)
	if err != nil {
		return c.unrecorded(err)
	}
	defer folder.Close() //nolint:errcheck // only the journal can be left, and the next run clears it
	c.folder = folder

	if err := c.prepare(); err != nil {
		return nil, err
	}
	defer c.close()
	c.checkApproval(ctx)
	c.add(droppedSteps(c.lock, c.steps)...)
	if err := c.examine(ctx); err != nil {
		c.incomplete(ctx, "the check", err)
	}
	if err := c.stageAccepted(ctx); err != nil {
		c.incomplete(ctx, "staging", err)
	}
	return c.commit(ctx)
}

// ClearEvidence removes an earlier run's record, as Check does first. A caller
// that fails before it can call Check uses it to leave no stale decision. Only
// the options that name files and folders count.
func ClearEvidence(opts CheckOptions) error {
	folder, err := openEvidence(opts)
	if err != nil {
		return err
	}
	return folder.Close()
}

func openEvidence(opts CheckOptions) (*evidence.Folder, error) {
	dir := opts.Evidence
	switch {
	case dir == "" || opts.Dist == "":
		return nil, fault.Usagef("the names of DIST and of the evidence folder cannot be empty")
	case fsx.Overlap(dir, opts.Dist):
		return nil, fault.Usagef("the evidence folder %s overlaps %s, which is never written; choose another with --evidence", dir, opts.Dist)
	}
	for _, input := range []string{opts.Manifest, opts.Baseline, opts.Rebuild} {
		if _, inside := fsx.Within(dir, input); inside && input != "" {
			return nil, fault.Usagef("%s lies in the evidence folder %s, which each run clears; move it out", input, dir)
		}
	}
	folder, err := evidence.Create(dir)
	if errors.Is(err, evidence.ErrForeign) {
		return nil, fault.Usagef("cannot use %s as the evidence folder: %w; remove it, or choose another with --evidence", dir, err)
	}
	return folder, err
}

// A check is the state of one run.
type check struct {
	opts   CheckOptions
	folder *evidence.Folder
	steps  []plannedStep
	lock   *skill.Lock
	policy *policy
	// stepsOnly leaves the rules out.
	stepsOnly bool
	// unapproved leaves the steps out.
	unapproved bool

	manifest  *givenManifest
	candidate *candidate
	files     heldFiles
	archives  []*dist.Archive // of files, in order; nil until all are read
	workspace *workspace
	stage     *stage

	findings []checks.Finding
	result   Result
}

// prepare finds every fault in the options before any work is done.
func (c *check) prepare() (err error) {
	if err := checkStage(c.opts.Stage, c.opts.Dist, c.opts.Evidence); err != nil {
		return err
	}
	source := &c.result.Record.Predicate.Source
	if source.Commit, err = cleanCommit(source.Commit); err != nil {
		return err
	}
	if v := c.opts.ReleaseVersion; v != "" && !checks.ValidVersion(v) {
		return fault.Usagef("the release version %.80q is not a version as PEP 440 defines it, such as 1.2.3 or 2.0rc1", v)
	}
	if c.opts.Manifest != "" {
		if c.manifest, err = readNamedManifest(c.opts.Manifest, c.opts.Dist); err != nil {
			return err
		}
	}
	c.steps, c.lock, err = planSteps(c.opts.Config)
	return errors.Join(err, c.policy.validate(),
		checkReference("baseline", c.opts.Baseline, c.opts.Dist),
		checkReference("rebuild", c.opts.Rebuild, c.opts.Dist))
}

func (c *check) close() {
	c.files.close()
	c.stage.close()
	c.workspace.close()
}

func (c *check) add(findings ...checks.Finding) {
	c.findings = append(c.findings, c.policy.apply(findings)...)
}

// incomplete records that the gate could not do its job.
func (c *check) incomplete(ctx context.Context, what string, err error) {
	if ctx.Err() != nil {
		err = errors.New("it was interrupted")
	}
	c.add(findingf(ruleid.GateIncomplete, "", "%s did not finish: %v", what, fsx.Cause(err)))
}

// examine gathers the findings. The helpers run beside the scan and the rules,
// and whatever those say, so that one run shows everything.
func (c *check) examine(ctx context.Context) (err error) {
	if c.candidate, err = findCandidate(ctx, c.opts.Dist); err != nil {
		return err
	}
	if c.files, err = c.candidate.hold(); err != nil {
		return err
	}
	input := c.sideFiles(ctx)
	c.add(c.candidate.findings...)
	c.result.Paths = c.paths()
	if len(c.files) == 0 || c.candidate.exhausted != nil {
		return c.candidate.exhausted
	}

	// The files are linked before they are read, since linking touches them.
	inputs, stepsErr := c.helperInputs(ctx)
	scan := startScan(ctx, c.files, c.opts.Progress)
	ruled := make(chan ruling, 1)
	go func() { ruled <- c.runRules(ctx, scan, input) }()
	if stepsErr == nil && !c.unapproved {
		inputs.scan = scan
		stepsErr = c.runSteps(ctx, inputs)
	}
	rules := <-ruled
	if c.archives, err = scan.wait(); errors.Is(err, io.ErrUnexpectedEOF) {
		c.add(findingf(ruleid.CandidateChanged, "", "a distribution was cut short while the gate was reading it"))
		return nil
	} else if err != nil {
		return err
	}

	if err := c.applyRules(rules); err != nil {
		return err
	}

	changes, err := c.candidate.changes(ctx, c.files, c.archives)
	c.add(append(changes, c.manifest.changes()...)...)
	return errors.Join(stepsErr, err)
}

func (c *check) stageAccepted(ctx context.Context) (err error) {
	if c.opts.Stage == "" || c.decision() != evidence.Accepted {
		return nil
	}
	if c.stage, err = newStage(c.opts.Stage); err != nil {
		return err
	}
	sums, err := c.files.hash(ctx, c.stage, newMeter(c.opts.Progress, "staging", c.files))
	if err != nil {
		return err
	}
	for i, archive := range c.archives {
		if sums[i] != archive.SHA256 {
			c.add(changedMeanwhile(archive.Name))
		}
	}
	if c.decision() != evidence.Accepted {
		return nil
	}
	if err := c.stage.commit(); err != nil {
		return err
	}
	c.result.Staged = c.opts.Stage
	return nil
}

func (c *check) commit(ctx context.Context) (*Result, error) {
	c.conclude()
	data, err := evidence.Marshal(&c.result.Record)
	if err == nil {
		data = checks.Mask(data)
		err = c.write(ctx, data)
	}
	if err != nil {
		return c.unrecorded(err)
	}
	c.result.JSON, c.result.Digest = data, evidence.DigestOf(data)
	return &c.result, nil
}

// write puts the record last, so that all else is there once it is.
func (c *check) write(ctx context.Context, record []byte) error {
	if c.opts.SignKey != nil {
		envelope, err := c.opts.SignKey.Sign(ctx, record)
		if err != nil {
			return err
		}
		if _, err := c.folder.Add(evidence.EnvelopeName, envelope); err != nil {
			return err
		}
	}
	// Tools that verify an attestation do not read its decision.
	if c.decision() == evidence.Accepted {
		if err := c.folder.AddAttestation(record); err != nil {
			return err
		}
	}
	return c.folder.Commit(record)
}

// unrecorded ends a run whose record cannot be written, which accepts nothing.
func (c *check) unrecorded(err error) (*Result, error) {
	if c.result.Staged != "" {
		err = errors.Join(err, c.stage.withdraw())
		c.result.Staged = ""
	}
	c.add(findingf(ruleid.GateIncomplete, "", "the evidence could not be written to %s: %v", c.opts.Evidence, fsx.Cause(err)))
	c.conclude()
	return &c.result, fmt.Errorf("writing the evidence: %w", err)
}
