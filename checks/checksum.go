package checks

import (
	"cmp"
	"path"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/checksums"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// MaxChecksumSize is the size in bytes of the largest checksum file that is read.
const MaxChecksumSize = 1 << 20

func checksumRules() []Rule {
	noFiles := func(r *release) string { return skipIf(len(r.Checksums) == 0, "the build wrote no checksum file") }
	pass := derive(checkChecksums)
	return []Rule{{
		ID: "checksum-invalid", Severity: Error,
		Summary: "Every checksum file can be read",
		Doc: "A `SHA256SUMS` or `FILE.sha256` is empty, or has a line that is not a SHA-256 checksum. The forms of `sha256sum`, " +
			"BSD's `sha256`, `openssl` and `certutil` are all read, and `FILE.sha256` may hold just the checksum.",
		Fix:    "write the file with sha256sum, once the build has finished",
		shared: pass, skip: noFiles,
	}, {
		ID: "checksum-mismatch", Severity: Error,
		Summary: "Each distribution has the checksum that the build wrote",
		Doc:     "A distribution's bytes have changed since its checksum was written. Folders in a listed name are ignored, and so are lines for files that are neither distributions nor assets.",
		Fix:     "find what changed the file after the build; if that was meant, write the checksums after it",
		shared:  pass, skip: noFiles,
	}, {
		ID: "checksum-absent", Severity: Error,
		Summary: "Every distribution that has a checksum is there",
		Doc:     "A checksum file lists a wheel or sdist that is nowhere in the candidate, so part of the release was lost on its way.",
		Fix:     "download all of the build's artifacts, or remove a checksum file left by an earlier build",
		shared:  pass, skip: noFiles,
	}, {
		ID: "checksum-unlisted", Severity: Warning,
		Summary: "A SHA256SUMS at the top covers every distribution",
		Doc:     "The candidate's top folder has a `SHA256SUMS`, but no checksum file lists this distribution. One in a subfolder is taken to cover just one job of a build matrix.",
		Fix:     "write SHA256SUMS after the last file is built",
		shared:  pass, skip: noFiles,
	}}
}

// A checksumCheck compares checksum files with the candidate.
type checksumCheck struct {
	exact, folded map[string]*dist.Archive
	covered       map[*dist.Archive]bool
	findings      []Finding
}

func checkChecksums(r *release) []Finding {
	files := allFiles(r)
	c := checksumCheck{exact: byFileName(files), folded: map[string]*dist.Archive{}, covered: map[*dist.Archive]bool{}}
	for _, a := range files {
		c.folded[strings.ToLower(a.Name)] = a
	}
	overall := ""
	for _, file := range r.Checksums {
		if c.checkFile(file) && !strings.Contains(file.Name, "/") && subjectOf(file) == "" {
			overall = file.Name
		}
	}
	for _, a := range r.Archives {
		if overall != "" && !c.covered[a] {
			c.add("checksum-unlisted", found("%s does not list this file", text.Word(overall)).inFile(a.Name, 0))
		}
	}
	return c.findings
}

func (c *checksumCheck) add(rule string, f Finding) { c.findings = append(c.findings, f.under(rule)) }

// subjectOf returns the FILE of a FILE.sha256, or "".
func subjectOf(file ChecksumFile) string {
	if name := path.Base(file.Name); strings.EqualFold(path.Ext(name), ".sha256") {
		return name[:len(name)-len(path.Ext(name))]
	}
	return ""
}

// checkFile reports whether the whole file could be read.
func (c *checksumCheck) checkFile(file ChecksumFile) bool {
	invalid := func(line int, f Finding) bool {
		c.add("checksum-invalid", f.inFile(file.Name, line))
		return false
	}
	if len(file.Data) > MaxChecksumSize {
		return invalid(0, found("the file is larger than the limit of %d MiB", MaxChecksumSize>>20))
	}
	entries, bad := checksums.Parse(file.Data)
	subject, hasSubject, nameless := subjectOf(file), false, 0
	for _, e := range entries {
		if e.Name = cmp.Or(e.Name, subject); e.Name == "" {
			nameless = cmp.Or(nameless, e.Line)
			continue
		}
		hasSubject = hasSubject || strings.EqualFold(e.Name, subject)
		c.checkEntry(file, e)
	}
	switch {
	case len(bad) == 1:
		return invalid(bad[0].Line, found("expected a SHA-256 checksum and a file name, but found %s", text.Quote(bad[0].Text)))
	case len(bad) > 1:
		return invalid(bad[0].Line, found("expected a SHA-256 checksum and a file name, but found %s (%d lines cannot be read)", text.Quote(bad[0].Text), len(bad)))
	case len(entries) == 0:
		return invalid(0, found("the file holds no checksum"))
	case nameless != 0:
		return invalid(nameless, found("the checksum has no file name after it"))
	case !hasSubject && (c.find(subject) != nil || isDistribution(subject)):
		return invalid(entries[0].Line, found("the checksum is for %s; expected one for %s", text.Word(entries[0].Name), text.Word(subject)))
	}
	return true
}

func (c *checksumCheck) find(name string) *dist.Archive {
	return cmp.Or(c.exact[name], c.folded[strings.ToLower(name)])
}

func (c *checksumCheck) checkEntry(file ChecksumFile, e checksums.Entry) {
	a := c.find(e.Name)
	if a == nil {
		if isDistribution(e.Name) {
			c.add("checksum-absent", found("%s has a checksum, but is not in the release", text.Word(e.Name)).inFile(file.Name, e.Line))
		}
		return
	}
	c.covered[a] = true
	if a.SHA256 != e.SHA256 {
		c.add("checksum-mismatch", found("the file's SHA-256 is %s, but line %d of %s says %s", a.SHA256, e.Line, text.Word(file.Name), e.SHA256).inFile(a.Name, 0))
	}
}

// isDistribution tells a wheel or an sdist from a release's other downloads,
// such as tool-1.2.3-linux-amd64.tar.gz or tool-v1.2.3.tar.gz.
func isDistribution(name string) bool {
	name = strings.ToLower(name)
	stem, isTar := strings.CutSuffix(name, ".tar.gz")
	if dash := strings.LastIndex(stem, "-"); isTar && dash > 0 {
		version := stem[dash+1:]
		return pep440.Valid(version) && version[0] != 'v' && (strings.Contains(version, ".") || !strings.Contains(stem[:dash], "-"))
	}
	return strings.HasSuffix(name, ".whl")
}
