package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/install"
	"github.com/skillgate/skillgate/gate/internal/recorded"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/tempdir"
	"github.com/skillgate/skillgate/internal/words"
)

// AuditOptions say what to audit: the release of Tag on GitHub, or the one in Dir.
type AuditOptions struct {
	// GitHub is where the release is. With no token, no credentials are sent.
	GitHub GitHub
	Tag    string
	// Dir, if set, is a flat folder of a release's assets, which is never
	// written. GitHub is then not asked, and a repository or a tag is only
	// compared with the record.
	Dir string
	// IndexURL, if set, is the package index that the distributions come from.
	IndexURL string
	// Absent asks for proof that Tag has no published release, and nothing else.
	Absent bool

	// Digest or Key, if set, must authenticate the record.
	Digest string
	Key    *evidence.PublicKey

	// Replay makes the recorded decision again. Checkout is the configuration
	// of a checkout that has the recorded skills.
	Replay   bool
	Checkout *config.File
	// GitCheckout, if set, is a folder of a git checkout. The files are compared with
	// the recorded commit, and the recorded configuration with the one that the commit
	// has at Checkout's path, or else in or above that folder.
	GitCheckout string
	// Policy, if set, fails a release that was gated less strictly.
	Policy *config.File
	// NoInstall leaves the wheels uninstalled. Wheelhouse is a folder of wheels
	// that their dependencies come from.
	NoInstall  bool
	Wheelhouse string
	Backends   []sandbox.Backend
	// Environ is for a replayed step that the checkout grants variables.
	Environ []string
}

// The folders of an audit's temporary folder.
const (
	auditDist     = "dist"
	auditEvidence = "evidence"
)

// An audit is the state of one run.
type audit struct {
	AuditReport
	opts AuditOptions
	// github is nil for a folder, checkout without GitCheckout, and policy without Policy.
	github   *session
	checkout *checkout
	policy   *recorded.Policy
	// index is nil unless the distributions come from one.
	index *index.Client
	// work is the temporary folder.
	work string
	// assets are the release's files, by name.
	assets map[string]auditFile
	// record is nil unless it is accepted, and matches any given digest and key.
	record *evidence.Record
}

// Audit compares a published release with its record. Whatever it finds, and
// whatever it cannot reach, is in the report; an error means that it could not
// start, or was interrupted.
func Audit(ctx context.Context, opts AuditOptions) (*AuditReport, error) {
	reports, err := AuditTags(ctx, opts, opts.Tag)
	if err != nil {
		return nil, err
	}
	return reports[0], nil
}

// AuditTags is Audit for each of the tags, in place of opts.Tag, with one report
// for each distinct tag. They share requests to GitHub. Once its rate limit
// is spent, the tags that need another request are unverified.
func AuditTags(ctx context.Context, opts AuditOptions, tags ...string) (reports []*AuditReport, err error) {
	tags = distinct(each.Map(tags, func(tag string) string { return strings.TrimPrefix(tag, "refs/tags/") }))
	shared := audit{opts: opts}
	if err := shared.validateOptions(tags); err != nil {
		return nil, &gate.UsageError{Err: err}
	}
	if opts.Dir == "" {
		if shared.github, err = newSession(opts.GitHub); err != nil {
			return nil, err
		}
		if len(tags) > 1 && !opts.Absent {
			shared.github.list(ctx, tags)
		}
	}
	for _, tag := range tags {
		a := shared
		a.opts.Tag = tag
		a.AuditReport = AuditReport{Type: AuditType, Repository: opts.GitHub.Repository, Tag: tag, Packages: []checks.Package{}}
		run, proof := a.run, gate.Consistent
		if opts.Absent {
			run, proof = a.proveAbsent, Absent
		} else if opts.Digest != "" || opts.Key != nil {
			proof = gate.Authentic
		}
		if err := errors.Join(run(ctx), ctx.Err()); err != nil {
			return nil, err
		}
		report := a.AuditReport
		reports = append(reports, report.conclude(proof))
	}
	return reports, nil
}

func distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return each.Filter(items, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}

func (a *audit) validateOptions(tags []string) (err error) {
	opts := &a.opts
	digits, prefixed := strings.CutPrefix(strings.ToLower(opts.Digest), "sha256:")
	switch {
	case opts.Absent && (opts.Dir != "" || opts.IndexURL != "" || opts.Digest != "" || opts.Key != nil || opts.Replay || opts.Wheelhouse != "" || opts.GitCheckout != "" || opts.Policy != nil):
		return errors.New("--absent only asks GitHub about a tag, so it takes no DIR, --index-url, --digest, --key, --replay, --wheelhouse, --checkout or --policy")
	case len(tags) == 0, opts.Dir == "" && (opts.GitHub.Repository == "" || slices.Contains(tags, "")):
		return errors.New("name a release with --repo and --tag, or give a folder of its downloaded files")
	case len(tags) > 1 && (opts.Dir != "" || opts.Digest != ""):
		return errors.New("DIR and --digest are each of one release, so they take one --tag; --key serves several")
	case opts.Digest != "" && (!prefixed || !ascii.IsSHA256(digits)):
		return fmt.Errorf("the digest %.90q is not sha256: followed by 64 hex digits, as check prints it", opts.Digest)
	case opts.Wheelhouse != "" && opts.NoInstall:
		return errors.New("--wheelhouse is for the installation, which --no-install turns off")
	case opts.Wheelhouse != "" && !isFolder(opts.Wheelhouse):
		return fmt.Errorf("the wheelhouse %s is not a folder", opts.Wheelhouse)
	case opts.IndexURL != "":
		a.index, err = connectIndex(opts.IndexURL, opts.GitHub, false)
	}
	if err == nil {
		a.checkout, err = findCheckout(opts.GitCheckout)
	}
	if err == nil && opts.Policy != nil {
		a.policy, err = recorded.LoadPolicy(opts.Policy)
	}
	return err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (a *audit) run(ctx context.Context) error {
	if a.opts.Dir != "" {
		a.listFolder()
	} else if err := a.listRelease(ctx, a.github); err != nil {
		a.add("release", AuditUnverified, "%v", err)
	}
	if a.assets == nil {
		return nil
	}

	work, err := tempdir.New("audit")
	if err != nil {
		return err
	}
	a.work = work.Path
	defer work.Remove() //nolint:errcheck // the audit's own result matters more
	if err := errors.Join(os.Mkdir(a.path(auditDist), 0o700), os.Mkdir(a.path(auditEvidence), 0o700)); err != nil {
		return err
	}

	if a.checkRecord(ctx); a.record == nil {
		return nil
	}
	a.checkAssets(ctx)
	if a.index != nil {
		a.checkIndex(ctx)
	}
	a.checkSums(ctx)
	if a.checkout != nil {
		a.checkCommit(ctx)
	}
	if a.policy != nil {
		a.checkPolicy()
	}
	a.runSandboxed(ctx)
	return nil
}

func (a *audit) path(names ...string) string {
	return filepath.Join(a.work, filepath.Join(names...))
}

// runSandboxed does the checks that run code, and only on a release that
// passed all other checks.
func (a *audit) runSandboxed(ctx context.Context) {
	const notVerified = "nothing is run from a release that was not verified"
	verified := a.status() == AuditPassed
	switch {
	case !a.opts.Replay:
		a.add("replay", AuditSkipped, "not asked for (--replay)")
	case !verified:
		a.add("replay", AuditSkipped, notVerified)
	default:
		replay := gate.ReplayOptions{
			Dist: a.path(auditDist), Evidence: a.path(auditEvidence), Record: a.record,
			Checkout: a.opts.Checkout, Policy: a.opts.Policy, Backends: a.opts.Backends, Environ: a.opts.Environ,
		}
		if a.checkout != nil {
			replay.GitCheckout = a.checkout.top
		}
		result, err := gate.Replay(ctx, replay)
		judges := "the rules"
		if n := len(a.record.Predicate.Steps); n > 0 {
			judges += " and " + words.Count(n, "step")
		}
		row := a.addRun("replay", result, err, judges+" accept the files again", "the files are not accepted again")
		if a.record.Predicate.Deep != nil {
			row.Detail += "; --deep was not repeated: no index was asked, no last release compared, and nothing built, installed or rendered for it"
		}
	}
	switch {
	case a.opts.NoInstall:
		a.add("install", AuditSkipped, "turned off (--no-install)")
	case !verified:
		a.add("install", AuditSkipped, notVerified)
	case !slices.ContainsFunc(a.record.Subject, func(s evidence.Subject) bool { return strings.HasSuffix(s.Name, ".whl") }):
		a.add("install", AuditSkipped, "the release has no wheel")
	default:
		a.removeAssets()
		record, output, err := install.Run(ctx, a.path(auditDist), a.opts.Wheelhouse, a.opts.Backends)
		result := &gate.Result{Record: record, Output: output}
		row := a.addRun("install", result, err, "installed and imported in the sandbox", "a wheel does not install or import")
		if row.Status == AuditPassed && slices.ContainsFunc(row.Findings, func(f checks.Finding) bool { return f.Rule == ruleid.InstallSkipped }) {
			row.Status, row.Detail = AuditSkipped, "nothing failed, but not everything could be tried; --wheelhouse DIR supplies dependencies"
		}
	}
}

// removeAssets leaves only distributions for the installation, which could take
// an asset for an sdist. One that stays can only make it fail.
func (a *audit) removeAssets() {
	for _, file := range a.record.Predicate.Files {
		if file.Asset {
			_ = os.Remove(a.path(auditDist, file.Name))
		}
	}
}

func (r *AuditReport) addRun(name string, result *gate.Result, err error, accepted, blocked string) *AuditCheck {
	if err != nil {
		return r.add(name, AuditUnverified, "%v", err)
	}
	status, detail := AuditUnverified, "it could not be done here"
	switch result.Record.Predicate.Decision {
	case evidence.Accepted:
		status, detail = AuditPassed, accepted
	case evidence.Blocked:
		status, detail = AuditFailed, blocked
	}
	row := r.add(name, status, "%s", detail)
	row.Findings, row.Omitted, row.Output = result.Record.Predicate.Findings, result.Record.Predicate.Omitted, result.Output
	return row
}
