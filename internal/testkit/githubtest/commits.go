package githubtest

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Deleted is the content that makes Commit remove a file.
const Deleted = "\x00deleted"

type commit struct {
	sha      string
	parent   *commit
	files    map[string]string // the whole tree
	merged   *commit           // the second parent of a merge
	byGitHub bool
}

// AddCommit makes a commit known, as a child of RootCommit on no branch. So a
// tag that is made from the default branch by mistake does not land on it.
func (s *Server) AddCommit(sha string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addCommit(sha)
}

func (s *Server) addCommit(sha string) {
	if s.commits[sha] == nil {
		s.commits[sha] = &commit{sha: sha, parent: s.commits[RootCommit]}
	}
}

// Commit adds a commit to the default branch. It changes the given files and keeps the rest.
func (s *Server) Commit(sha string, files map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commitOn(s.head, sha, files)
	s.head = sha
}

// CommitOn is Commit on top of any parent, and moves no branch.
func (s *Server) CommitOn(parent, sha string, files map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commitOn(parent, sha, files)
}

func (s *Server) commitOn(parent, sha string, files map[string]string) {
	s.addCommit(parent)
	tree := map[string]string{}
	maps.Copy(tree, s.commits[parent].files)
	maps.Copy(tree, files)
	maps.DeleteFunc(tree, func(_, content string) bool { return content == Deleted })
	s.commits[sha] = &commit{sha: sha, parent: s.commits[parent], files: tree}
}

// A Merge is a commit with two known parents.
type Merge struct {
	First, Second string
	Files         map[string]string // how it differs from First
	ByGitHub      bool              // made and signed by GitHub, as with the merge button
}

// Merge adds a merge commit, and moves no branch.
func (s *Server) Merge(sha string, m Merge) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commitOn(m.First, sha, m.Files)
	s.commits[sha].merged, s.commits[sha].byGitHub = s.commits[m.Second], m.ByGitHub
}

func (c *commit) parents() []*commit {
	return slices.DeleteFunc([]*commit{c.parent, c.merged}, func(p *commit) bool { return p == nil })
}

// resolve finds a commit by SHA, branch or tag. No name means the default branch.
func (s *Server) resolve(name string) *commit {
	switch short := strings.TrimPrefix(name, "refs/"); short {
	case "", "HEAD", DefaultBranch, "heads/" + DefaultBranch:
		return s.commits[s.head]
	default:
		return cmp.Or(s.commits[name], s.commits[s.peel(strings.TrimPrefix(short, "tags/"))])
	}
}

// history returns the commit and its ancestors, each before its parents.
func (c *commit) history() []*commit {
	var all []*commit
	var visit func(*commit)
	visit = func(at *commit) {
		if at != nil && !slices.Contains(all, at) {
			visit(at.parent)
			visit(at.merged)
			all = append(all, at)
		}
	}
	visit(c)
	slices.Reverse(all)
	return all
}

// changed returns the sorted names of the files that differ from those of base, which may be nil.
func (c *commit) changed(base *commit) []string {
	before := cmp.Or(base, &commit{}).files
	var names []string
	for name := range before {
		if _, kept := c.files[name]; !kept {
			names = append(names, name)
		}
	}
	for name, content := range c.files {
		if old, had := before[name]; !had || old != content {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func signature() object {
	return object{"name": "octo", "email": "octo@example.com", "date": timestamp}
}

func (s *Server) commitJSON(c *commit) object {
	parents := []object{}
	for _, parent := range c.parents() {
		parents = append(parents, object{"sha": parent.sha, "url": s.apiURL("/commits/%s", parent.sha)})
	}
	committer, reason := "octo", "unsigned"
	if c.byGitHub {
		committer, reason = "web-flow", "valid"
	}
	tree := gitHash("tree", c.sha)
	return object{
		"sha": c.sha, "node_id": "C_" + c.sha, "parents": parents, "author": s.userJSON("octo"), "committer": s.userJSON(committer),
		"url": s.apiURL("/commits/%s", c.sha), "html_url": s.webURL("/commit/%s", c.sha), "comments_url": s.apiURL("/commits/%s/comments", c.sha),
		"commit": object{
			"message": "Change", "author": signature(), "committer": signature(), "comment_count": 0,
			"verification": fill(object{"verified": c.byGitHub, "reason": reason}, nil, "payload signature verified_at"),
			"url":          s.apiURL("/git/commits/%s", c.sha), "tree": object{"sha": tree, "url": s.apiURL("/git/trees/%s", tree)},
		},
	}
}

func (s *Server) diffJSON(base, head *commit) []object {
	files := []object{}
	for _, name := range head.changed(base) {
		old, had := base.files[name]
		content, has := head.files[name]
		status := "modified"
		if !had {
			status = "added"
		} else if !has {
			status, content = "removed", old
		}
		file := object{"filename": name, "status": status, "sha": gitHash("blob", content)}
		fill(file, 0, "additions deletions changes")
		files = append(files, fillURLs(file, s.apiURL("/%s/%s", head.sha, name), "blob contents raw"))
	}
	return files
}

func noCommit(name string) reply {
	return failure(http.StatusUnprocessableEntity, "No commit found for SHA: "+name)
}

func (s *Server) getCommit(c *call) reply {
	at := s.resolve(c.params["ref"])
	if at == nil {
		return noCommit(c.params["ref"])
	}
	if strings.HasSuffix(c.Header.Get("Accept"), ".sha") {
		return reply{http.StatusOK, http.Header{"Content-Type": {shaMediaType}}, []byte(at.sha)}
	}
	out := s.commitJSON(at)
	out["files"] = s.diffJSON(cmp.Or(at.parent, at), at)
	return found(out)
}

func (s *Server) listCommits(c *call) reply {
	start := s.resolve(c.query("sha"))
	if start == nil {
		return notFound()
	}
	filter := strings.Trim(c.query("path"), "/")
	within := func(name string) bool { return name == filter || strings.HasPrefix(name, filter+"/") }
	var items []object
	// Like git log, this follows only the first parent that has the path as the commit has it.
	reached := map[*commit]bool{start: true}
	for _, at := range start.history() {
		if !reached[at] {
			continue
		}
		parents := at.parents()
		same := slices.IndexFunc(parents, func(p *commit) bool { return !slices.ContainsFunc(at.changed(p), within) })
		if filter != "" && same >= 0 {
			parents = parents[same : same+1]
		} else if filter == "" || len(parents) > 0 || slices.ContainsFunc(at.changed(nil), within) {
			items = append(items, s.commitJSON(at))
		}
		for _, parent := range parents {
			reached[parent] = true
		}
	}
	return s.list(c, items)
}

func (s *Server) compare(c *call) reply {
	base, head := s.resolve(c.params["base"]), s.resolve(c.params["head"])
	if base == nil || head == nil {
		return notFound()
	}
	ours, theirs := head.history(), base.history()
	common := ours[slices.IndexFunc(ours, func(at *commit) bool { return slices.Contains(theirs, at) })]
	var commits []object
	for _, at := range slices.Backward(ours) {
		if !slices.Contains(theirs, at) {
			commits = append(commits, s.commitJSON(at))
		}
	}
	ahead := len(commits)
	behind := len(theirs) - (len(ours) - ahead)
	shown, links := s.page(c, commits)
	files := s.diffJSON(common, head)
	if number, _ := strconv.Atoi(c.query("page")); number > 1 {
		files = files[:0] // only the first page has them
	}
	self := s.apiURL("/compare/%s...%s", base.sha, head.sha)
	return found(fillURLs(object{
		"url": self, "status": relation(ahead, behind), "ahead_by": ahead, "behind_by": behind, "total_commits": ahead,
		"base_commit": s.commitJSON(base), "merge_base_commit": s.commitJSON(common), "commits": shown,
		"files": files[:min(len(files), 300)], // GitHub cuts the list without saying so
	}, self, "html permalink diff patch")).withLinks(links)
}

func relation(ahead, behind int) string {
	switch {
	case ahead > 0 && behind > 0:
		return "diverged"
	case ahead > 0:
		return "ahead"
	case behind > 0:
		return "behind"
	}
	return "identical"
}

func (s *Server) getContent(c *call) reply {
	at, name := s.resolve(c.query("ref")), c.params["path"]
	if at == nil {
		return failure(http.StatusNotFound, "No commit found for the ref "+c.query("ref"))
	}
	if content, ok := at.files[name]; ok {
		file := s.entryJSON(at, name)
		file["encoding"], file["content"] = "base64", wrappedBase64(content)
		if len(content) > 1<<20 {
			file["encoding"], file["content"] = "none", ""
		}
		return found(file)
	}
	children := map[string]bool{}
	for file := range at.files {
		if rest, ok := strings.CutPrefix(file, name+"/"); ok {
			child, _, _ := strings.Cut(rest, "/")
			children[name+"/"+child] = true
		}
	}
	if len(children) == 0 {
		return notFound()
	}
	var entries []object
	for _, child := range slices.Sorted(maps.Keys(children)) {
		entries = append(entries, s.entryJSON(at, child))
	}
	return found(entries)
}

func (s *Server) entryJSON(at *commit, name string) object {
	content, isFile := at.files[name]
	self := s.apiURL("/contents/%s", name) + "?ref=" + at.sha
	entry := object{
		"type": "file", "name": path.Base(name), "path": name, "size": len(content), "sha": gitHash("blob", content),
		"url": self, "_links": object{"self": self, "git": nil, "html": nil},
	}
	if !isFile {
		// Not git's own hash of a tree, but like it, it changes when anything inside does.
		var inside []string
		for file, content := range at.files {
			if rest, ok := strings.CutPrefix(file, name+"/"); ok {
				inside = append(inside, rest+"\x00"+gitHash("blob", content))
			}
		}
		slices.Sort(inside)
		entry["type"], entry["sha"] = "dir", gitHash("tree", strings.Join(inside, ""))
	}
	return fill(entry, nil, "download_url git_url html_url")
}

// wrappedBase64 breaks lines as GitHub does.
func wrappedBase64(content string) string {
	var out strings.Builder
	for line := range slices.Chunk([]byte(content), 45) {
		out.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return out.String()
}
