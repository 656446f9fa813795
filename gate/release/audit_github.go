package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// listRelease adds the check "release", and sets a.assets if there is one.
func (a *audit) listRelease(ctx context.Context, c *session) error {
	found, err := c.release(ctx, a.Tag)
	if err != nil {
		return err
	}
	if found == nil || found.Draft {
		if _, err := c.latest(ctx); err != nil {
			return err
		}
		a.add("release", AuditFailed, "%s has no published release of the tag %s; a draft does not count", a.Repository, a.Tag)
		return nil
	}
	if a.Commit, err = c.commit(ctx, a.Tag); err != nil {
		return err
	}
	if a.Commit == "" {
		a.add("release", AuditFailed, "the release is there, but its tag %s is gone", a.Tag)
		return nil
	}
	assets, err := c.assetsOf(ctx, found)
	if err != nil {
		return err
	}

	var findings []checks.Finding
	a.assets = map[string]auditFile{}
	for _, asset := range assets {
		switch {
		case !asset.complete():
			findings = append(findings, auditFinding(ruleid.StrayFile, asset.Name, "its upload never finished, so it does not count"))
		case a.assets[asset.Name] != nil:
			findings = append(findings, auditFinding(ruleid.CandidateDuplicate, asset.Name, "the release has two assets of this name"))
		default:
			a.assets[asset.Name] = func(ctx context.Context, limit int64, path string) (string, error) {
				return c.download(ctx, asset, limit, path)
			}
		}
	}
	passDetail := fmt.Sprintf("%s %s is published, with %s", a.Repository, a.Tag, words.Count(len(a.assets), "asset"))
	if found.Immutable {
		passDetail += ", and immutable"
	}
	a.addResult("release", findings, nil, passDetail, "its list of assets is ambiguous")
	return nil
}

// proveAbsent adds the checks repository, absent and drafts.
func (a *audit) proveAbsent(ctx context.Context) error {
	c := a.github
	latest, err := c.latest(ctx)
	if err != nil {
		a.add("repository", AuditUnverified, "%v; so a missing release proves nothing", err)
		return nil
	}
	a.add("repository", AuditPassed, "%s and its releases can be seen", a.Repository)

	found, err := c.publishedRelease(ctx, a.Tag)
	// A proxy can corrupt the address of a tag that has a slash, but not the list.
	if i := slices.IndexFunc(latest, func(r remoteRelease) bool { return r.Tag == a.Tag && !r.Draft }); i >= 0 {
		found, err = &latest[i], nil
	}
	switch {
	case err != nil:
		a.add("absent", AuditUnverified, "%v", err)
	case found != nil && !found.Draft:
		a.add("absent", AuditFailed, "the tag %s has a published release: %.300s", a.Tag, found.URL)
	default:
		a.add("absent", AuditPassed, "the tag %s has no published release", a.Tag)
		a.checkDrafts(ctx, c.client)
	}
	return nil
}

func (a *audit) checkDrafts(ctx context.Context, c *client) {
	if c.Token == "" {
		a.add("drafts", AuditSkipped, "a draft is invisible without --authenticated")
		return
	}
	found, capped, err := c.releases(ctx, func(r remoteRelease) bool { return r.Tag == a.Tag })
	// A release made meanwhile pushes another onto the next page, to be seen twice.
	found = slices.CompactFunc(found, func(a, b remoteRelease) bool { return a.ID == b.ID })
	switch {
	case err != nil:
		a.add("drafts", AuditUnverified, "%v", err)
	case slices.ContainsFunc(found, func(r remoteRelease) bool { return !r.Draft }):
		a.add("drafts", AuditFailed, "a release of the tag was published meanwhile")
	case len(found) > 0:
		a.add("drafts", AuditWarning, "the tag has %s, which a person could still publish: %.300s", words.Count(len(found), "draft"), found[0].URL)
	case capped:
		a.add("drafts", AuditSkipped, "none among the newest releases, but GitHub does not list the older ones")
	default:
		a.add("drafts", AuditPassed, "none that this token can see, which needs push access")
	}
}
