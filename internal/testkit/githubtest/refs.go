package githubtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

type gitObject struct{ kind, sha string }

type annotation struct {
	name   string
	target gitObject
}

// SetTag creates or moves a lightweight tag, adding the commit if it is new.
func (s *Server) SetTag(tag, sha string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tags[tag] = s.objectAt(sha)
}

// SetAnnotatedTag is SetTag with a tag object between the ref and the commit. It
// returns that object's SHA, which another call takes to make a tag of a tag.
func (s *Server) SetAnnotatedTag(tag, sha string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := gitHash("tag", tag+" "+sha)
	s.tagged[id] = annotation{tag, s.objectAt(sha)}
	s.tags[tag] = gitObject{"tag", id}
	return id
}

// SetBranch creates or moves a branch, which may be the default one, to a known commit.
func (s *Server) SetBranch(branch, sha string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if branch == DefaultBranch {
		s.head = sha
	} else {
		s.branches[branch] = sha
	}
}

// RemoveTag deletes a tag.
func (s *Server) RemoveTag(tag string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tags, tag)
}

// Tag returns the commit that a tag leads to, or "" if there is no such tag.
func (s *Server) Tag(tag string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peel(tag)
}

func (s *Server) objectAt(sha string) gitObject {
	if _, ok := s.tagged[sha]; ok {
		return gitObject{"tag", sha}
	}
	s.addCommit(sha)
	return gitObject{"commit", sha}
}

func (s *Server) peel(tag string) string {
	o := s.tags[tag]
	for o.kind == "tag" {
		o = s.tagged[o.sha].target
	}
	return o.sha
}

// refs returns every ref by its name after "refs/".
func (s *Server) refs() map[string]gitObject {
	refs := map[string]gitObject{"heads/" + DefaultBranch: {"commit", s.head}}
	for branch, sha := range s.branches {
		refs["heads/"+branch] = gitObject{"commit", sha}
	}
	for tag, o := range s.tags {
		refs["tags/"+tag] = o
	}
	return refs
}

func (s *Server) objectJSON(o gitObject) object {
	return object{"type": o.kind, "sha": o.sha, "url": s.apiURL("/git/%ss/%s", o.kind, o.sha)}
}

func (s *Server) refJSON(name string, o gitObject) object {
	return object{"ref": "refs/" + name, "node_id": "REF_" + name, "url": s.apiURL("/git/refs/%s", name), "object": s.objectJSON(o)}
}

func (s *Server) getRef(c *call) reply {
	o, ok := s.refs()[c.params["ref"]]
	if !ok {
		return notFound()
	}
	return found(s.refJSON(c.params["ref"], o))
}

func (s *Server) listMatchingRefs(c *call) reply {
	refs, matches := s.refs(), []object{}
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if strings.HasPrefix(name, c.params["ref"]) {
			matches = append(matches, s.refJSON(name, refs[name]))
		}
	}
	return found(matches)
}

func (s *Server) getTagObject(c *call) reply {
	sha := c.params["tag_sha"]
	a, ok := s.tagged[sha]
	if !ok {
		return notFound()
	}
	return found(object{
		"sha": sha, "node_id": "TA_" + sha, "url": s.apiURL("/git/tags/%s", sha), "tag": a.name, "message": a.name,
		"tagger": signature(), "object": s.objectJSON(a.target),
	})
}

func (s *Server) createRef(c *call) reply {
	var in struct{ Ref, SHA string }
	if json.Unmarshal(c.Body, &in) != nil {
		return badJSON()
	}
	tag, isTag := strings.CutPrefix(in.Ref, "refs/tags/")
	_, isAnnotation := s.tagged[in.SHA]
	switch {
	case !isTag || !validTag(tag):
		return failure(http.StatusUnprocessableEntity, in.Ref+" is not a valid ref name.")
	case s.peel(tag) != "":
		return failure(http.StatusUnprocessableEntity, "Reference already exists")
	case s.locked[tag]:
		return failure(http.StatusUnprocessableEntity, "Reference update failed")
	case s.commits[in.SHA] == nil && !isAnnotation:
		return failure(http.StatusUnprocessableEntity, "Object does not exist")
	}
	s.tags[tag] = s.objectAt(in.SHA)
	return jsonReply(http.StatusCreated, s.refJSON("tags/"+tag, s.tags[tag]))
}

// validTag follows git-check-ref-format.
func validTag(tag string) bool {
	for part := range strings.SplitSeq(tag, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	forbidden := func(r rune) bool { return r <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", r) }
	return !strings.ContainsFunc(tag, forbidden) && !strings.Contains(tag, "..") && !strings.Contains(tag, "@{") && !strings.HasSuffix(tag, ".")
}
