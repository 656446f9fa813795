package sourcetree

import (
	"path"
	"slices"
	"strings"
)

const (
	maxLinks = 40
	// Links to folders with more such links multiply, so their depth and files are limited.
	maxNested = 4
	maxLinked = 200_000
)

// FollowLinks returns files, sorted, with each link replaced by what it leads
// to. targets has the content of each link, by path.
func FollowLinks(files []File, targets map[string]string) []File {
	Sort(files)
	if len(targets) == 0 {
		return files
	}
	l := &linker{stored: &Tree{Files: files}, targets: targets, left: maxLinked}
	for _, f := range files {
		l.add(f.Path, f, nil)
	}
	Sort(l.files)
	return l.files
}

type linker struct {
	stored  *Tree
	targets map[string]string
	files   []File
	left    int
}

// add puts f at name. via are the links that led to it.
func (l *linker) add(name string, f File, via []string) {
	if _, isLink := l.targets[f.Path]; !isLink {
		if name != f.Path {
			f.Path, f.Target = name, f.Path
		}
		l.files = append(l.files, f)
		return
	}
	target, why := l.resolve(f.Path)
	file, isFile := l.stored.File(target)
	below := l.stored.Below(target)
	switch {
	case why != "":
	case isFile:
		l.add(name, file, via)
		return
	case len(below) == 0:
		why = "it is a link to something that the commit lacks"
	case target == "." || strings.HasPrefix(f.Path, target+"/") || slices.Contains(via, f.Path):
		why = "it is a link in a loop"
	case len(via) == maxNested || len(below) > l.left:
		why = "it is a link to a folder, and the commit's links lead to too many files"
	default:
		l.left -= len(below)
		for _, child := range below {
			l.add(name+child.Path[len(target):], child, append(slices.Clip(via), f.Path))
		}
		return
	}
	l.files = append(l.files, File{Path: name, Mode: Link, Unknown: why})
}

// resolve follows every link on the way to name, or says why it cannot.
func (l *linker) resolve(name string) (at, why string) {
	at, rest, links := ".", strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		target, isLink := l.targets[next]
		switch f, _ := l.stored.File(next); {
		case next == ".." || path.IsAbs(target):
			return "", "it is a link out of the repository"
		case f.Unknown != "":
			return "", f.Unknown
		case !isLink:
			at = next
		case links == maxLinks:
			return "", "it is a link in a loop"
		default:
			rest, links = append(strings.Split(target, "/"), rest...), links+1
		}
	}
	return at, ""
}
