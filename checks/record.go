package checks

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/record"
	"github.com/skillgate/skillgate/internal/text"
)

func recordRules() []Rule {
	const repack = "do not edit a built wheel; if you must, use python -m wheel unpack and pack, which write RECORD again"
	pass := derive(eachWheel(checkRecord))
	return []Rule{{
		ID: "record-invalid", Severity: Error,
		Summary: "RECORD is well formed, with a strong hash for every file",
		Doc: "A wheel's `RECORD` is UTF-8 CSV with a path, a hash and a size in each row. The hash must be sha256 or stronger. " +
			"Harmless mistakes only warn: a repeated row, a right hash in the wrong encoding, or a missing or hashed row for `RECORD` itself.",
		Fix:    "update the tool that wrote the wheel, or repack it with python -m wheel pack",
		shared: pass,
	}, {
		ID: "record-members", Severity: Error,
		Summary: "RECORD lists exactly the wheel's files",
		Doc: "A file is in the wheel but not in `RECORD`, or the other way round, so the wheel was changed after it was built. " +
			"Folders and the signatures `RECORD.jws` and `RECORD.p7s` need no row.",
		Fix:    repack,
		shared: pass,
	}, {
		ID: "record-hash", Severity: Error,
		Summary: "Each file has the hash and size that RECORD gives",
		Doc:     "A file's content is not what the build recorded. Signing, stripping or patching files inside a finished wheel does this.",
		Fix:     repack,
		shared:  pass,
	}}
}

// A recordCheck compares one wheel's RECORD with its members.
type recordCheck struct {
	self     string // RECORD's own name
	wheel    *dist.Archive
	listed   map[string]record.Row
	findings []Finding
}

func checkRecord(_ *release, a *dist.Archive) []Finding {
	file := rootFile(a, "RECORD")
	if file == nil || int64(len(file.Content)) != file.Size && isBroken(a) {
		return nil
	}
	rows, fault := record.Parse(file.Content)
	if fault != nil {
		return []Finding{found("%s", fault.Message).inMember(file.Name, fault.Line).under("record-invalid")}
	}
	c := recordCheck{wheel: a, self: file.Name, listed: make(map[string]record.Row, len(rows))}
	for _, row := range rows {
		c.checkRow(row)
	}
	for i := range a.Members {
		c.checkListed(&a.Members[i])
	}
	return c.findings
}

func (c *recordCheck) add(rule string, f Finding) { c.findings = append(c.findings, f.under(rule)) }

func (c *recordCheck) isSignature(name string) bool {
	suffix, ok := strings.CutPrefix(name, c.self)
	return ok && (suffix == ".jws" || suffix == ".p7s")
}

func (c *recordCheck) checkListed(m *dist.Member) {
	if _, ok := c.listed[m.Name]; ok || m.Type == dist.Directory || c.isSignature(m.Name) {
		return
	}
	c.listed[m.Name] = record.Row{}
	if m.Name == c.self {
		c.add("record-invalid", found("RECORD does not list itself").inMember(m.Name, 0).asWarning())
		return
	}
	c.add("record-members", found("the file is in the wheel, but not in RECORD").inMember(m.Name, 0))
}

func (c *recordCheck) checkRow(row record.Row) {
	if c.wheel.Member(row.Path) == nil {
		row.Path = strings.ReplaceAll(row.Path, `\`, "/") // as some tools write it on Windows
	}
	m := c.wheel.Member(row.Path)
	if strings.HasSuffix(row.Path, "/") || m == nil && c.wheel.Member(row.Path+"/") != nil {
		return
	}
	first, repeated := c.listed[row.Path]
	if repeated && first.Hash == row.Hash && first.Size == row.Size {
		c.add("record-invalid", found("%s is already listed on line %d", text.Quote(row.Path), first.Line).inMember(c.self, row.Line).asWarning())
		return
	}
	c.listed[row.Path] = row
	switch {
	case m == nil && !c.wheel.Partial:
		c.add("record-members", found("line %d of RECORD lists this file, but it is not in the wheel", row.Line).inMember(row.Path, 0))
	case row.Path == c.self && row.Hash != "":
		c.add("record-invalid", found("RECORD gives a hash for itself, which cannot be right").inMember(c.self, row.Line).asWarning())
	case m == nil, row.Path == c.self, row.Hash == "" && c.isSignature(row.Path):
	default:
		c.checkContent(row, m)
	}
}

func (c *recordCheck) checkContent(row record.Row, m *dist.Member) {
	invalid := func(f Finding) { c.add("record-invalid", f.inMember(c.self, row.Line)) }
	algorithm, written, _ := strings.Cut(row.Hash, "=")
	size, sizeErr := strconv.ParseUint(row.Size, 10, 63)
	actual := m.Digests[algorithm]
	if algorithm == "sha256" {
		actual = m.SHA256[:]
	}
	proper := base64.RawURLEncoding.EncodeToString(actual)
	switch {
	case written == "":
		invalid(found("%s has no hash; expected sha256=DIGEST", text.Quote(row.Path)))
	case slices.Contains([]string{"md5", "sha1", "sha224", "sha3_224", "sha512_224"}, algorithm):
		invalid(found("%s is hashed with %s; expected sha256 or stronger", text.Quote(row.Path), algorithm))
	case row.Size != "" && sizeErr != nil:
		invalid(found("the size of %s is %s; expected a number of bytes", text.Quote(row.Path), text.Quote(row.Size)))
	case !m.Read:
	case actual == nil:
		invalid(found("%s is hashed with %s, which cannot be checked; expected sha256", text.Quote(row.Path), text.Quote(algorithm)))
	case written != proper && !encodesDigest(written, actual):
		c.add("record-hash", found("the file's %s is %s, but line %d of RECORD says %s",
			text.Word(algorithm), proper, row.Line, text.Word(written)).inMember(m.Name, 0))
	case row.Size != "" && int64(size) != m.Size:
		c.add("record-hash", found("the file has %d bytes, but line %d of RECORD says %d", m.Size, row.Line, size).inMember(m.Name, 0))
	case written != proper:
		invalid(found("the hash of %s is right, but is not written in URL-safe base64 without padding", text.Quote(row.Path)).asWarning())
	}
}

// encodesDigest reports whether written is digest, in any encoding that tools have used.
func encodesDigest(written string, digest []byte) bool {
	if bare := strings.TrimRight(written, "="); bare == base64.RawURLEncoding.EncodeToString(digest) || bare == base64.RawStdEncoding.EncodeToString(digest) {
		return true
	}
	decoded, err := hex.DecodeString(written)
	return err == nil && bytes.Equal(decoded, digest)
}
