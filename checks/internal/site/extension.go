package site

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/internal/distname"
)

// An ExtensionName is the name of a file that Python may import as an extension.
type ExtensionName struct {
	Module string // its path in site-packages, with no suffix
	Tag    string // such as cpython-312-darwin or abi3; empty in a plain name
	Ext    string // .so or .pyd
}

// ParseExtensionName reports whether Python may import a member as an extension.
func ParseExtensionName(member string) (ExtensionName, bool) {
	n := ExtensionName{Ext: path.Ext(member)}
	if n.Ext != ".so" && n.Ext != ".pyd" {
		return n, false
	}
	at, inSite := InstallPath(member)
	// A dot in a folder's name, as in NAME.libs, ends up in the tag.
	n.Module, n.Tag, _ = strings.Cut(strings.TrimSuffix(at, n.Ext), ".")
	for part := range strings.SplitSeq(n.Module, "/") {
		// mypyc's shared module is named for a hash, which may begin with a digit.
		if !distname.Identifier(part) && (n.Tag == "" || part == "" || !distname.Identifier("_"+part)) {
			return n, false
		}
	}
	known := n.Tag == "" || n.stable() || n.python() != ""
	return n, inSite && known && !strings.ContainsAny(n.Tag, "./")
}

// Private reports whether the name has the leading underscore that is usual for an extension.
func (n ExtensionName) Private() bool {
	base := path.Base(n.Module)
	return strings.HasPrefix(base, "_") && base != "__init__" && !strings.HasPrefix(base, "_lib")
}

func (n ExtensionName) stable() bool { return strings.HasPrefix(n.Tag, "abi3") }

// Precedence is highest for the suffix that Python tries first.
func (n ExtensionName) Precedence() int {
	switch {
	case n.Tag == "":
		return 0
	case n.stable():
		return 1
	}
	return 2
}

// python returns the interpreter that the suffix is for, as a wheel's tags name
// it: cp312, cp313t or pp310. It is graalpy for any GraalPy, and empty for none.
func (n ExtensionName) python() string {
	for _, p := range [...][2]string{{"cpython-", "cp"}, {"cp", "cp"}, {"pypy", "pp"}} {
		if rest, ok := strings.CutPrefix(n.Tag, p[0]); ok && rest != "" && rest[0] >= '0' && rest[0] <= '9' {
			version, _, _ := strings.Cut(rest, "-")
			return p[1] + strings.TrimRight(version, "dmu")
		}
	}
	if strings.HasPrefix(n.Tag, "graalpy") {
		return "graalpy"
	}
	return ""
}

// NamedFor reports whether nothing in the suffix rules out the target.
func (n ExtensionName) NamedFor(t platform.Target) bool {
	has := func(part string) bool { return strings.Contains(n.Tag, part) }
	switch {
	case t.Format == "":
		return true
	case (n.Ext == ".pyd") != (t.Format == objfile.PE):
		return false
	case t.Format == objfile.PE && n.python() == "graalpy" && strings.HasSuffix(n.Tag, "-win32"):
		return t.Machine == "" || has("-"+t.Machine+"-") // win32 is its name for every Windows
	case t.Format == objfile.PE:
		return n.Tag == "" || strings.HasSuffix(n.Tag, "-"+t.Tag) || n.stable() && has("-") || !n.stable() && !has("-win")
	case has("-darwin"):
		return t.Format == objfile.MachO
	case !has("-linux"):
		return true
	case t.Format != objfile.ELF, t.Family == "manylinux" && has("-musl"):
		return false
	case t.Family == "musllinux" && has("-gnu") && strings.HasPrefix(n.Tag, "cpython-31") && n.python() != "cp310":
		return false // up to 3.10, CPython said gnu on musl too
	}
	return t.Machine == "" || has("-x86_64-") == (t.Machine == "x86_64") && has("-aarch64-") == (t.Machine == "aarch64")
}

// ImportedBy reports whether the Pythons that the tags name look for this suffix.
func (n ExtensionName) ImportedBy(tags distname.Tags) bool {
	python := n.python()
	if python == "" {
		return true
	}
	if slices.ContainsFunc(tags.ABIs, func(abi string) bool { return strings.HasPrefix(abi, "abi3") }) {
		return false
	}
	if strings.HasPrefix(python, "cp") && slices.ContainsFunc(tags.ABIs, func(abi string) bool { return strings.HasPrefix(abi, "cp") }) {
		return slices.ContainsFunc(tags.ABIs, func(abi string) bool { return strings.TrimRight(abi, "dmu") == python })
	}
	python = strings.TrimSuffix(python, "t")
	return slices.ContainsFunc(tags.Pythons, func(tag string) bool {
		if version, generic := strings.CutPrefix(tag, "py"); generic {
			return python == "graalpy" || strings.HasPrefix(python[2:], version[:min(len(version), 1)])
		}
		return strings.HasPrefix(tag, python) || tag == python[:3]
	})
}

// An Interpreter is a CPython 3.
type Interpreter struct {
	Minor        int
	FreeThreaded bool
}

func (p Interpreter) String() string {
	if p.FreeThreaded {
		return fmt.Sprintf("free-threaded Python 3.%d", p.Minor)
	}
	return fmt.Sprintf("Python 3.%d", p.Minor)
}

// LoadedBy reports whether a CPython looks for this suffix.
func (n ExtensionName) LoadedBy(p Interpreter) bool {
	const abi3tSince = 15 // PEP 803
	switch {
	case n.Tag == "":
		return true
	case strings.HasPrefix(n.Tag, "abi3t"):
		return p.Minor >= abi3tSince
	case n.stable():
		return !p.FreeThreaded || p.Minor < abi3tSince
	}
	version, freeThreaded := strings.CutSuffix(n.python(), "t")
	return version == fmt.Sprintf("cp3%d", p.Minor) && freeThreaded == p.FreeThreaded
}
