package checks

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/internal/distname"
)

// A nativeName is the name of a file that Python may import as an extension.
type nativeName struct {
	module string // its path in site-packages, with no suffix
	tag    string // such as cpython-312-darwin or abi3; empty in a plain name
	ext    string // .so or .pyd
}

func parseNativeName(member string) (nativeName, bool) {
	n := nativeName{ext: path.Ext(member)}
	if n.ext != ".so" && n.ext != ".pyd" {
		return n, false
	}
	at, inSite := memberSitePath(member)
	// A dot in a folder's name, as in NAME.libs, ends up in the tag.
	n.module, n.tag, _ = strings.Cut(strings.TrimSuffix(at, n.ext), ".")
	for part := range strings.SplitSeq(n.module, "/") {
		// mypyc's shared module is named for a hash, which may begin with a digit.
		if !distname.Identifier(part) && (n.tag == "" || part == "" || !distname.Identifier("_"+part)) {
			return n, false
		}
	}
	known := n.tag == "" || n.stable() || n.python() != ""
	return n, inSite && known && !strings.ContainsAny(n.tag, "./")
}

func (n nativeName) private() bool {
	base := path.Base(n.module)
	return strings.HasPrefix(base, "_") && base != "__init__" && !strings.HasPrefix(base, "_lib")
}

func (n nativeName) stable() bool { return strings.HasPrefix(n.tag, "abi3") }

// precedence is highest for the suffix that Python tries first.
func (n nativeName) precedence() int {
	switch {
	case n.tag == "":
		return 0
	case n.stable():
		return 1
	}
	return 2
}

// python returns the interpreter that the suffix is for, as a wheel's tags name
// it: cp312, cp313t or pp310. It is graalpy for any GraalPy, and empty for none.
func (n nativeName) python() string {
	for _, p := range [...][2]string{{"cpython-", "cp"}, {"cp", "cp"}, {"pypy", "pp"}} {
		if rest, ok := strings.CutPrefix(n.tag, p[0]); ok && rest != "" && rest[0] >= '0' && rest[0] <= '9' {
			version, _, _ := strings.Cut(rest, "-")
			return p[1] + strings.TrimRight(version, "dmu")
		}
	}
	if strings.HasPrefix(n.tag, "graalpy") {
		return "graalpy"
	}
	return ""
}

// A nativeFile is an extension module.
type nativeFile struct {
	nativeName
	member string
	header objfile.Header
}

// nativeFacts holds the extension modules of each wheel, by its file name.
type nativeFacts struct {
	mu    sync.Mutex
	files map[string][]nativeFile
}

func (facts *nativeFacts) inspect(a *dist.Archive, m *dist.Member) dist.Inspector {
	name, ok := parseNativeName(m.Name)
	if !ok || a.Kind != dist.Wheel || m.Type != dist.Regular {
		return nil
	}
	i := &nativeInspector{facts: facts, wheel: a.Name, member: m, name: name}
	if name.tag == "" && name.ext == ".so" && !name.private() {
		i.symbol = []byte("PyInit_" + path.Base(strings.TrimSuffix(name.module, "/__init__")) + "\x00")
	}
	return i
}

// of returns a wheel's extension modules in order of name.
func (facts *nativeFacts) of(a *dist.Archive) []nativeFile {
	return slices.SortedFunc(slices.Values(facts.files[a.Name]), func(f, g nativeFile) int { return strings.Compare(f.member, g.member) })
}

// A nativeInspector reads a header and declines the rest. Only in a plain
// NAME.so, without the leading underscore that marks an extension, does it read
// on, for the function that Python would call: nothing else tells an extension
// from a library that is loaded with ctypes.
type nativeInspector struct {
	facts      *nativeFacts
	wheel      string
	member     *dist.Member
	name       nativeName
	head, tail []byte
	symbol     []byte // nil once the file is known to be a module
}

func (i *nativeInspector) Write(p []byte) (int, error) {
	i.head = append(i.head, p[:min(len(p), objfile.Size-len(i.head))]...)
	if n := len(i.symbol); n > 0 {
		seam := slices.Concat(i.tail, p[:min(len(p), n)])
		if bytes.Contains(seam, i.symbol) || bytes.Contains(p, i.symbol) {
			i.symbol = nil
		}
		if len(p) > n {
			seam = p
		}
		i.tail = append(i.tail[:0], seam[max(len(seam)-n, 0):]...)
	}
	if len(i.head) == objfile.Size && i.symbol == nil {
		return len(p), io.EOF
	}
	return len(p), nil
}

func (i *nativeInspector) Close() {
	header := objfile.Parse(i.head)
	if !i.member.Read || i.symbol != nil || header.Format == "" {
		return
	}
	i.facts.mu.Lock()
	defer i.facts.mu.Unlock()
	if i.facts.files == nil {
		i.facts.files = map[string][]nativeFile{}
	}
	i.facts.files[i.wheel] = append(i.facts.files[i.wheel], nativeFile{i.name, i.member.Name, header})
}
