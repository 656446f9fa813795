package render

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/words"
)

// A tree is drawn as deep as fits in maxTreeLines.
const maxTreeLines, maxPerFolder, maxTreeDepth = 150, 40, 8

// buildTag matches what differs between builds in the name of an extension module or a bundled library.
var buildTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\.(?:cp|pypy|graalpy)[\w-]+|-[0-9a-f]{8,32})(\.(?:so|pyd|dll)[.\d]*)$`)
})

// memberNames returns, sorted, the names of all members but folders, with a star for each build tag.
func memberNames(a *dist.Archive) (names []string) {
	for _, member := range a.Members {
		name := member.Name
		if strings.Contains(name, ".so") || strings.HasSuffix(name, ".pyd") || strings.HasSuffix(name, ".dll") {
			name = buildTag().ReplaceAllString(name, "*$2")
		}
		if member.Type != dist.Directory {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// A node is a file, or a folder with the totals of all below it. A folder's name ends in a slash.
type node struct {
	children map[string]*node
	files    int
	size     int64
	unread   bool
}

func treeLines(a *dist.Archive) (lines []string) {
	root := &node{}
	for _, member := range a.Members {
		if member.Type == dist.Directory {
			continue
		}
		at := root
		for _, name := range strings.SplitAfterN(member.Name, "/", maxTreeDepth) {
			if at.children == nil {
				at.children = map[string]*node{}
			}
			if at.children[name] == nil {
				at.children[name] = &node{}
			}
			at = at.children[name]
			at.files, at.size, at.unread = at.files+1, at.size+member.Size, at.unread || !member.Read && member.Type == dist.Regular
		}
	}
	depth := maxTreeDepth
	for root.height(depth) > maxTreeLines {
		depth--
	}
	return root.draw(nil, "", depth, true)
}

// shown returns the children that get a line, folders first.
func (n *node) shown() []string {
	var folders, files []string
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		if n.children[name].children != nil {
			folders = append(folders, name)
		} else {
			files = append(files, name)
		}
	}
	return append(folders, files...)[:min(len(n.children), maxPerFolder)]
}

// height counts the lines that draw would give.
func (n *node) height(depth int) (lines int) {
	if depth == 0 {
		return 0
	}
	for _, name := range n.shown() {
		lines += n.children[name].height(depth - 1)
	}
	return lines + min(len(n.children), maxPerFolder+1)
}

func (n *node) draw(lines []string, indent string, depth int, top bool) []string {
	branches := func(last bool) (branch, below string) {
		switch {
		case top:
			return "", ""
		case last:
			return indent + "└─ ", indent + "   "
		}
		return indent + "├─ ", indent + "│  "
	}
	for i, name := range n.shown() {
		child := n.children[name]
		branch, below := branches(i == len(n.children)-1)
		about := size(child.size)
		if child.unread {
			about = "not read"
		}
		switch {
		case child.children == nil:
			lines = append(lines, branch+excerpt(name)+"  ("+about+")")
		case depth == 1:
			lines = append(lines, branch+excerpt(name)+"…  ("+words.Count(child.files, "file")+", "+about+")")
		default:
			lines = child.draw(append(lines, branch+excerpt(name)), below, depth-1, false)
		}
	}
	if more := len(n.children) - maxPerFolder; more > 0 {
		branch, _ := branches(true)
		lines = append(lines, branch+"… and "+words.Count(more, "more name"))
	}
	return lines
}
