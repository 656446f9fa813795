package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// untagged is the name that a draft has in URLs.
func (r *Release) untagged() string { return fmt.Sprintf("untagged-%020x", r.ID) }

func (r *Release) slug() string {
	if r.Draft {
		return r.untagged()
	}
	return r.Tag
}

func (r *Release) visibleTo(c *call) bool { return !r.Draft || c.Token == Token }

func (s *Server) releaseJSON(r *Release) object {
	out := object{
		"id": r.ID, "node_id": fmt.Sprint("RE_", r.ID), "tag_name": r.Tag, "target_commitish": r.Target,
		"name": nullable(r.Name), "body": nullable(r.Body), "draft": r.Draft, "prerelease": r.Prerelease,
		"immutable": s.immutable(r), "author": s.userJSON("octo"), "created_at": timestamp, "assets": s.assetsJSON(r),
		"url": s.apiURL("/releases/%d", r.ID), "assets_url": s.apiURL("/releases/%d/assets", r.ID),
		"html_url":   s.webURL("/releases/tag/%s", r.slug()),
		"upload_url": fmt.Sprintf("%s/repos/%s/releases/%d/assets{?name,label}", s.UploadURL, Repo, r.ID),
	}
	if !r.Draft {
		out["published_at"] = timestamp
		fillURLs(out, s.apiURL(""), "tarball zipball")
	}
	return fill(out, nil, "published_at tarball_url zipball_url")
}

func (s *Server) release(c *call) *Release {
	return s.newest(func(r *Release) bool { return r.ID == c.number("release_id") && r.visibleTo(c) })
}

func (s *Server) showRelease(r *Release) reply {
	if r == nil {
		return notFound()
	}
	return found(s.releaseJSON(r))
}

func (s *Server) getRelease(c *call) reply { return s.showRelease(s.release(c)) }

func (s *Server) getReleaseByTag(c *call) reply { return s.showRelease(s.published(c.params["tag"])) }

func (s *Server) getLatestRelease(*call) reply { return s.showRelease(s.latestRelease()) }

func (s *Server) listReleases(c *call) reply {
	limit := cmp.Or(s.options.ReleaseCap, 1000)
	if number, _ := strconv.Atoi(c.query("page")); (number-1)*s.pageSize(c) >= limit {
		return failure(http.StatusUnprocessableEntity, fmt.Sprintf("Only the first %d results are available.", limit))
	}
	var items []object
	for _, r := range slices.Backward(s.releases) {
		if r.visibleTo(c) {
			items = append(items, s.releaseJSON(r))
		}
	}
	return s.list(c, items)
}

// A change is the body of a request that creates or edits a release.
type change struct {
	Tag           *string `json:"tag_name"`
	Target        *string `json:"target_commitish"`
	Name          *string `json:"name"`
	Body          *string `json:"body"`
	Draft         *bool   `json:"draft"`
	Prerelease    *bool   `json:"prerelease"`
	MakeLatest    string  `json:"make_latest"`
	GenerateNotes bool    `json:"generate_release_notes"`
}

func (ch change) appliedTo(r Release) Release {
	r.Tag, r.Target = *cmp.Or(ch.Tag, &r.Tag), cmp.Or(*cmp.Or(ch.Target, &r.Target), DefaultBranch)
	r.Name, r.Body = *cmp.Or(ch.Name, &r.Name), *cmp.Or(ch.Body, &r.Body)
	r.Draft, r.Prerelease = *cmp.Or(ch.Draft, &r.Draft), *cmp.Or(ch.Prerelease, &r.Prerelease)
	return r
}

func (s *Server) createRelease(c *call) reply {
	var ch change
	if json.Unmarshal(c.Body, &ch) != nil {
		return badJSON()
	}
	r := ch.appliedTo(Release{ID: s.nextID()})
	if refusal, refused := s.refuse(&r, ch); refused {
		return refusal
	}
	if ch.GenerateNotes {
		r.Name = cmp.Or(r.Name, r.Tag)
		r.Body += "\n\n**Full Changelog**: " + s.webURL("/commits/%s", r.Tag)
	}
	s.releases = append(s.releases, &r)
	if !r.Draft {
		s.publish(&r, ch.MakeLatest)
	}
	return jsonReply(http.StatusCreated, s.releaseJSON(&r))
}

func (s *Server) editRelease(c *call) reply {
	r := s.release(c)
	if r == nil {
		return notFound()
	}
	var ch change
	if json.Unmarshal(c.Body, &ch) != nil {
		return badJSON()
	}
	next := ch.appliedTo(*r)
	if r.Draft && ch.Tag == nil {
		next.Tag = r.untagged() // GitHub can do this, so here it always happens
	}
	if s.immutable(r) && (next.Draft || next.Tag != r.Tag || next.Target != r.Target) {
		return invalid("Release", "tag_name", "custom", "state and tag cannot be changed when release is immutable")
	}
	if refusal, refused := s.refuse(&next, ch); refused {
		return refusal
	}
	publishing := r.Draft || next.Tag != r.Tag || ch.MakeLatest != ""
	*r = next
	if publishing && !r.Draft {
		s.publish(r, ch.MakeLatest)
	}
	return found(s.releaseJSON(r))
}

// refuse says why a release cannot be saved. Drafts may share a tag with anything.
func (s *Server) refuse(r *Release, ch change) (reply, bool) {
	other := s.published(r.Tag)
	switch {
	case !validTag(r.Tag):
		return invalid("Release", "tag_name", "custom", "tag_name is not a valid tag"), true
	case s.peel(r.Tag) == "" && s.resolve(r.Target) == nil:
		return invalid("Release", "target_commitish", "invalid", ""), true
	case r.Draft:
		return reply{}, false
	case other != nil && other.ID != r.ID:
		return invalid("Release", "tag_name", "already_exists", ""), true
	case other == nil && s.locked[r.Tag]:
		return invalid("Release", "tag_name", "custom", "tag_name was used by an immutable release"), true
	case r.Prerelease && ch.MakeLatest == "true":
		return invalid("Release", "make_latest", "custom", "Latest release cannot be draft or prerelease."), true
	}
	return reply{}, false
}

// publish gives a release that has just become public its tag and its rank.
func (s *Server) publish(r *Release, makeLatest string) {
	if s.peel(r.Tag) == "" {
		s.tags[r.Tag] = gitObject{"commit", s.resolve(r.Target).sha}
	}
	if s.options.Immutable {
		s.locked[r.Tag] = true
	}
	switch {
	case !r.final():
	case makeLatest == "legacy":
		s.latest = 0 // the newest by date; GitHub also weighs version numbers
	case makeLatest != "false":
		s.latest = r.ID
	default:
		other := func(o *Release) bool { return o != r && o.final() }
		if kept := s.newest(other); kept != nil && s.latestRelease() == r {
			s.latest = kept.ID
		}
	}
}

// deleteRelease leaves the tag.
func (s *Server) deleteRelease(c *call) reply {
	r := s.release(c)
	if r == nil {
		return notFound()
	}
	s.releases = slices.DeleteFunc(s.releases, func(o *Release) bool { return o == r })
	return noContent()
}
