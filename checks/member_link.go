package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/text"
)

// memberLinkSteps bounds the folders and links passed in following one link.
const memberLinkSteps = 128

func checkMemberTypes(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	var tree *memberTree
	for _, m := range a.Members {
		var f Finding
		switch {
		case m.Type == dist.Regular, m.Type == dist.Directory, memberPathFault(a, m.Name) != "":
		case m.Type == dist.Special:
			// A sparse file is a fault of the archive.
			if !slices.ContainsFunc(a.Faults, func(f dist.Fault) bool { return f.Member == m.Name }) {
				f = found("the member is a device, a pipe or the like; expected a file or a folder").withHint("leave it out")
			}
		case a.Kind == dist.Wheel:
			f = found("the member is a symbolic link, which installers turn into a file that holds the target's name")
		default:
			if tree == nil {
				tree = newMemberTree(a)
			}
			f = tree.checkLink(m)
		}
		if f.Message != "" {
			findings = append(findings, f.inMember(m.Name, 0))
		}
	}
	return findings
}

// A memberTree is an sdist as it lies once unpacked. Its paths are folded,
// since a link must stay inside on every file system.
type memberTree struct {
	partial bool
	paths   []string // sorted
	files   map[string]bool
	links   map[string]string
}

func newMemberTree(a *dist.Archive) *memberTree {
	t := &memberTree{partial: a.Partial, files: map[string]bool{}, links: map[string]string{}}
	for _, m := range a.Members {
		at := memberFold(path.Clean(m.Name))
		t.paths = append(t.paths, at+"/")
		if m.Type == dist.Symlink {
			t.links[at] = memberFold(m.Link)
		}
		if m.Type == dist.Regular {
			t.files[at] = true
		}
	}
	slices.Sort(t.paths)
	return t
}

func (t *memberTree) checkLink(m dist.Member) Finding {
	if m.Type == dist.Hardlink {
		if t.partial || t.files[memberFold(path.Clean(m.Link))] {
			return Finding{}
		}
		return found("the hard link is to %s; expected a file of the sdist", text.Quote(m.Link))
	}
	target, why := t.follow(memberFold(path.Clean(m.Name)))
	if why != "" {
		return found("the link to %s %s", text.Quote(m.Link), why)
	}
	if i, _ := slices.BinarySearch(t.paths, target+"/"); !t.partial && (i == len(t.paths) || !strings.HasPrefix(t.paths[i], target+"/")) {
		return found("the link is to %s, which is not in the sdist", text.Quote(m.Link)).asWarning()
	}
	return Finding{}
}

// follow resolves a path a step at a time, as the system does: after a link,
// ".." is the parent of its target.
func (t *memberTree) follow(rest string) (target, why string) {
	const leaves = "leads outside the sdist's top folder"
	for steps := 0; rest != ""; steps++ {
		if steps == memberLinkSteps {
			return "", "goes round in a loop, or through too many folders"
		}
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		if part == ".." && !strings.Contains(target, "/") {
			return "", leaves
		}
		next := path.Join(target, part)
		link, isLink := t.links[next]
		switch {
		case !isLink:
			target = next
		case strings.HasPrefix(link, "/"), memberHasDrive(link), strings.Contains(link, `\`):
			return "", leaves
		default:
			rest = link + "/" + rest
		}
	}
	return target, ""
}
