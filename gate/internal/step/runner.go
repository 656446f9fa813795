// Package step runs a plan's helpers in a sandbox, and compares their reports
// with the archives that the gate read itself. It returns results, and writes
// only in a temporary folder of its own.
package step

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/secrets"
)

// Options say where helpers run, and what they may be given.
type Options struct {
	// Backends are tried in order, until one works on this machine.
	Backends []sandbox.Backend
	// Environ is the environment, of which a helper gets only what its step is granted.
	Environ []string
	// Tag is {tag}, and the value of `tag` in assertions.
	Tag string
	// Now decides which waivers apply to a helper's findings. With no time, none does.
	Now time.Time
	// ReleaseVersion is {version} for a candidate with no distribution.
	ReleaseVersion string
	// Checkout loads the commit of {source} and {commit}. It may be nil, and is
	// called only if a step names one of them.
	Checkout func() *git.Checkout
}

// Results are what a plan's steps did.
type Results struct {
	// Steps has a record for every step of the plan, in order.
	Steps    []evidence.Step
	Findings []checks.Finding
	// Manifest describes the manifest that the helpers were given.
	Manifest evidence.Manifest
	// Attachments are the masked files that Steps and Manifest list.
	Attachments []Attachment
	// Assets are the attachments that are published, and AssetFindings say why others cannot be.
	Assets        []asset.File
	AssetFindings []checks.Finding
	// Output has the end of what each failed step printed, by step.
	Output map[string]string
	// Err is the fault of the machine, or the interruption, that ended the run.
	Err error
}

// An Attachment is a file for the evidence folder.
type Attachment struct {
	Path string
	Data []byte
}

// A Runner runs the steps of one plan on one candidate.
type Runner struct {
	plan      *plan.Plan
	config    *config.File // of the step that is running
	candidate *candidate.Candidate
	opts      Options
	mask      Masker
	workspace workspace
	inputs    *inputs
	// err says why the candidate could not be laid out. Run returns it.
	err error
	// outputs has the folder with what each passed step left in {out}, by step.
	outputs map[string]string
	// source lays out {source}, once.
	source func() (*source, error)
	// given is what each step was given with the candidate, by step.
	given map[string]evidence.Given
	// coreFree is closed by freeCore, when the first helper has ended or will not run.
	coreFree chan struct{}
	freeCore func()
}

// NewRunner lays out the candidate for helpers. That links the files, which
// touches their change times: call it before the scan starts, and call Close
// after the last comparison with the files.
func NewRunner(ctx context.Context, p *plan.Plan, c *candidate.Candidate, opts Options) *Runner {
	r := &Runner{plan: p, config: p.Config, candidate: c, opts: opts, mask: NewMasker(p.Steps, opts.Environ), outputs: map[string]string{}}
	r.source, r.given = sync.OnceValues(r.layOutSource), map[string]evidence.Given{}
	r.coreFree = make(chan struct{})
	r.freeCore = sync.OnceFunc(func() { close(r.coreFree) })
	if len(p.Steps) <= len(p.Config.Steps) { // the bundled step is not among them
		r.freeCore()
	}
	if r.workspace, r.err = newWorkspace(); r.err == nil {
		r.inputs, r.err = r.workspace.layOut(ctx, c.Files, c.ManifestCSV())
	}
	if r.err == nil {
		r.err = r.layOutAssets(ctx, r.inputs, c.Assets)
	}
	return r
}

// TempDir is the folder below which the helpers' folders are made.
func (r *Runner) TempDir() string { return r.workspace.root }

// CoreFree is closed when the scan may use every core. The bundled helper runs
// first and keeps one busy, and a small check ends no sooner than it does.
func (r *Runner) CoreFree() <-chan struct{} { return r.coreFree }

// Close removes the temporary folder.
func (r *Runner) Close() {
	_ = r.workspace.Remove() // the run's own result matters more than this
}

// Run runs the steps in order, each with its controls, while the scan goes on.
// A step that fails stops only those that use its output.
func (r *Runner) Run(ctx context.Context, scan *candidate.Scan) Results {
	return r.runAll(ctx, scan, (*stepRun).check)
}

// Test is Run for the steps of plan.TestsOf, which may have no candidate.
func (r *Runner) Test(ctx context.Context, scan *candidate.Scan) Results {
	return r.runAll(ctx, scan, (*stepRun).testControls)
}

func (r *Runner) runAll(ctx context.Context, scan *candidate.Scan, work func(*stepRun, context.Context) error) Results {
	defer r.freeCore()
	results := NotRun(r.plan)
	results.Err = r.err
	results.Manifest = evidence.Manifest{File: results.attach(evidence.ManifestName, secrets.Mask(r.candidate.ManifestCSV())), Generated: true}
	if given := r.candidate.Manifest; given != nil {
		results.Manifest.Generated, results.Manifest.Original = false, given.Original
	}
	if r.err == nil {
		r.inputs.scan = scan
	}
	for i := 0; i < len(r.plan.Steps) && results.Err == nil; i++ {
		step := &r.plan.Steps[i]
		r.config = r.plan.ConfigOf(step)
		t := &stepRun{Runner: r, results: &results, job: job{step, r.inputs}, record: step.Record()}
		if results.Err = t.runStep(ctx, work); results.Err == nil {
			results.Err = t.keepAssets(ctx)
		}
		t.record.Given, t.record.Installed = r.given[step.Name], r.installed(step, t.record.Sandbox.Backend)
		results.Steps[i], results.Findings = t.record, append(results.Findings, t.found...)
	}
	if errors.Is(results.Err, errCutShort) {
		results.Err = nil
	}
	return results
}

// NotRun returns the results of a plan whose run ended before its steps.
func NotRun(p *plan.Plan) Results {
	results := Results{Output: map[string]string{}}
	for _, step := range p.Steps {
		record := step.Record()
		record.Status, record.Reason = evidence.StepSkipped, "the check ended before this step"
		results.Steps = append(results.Steps, record)
	}
	return results
}
