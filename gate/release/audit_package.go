package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/deep"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/tempdir"
	"github.com/skillgate/skillgate/internal/words"
)

// PackageAuditOptions say which releases of an index to audit.
type PackageAuditOptions struct {
	// Packages are each NAME==VERSION.
	Packages []string
	// IndexURL is a simple index. Credentials in it go to its origin, and into no report.
	IndexURL string
	// GitCheckout, if set, is a folder of a git checkout to compare with. Tags
	// then has one tag for all the packages, or one for each.
	GitCheckout string
	Tags        []string
	// Config, if set, gives the rules their levels and waivers. Its steps do not run.
	Config *config.File
	// Now decides which waivers apply.
	Now time.Time

	// Sleep and Notify are as for GitHub.
	Sleep  func(context.Context, time.Duration) error
	Notify func(string)
}

// A packageAudit is the state of the audit of one release on an index.
type packageAudit struct {
	AuditReport
	opts     *PackageAuditOptions
	index    *index.Client
	checkout *checkout
	pkg      checks.Package
	work     string
}

// AuditPackages applies the rules to releases that need never have seen the gate.
// It asks only the index, runs no code, and gives one report for each distinct release.
// Its errors are as those of Audit.
func AuditPackages(ctx context.Context, opts PackageAuditOptions) (reports []*AuditReport, err error) {
	audits, err := planPackages(&opts)
	if err != nil {
		return nil, &gate.UsageError{Err: err}
	}
	for _, a := range audits {
		if err := errors.Join(a.run(ctx), ctx.Err()); err != nil {
			return nil, err
		}
		reports = append(reports, a.conclude(Unrecorded))
	}
	return reports, nil
}

func planPackages(opts *PackageAuditOptions) (audits []*packageAudit, err error) {
	switch tags := len(opts.Tags); {
	case len(opts.Packages) == 0:
		return nil, errors.New("name a release with --package NAME==VERSION")
	case opts.IndexURL == "":
		return nil, errors.New("--package needs --index-url, such as https://pypi.org/simple/")
	case (opts.GitCheckout == "") != (tags == 0) || slices.Contains(opts.Tags, ""):
		return nil, errors.New("to compare a package with its source, give both --checkout and --tag")
	case tags > 1 && tags != len(opts.Packages):
		return nil, errors.New("give one --tag for all the packages, or one for each, in the same order")
	}
	client, err := connectIndex(opts.IndexURL, GitHub{Sleep: opts.Sleep, Notify: opts.Notify}, true)
	if err != nil {
		return nil, err
	}
	folder, err := findCheckout(opts.GitCheckout)
	if err != nil {
		return nil, err
	}
	for i, pin := range opts.Packages {
		name, version, _ := strings.Cut(pin, "==")
		a := &packageAudit{opts: opts, index: client, checkout: folder, pkg: checks.Package{Name: strings.TrimSpace(name), Version: strings.TrimSpace(version)}}
		if !pep440.ValidName(a.pkg.Name) || !pep440.Valid(a.pkg.Version) {
			return nil, fmt.Errorf("--package %.200q is not a name and one exact version, such as demo==1.2.3", pin)
		}
		a.AuditReport = AuditReport{Type: AuditType, Package: a.pkg.Name + "==" + a.pkg.Version, Packages: []checks.Package{}}
		if len(opts.Tags) > 0 {
			a.Tag = strings.TrimPrefix(opts.Tags[min(i, len(opts.Tags)-1)], "refs/tags/")
		}
		if !slices.ContainsFunc(audits, a.sameAs) {
			audits = append(audits, a)
		}
	}
	return audits, nil
}

func (a *packageAudit) sameAs(b *packageAudit) bool {
	return pep440.NormalName(a.pkg.Name) == pep440.NormalName(b.pkg.Name) && pep440.Compare(a.pkg.Version, b.pkg.Version) == 0 && a.Tag == b.Tag
}

func (a *packageAudit) run(ctx context.Context) error {
	a.add("record", AuditSkipped, "there is no record: nothing here shows that the release was gated, or by whom")
	page, err := a.index.Files(ctx, a.pkg.Name)
	if err != nil {
		a.unverified("index", err)
		return nil
	}
	files := a.listFiles(page)
	if len(files) == 0 {
		return nil
	}

	work, err := tempdir.New("audit")
	if err != nil {
		return err
	}
	a.work = work.Path
	defer work.Remove() //nolint:errcheck // the audit's own result matters more
	dir, err := a.download(ctx, auditDist, files, maxAuditBytes)
	if err != nil {
		if row := a.unverified("hashes", err); errors.Is(err, index.ErrWrongHash) {
			row.Status = AuditFailed
		}
		return nil
	}
	if n := len(each.Filter(files, func(f index.File) bool { return f.SHA256 == "" })); n > 0 {
		a.add("hashes", AuditWarning, "the index gives no SHA-256 for %d of %s, so those bytes were not checked", n, words.Count(len(files), "file"))
	} else {
		a.add("hashes", AuditPassed, "%s downloaded, each with the SHA-256 that the index lists", words.Count(len(files), "file"))
	}
	a.checkRules(ctx, dir, page, files)
	a.checkSource(ctx, dir)
	return nil
}

// unverified adds a check that the index kept from being done. Its words may repeat a password.
func (a *packageAudit) unverified(name string, err error) *AuditCheck {
	return a.add(name, AuditUnverified, "%s", index.MaskCredentials(a.opts.IndexURL, err.Error()))
}

// listFiles adds the check index, and returns the release's files that can be read.
func (a *packageAudit) listFiles(page []index.File) (files []index.File) {
	host, release := a.index.URL.Host, each.Filter(page, func(f index.File) bool { return ofVersion(f.Name, a.pkg) })
	switch {
	case len(page) == 0:
		a.add("index", AuditFailed, "%s has no files of the project %s", host, a.pkg.Name)
		return nil
	case len(release) == 0:
		detail := fmt.Sprintf("%s has no version %s of %s", host, a.pkg.Version, a.pkg.Name)
		if earlier, _ := deep.LastRelease(page, a.pkg, nil); earlier != "" {
			detail += fmt.Sprintf("; the nearest before it is %.100s", earlier)
		}
		a.add("index", AuditFailed, "%s", detail)
		return nil
	case len(release) > maxAuditFiles:
		a.add("index", AuditUnverified, "the release has %d files; the limit is %d", len(release), maxAuditFiles)
		return nil
	}

	findings := localVersions(page, a.pkg)
	warn := func(rule string, f index.File, format string, args ...any) {
		findings = append(findings, auditFinding(rule, f.Name, "%s", index.MaskCredentials(a.opts.IndexURL, fmt.Sprintf(format, args...))))
		findings[len(findings)-1].Severity = checks.Warning
	}
	var ambiguous error
	unread, seen := 0, map[string]index.File{}
	for _, f := range release {
		_, project, _ := dist.ParseName(f.Name)
		first, repeated := seen[strings.ToLower(f.Name)] // some file systems ignore case
		switch {
		case repeated && (f.SHA256 != first.SHA256 || f.SHA256 == "" && fmt.Sprint(f.URL) != fmt.Sprint(first.URL)):
			ambiguous = fmt.Errorf("the index lists %.200s twice, and does not say that both have the same bytes", f.Name)
		case repeated:
		case !f.Readable() || pep440.NormalName(project) != pep440.NormalName(a.pkg.Name):
			unread++
			warn(ruleid.CandidateUnsupported, f, "it is no wheel or .tar.gz sdist of %s, so it was not checked", a.pkg.Name)
		default:
			if files = append(files, f); f.Yanked {
				warn(ruleid.CandidateChanged, f, "the index has yanked it: %.200s", cmp.Or(f.Reason, "no reason is given"))
			}
		}
		seen[strings.ToLower(f.Name)] = f
	}
	detail := fmt.Sprintf("%s has %s of %s %s", host, words.Count(len(files)+unread, "file"), a.pkg.Name, a.pkg.Version)
	if n := len(each.Filter(files, func(f index.File) bool { return f.Yanked })); n > 0 {
		detail += fmt.Sprintf(", %d yanked", n)
	}
	if unread > 0 {
		detail += fmt.Sprintf(", %d of a kind that is not checked", unread)
	}
	if len(files) == 0 {
		ambiguous = cmp.Or(ambiguous, errors.New(detail))
	}
	a.addResult("index", findings, ambiguous, detail, "")
	if ambiguous != nil {
		return nil
	}
	if a.Packages = []checks.Package{a.pkg}; len(findings) > 0 {
		a.row("index").Status = AuditWarning
	}
	return files
}

func (a *packageAudit) download(ctx context.Context, folder string, files []index.File, limit int64) (string, error) {
	dir := filepath.Join(a.work, folder)
	err := os.Mkdir(dir, 0o700)
	if err == nil {
		_, err = a.index.DownloadAll(ctx, files, dir, limit)
	}
	if errors.Is(err, fsx.ErrTooLarge) {
		err = fmt.Errorf("the files are larger than the limit of %d GiB", limit>>30)
	}
	return dir, err
}

// checkRules adds the checks rules and changes.
func (a *packageAudit) checkRules(ctx context.Context, dir string, page, files []index.File) {
	opts := gate.CheckOptions{Dist: dir, ReleaseVersion: a.pkg.Version, Now: a.opts.Now}
	if own := a.opts.Config; own != nil {
		ofStep := func(rule string) bool { return ruleid.StepOf(rule) != "" }
		rules := config.Config{Version: own.Version, Index: own.Index, Strict: own.Strict, Rules: map[string]string{}}
		rules.Waivers = each.Filter(own.Waivers, func(w config.Waiver) bool { return !ofStep(w.Rule) })
		for rule, level := range own.Rules {
			if !ofStep(rule) {
				rules.Rules[rule] = level
			}
		}
		// Waivers serve many releases, and rules that need what only a check has.
		rules.Rules[ruleid.WaiverUnused], rules.Rules[ruleid.WaiverExpired] = "off", "off"
		opts.Config = &config.File{Config: rules}
	}
	var baselineErr error
	earlier, needed := deep.LastRelease(page, a.pkg, each.Map(files, func(f index.File) string { return f.Name }))
	if len(needed) > 0 {
		if opts.Baseline, baselineErr = a.download(ctx, "baseline", needed, deep.MaxBaselineSize); baselineErr != nil {
			opts.Baseline = "" // half a baseline would mislead
		}
	}

	result, err := runRules(ctx, a.work, opts)
	row := a.addRun("rules", result, err, "", "the gate would have blocked this release")
	if err == nil {
		p := &result.Record.Predicate
		if a.Changes = p.Changes; len(p.Packages) > 0 {
			a.Packages = p.Packages
		}
		if row.Status == AuditPassed {
			row.Detail = words.Count(len(p.Rules.Ran), "rule") + " ran, and none blocks; no helper ran, and nothing was installed"
		}
	}
	switch {
	case earlier == "":
		a.add("changes", AuditSkipped, "the index has no earlier release that is not yanked")
	case baselineErr != nil:
		a.unverified("changes", fmt.Errorf("not compared with %.100s: %w", earlier, baselineErr))
	case len(needed) == 0:
		a.add("changes", AuditSkipped, "the release before, %.100s, has no wheel and no .tar.gz sdist", earlier)
	case len(a.Changes) == 0:
		a.add("changes", AuditSkipped, "the files could not be compared with those of %.100s", earlier)
	default:
		a.add("changes", AuditPassed, "compared with %.100s, the release before", earlier)
	}
}

// checkSource adds the check source. The commit's own configuration says which members the build writes.
func (a *packageAudit) checkSource(ctx context.Context, dir string) {
	if a.checkout == nil {
		a.add("source", AuditSkipped, "not compared: that takes --checkout and --tag")
		return
	}
	commit, err := a.checkout.open(ctx, "", a.Tag)
	file := a.opts.Config
	if err == nil && file == nil {
		file, err = commit.Config()
	}
	if err != nil {
		a.add("source", AuditUnverified, "%v", err)
		return
	}
	c := comparison{top: a.checkout.top, commit: commit, dist: dir, work: a.work, now: a.opts.Now}
	if c.settings.Source = file.Source; a.opts.Config != nil { // as for the rules, only a named configuration sets levels
		c.settings = file.Config
	}
	var row AuditCheck
	row, a.Comparison = c.run(ctx)
	// The comparison passes over version stamps. It only warns, as one tag may release packages of several versions.
	for _, f := range each.Filter(checks.TagFindings(a.Tag, []checks.Package{a.pkg}), checks.Finding.Blocks) {
		f.Severity, f.Hint = checks.Warning, ""
		if row.Findings = append(row.Findings, f); row.Status == AuditPassed {
			row.Status = AuditWarning
		}
	}
	row.Name, row.Detail = "source", fmt.Sprintf("the tag %s is at %.12s; %s", a.Tag, commit.ID, row.Detail)
	a.Commit, a.Checks = commit.ID, append(a.Checks, row)
}
