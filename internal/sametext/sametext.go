// Package sametext tells whether a built file has the same text as its source,
// but for line ends and version stamps. It compares summaries, so neither
// file has to stay in memory. Files with equal hashes need no summary.
package sametext

import (
	"bytes"
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/bytescan"
	"github.com/skillgate/skillgate/internal/pep440"
)

// A Summary stands for one text. Most texts have no CRLF and no stamp: theirs
// is the zero value, which costs no hashing, and their own hash is compared.
type Summary struct {
	sum    [32]byte // of the text with LF line ends and without its stamps
	stamps []string
}

// A File is a text's SHA-256 and its summary.
type File struct {
	SHA256 [32]byte
	Summary
}

// A stamp is a line that only gives a literal to a name such as __version__.
// The pattern admits nothing that runs, so no change of code can hide in one.
var stamp = sync.OnceValue(func() *regexp.Regexp {
	const (
		name   = `_{0,2}(?i:version(?:_?(?:info|tuple|str|string))?)_{0,2}`
		quoted = `"[\w.+!-]*"|'[\w.+!-]*'`
		tuple  = `\((?:(?:\d+|` + quoted + `),? ?)*\)`
	)
	return regexp.MustCompile(`^[ \t]*(?:` + name + `(?: *: *[\w\[\], .]+)? *= *)+(` + quoted + `|` + tuple + `|None)[ \t]*(?:#.*)?$`)
})

var versionWord = sync.OnceValue(func() *bytescan.Set { return bytescan.NewSet("rsio", "RSIO") })

// Past these limits, a line is compared as it is.
const (
	maxStamps     = 8
	maxStampBytes = 200
)

// Summarize returns the summary of a text. It does not keep or change data.
func Summarize(data []byte) Summary {
	crlf := bytes.Contains(data, []byte("\r\n")) && bytes.IndexByte(data, 0) < 0
	if crlf {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	var s Summary
	hash, hashed := sha256.New(), 0
	for at := versionWord().Next(data, 0); at < len(data) && len(s.stamps) < maxStamps; {
		start, end := bytes.LastIndexByte(data[:at], '\n')+1, len(data)
		if n := bytes.IndexByte(data[at:], '\n'); n >= 0 {
			end = at + n
		}
		if from, to := findStamp(data[start:end]); to > 0 {
			hash.Write(data[hashed : start+from])
			hash.Write([]byte{0})
			s.stamps, hashed = append(s.stamps, string(data[start+from:start+to])), start+to
		}
		if end == len(data) {
			break
		}
		at = versionWord().Next(data, end+1)
	}
	if crlf || s.stamps != nil {
		hash.Write(data[hashed:])
		hash.Sum(s.sum[:0])
	}
	return s
}

// findStamp returns where a stamp's literal is in a line, or zeros.
func findStamp(line []byte) (from, to int) {
	if rest := bytes.TrimLeft(line, " \t_"); len(line) > maxStampBytes || len(rest) == 0 || rest[0]|0x20 != 'v' {
		return 0, 0
	}
	if m := stamp().FindSubmatchIndex(line); m != nil {
		return m[2], m[3]
	}
	return 0, 0
}

// Same reports whether a build of this version could have made built from
// source by changing only line ends, and writing its version into stamps.
func Same(built, source File, version string) bool {
	return built.SHA256 == source.SHA256 || built.normalSum() == source.normalSum() &&
		slices.EqualFunc(built.stamps, source.stamps, func(b, s string) bool { return b == s || statesVersion(b, version) })
}

func (f File) normalSum() [32]byte {
	if f.sum == ([32]byte{}) {
		return f.SHA256
	}
	return f.sum
}

// statesVersion compares only the release's numbers, since tuples spell the rest in many ways.
func statesVersion(literal, version string) bool {
	v, ok := pep440.Parse(version)
	numbers := strings.FieldsFunc(literal, func(r rune) bool { return r < '0' || r > '9' })
	for i, want := range v.Release {
		got := "0"
		if i < len(numbers) {
			got = numbers[i]
		}
		ok = ok && strings.TrimLeft(got, "0") == strings.TrimLeft(string(want), "0")
	}
	return ok
}
