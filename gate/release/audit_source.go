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

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/internal/decide"
	"github.com/skillgate/skillgate/gate/internal/recorded"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// A checkout is a folder of a git checkout.
type checkout struct {
	// dir is relative to top, with slashes.
	top, dir string
}

// findCheckout returns nil for no folder.
func findCheckout(folder string) (*checkout, error) {
	if folder == "" {
		return nil, nil
	}
	top := locate.Checkout(folder)
	if !isFolder(folder) || top == "" {
		return nil, fmt.Errorf("--checkout %q is not a folder of a git checkout", folder)
	}
	dir, _ := fsx.Within(top, folder)
	return &checkout{top, dir}, nil
}

func (c *checkout) open(ctx context.Context, commit, tag string) (*recorded.Commit, error) {
	opened, err := recorded.OpenCommit(ctx, c.top, c.dir, commit, tag)
	if err != nil {
		return nil, fmt.Errorf("not compared: %w; name a clone of the release's repository, after `git fetch --tags`", err)
	}
	return opened, nil
}

// checkSource adds the check source. A tag at the right commit does not show that
// the files came from it, so the check passes only if they were compared.
func (a *audit) checkSource(findings []checks.Finding) {
	for i, f := range findings {
		if strings.Contains(f.Message, a.Commit) && a.Commit != "" {
			findings[i].Message += fmt.Sprintf(": that is where the tag %s points", a.Tag)
		}
	}
	c := a.Judgement.Comparison
	a.addResult("source", findings, nil, fmt.Sprintf("%s; at the check, %.300s", a.tagProof(), c.Summary()), "the record is of another tag, commit or repository")
	switch row := a.row("source"); {
	case row.Status != AuditPassed:
	case c.Generated > 0 && len(a.Judgement.Generated) > 0:
		row.Status, row.Detail = AuditWarning, row.Detail+leftOut(a.Judgement.Generated)
	case c.Differing+c.Unknown > 0:
		row.Status = AuditWarning
	case !c.Compared || !c.Claimed || a.opts.Dir != "":
		row.Status = AuditSkipped
	}
}

// tagProof says what is known of a tag that does not contradict the record.
func (a *audit) tagProof() string {
	switch source := a.record.Predicate.Source; {
	case a.opts.Dir != "" && source.Commit != "":
		return fmt.Sprintf("where the tag points cannot be seen offline; the record says %.64s", source.Commit)
	case a.opts.Dir != "":
		return "where the tag points cannot be seen offline"
	case source.Repository == "":
		return fmt.Sprintf("the tag points at the recorded commit, %.12s; the record names no repository", a.Commit)
	}
	return fmt.Sprintf("the tag points at the recorded commit, %.12s", a.Commit)
}

func (r *AuditReport) row(name string) *AuditCheck {
	if i := slices.IndexFunc(r.Checks, func(c AuditCheck) bool { return c.Name == name }); i >= 0 {
		return &r.Checks[i]
	}
	return &AuditCheck{}
}

// checkCommit puts the audit's own comparison into the check source, in place of
// the record's word, and adds the check config.
func (a *audit) checkCommit(ctx context.Context) {
	source := *a.row("source")
	if source.Status == AuditFailed {
		a.add("config", AuditSkipped, "the record is of another source")
		return
	}
	p := &a.record.Predicate
	id, tag := p.Source.Commit, cmp.Or(a.Tag, p.Source.Tag)
	if c := a.Judgement.Comparison; id == "" && c.Claimed {
		id = c.Commit
	}
	var commit *recorded.Commit
	err := errors.New("not compared: the record names no commit; give --tag to compare with a tag of the checkout")
	if ascii.IsObjectID(id) || id == "" && tag != "" {
		commit, err = a.checkout.open(ctx, id, tag)
	}
	if err != nil {
		*a.row("source") = AuditCheck{Name: "source", Status: AuditUnverified, Detail: err.Error(), Findings: source.Findings}
		a.add("config", AuditSkipped, "the commit is not at hand")
		return
	}

	row, proof := AuditCheck{Status: AuditSkipped}, a.tagProof()
	if a.opts.Dir == "" {
		tag = "" // GitHub has said where it points, and the checkout's may be stale
	} else {
		proof = fmt.Sprintf("the commit is %.12s", commit.ID)
	}
	switch dist, err := a.linkDistributions(ctx); {
	case len(p.Packages) == 0:
		row.Detail = "not compared: the release has no distribution"
	case slices.ContainsFunc([]*AuditCheck{a.row("files"), a.row("index")}, func(c *AuditCheck) bool { return c.Status == AuditFailed || c.Status == AuditUnverified }):
		row.Detail = "not compared: the files were not shown to be the recorded ones"
	case err != nil:
		row = AuditCheck{Status: AuditUnverified, Detail: "not compared: " + err.Error()}
	default:
		c := comparison{top: a.checkout.top, commit: commit, tag: tag, dist: dist, work: a.work, settings: decide.Recorded(p).Config, now: p.Time}
		c.settings.Strict, c.hadBaseline = p.Strict, len(p.Changes) > 0
		row, a.Comparison = c.run(ctx)
	}
	row.Name, row.Detail, row.Findings = "source", proof+"; "+row.Detail, append(source.Findings, row.Findings...)
	*a.row("source") = row
	a.checkConfig(commit)
}

// linkDistributions returns a folder that has them without the assets.
func (a *audit) linkDistributions(ctx context.Context) (string, error) {
	dir := a.path("compared")
	err := os.Mkdir(dir, 0o700)
	for _, file := range a.record.Predicate.Files {
		from, to := a.path(auditDist, file.Name), filepath.Join(dir, file.Name)
		if err == nil && !file.Asset && os.Link(from, to) != nil {
			_, err = localFile(from)(ctx, file.Size, to)
		}
	}
	return dir, err
}

func (a *audit) checkConfig(commit *recorded.Commit) {
	named := ""
	if file := a.opts.Checkout; file != nil {
		if path, inside := fsx.Within(a.checkout.top, file.Path); inside {
			named = path
		}
	}
	m, err := commit.CompareConfig(&a.record.Predicate, named)
	passDetail, failDetail := fmt.Sprintf("the check had the commit's %.200s", m.Path), fmt.Sprintf("the check did not have the commit's %.200s", m.Path)
	switch {
	case m.Path == "":
		passDetail = "the check had no configuration, and the commit has none"
		failDetail = "the check had a configuration, but the commit has no skillgate.yml; if it has another name, give it with --config"
	case a.Judgement.DefaultConfig:
		failDetail = fmt.Sprintf("the check had no configuration, as with --config none, but the commit has %.200s", m.Path)
	}
	if m.Elsewhere != "" {
		failDetail += fmt.Sprintf("; it matches %.200s, so if that is this package's, give its folder to --checkout", m.Elsewhere)
	}
	a.addResult("config", recordFindings(ruleid.EvidenceConfig, m.Differences), err, passDetail, failDetail)
	if row := a.row("config"); row.Status == AuditPassed && m.Others > 0 { // it may be a test's, and looser than the package's
		row.Status = AuditWarning
		row.Detail += fmt.Sprintf(", but the commit has %s; give the package's folder to --checkout", words.Count(m.Others, "other configuration"))
	}
}
