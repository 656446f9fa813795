package pep508

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// A Specifier is one condition on a version, such as >=1.2.
type Specifier struct {
	Op      string
	Version string // as written, with any ".*"
}

// Specifiers are conditions that must all hold.
type Specifiers []Specifier

// ParseSpecifiers reads a list such as ">=3.9, <4". It may be empty.
func ParseSpecifiers(s string) (Specifiers, error) {
	if len(s) > MaxLength {
		return nil, errTooLong
	}
	var all Specifiers
	for part := range strings.SplitSeq(s, ",") {
		if part = strings.TrimFunc(part, pep440.IsSpace); part == "" {
			continue
		}
		op := operator(part)
		spec := Specifier{op, strings.TrimLeftFunc(part[len(op):], pep440.IsSpace)}
		if why := spec.fault(); why != "" {
			return nil, fmt.Errorf("%s %s", text.Quote(part), why)
		}
		all = append(all, spec)
	}
	return all, nil
}

func operator(s string) string {
	for _, op := range [...]string{"===", "==", "~=", "!=", "<=", ">=", "<", ">"} {
		if strings.HasPrefix(s, op) {
			return op
		}
	}
	return ""
}

func endsVersion(r rune) bool { return pep440.IsSpace(r) || r == ';' || r == ')' }

// parse returns the version, and whether it is only a prefix.
func (s Specifier) parse() (v pep440.Version, prefix, ok bool) {
	version, prefix := strings.CutSuffix(s.Version, ".*")
	v, ok = pep440.Parse(version)
	return v, prefix, ok
}

func (s Specifier) fault() string {
	v, prefix, ok := s.parse()
	equality := s.Op == "==" || s.Op == "!="
	switch {
	case s.Op == "":
		return "does not start with an operator such as >= or =="
	case strings.ContainsFunc(s.Version, endsVersion):
		return "is not one operator and one version; commas go between them"
	case s.Op == "===":
		return ""
	case !ok:
		return "has no valid version after its operator"
	case prefix && !equality:
		return "has .*, which only == and != allow"
	case prefix && (v.IsPrerelease() || v.Post != "" || len(v.Local) > 0):
		return "has .* after something other than numbers"
	case len(v.Local) > 0 && !equality:
		return "has a local version, which only == and != allow"
	case s.Op == "~=" && len(v.Release) < 2:
		return "needs two numbers at least after ~="
	}
	return ""
}

// Contains reports whether a version meets every condition. A pre-release is
// judged like any other version, as installers do when nothing else fits.
func (all Specifiers) Contains(v pep440.Version) bool {
	return !slices.ContainsFunc(all, func(s Specifier) bool { return !s.contains(v) })
}

func (s Specifier) contains(v pep440.Version) bool {
	if s.Op == "===" {
		return strings.EqualFold(s.Version, v.String())
	}
	want, prefix, _ := s.parse()
	if prefix {
		return startsWith(v, want.Epoch, want.Release) == (s.Op == "==")
	}
	if len(want.Local) == 0 {
		v = v.Public()
	}
	order := v.Compare(want)
	switch s.Op {
	case "==":
		return order == 0
	case "!=":
		return order != 0
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	case "~=":
		return order >= 0 && startsWith(v, want.Epoch, want.Release[:len(want.Release)-1])
	case "<": // <2 leaves out the pre-releases of 2
		if !want.IsPrerelease() {
			want.Dev = "0"
		}
		return v.Compare(want) < 0
	}
	if want.Post == "" && want.Dev == "" { // >2 leaves out the post-releases of 2
		v.Post, v.Dev = "", ""
	}
	return order > 0 && v.Compare(want) > 0
}

func startsWith(v pep440.Version, epoch pep440.Number, release []pep440.Number) bool {
	head := pep440.Version{Epoch: v.Epoch, Release: v.Release[:min(len(v.Release), len(release))]}
	return head.Compare(pep440.Version{Epoch: epoch, Release: release}) == 0
}

// String returns the conditions as written, without spaces.
func (all Specifiers) String() string {
	return strings.Join(each.Map(all, func(s Specifier) string { return s.Op + s.Version }), ",")
}
