package githubtest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxAssets = 1000

func downloadPath(r *Release, a Asset) string {
	return "/" + Repo + "/releases/download/" + r.slug() + "/" + a.Name
}

func storagePath(a Asset) string { return fmt.Sprint("/storage/", a.ID) }

func (s *Server) assetJSON(r *Release, a Asset) object {
	out := object{
		"id": a.ID, "node_id": fmt.Sprint("RA_", a.ID), "name": a.Name, "label": nullable(a.Label), "state": a.State,
		"content_type": a.ContentType, "size": len(a.Data), "digest": nil, "download_count": 0,
		"uploader": s.userJSON("octo"), "created_at": timestamp, "updated_at": timestamp,
		"url": s.apiURL("/releases/assets/%d", a.ID), "browser_download_url": s.WebURL + escapePath(downloadPath(r, a)),
	}
	if a.State == uploaded && !s.options.NoDigests {
		out["digest"] = fmt.Sprintf("sha256:%x", sha256.Sum256(a.Data))
	}
	return out
}

func (s *Server) assetsJSON(r *Release) []object {
	items := []object{}
	for _, a := range r.Assets {
		items = append(items, s.assetJSON(r, a))
	}
	return items
}

func (s *Server) listAssets(c *call) reply {
	r := s.release(c)
	if r == nil {
		return notFound()
	}
	return s.list(c, s.assetsJSON(r))
}

// findAsset returns a nil release if no asset matches.
func (s *Server) findAsset(match func(*Release, Asset) bool) (*Release, Asset) {
	for _, r := range s.releases {
		for _, a := range r.Assets {
			if match(r, a) {
				return r, a
			}
		}
	}
	return nil, Asset{}
}

func (s *Server) asset(c *call) (*Release, Asset) {
	return s.findAsset(func(r *Release, a Asset) bool { return a.ID == c.number("asset_id") && r.visibleTo(c) })
}

func (s *Server) getAsset(c *call) reply {
	r, a := s.asset(c)
	switch {
	case r == nil:
		return notFound()
	case !strings.Contains(c.Header.Get("Accept"), binaryMediaType):
		return found(s.assetJSON(r, a))
	case a.State != uploaded:
		return notFound()
	}
	return redirect(s.storageURL + storagePath(a))
}

func (s *Server) deleteAsset(c *call) reply {
	r, a := s.asset(c)
	if r == nil {
		return notFound()
	}
	if s.immutable(r) {
		return invalid("ReleaseAsset", "id", "custom", "Cannot delete asset from an immutable release")
	}
	r.remove(a.Name)
	return noContent()
}

func (s *Server) uploadAsset(c *call) reply {
	r, name := s.release(c), rewriteName(c.query("name"))
	switch {
	case r == nil:
		return notFound()
	case c.raw.ContentLength < 0:
		return failure(http.StatusBadRequest, "Bad Content-Length")
	case s.immutable(r):
		return failure(http.StatusUnprocessableEntity, "Cannot upload assets to an immutable release.")
	case name == "":
		return invalid("ReleaseAsset", "name", "missing_field", "")
	case len(c.Body) == 0:
		return invalid("ReleaseAsset", "size", "custom", "size must be greater than or equal to 1")
	case slices.ContainsFunc(r.Assets, func(a Asset) bool { return a.Name == name }):
		return invalid("ReleaseAsset", "name", "already_exists", "")
	case len(r.Assets) >= maxAssets:
		return invalid("ReleaseAsset", "file_count", "custom", "file_count limited to 1000 assets per release")
	}
	a := s.newAsset(Asset{Name: name, Data: c.inTransit(c.Body), Label: c.query("label"), ContentType: c.Header.Get("Content-Type")})
	if c.damage != nil && c.damage.How == Starter {
		a.State, a.Data = starter, nil
	}
	r.Assets = append(r.Assets, a)
	return jsonReply(http.StatusCreated, s.assetJSON(r, a))
}

// rewriteName is the name under which GitHub stores an upload.
func rewriteName(name string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(name))
	words := strings.FieldsFunc(unaccented, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_+@", r)
	})
	if strings.HasPrefix(name, ".") {
		words = slices.Insert(words, 0, "default")
	}
	return strings.Join(words, ".")
}

// download serves browser_download_url, which takes no token and so shows only
// what is public, and the storage that it and the API redirect to.
func (s *Server) download(c *call) reply {
	r, a := s.findAsset(func(r *Release, a Asset) bool {
		public := !r.Draft && !s.options.Private
		return a.State == uploaded && (c.Path == storagePath(a) || public && c.Path == downloadPath(r, a))
	})
	switch {
	case r == nil || c.Method != http.MethodGet && c.Method != http.MethodHead:
		return reply{http.StatusNotFound, http.Header{"Content-Type": {"text/plain"}}, []byte("Not Found")}
	case c.Path != storagePath(a):
		return redirect(s.storageURL + storagePath(a))
	}
	return reply{http.StatusOK, http.Header{"Content-Type": {binaryMediaType}}, c.inTransit(a.Data)}
}
