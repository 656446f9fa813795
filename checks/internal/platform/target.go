package platform

import (
	"strings"

	"github.com/skillgate/skillgate/checks/internal/objfile"
)

// A Target is one kind of computer that a tag promises to run on.
type Target struct {
	Tag     string
	Family  string // such as manylinux or macosx, without any year
	Format  objfile.Format
	Machine string // as objfile names it, or empty if it is not known
}

// Targets returns what a tag promises: nothing for any and for unknown tags,
// and two machines for universal2.
func Targets(s string) []Target {
	t := split(Modern(s))
	target := Target{Tag: s, Family: t.family, Machine: machineOf(t.arch)}
	switch t.family {
	case "linux", "manylinux", "musllinux", "android":
		target.Format = objfile.ELF
	case "macosx", "ios":
		target.Format = objfile.MachO
	case "win":
		target.Format = objfile.PE
	case "win32":
		target.Format, target.Machine = objfile.PE, "i686"
	case "pyemscripten", "pyodide", "emscripten":
		target.Format = objfile.Wasm
	default:
		return nil
	}
	if t.arch == "universal2" {
		other := target
		target.Machine, other.Machine = "x86_64", "aarch64"
		return []Target{target, other}
	}
	return []Target{target}
}

// machineOf gives one name to the many spellings of an architecture.
func machineOf(arch string) string {
	arch, _, _ = strings.Cut(arch, "_iphone")
	switch arch {
	case "x86_64", "amd64", "x64":
		return "x86_64"
	case "i686", "i386", "x86":
		return "i686"
	case "aarch64", "arm64", "arm64_v8a":
		return "aarch64"
	case "armv6l", "armv7l", "armv8l", "armeabi_v7a":
		return "arm"
	case "ppc", "ppc64", "ppc64le", "s390x", "riscv64", "loongarch64", "ia64":
		return arch
	}
	return ""
}
