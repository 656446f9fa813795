package gate

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/locate"
)

// ReplayOptions say what to check again.
type ReplayOptions struct {
	// Dist and Evidence are folders that Verify has found to match Record.
	Dist, Evidence string
	Record         *evidence.Record
	// Checkout is the configuration of a checkout that may have the recorded
	// skills. If it is nil, they are looked for in the working directory.
	Checkout *config.File
	// Policy is a copy of the recorded policy, beside which its skills are looked
	// for. If it is nil, they are looked for where the others are.
	Policy *config.File
	// GitCheckout is the top of a git checkout that has the recorded commit, for
	// {source}. If it is empty, it is the one around Checkout or the working directory.
	GitCheckout string
	Backends    []sandbox.Backend
	Environ     []string
}

// Replay makes a recorded decision again, with the recorded configuration and
// time. A rule that is newer than the record only warns, even if the check
// was strict. A step that cannot be replayed leaves the result unverified.
// The files are not compared with the commit, and a deep check is not repeated.
// Nothing is written, so the result has no digest.
//
// The record may be a stranger's. So a helper runs only if its skill has the
// recorded digest, and gets permissions or an environment only if the
// checkout's own lock pins that very step.
func Replay(ctx context.Context, opts ReplayOptions) (*Result, error) {
	recorded := &opts.Record.Predicate
	p, err := plan.ForReplay(recorded, opts.Checkout, opts.Policy)
	if err != nil {
		return nil, err
	}
	var manifest *candidate.Manifest
	if !recorded.Manifest.Generated {
		manifest, err = candidate.ReadManifest(filepath.Join(opts.Evidence, evidence.ManifestName), evidence.Original{Path: evidence.ManifestName})
		if err != nil {
			return nil, err
		}
	}
	again := CheckOptions{Source: recorded.Source, Backends: opts.Backends, Environ: opts.Environ, Now: recorded.Time}
	again.Trial, again.Strict, again.RulesOnly = recorded.Trial, recorded.Strict, recorded.RulesOnly
	if recorded.Expected.From == "release-version" {
		again.ReleaseVersion = recorded.Expected.Version
	}
	again.replayed = recordedCommit(ctx, opts)

	c := candidate.Open(ctx, opts.Dist, manifest, recordedAssets(opts.Record, false)...)
	defer c.Close()
	found := examine(ctx, again, p, c)
	found.Replay = true
	listsRules := recorded.Rules.Ran != nil || len(recorded.Rules.Skipped) > 0 // or else no rule is known to be newer
	for i, f := range found.Findings {
		_, skipped := recorded.Rules.Skipped[f.Rule]
		if listsRules && found.Rules != nil && slices.Contains(found.Rules.Ran, f.Rule) && !skipped && !slices.Contains(recorded.Rules.Ran, f.Rule) {
			found.Findings[i].Severity, found.Findings[i].Hint = checks.Warning, "this rule is newer than the record"
		}
	}
	// Strictness covers the rules that judged the files both times. The gate's own
	// warnings, such as of an unused waiver, depend on what this replay lacks.
	for _, rule := range checks.Rules() {
		ranAgain := found.Rules != nil && slices.Contains(found.Rules.Ran, rule.ID)
		if !ranAgain || listsRules && !slices.Contains(recorded.Rules.Ran, rule.ID) {
			found.NotStrict = append(found.NotStrict, rule.ID)
		}
	}
	return found.decide(), nil
}

// recordedCommit opens the commit that the recorded steps were given, and never HEAD in its place.
func recordedCommit(ctx context.Context, opts ReplayOptions) func() *git.Checkout {
	recorded := &opts.Record.Predicate
	commit := recorded.Source.Commit
	for _, step := range recorded.Steps {
		commit = cmp.Or(commit, step.Given.Commit)
	}
	if !ascii.IsObjectID(commit) {
		return git.Lazy(ctx, "", "", "")
	}
	top := opts.GitCheckout
	if top == "" && opts.Checkout != nil {
		top = locate.Checkout(opts.Checkout.Dir())
	}
	return git.Lazy(ctx, cmp.Or(top, locate.Checkout(".")), commit, "")
}
