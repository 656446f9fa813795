package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// connectIndex returns a client that waits and notifies as g does, but has no
// token, even if the index shares the API's host. Its errors never repeat the
// address, which may hold a password.
func connectIndex(address string, g GitHub, mayHaveCredentials bool) (*index.Client, error) {
	base, err := url.Parse(address)
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("--index-url is not an http or https address, such as https://pypi.org/simple/")
	case base.User != nil && !mayHaveCredentials:
		return nil, errors.New("--index-url holds credentials, but the audit of a record sends none to an index; download the files, and audit the folder")
	}
	if notify := g.Notify; notify != nil {
		g.Notify = func(text string) { notify(index.MaskCredentials(address, text)) }
	}
	return &index.Client{URL: base, Retry: g.retrier()}, nil
}

// checkIndex compares the index's files of the recorded versions with the record.
func (a *audit) checkIndex(ctx context.Context) {
	const failDetail = "its files of these versions are not the recorded ones"
	var findings []checks.Finding
	files := map[string]auditFile{}
	for _, pkg := range a.record.Predicate.Packages {
		page, err := a.index.Files(ctx, pkg.Name)
		if err != nil {
			a.addResult("index", findings, err, "", failDetail)
			return
		}
		findings = append(findings, a.readPage(page, pkg, files)...)
	}
	changed, err := a.compare(ctx, files, "the index", true, false)
	passDetail := fmt.Sprintf("%s on %s, byte for byte as recorded, and no other", words.Count(len(files), "distribution"), a.index.URL.Host)
	a.addResult("index", append(findings, changed...), err, passDetail, failDetail)
}

// readPage adds the recorded files of a package's page to files.
func (a *audit) readPage(page []index.File, pkg checks.Package, files map[string]auditFile) (findings []checks.Finding) {
	report := func(file index.File, format string, args ...any) *checks.Finding {
		findings = append(findings, auditFinding(ruleid.CandidateChanged, file.Name, format, args...))
		return &findings[len(findings)-1]
	}
	findings = localVersions(page, pkg)
	seen := map[string]index.File{}
	for _, file := range page {
		i := slices.IndexFunc(a.record.Subject, func(s evidence.Subject) bool { return s.Name == file.Name })
		if i >= 0 && file.Size == 0 && file.SHA256 == a.record.Subject[i].Digest.SHA256 {
			file.Size = a.record.Predicate.Files[i].Size // the hash implies it
		}
		first, repeated := seen[file.Name]
		download := func(ctx context.Context, limit int64, path string) (string, error) {
			return a.index.Download(ctx, file, limit, path)
		}
		switch {
		case i < 0:
			if ofVersion(file.Name, pkg) {
				report(file, "the index contains this file of %s %s, but the record does not list it", pkg.Name, pkg.Version)
			}
		case file.URL == nil:
			report(file, "the index gives no http or https address for it")
		case file.SHA256 != "" && file.SHA256 != a.record.Subject[i].Digest.SHA256:
			report(file, "the index says that its SHA-256 is %.64s, but the record says %.64s", file.SHA256, a.record.Subject[i].Digest.SHA256)
			files[file.Name] = download
		case repeated && first.URL.String() != file.URL.String() && (file.SHA256 == "" || first.SHA256 == ""):
			report(file, "the index lists it at two addresses, and does not say that they serve the same bytes")
		case !repeated:
			seen[file.Name], files[file.Name] = file, download
			if file.Yanked {
				report(file, "the index has yanked it: %.200s", cmp.Or(file.Reason, "no reason is given")).Severity = checks.Warning
			}
		}
	}
	return findings
}
