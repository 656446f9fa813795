// Package distname reads the file names of wheels and sdists, with the same
// answers as Python's packaging library.
package distname

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// A Name is a parsed file name. An sdist's has no Build or Tags.
type Name struct {
	Project string // as written
	Version pep440.Version
	Build   string
	Tags    Tags
}

// Tags stand for every combination of their parts, which are in lower case.
type Tags struct{ Pythons, ABIs, Platforms []string }

// ParseWheel reads a wheel's file name. Its error is safe to show.
func ParseWheel(file string) (Name, error) {
	stem, ok := strings.CutSuffix(file, ".whl")
	parts := strings.Split(stem, "-")
	if !ok || len(parts) != 5 && len(parts) != 6 {
		return Name{}, errors.New("expected NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl")
	}
	n := Name{Project: parts[0]}
	odd := func(r rune) bool { return r != '_' && r != '.' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	if n.Project == "" || strings.Contains(n.Project, "__") || strings.ContainsFunc(n.Project, odd) {
		return Name{}, fmt.Errorf("the package is %s; expected letters, digits, dots and single underscores", text.Quote(n.Project))
	}
	if n.Version, ok = pep440.Parse(parts[1]); !ok {
		return Name{}, notVersion(parts[1])
	}
	if len(parts) == 6 {
		if n.Build = parts[2]; n.Build == "" || n.Build[0] < '0' || n.Build[0] > '9' {
			return Name{}, fmt.Errorf("the build tag is %s; expected a digit first", text.Quote(n.Build))
		}
	}
	var err error
	n.Tags, err = ParseTags(strings.Join(parts[len(parts)-3:], "-"))
	return n, err
}

// ParseSdist reads an sdist's file name. Its error is safe to show.
func ParseSdist(file string) (Name, error) {
	stem, ok := strings.CutSuffix(file, ".tar.gz")
	dash := strings.LastIndexByte(stem, '-')
	if !ok || dash <= 0 {
		return Name{}, errors.New("expected NAME-VERSION.tar.gz")
	}
	version, ok := pep440.Parse(stem[dash+1:])
	if !ok {
		return Name{}, notVersion(stem[dash+1:])
	}
	return Name{Project: stem[:dash], Version: version}, nil
}

func notVersion(s string) error {
	return fmt.Errorf("the version is %s; expected a PEP 440 version such as 1.2.3", text.Quote(s))
}

// ParseTags reads a set such as py2.py3-none-any. Its error is safe to show.
func ParseTags(s string) (Tags, error) {
	if parts := strings.SplitN(strings.ToLower(s), "-", 4); len(parts) == 3 {
		t := Tags{strings.Split(parts[0], "."), strings.Split(parts[1], "."), strings.Split(parts[2], ".")}
		if !slices.Contains(t.ABIs, "") && !slices.Contains(t.Platforms, "") &&
			!slices.ContainsFunc(t.Pythons, func(p string) bool { return !Identifier(p) }) {
			return t, nil
		}
	}
	return Tags{}, fmt.Errorf("the tag is %s; expected PYTHON-ABI-PLATFORM, such as py3-none-any", text.Quote(s))
}

// Count returns how many tags Expand would return, which may be very many.
func (t Tags) Count() float64 {
	return float64(len(t.Pythons)) * float64(len(t.ABIs)) * float64(len(t.Platforms))
}

// Expand returns each combination, as PYTHON-ABI-PLATFORM.
func (t Tags) Expand() []string {
	var all []string
	for _, python := range t.Pythons {
		for _, abi := range t.ABIs {
			for _, platform := range t.Platforms {
				all = append(all, python+"-"+abi+"-"+platform)
			}
		}
	}
	return all
}

// Identifier reports whether s is a letter or underscore, then those or digits.
func Identifier(s string) bool {
	for i, r := range s {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return s != ""
}
