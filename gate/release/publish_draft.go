package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/internal/httpx"
)

// findRelease sets p.release to the tag's release, if it has one.
func (p *publisher) findRelease(ctx context.Context) (err error) {
	if p.release, err = p.publishedRelease(ctx, p.tag); err != nil || p.release != nil {
		return err
	}
	listed := map[string]bool{}
	found, capped, err := p.releases(ctx, func(r remoteRelease) bool {
		listed[r.Tag] = listed[r.Tag] || !r.Draft
		p.backport = p.backport || p.supersededBy(r)
		return r.Tag == p.tag
	})
	if capped && len(found) == 0 {
		p.notify("GitHub lists only the newest releases of %s, and no draft of %s is among them", p.Repository, p.tag)
	}
	if capped && !p.backport && !p.opts.Draft && !p.prerelease() {
		p.backport, err = p.supersededByUnlisted(ctx, listed)
	}
	if err != nil || len(found) == 0 {
		return explainNotFound(err)
	}
	if i := slices.IndexFunc(found, func(r remoteRelease) bool { return !r.Draft }); i >= 0 || len(found) == 1 {
		p.release = &found[max(i, 0)]
		return nil
	}
	return p.chooseDraft(ctx, found)
}

// chooseDraft takes the draft that an earlier run began to fill. Otherwise
// it takes the oldest, but only if no title, notes or files would be lost.
func (p *publisher) chooseDraft(ctx context.Context, drafts []remoteRelease) error {
	slices.SortFunc(drafts, func(a, b remoteRelease) int { return cmp.Compare(a.ID, b.ID) })
	drafts = slices.CompactFunc(drafts, func(a, b remoteRelease) bool { return a.ID == b.ID })
	var started []remoteRelease
	var pages []string
	identical := true
	for i, draft := range drafts {
		s, err := p.diffAssets(ctx, draft.ID)
		if err != nil {
			return err
		}
		if s.matched > 0 {
			started = append(started, draft)
		}
		identical = identical && (i == 0 || s.total == s.matched+len(s.incomplete) && draft.Title == drafts[0].Title && draft.Notes == drafts[0].Notes)
		pages = append(pages, draft.URL)
	}
	switch {
	case len(started) == 1:
		p.release = &started[0]
	case identical:
		p.release = &drafts[0]
	default:
		return refusef("the tag %s has %d drafts that differ; delete all but one of %s", p.tag, len(drafts), strings.Join(pages, ", "))
	}
	return nil
}

// version returns the version that the release had to have, or "".
func (p *publisher) version() string {
	record := &p.want.record.Predicate
	return checks.ExpectedVersion(p.tag, record.Expected.Version, record.Packages)
}

func (p *publisher) prerelease() bool {
	switch {
	case p.opts.Prerelease != nil:
		return *p.opts.Prerelease
	case p.release != nil && p.release.Prerelease:
		return true
	case p.version() != "":
		return isPrerelease(p.version())
	}
	return slices.ContainsFunc(p.want.record.Predicate.Packages, func(pkg checks.Package) bool { return isPrerelease(pkg.Version) })
}

// tagProblems checks the commit that the tag points at. An absent tag is made on publishing.
func (p *publisher) tagProblems(at string) (problems refusalError) {
	switch {
	case at == "" && p.release != nil && !p.release.Draft:
		problems.addf("the release is public, but its tag %s does not exist; push the tag at the accepted commit, %.64s", p.tag, p.commit)
	case at != "" && at != p.commit:
		problems.addf("the tag %s points at %.64s, but the accepted commit is %.64s; build and check the tagged commit", p.tag, at, p.commit)
	}
	return problems
}

// fields are sent with every write. An edit with no tag name can strip the tag.
func (p *publisher) fields(tagAt string, draft bool) *github.RepositoryRelease {
	fields := &github.RepositoryRelease{TagName: &p.tag, Draft: &draft, Prerelease: new(p.prerelease())}
	if tagAt == "" {
		fields.TargetCommitish = &p.commit
	}
	return fields
}

func (p *publisher) createDraft(ctx context.Context, tagAt string) error {
	fields := p.fields(tagAt, true)
	fields.Name, fields.Body = new(cmp.Or(p.opts.Title, p.tag)), &p.opts.Notes
	tried := false
	return p.retry(ctx, "creating a draft of "+p.tag, func() error {
		if tried { // GitHub would happily make a second draft
			if err := p.findRelease(ctx); err != nil || p.release != nil {
				return err
			}
		}
		tried = true
		return retryIfTaken(p.write(ctx, http.MethodPost, "/releases", fields))
	})
}

func (p *publisher) releasePath() string { return fmt.Sprintf("/releases/%d", p.release.ID) }

// write sends one change, and keeps the release as the answer describes it.
func (p *publisher) write(ctx context.Context, method, path string, fields *github.RepositoryRelease) error {
	var r remoteRelease
	err := explainDenied(p.once(ctx, method, path, fields, &r))
	if err == nil {
		p.release = &r
	} else if fields.TargetCommitish != nil {
		err = hintOn(err, "and if the commit changes .github/workflows, push the tag first", http.StatusNotFound, http.StatusForbidden)
	}
	return err
}

func explainDenied(err error) error {
	return hintOn(err, "the token needs the permission `contents: write`", http.StatusNotFound, http.StatusForbidden)
}

// confirm reads the release, its assets and the tag again, and returns the
// tag's commit if all of them are right.
func (p *publisher) confirm(ctx context.Context) (tagAt string, err error) {
	r, err := p.releaseByID(ctx, p.release.ID)
	if err != nil {
		return "", err
	}
	p.release = r
	s, err := p.diffAssets(ctx, r.ID)
	if err != nil {
		return "", err
	}
	p.assetMissing, p.hasReport = len(s.missing) > 0, s.hasReport
	if tagAt, err = p.tagCommit(ctx, p.tag); err != nil {
		return "", err
	}
	if tagAt == "" && !r.Draft {
		return "", httpx.Transient(fmt.Errorf("the tag %s has not appeared", p.tag))
	}
	problems := slices.Concat(p.tagProblems(tagAt), s.differences)
	if r.Tag != p.tag {
		problems.addf("the release's tag is now %.200q, not %s", r.Tag, p.tag)
	}
	if len(problems) == 0 && p.assetMissing {
		return "", httpx.Transient(fmt.Errorf("%s is not among the release's assets; run again to add it", s.missing[0].name))
	}
	return tagAt, problems.orNil()
}

// finish confirms the release and publishes it. Every try confirms again, since
// much can happen during a wait.
func (p *publisher) finish(ctx context.Context) error {
	publishSent, changed := false, false
	err := p.retry(ctx, "finishing the release", func() error {
		tagAt, err := p.confirm(ctx)
		if err != nil || !p.release.Draft {
			return err
		}
		fields := p.fields(tagAt, p.opts.Draft)
		if !p.opts.Draft {
			fields.MakeLatest = new(strconv.FormatBool(!p.backport && !fields.GetPrerelease()))
			publishSent = true
		} else if p.release.Prerelease == fields.GetPrerelease() && (tagAt != "" || p.release.Target == p.commit) {
			return nil
		}
		err = p.write(ctx, http.MethodPatch, p.releasePath(), fields)
		changed = err == nil
		return err
	})
	if err == nil && changed {
		// The API cannot publish on a condition, so look once more.
		err = p.retry(ctx, "confirming the release", func() error {
			_, err := p.confirm(ctx)
			return err
		})
	}
	problems, refused := errors.AsType[refusalError](err)
	switch {
	case refused && publishSent && !p.release.Draft:
		return append(problems, p.revertToDraft(ctx))
	case err != nil && p.assetMissing && publishSent && !p.release.Draft:
		return fmt.Errorf("%w; %s", err, p.revertToDraft(ctx))
	case err == nil && p.release.Draft && !p.opts.Draft:
		return errors.New("the release is still a draft after it was published; run again")
	case err == nil && p.release.Prerelease != p.prerelease() && p.opts.Prerelease != nil:
		p.notify("the release was public already, so its pre-release mark is left as it is")
	}
	return err
}

// revertToDraft unpublishes a release that changed while it was being
// published, and describes the result.
func (p *publisher) revertToDraft(ctx context.Context) string {
	err := p.retry(ctx, "making it a draft again", func() error {
		return p.write(ctx, http.MethodPatch, p.releasePath(), &github.RepositoryRelease{TagName: &p.release.Tag, Draft: new(true)})
	})
	if err != nil || !p.release.Draft {
		return fmt.Sprintf("this happened while the release was being published, and it is still public: delete it (%v)", cmp.Or(err, errors.New("the server kept it")))
	}
	return "this happened while the release was being published, so it was made a draft again"
}
