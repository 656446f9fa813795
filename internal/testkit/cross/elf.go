package cross

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// ELF compiles for Linux, with any Arch that clang knows. A needed symbol may
// have a version, as in f@GLIBC_2.28, and those of an Optional need are weak.
func ELF(t testing.TB, b Binary) string {
	t.Helper()
	target := cmp.Or(b.Arch, "x86_64") + "-linux-gnu"
	// The name only tells builds apart.
	plain := Binary{Kind: b.Kind, Exports: b.Exports, Name: fmt.Sprintf("%#v", b)}
	for _, n := range b.Needs {
		for _, s := range n.Symbols {
			name, _, _ := strings.Cut(s, "@")
			plain.Needs = append(plain.Needs, Need{Symbols: []string{name}, Optional: n.Optional})
		}
	}
	return build(t, plain, target, func(f folder) {
		link := []string{"--target=" + target, "-fuse-ld=lld", "-nostdlib", "-fPIC"}
		args := slices.Concat(link, []string{"a.c", "-o", "out", "-shared"}, b.Flags)
		if b.Kind == "program" {
			args = slices.Concat(link, []string{"a.c", "-o", "out", "-pie", "-Wl,-e,main"}, b.Flags)
		}
		for i, n := range b.Needs {
			if n.Name == "" {
				continue
			}
			stub, source, script, versions := fmt.Sprint("stub", i), "", "UNUSED {};", map[string]string{}
			for _, s := range n.Symbols {
				name, version, _ := strings.Cut(s, "@")
				if source += "void " + name + "(void) {}\n"; version != "" {
					versions[version] += name + ";"
				}
			}
			for _, version := range slices.Sorted(maps.Keys(versions)) {
				script += version + " {" + versions[version] + "};"
			}
			f.write(stub+".c", source)
			f.write(stub+".map", script)
			f.run("clang", slices.Concat(link, []string{"-shared", stub + ".c", "-o", stub + ".so", "-Wl,-soname," + n.Name, "-Wl,--version-script," + stub + ".map"})...)
			args = append(args, stub+".so")
		}
		f.run("clang", args...)
	})
}
