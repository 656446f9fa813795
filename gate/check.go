// Package gate makes the decision. Check reads a candidate, runs the reviewed
// helpers in a sandbox, compares their reports with what it read, and writes
// the evidence. Verify proves later that the files are the accepted ones.
//
// The package reads no flag, environment variable or clock: the caller gives
// it the back ends and the time.
package gate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// A Result is the outcome of a check.
type Result struct {
	Record evidence.Record
	// JSON is gate.json, and Digest is "sha256:" and its checksum. Both are
	// empty if the record could not be written.
	JSON   []byte
	Digest string
	// Paths maps a finding's File to where it lies on this machine. The
	// record itself has no host path.
	Paths map[string]string
	// Output has the end of what each failed step printed, by step.
	Output map[string]string
	// Archives are the distributions as they were read. Unlike the record, they are not masked.
	Archives []*dist.Archive
	// Staged is the folder of accepted files, or empty if none was made.
	Staged string
	// StagedAssets is the same for the assets.
	StagedAssets string
}

// Check decides on a candidate and writes the evidence.
//
// A *UsageError comes with no result, and so does an error from opts.Prepare.
// Any other error says that the record could not be written, and comes with a
// result that is not accepted. Either way, an earlier run's record is gone,
// unless another check is using the evidence folder: then nothing is touched.
func Check(ctx context.Context, opts CheckOptions) (*Result, error) {
	folder, folderErr := openEvidence(opts)
	if fault.IsUsage(folderErr) {
		return nil, folderErr
	}
	defer folder.Close() //nolint:errcheck // only the journal can be left, and the next run clears it

	p, manifest, err := planCheck(ctx, &opts)
	if err != nil {
		return nil, err
	}
	if folderErr != nil {
		return notRecorded(notExamined(opts, p).decide(), opts, folderErr)
	}
	c := candidate.Open(ctx, opts.Dist, manifest, p.Config.Assets...)
	defer c.Close()
	found := examine(ctx, opts, p, c)
	result := found.decide()
	return commit(ctx, opts, folder, c, found.steps.Attachments, result)
}

// An examination is all that the stages found, before any decision.
type examination struct {
	decide.Input
	steps step.Results
	paths map[string]string
}

func notExamined(opts CheckOptions, p *plan.Plan) examination {
	return examination{steps: step.NotRun(p), Input: decide.Input{
		Config: p.Config, Repository: p.Repository, Policy: p.Policy,
		Now: opts.Now, GateVersion: opts.Version, Source: opts.Source, ReleaseVersion: opts.ReleaseVersion,
		ReportOnly: opts.ReportOnly, Trial: opts.Trial, Strict: opts.Strict, RulesOnly: opts.RulesOnly,
	}}
}

// examine runs the scan and the rules beside the steps. Neither stops for the
// other's findings, so that one run shows everything.
func examine(ctx context.Context, opts CheckOptions, p *plan.Plan, c *candidate.Candidate) examination {
	toRun, approval, unapproved := checkApproval(ctx, opts.Approval, p)
	toRun, unjudged := planForAssets(toRun, c)
	e := notExamined(opts, toRun)
	e.Approval, e.paths = approval, p.Paths(c.Paths())
	e.Findings = slices.Concat(unapproved, p.Findings, c.Findings, unjudged, finding.Incomplete(ctx, "the check", c.Err))
	if c.Empty() {
		return e
	}

	environ := opts.Approval.withoutToken(opts.Environ)
	contents := checks.NewContents(decide.RulesOff(p.Config)...)
	source := sync.OnceValue(func() *git.Checkout { return git.Open(ctx, opts.Checkout, opts.Source.Commit, opts.Source.Tag) })
	contents.CompareWith(func() (sourcetree.Format, bool) { return source().Format() })
	checkout := sync.OnceValue(func() *git.Checkout { return source().Load() })
	go checkout()
	defer checkout() // so that git has ended
	stepOptions := step.Options{Now: opts.Now, Backends: opts.Backends, Environ: environ, Tag: opts.Source.Tag, ReleaseVersion: opts.ReleaseVersion, Checkout: checkout}
	if opts.replayed != nil {
		stepOptions.Checkout = opts.replayed
	}
	runner := step.NewRunner(ctx, toRun, c, stepOptions)
	defer runner.Close()
	deeper := startDeep(ctx, &opts, p.Config, c, environ)
	defer deeper.Close()
	scan := c.Files.Scan(ctx, dist.Options{Inspect: contents.Inspect, SpareCore: runner.CoreFree(), Progress: progressOf(opts.Progress, "reading archives")})
	pending := make(chan ruleResults, 1)
	go func() {
		pending <- runRules(ctx, opts, p.Config, c, scan, contents, checkout, deeper.Baseline(opts.Baseline))
	}()
	deepResults := deeper.Run(ctx, scan)
	e.steps = runner.Run(ctx, scan)
	p.AddSourcePaths(e.paths, e.steps.Findings, opts.Checkout)
	rules, deepFound := <-pending, <-deepResults
	e.Deep = deepFound.Record
	maps.Copy(e.steps.Output, deepFound.Output)

	archives, changes, err := c.Confirm(ctx, scan)
	e.Archives, e.Rules, e.Tree = archives, rules.outcome, rules.tree
	e.addAssets(rules.assets, e.steps, contents)
	e.Findings = slices.Concat(e.Findings, e.steps.Findings, rules.findings, deepFound.Findings, changes,
		finding.Incomplete(ctx, "the deep check", deepFound.Err),
		finding.Incomplete(ctx, "the check", cmp.Or(err, rules.err, e.steps.Err)))
	return e
}

func (e examination) decide() *Result {
	e.Steps, e.Manifest = e.steps.Steps, e.steps.Manifest
	return &Result{Record: decide.Record(e.Input), Paths: e.paths, Output: e.steps.Output, Archives: e.Archives}
}

// ruleResults are what came of running the rules.
type ruleResults struct {
	// outcome is nil if the rules did not run.
	outcome  *checks.Outcome
	tree     *sourcetree.Tree
	assets   []asset.File
	findings []checks.Finding
	err      error
}

// runRules waits for the scan, and applies the rules to what it read.
func runRules(ctx context.Context, opts CheckOptions, file *config.File, c *candidate.Candidate,
	scan *candidate.Scan, contents *checks.Contents, checkout func() *git.Checkout, baseline string) (r ruleResults) {
	if r.assets, r.findings, r.err = c.ReadAssets(ctx); r.err != nil {
		return r
	}
	archives, err := scan.Wait()
	if err != nil {
		return r // Candidate.Confirm reports it
	}
	in := checks.Input{
		Archives:       archives,
		Assets:         r.assets,
		Contents:       contents,
		Checksums:      c.Checksums,
		Tag:            opts.Source.Tag,
		ReleaseVersion: opts.ReleaseVersion,
		Trial:          opts.Trial,
		PrivateIndex:   file.Index == "private",
		RequireFiles:   file.Require.Files,
		RequireMembers: file.Require.Members,
	}
	r.tree, in.Source = checkout().Tree, checkout().Tree
	r.tree.Generated = file.Source.Generated
	r.tree.Members = func(archive string, names []string) map[string][]byte {
		return c.Files.ReadMembers(ctx, archives, archive, names)
	}
	if c.Manifest != nil {
		in.Manifest = c.Manifest.Manifest
	}
	read := func(role, dir string, inspect func(*dist.Archive, *dist.Member) dist.Inspector) *checks.Reference {
		reference, unread, err := candidate.ReadReference(ctx, role, dir, dist.Options{Inspect: inspect, Progress: progressOf(opts.Progress, "reading the "+role)})
		r.findings, r.err = append(r.findings, unread...), cmp.Or(r.err, err)
		return reference
	}
	if in.Baseline, in.Rebuild = read("baseline", baseline, contents.InspectBaseline), read("rebuild", opts.Rebuild, nil); r.err == nil {
		outcome := checks.Run(in)
		if err := checkout().Err(); err != nil {
			decide.DropComparison(&outcome)
			if r.tree.Claimed || r.tree.Commit == "" { // a comparison with HEAD could only have warned
				r.findings = append(r.findings, finding.Incomplete(ctx, "the comparison with the commit", err)...)
			}
		}
		r.outcome, r.findings = &outcome, append(r.findings, outcome.Findings...)
	}
	return r
}
