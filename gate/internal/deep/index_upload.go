package deep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/text"
	"github.com/skillgate/skillgate/internal/words"
)

// PyPI's limits.
const (
	maxReleaseAge = 14 * 24 * time.Hour
	projectQuota  = 10 << 30
)

// judgeUpload says whether the index would take a project's files.
func (s *Stage) judgeUpload(ctx context.Context, client *index.Client, p *indexProject, archives []*dist.Archive) Results {
	if p.err != nil {
		return s.indexFault("index", p.name, p.err)
	}
	var findings []checks.Finding
	var fresh []*dist.Archive
	same := 0
	for _, a := range each.Filter(archives, func(a *dist.Archive) bool { return slices.Contains(p.files, a.Name) }) {
		i := slices.IndexFunc(p.listed, func(f listedFile) bool { return f.Name == a.Name })
		if i < 0 {
			fresh = append(fresh, a)
			continue
		}
		if s.opts.Trial {
			continue
		}
		switch equal, err := hasSameBytes(ctx, client, p.listed[i].File, a); {
		case err != nil:
			return s.indexFault("index", p.name, err)
		case equal:
			same++
		default:
			findings = append(findings, finding.Newf(ruleid.IndexFileExists, a.Name, "the index already has a file of this name, with other bytes"))
		}
	}
	status, detail := evidence.StepPassed, words.Count(len(fresh), "new file")
	switch {
	case s.opts.Trial:
		status, detail = evidence.StepSkipped, "a trial uploads nothing"
	case len(p.listed) == 0:
		detail += "; the index does not have this project"
	case same > 0:
		detail += fmt.Sprintf(", %d already there with the same bytes", same)
	}
	if s.opts.Config.Index != "private" {
		if !s.opts.Trial {
			findings = append(findings, p.refusedByPyPI(fresh, s.opts.Now)...)
			if len(fresh) > 0 && slices.ContainsFunc(p.release(p.version), func(f listedFile) bool { return f.Uploaded.IsZero() }) {
				detail += "; the index does not say how old the release is"
			}
		}
		findings = append(findings, p.nearQuota(fresh)...)
	}
	return judged(p.name, status, detail, findings)
}

// judged returns findings, with a check whose status follows from them if there are any.
func judged(name string, status evidence.Status, detail string, findings []checks.Finding) Results {
	if finding.AnyBlocks(findings) {
		status = evidence.StepFailed
	} else if len(findings) > 0 {
		status = evidence.StepWarned
	}
	results := indexCheck("index", name, status, detail)
	results.Findings = findings
	return results
}

// hasSameBytes downloads the index's file only if the page gives no SHA-256.
func hasSameBytes(ctx context.Context, client *index.Client, file index.File, a *dist.Archive) (bool, error) {
	if file.SHA256 != "" {
		return file.SHA256 == a.SHA256, nil
	}
	sum, err := client.DownloadChecked(ctx, file, a.Size, "")
	if errors.Is(err, fsx.ErrTooLarge) {
		return false, nil
	}
	return sum == a.SHA256, err
}

func (p *indexProject) release(version string) []listedFile {
	return each.Filter(p.listed, func(f listedFile) bool { return pep440.Equal(f.version, version) })
}

// refusedByPyPI judges the files whose names the index does not have.
func (p *indexProject) refusedByPyPI(fresh []*dist.Archive, now time.Time) (findings []checks.Finding) {
	for _, a := range fresh {
		release := p.release(a.Version)
		sdist := slices.IndexFunc(release, func(f listedFile) bool { return f.kind == dist.Sdist })
		old := slices.IndexFunc(release, func(f listedFile) bool { return !f.Uploaded.IsZero() && now.Sub(f.Uploaded) > maxReleaseAge })
		switch {
		case a.Kind == dist.Sdist && sdist >= 0:
			findings = append(findings, finding.Newf(ruleid.IndexSecondSdist, a.Name,
				"the index already has the sdist %s, and PyPI takes one for each release", text.Word(release[sdist].Name)))
		case old >= 0:
			findings = append(findings, finding.Newf(ruleid.IndexReleaseOld, a.Name,
				"the index has had %s %s since %s, and PyPI takes no new file after 14 days", p.name, text.Word(a.Version), release[old].Uploaded.UTC().Format(time.DateOnly)))
		}
	}
	return findings
}

func (p *indexProject) nearQuota(fresh []*dist.Archive) []checks.Finding {
	var total float64 // which no listed size can overflow
	for _, f := range p.listed {
		total += float64(f.Size)
	}
	for _, a := range fresh {
		total += float64(a.Size)
	}
	if total <= 0.9*projectQuota {
		return nil
	}
	return []checks.Finding{finding.Newf(ruleid.IndexQuota, "", "with this release, %s takes %.1f GiB; PyPI's default quota is %d GiB", p.name, total/(1<<30), projectQuota>>30)}
}
