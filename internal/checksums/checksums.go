// Package checksums reads SHA-256 checksum files, as sha256sum, shasum, BSD's
// sha256, openssl and certutil write them and as editors save them.
package checksums

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/text"
)

// An Entry is one checksum.
type Entry struct {
	Line   int
	Name   string // without its folders; empty if the line has only a checksum
	SHA256 string // in lower-case hex
}

// A BadLine is a line that is neither a checksum nor a comment.
type BadLine struct {
	Line int
	Text string
}

// Parse returns a file's checksums, and the lines that it could not read.
func Parse(data []byte) (entries []Entry, bad []BadLine) {
	number, skipUntil := 0, ""
	for line := range strings.Lines(text.Decode(data)) {
		number++
		switch line = text.Trim(line); {
		case skipUntil != "":
			if line == skipUntil {
				skipUntil, bad = "", bad[:len(bad)-1]
			}
		case line == "-----BEGIN PGP SIGNATURE-----":
			// It is a bad line until its end is found, or it would hide the rest.
			skipUntil, bad = "-----END PGP SIGNATURE-----", append(bad, BadLine{number, line})
		case isComment(line):
		default:
			if name, sum := splitLine(line); isSHA256(sum) {
				entries = append(entries, Entry{number, baseName(name), strings.ToLower(sum)})
			} else {
				bad = append(bad, BadLine{number, line})
			}
		}
	}
	return entries, bad
}

// isComment recognises comments, and the lines that gpg and certutil put around checksums.
func isComment(line string) bool {
	prefixes := []string{"#", "-----BEGIN PGP SIGNED MESSAGE-----", "Hash: SHA", "SHA256 hash of ", "CertUtil: "}
	return line == "" || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

func splitLine(line string) (name, sum string) {
	line = strings.TrimPrefix(line, `\`) // sha256sum's sign that the name has escapes
	if label, rest, ok := strings.Cut(line, "("); ok && isLabel(text.Trim(label)) {
		if end := strings.LastIndex(rest, ")"); end >= 0 {
			return rest[:end], text.Trim(strings.TrimPrefix(text.Trim(rest[end+1:]), "="))
		}
	}
	if label, rest, ok := strings.Cut(line, ":"); ok && isLabel(label) {
		line = text.Trim(rest)
	}
	if len(line) > 64 && text.Trim(line[64:]) != line[64:] {
		return strings.TrimPrefix(text.Trim(line[64:]), "*"), line[:64]
	}
	return "", line
}

func isLabel(s string) bool {
	return strings.EqualFold(s, "SHA256") || strings.EqualFold(s, "SHA2-256") || strings.EqualFold(s, "SHA-256")
}

func isSHA256(s string) bool {
	return len(s) == 64 && strings.Trim(s, "0123456789abcdefABCDEF") == ""
}

func baseName(name string) string {
	name = strings.Trim(text.Trim(name), `"'`)
	if name == "-" || name == "stdin" {
		return ""
	}
	return name[strings.LastIndexAny(name, `/\`)+1:]
}
