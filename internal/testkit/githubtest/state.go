package githubtest

import (
	"cmp"
	"slices"
)

// Release is a release or a draft.
type Release struct {
	ID         int64 // set by the server
	Tag        string
	Name       string
	Body       string
	Target     string // target_commitish; DefaultBranch by default
	Draft      bool
	Prerelease bool
	Latest     bool    // set by the server
	Assets     []Asset // in the order of their upload
}

// Asset is a file of a release.
type Asset struct {
	ID          int64 // set by the server
	Name        string
	Data        []byte
	State       string // "uploaded" by default; "starter" is what a failed upload leaves
	Label       string
	ContentType string
}

const uploaded, starter = "uploaded", "starter"

// AddRelease adds a release as a person would and returns its ID. Unless it is
// a draft, a missing tag is made from Target, which is added if it is a new commit.
func (s *Server) AddRelease(r Release) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.ID, r.Target = s.nextID(), cmp.Or(r.Target, DefaultBranch)
	r.Assets = slices.Clone(r.Assets)
	for i, a := range r.Assets {
		r.Assets[i] = s.newAsset(a)
	}
	if s.resolve(r.Target) == nil {
		s.addCommit(r.Target)
	}
	s.releases = append(s.releases, &r)
	if !r.Draft {
		s.publish(&r, "true")
	}
	return r.ID
}

// Releases returns copies of the releases and drafts, oldest first.
func (s *Server) Releases() []Release {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Release
	for _, r := range s.releases {
		out := *r
		out.Latest, out.Assets = r == s.latestRelease(), slices.Clone(r.Assets)
		for i := range out.Assets {
			out.Assets[i].Data = slices.Clone(out.Assets[i].Data)
		}
		all = append(all, out)
	}
	return all
}

// PutAsset adds or replaces an asset, even of an immutable release. The
// release is the tag's published one, or else its newest draft.
func (s *Server) PutAsset(tag, name string, data []byte) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.releaseOf(tag)
	if r == nil {
		s.t.Errorf("githubtest: PutAsset: %s has no release", tag)
		return
	}
	r.remove(name)
	r.Assets = append(r.Assets, s.newAsset(Asset{Name: name, Data: data}))
}

// RemoveAsset deletes an asset of the release that PutAsset would choose.
func (s *Server) RemoveAsset(tag, name string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.releaseOf(tag); r == nil || !r.remove(name) {
		s.t.Errorf("githubtest: RemoveAsset: %s has no asset %s", tag, name)
	}
}

func (s *Server) newAsset(a Asset) Asset {
	a.ID, a.Data = s.nextID(), slices.Clone(a.Data)
	a.State, a.ContentType = cmp.Or(a.State, uploaded), cmp.Or(a.ContentType, binaryMediaType)
	return a
}

func (r *Release) remove(name string) bool {
	before := len(r.Assets)
	r.Assets = slices.DeleteFunc(r.Assets, func(a Asset) bool { return a.Name == name })
	return len(r.Assets) < before
}

// newest returns the newest release that matches, or nil.
func (s *Server) newest(match func(*Release) bool) *Release {
	for _, r := range slices.Backward(s.releases) {
		if match(r) {
			return r
		}
	}
	return nil
}

func (s *Server) published(tag string) *Release {
	return s.newest(func(r *Release) bool { return r.Tag == tag && !r.Draft })
}

func (s *Server) releaseOf(tag string) *Release {
	return cmp.Or(s.published(tag), s.newest(func(r *Release) bool { return r.Tag == tag }))
}

func (r *Release) final() bool { return !r.Draft && !r.Prerelease }

func (s *Server) latestRelease() *Release {
	return cmp.Or(s.newest(func(r *Release) bool { return r.ID == s.latest && r.final() }), s.newest((*Release).final))
}

func (s *Server) immutable(r *Release) bool { return s.options.Immutable && !r.Draft }
