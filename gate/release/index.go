package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/release/internal/simple"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

const maxIndexPage = 64 << 20

// connectIndex returns a client that waits and notifies as g does, but has no
// token, even if the index shares the API's host. Its errors never repeat the
// address, which may hold a password.
func connectIndex(address string, g GitHub) (*client, error) {
	index, err := url.Parse(address)
	switch {
	case err != nil || index.Host == "" || index.Scheme != "http" && index.Scheme != "https":
		return nil, errors.New("--index-url is not an http or https address, such as https://pypi.org/simple/")
	case index.User != nil:
		return nil, errors.New("--index-url holds credentials, but an audit sends none to an index; download the files, and audit the folder")
	}
	t := &transport{next: http.DefaultTransport, stall: stallTimeout}
	return &client{
		GitHub: GitHub{Sleep: g.Sleep, Notify: g.Notify}, base: index.JoinPath("/"),
		transport: t, http: &http.Client{Transport: t, CheckRedirect: checkRedirect},
	}, nil
}

// checkIndex holds the index's files of the recorded versions against the record.
func (a *audit) checkIndex(ctx context.Context) {
	const refuted = "its files of these versions are not the recorded ones"
	var findings []checks.Finding
	files := map[string]auditFile{}
	for _, pkg := range a.record.Predicate.Packages {
		page, err := a.indexPage(ctx, pkg.Name)
		if err != nil {
			a.judge("index", findings, err, "", refuted)
			return
		}
		findings = append(findings, a.readPage(page, pkg, files)...)
	}
	changed, err := a.compare(ctx, files, "the index", true)
	proved := fmt.Sprintf("%s on %s, byte for byte as recorded, and no other", words.Count(len(files), "distribution"), a.index.base.Host)
	a.judge("index", append(findings, changed...), err, proved, refuted)
}

// indexPage lists a project's files. One that the index does not know has none.
func (a *audit) indexPage(ctx context.Context, project string) (files []simple.File, err error) {
	words := strings.FieldsFunc(strings.ToLower(project), func(r rune) bool { return strings.ContainsRune("-_.", r) })
	address := a.index.base.JoinPath(url.PathEscape(strings.Join(words, "-")) + "/")
	err = a.index.retry(ctx, fmt.Sprintf("reading the index's page for %.200s", project), func() error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return err
		}
		req.Header.Set("Accept", simple.Accept)
		req.Header.Set("User-Agent", "skillgate")
		resp, err := a.index.send(ctx, req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		page, err := io.ReadAll(io.LimitReader(networkReader{resp.Body}, maxIndexPage+1))
		if len(page) > maxIndexPage {
			return fmt.Errorf("it is larger than the limit of %d MiB", maxIndexPage>>20)
		} else if err == nil {
			files, err = simple.Parse(resp.Request.URL, resp.Header.Get("Content-Type"), page)
		}
		return err
	})
	if hasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return files, err
}

func (a *audit) indexFile(file simple.File) auditFile {
	return func(ctx context.Context, limit int64, path string) (string, error) {
		return a.index.fetch(ctx, "downloading "+file.Name, file.URL.String(), "*/*", limit, path)
	}
}

// readPage adds the recorded files of a package's page to files.
func (a *audit) readPage(page []simple.File, pkg checks.Package, files map[string]auditFile) (findings []checks.Finding) {
	report := func(file simple.File, format string, args ...any) *checks.Finding {
		findings = append(findings, auditFinding(ruleid.CandidateChanged, file.Name, format, args...))
		return &findings[len(findings)-1]
	}
	seen := map[string]simple.File{}
	for _, file := range page {
		i := slices.IndexFunc(a.record.Subject, func(s evidence.Subject) bool { return s.Name == file.Name })
		first, repeated := seen[file.Name]
		switch {
		case i < 0:
			if ofVersion(file.Name, pkg) {
				report(file, "the index holds this file of %s %s, but the record does not list it", pkg.Name, pkg.Version)
			}
		case file.URL == nil:
			report(file, "the index gives no http or https address for it")
		case file.SHA256 != "" && file.SHA256 != a.record.Subject[i].Digest.SHA256:
			report(file, "the index says that its SHA-256 is %.64s, but the record says %.64s", file.SHA256, a.record.Subject[i].Digest.SHA256)
			files[file.Name] = a.indexFile(file)
		case repeated && first.URL.String() != file.URL.String() && (file.SHA256 == "" || first.SHA256 == ""):
			report(file, "the index lists it at two addresses, and does not say that they hold the same bytes")
		case !repeated:
			seen[file.Name], files[file.Name] = file, a.indexFile(file)
			if file.Yanked {
				report(file, "the index has yanked it: %.200s", cmp.Or(file.Reason, "no reason is given")).Severity = checks.Warning
			}
		}
	}
	return findings
}
