package index

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"strings"
	"time"

	"golang.org/x/net/html"
)

// acceptPage asks for the forms that Parse reads, JSON first.
const acceptPage = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"

// A File is one entry of a page.
type File struct {
	// Name is whatever the index says, so it is not safe as a path.
	Name string
	// URL is absolute, and has no fragment. It is nil unless it is an http or
	// https address.
	URL *url.URL
	// SHA256 is in lower case, or empty if the index gives none.
	SHA256 string
	// Size is in bytes, or 0 if the index gives none.
	Size int64
	// Uploaded is zero if the index does not say.
	Uploaded time.Time
	Yanked   bool
	// Reason is why the file was yanked, if the index says.
	Reason string
}

// Parse reads the page that was served from base, after any redirects.
func Parse(base *url.URL, contentType string, page []byte) ([]File, error) {
	mediaType, _, _ := mime.ParseMediaType(contentType) // a bad parameter still leaves the type
	switch mediaType {
	case "application/vnd.pypi.simple.v1+json", "application/json":
		return parseJSON(base, page)
	case "application/vnd.pypi.simple.v1+html", "text/html":
		return parseHTML(base, page), nil
	}
	return nil, fmt.Errorf("its Content-Type is %.100q, not an index's JSON or HTML", contentType)
}

func parseJSON(base *url.URL, page []byte) ([]File, error) {
	var project struct {
		Meta struct {
			Version string `json:"api-version"`
		}
		Files []struct {
			Filename, URL string
			Hashes        map[string]string
			Size          int64
			Yanked        any
			Uploaded      any `json:"upload-time"`
		}
	}
	switch err := json.Unmarshal(page, &project); {
	case err != nil:
		return nil, fmt.Errorf("it is not an index's JSON: %w", err)
	case !strings.HasPrefix(project.Meta.Version, "1."):
		return nil, fmt.Errorf("its api-version is %.20q, but only 1.x is known", project.Meta.Version)
	case project.Files == nil:
		return nil, errors.New("it has no list of files")
	}
	var files []File
	for _, entry := range project.Files {
		file := File{Name: entry.Filename, Size: max(entry.Size, 0), SHA256: strings.ToLower(entry.Hashes["sha256"])}
		file.URL, _ = resolve(base, entry.URL)
		uploaded, _ := entry.Uploaded.(string)
		file.Uploaded, _ = time.Parse(time.RFC3339, uploaded) // it is optional
		file.Reason, _ = entry.Yanked.(string)
		file.Yanked = entry.Yanked == true || file.Reason != ""
		files = append(files, file)
	}
	return files, nil
}

// parseHTML names a file by its address and not by the link's text, as pip does.
func parseHTML(base *url.URL, page []byte) (files []File) {
	var links []map[string]string
	rebased := false
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		tag, more := tokens.TagName()
		name, attributes := string(tag), map[string]string{}
		for more {
			var key, value []byte
			key, value, more = tokens.TagAttr()
			attributes[string(key)] = string(value)
		}
		switch href := attributes["href"]; {
		case href == "":
		case name == "a":
			links = append(links, attributes)
		case name == "base" && !rebased:
			other, _ := resolve(base, href)
			base, rebased = cmp.Or(other, base), true
		}
	}
	for _, link := range links {
		address, fragment := resolve(base, link["href"])
		if address == nil {
			continue
		}
		file := File{Name: path.Base(address.Path), URL: address}
		if sum, ok := strings.CutPrefix(fragment, "sha256="); ok {
			file.SHA256 = strings.ToLower(sum)
		}
		file.Reason, file.Yanked = link["data-yanked"]
		files = append(files, file)
	}
	return files
}

func resolve(base *url.URL, reference string) (address *url.URL, fragment string) {
	reference = strings.TrimSpace(reference)
	address, err := base.Parse(reference)
	if err != nil || reference == "" || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, ""
	}
	fragment = address.Fragment
	address.Fragment, address.RawFragment = "", ""
	return address, fragment
}
