package checks

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/text"
)

// A memberPlace is a member and where it is unpacked.
type memberPlace struct {
	*dist.Member
	path string
	// key is equal for paths that some file system takes for one. It has NUL
	// for each slash, so that what is below a name sorts right after it.
	key string
}

// memberFold returns a path as a file system that ignores case and Unicode form sees it.
func memberFold(name string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFD.String(name))
}

func memberPlaces(a *dist.Archive) []memberPlace {
	places := make([]memberPlace, 0, len(a.Members))
	for i, m := range a.Members {
		// Installers make no folder for a wheel's folder entry.
		if memberPathFault(a, m.Name) != "" || a.Kind == dist.Wheel && m.Type == dist.Directory {
			continue
		}
		at := path.Clean(m.Name)
		if a.Kind == dist.Wheel {
			at, _ = memberSitePath(at)
		}
		places = append(places, memberPlace{&a.Members[i], at, strings.ReplaceAll(memberFold(at), "/", "\x00")})
	}
	slices.SortStableFunc(places, func(p, q memberPlace) int { return strings.Compare(p.key, q.key) })
	return places
}

func checkMemberCollisions(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	places, merged := memberPlaces(a), map[string]bool{}
	for i := 1; i < len(places); i++ {
		p, q := places[i-1], places[i]
		var f Finding
		switch same := p.key == q.key; {
		case same && p.Name == q.Name && a.Kind == dist.Wheel:
			continue // the archive rules report it
		case same && (p.Type == dist.Directory) != (q.Type == dist.Directory),
			p.Type != dist.Directory && strings.HasPrefix(q.key, p.key+"\x00"):
			f = found("this and %s need one name to be both a folder and a file or link", text.Quote(p.Name))
		case same && p.Type != dist.Directory:
			f = memberClash(p, q)
		default:
			one, other := memberMergingFolders(p.path, q.path)
			if one == "" || merged[memberFold(one)] {
				continue
			}
			merged[memberFold(one)] = true
			f = found("the folders %s and %s become one on macOS or Windows", text.Quote(one), text.Quote(other)).asWarning()
		}
		findings = append(findings, f.inMember(q.Name, 0))
	}
	return findings
}

func memberClash(p, q memberPlace) Finding {
	alike := p.Type == q.Type && p.Link == q.Link && p.SHA256 == q.SHA256 || q.Type == dist.Hardlink && q.Link == p.Name
	switch {
	case p.Name == q.Name && alike:
		return found("the name is in the archive twice, with the same content").asWarning()
	case p.Name == q.Name:
		return found("the name is in the archive twice, with different content")
	case p.path == q.path:
		return found("this and %s are both unpacked to %s", text.Quote(p.Name), text.Quote(p.path))
	case norm.NFC.String(p.path) == norm.NFC.String(q.path):
		return found("the name differs from %s only in Unicode form, so one replaces the other on macOS", text.Quote(p.Name))
	}
	return found("the name differs from %s only in letter case, so one replaces the other on macOS and Windows", text.Quote(p.Name))
}

// memberMergingFolders returns the folders where two paths part, if they fold to one.
func memberMergingFolders(p, q string) (string, string) {
	for at := 0; at <= len(p) && at <= len(q); {
		one, _, _ := strings.Cut(p[at:], "/")
		other, _, _ := strings.Cut(q[at:], "/")
		if one != other {
			if memberFold(one) == memberFold(other) {
				return p[:at] + one, q[:at] + other
			}
			break
		}
		at += len(one) + 1
	}
	return "", ""
}
