// Package pep440 reads and compares versions as PEP 440 says, and project
// names as PEP 503 says, with the same answers as Python's packaging library.
package pep440

import (
	"cmp"
	"slices"
	"strings"
)

// A Number is a whole number of any size, in decimal with no leading zeros.
// It is empty where a version leaves the part out.
type Number string

func (n Number) compare(m Number) int {
	return cmp.Or(cmp.Compare(len(n), len(m)), cmp.Compare(n, m))
}

// A Version is a parsed version, with every part in its normal spelling.
type Version struct {
	Epoch     Number
	Release   []Number
	PreKind   string // "a", "b", "rc" or empty
	Pre       Number
	Post, Dev Number
	Local     []string
}

// String returns the normal spelling.
func (v Version) String() string {
	var b strings.Builder
	if v.Epoch != "0" && v.Epoch != "" {
		b.WriteString(string(v.Epoch) + "!")
	}
	for i, n := range v.Release {
		if i > 0 {
			b.WriteByte('.')
		}
		b.WriteString(string(n))
	}
	b.WriteString(v.PreKind + string(v.Pre))
	if v.Post != "" {
		b.WriteString(".post" + string(v.Post))
	}
	if v.Dev != "" {
		b.WriteString(".dev" + string(v.Dev))
	}
	if len(v.Local) > 0 {
		b.WriteString("+" + strings.Join(v.Local, "."))
	}
	return b.String()
}

// IsPrerelease reports whether v is an alpha, beta, candidate or development release.
func (v Version) IsPrerelease() bool { return v.PreKind != "" || v.Dev != "" }

// Public returns v without its local part.
func (v Version) Public() Version {
	v.Local = nil
	return v
}

// Compare returns -1, 0 or 1 as v is older than, equal to or newer than w.
func (v Version) Compare(w Version) int {
	return cmp.Or(
		v.Epoch.compare(w.Epoch),
		slices.CompareFunc(significant(v.Release), significant(w.Release), Number.compare),
		cmp.Compare(v.phase(), w.phase()),
		v.Pre.compare(w.Pre),
		v.Post.compare(w.Post),
		compareDev(v.Dev, w.Dev),
		slices.CompareFunc(v.Local, w.Local, compareLocal),
	)
}

// phase orders the stages of one release: 1.0.dev1, 1.0a1, 1.0b1, 1.0rc1, 1.0.
func (v Version) phase() int {
	if v.PreKind == "" && v.Post == "" && v.Dev != "" {
		return -1
	}
	return slices.Index([]string{"a", "b", "rc", ""}, v.PreKind)
}

// compareDev puts a development release before the release that it leads to.
func compareDev(a, b Number) int {
	if a == "" || b == "" {
		return b.compare(a)
	}
	return a.compare(b)
}

// compareLocal puts words before numbers.
func compareLocal(a, b string) int {
	switch x, y := allDigits(a), allDigits(b); {
	case x && y:
		return Number(a).compare(Number(b))
	case x:
		return 1
	case y:
		return -1
	}
	return cmp.Compare(a, b)
}

func significant(release []Number) []Number {
	for len(release) > 1 && release[len(release)-1] == "0" {
		release = release[:len(release)-1]
	}
	return release
}

// Valid reports whether s is a version.
func Valid(s string) bool {
	_, ok := Parse(s)
	return ok
}

// Key returns a string that equal versions share, such as 1.0 and v1.0.0.
// Text that is no version is its own key.
func Key(s string) string {
	v, ok := Parse(s)
	if !ok {
		return s
	}
	v.Release = significant(v.Release)
	return v.String()
}

// Equal reports whether a and b are the same version, or else the same text.
func Equal(a, b string) bool { return a == b || Key(a) == Key(b) }

// Compare orders two spellings. Text that is no version comes first.
func Compare(a, b string) int {
	v, okA := Parse(a)
	w, okB := Parse(b)
	switch {
	case okA && okB:
		return v.Compare(w)
	case okA:
		return 1
	case okB:
		return -1
	}
	return cmp.Compare(a, b)
}
