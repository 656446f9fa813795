package githubtest

import (
	"crypto/sha1"
	"fmt"
	"hash/fnv"
	"net/url"
	"strings"
)

// timestamp is when everything happened.
const timestamp = "2024-01-02T03:04:05Z"

// fill gives one value to the fields, among those named, that the object lacks.
// It is for what the description requires and no client of ours reads.
func fill(o object, value any, names string) object {
	for name := range strings.FieldsSeq(names) {
		if _, set := o[name]; !set {
			o[name] = value
		}
	}
	return o
}

// fillURLs adds a field NAME_url for each name.
func fillURLs(o object, base, names string) object {
	for name := range strings.FieldsSeq(names) {
		fill(o, base+"/"+name, name+"_url")
	}
	return o
}

func nullable(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func gitHash(kind, content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)))
}

func escapePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }

func (s *Server) apiURL(format string, args ...any) string {
	return s.URL + "/repos/" + Repo + escapePath(fmt.Sprintf(format, args...))
}

func (s *Server) webURL(format string, args ...any) string {
	return s.WebURL + "/" + Repo + escapePath(fmt.Sprintf(format, args...))
}

// userJSON is null for the empty login of a deleted account.
func (s *Server) userJSON(login string) any {
	if login == "" {
		return nil
	}
	id := fnv.New32a()
	id.Write([]byte(login))
	self := s.URL + "/users/" + url.PathEscape(login)
	user := object{"login": login, "id": id.Sum32(), "node_id": "U_" + login, "type": "User", "url": self, "site_admin": false, "gravatar_id": ""}
	if strings.HasSuffix(login, "[bot]") {
		user["type"] = "Bot"
	}
	return fillURLs(user, self, "avatar events followers following gists html organizations received_events repos starred subscriptions")
}

func (s *Server) repositoryJSON() object {
	owner, name, _ := strings.Cut(Repo, "/")
	repo := object{
		"id": 1, "node_id": "R_1", "name": name, "full_name": Repo, "owner": s.userJSON(owner),
		"private": s.options.Private, "default_branch": DefaultBranch, "url": s.apiURL(""), "html_url": s.webURL(""),
	}
	fill(repo, nil, "description homepage language license mirror_url")
	fill(repo, timestamp, "created_at pushed_at updated_at")
	fill(repo, false, "archived disabled fork has_discussions has_downloads has_issues has_pages has_projects has_wiki")
	fill(repo, 0, "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count watchers watchers_count")
	return fillURLs(repo, s.apiURL(""), `archive assignees blobs branches clone collaborators comments commits compare
		contents contributors deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment
		issue_events issues keys labels languages merges milestones notifications pulls releases ssh stargazers statuses
		subscribers subscription svn tags teams trees`)
}

func (s *Server) getRepository(c *call) reply {
	repo := s.repositoryJSON()
	if c.Token != "" {
		repo["permissions"] = object{"admin": false, "pull": true, "push": c.Token == Token}
	}
	return found(repo)
}
