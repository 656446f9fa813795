// Package cross compiles small Linux, macOS and Windows binaries for tests, with clang
// and lld. It needs no SDK, and what it makes is never run.
package cross

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// A Binary describes what to compile.
type Binary struct {
	Arch    string   // x86_64 (the default), arm64 or i386
	Kind    string   // module (the default), library, program or object
	Exports []string // the functions that it defines
	Needs   []Need
	Flags   []string // for the linker

	// For Mach-O only.
	Name string // a library's install name
	OS   string // the default is "macos 11.0"
}

// A Need is a library and the functions that are called in it. In Mach-O, one
// without a name stands for the process that loads the binary.
type Need struct {
	Name     string
	Symbols  []string
	Optional bool // weak in Mach-O, delay-loaded in PE
}

func (b Binary) source() string {
	var declarations, calls strings.Builder
	for _, n := range b.Needs {
		for _, s := range n.Symbols {
			weak := ""
			if n.Optional && n.Name == "" {
				weak = " __attribute__((weak_import))"
			}
			fmt.Fprintf(&declarations, "void %s(void)%s;\n", s, weak)
			fmt.Fprintf(&calls, "%s();", s)
		}
	}
	for _, s := range b.Exports {
		fmt.Fprintf(&declarations, "void %s(void) {}\n", s)
	}
	return fmt.Sprintf("%sint main(void) { %s return 0; }\n", &declarations, &calls)
}

// A folder is where one binary is built.
type folder struct {
	t    testing.TB
	path string
}

func (f folder) write(name, text string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.path, name), []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.path, name))
	if err != nil {
		f.t.Fatal(err)
	}
	return string(data)
}

func (f folder) run(program string, args ...string) {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), need.Program(f.t, program), args...)
	cmd.Dir = f.path
	if out, err := cmd.CombinedOutput(); err != nil {
		f.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// built holds the results by description, since tests ask for many twice.
var built sync.Map

func build(t testing.TB, b Binary, target string, link func(folder)) string {
	t.Helper()
	key := fmt.Sprintf("%s %#v", target, b)
	if data, ok := built.Load(key); ok {
		return data.(string)
	}
	f, result := folder{t, t.TempDir()}, "a.o"
	f.write("a.c", b.source())
	f.run("clang", "--target="+target, "-c", "a.c", "-o", "a.o")
	if b.Kind != "object" {
		link(f)
		result = "out"
	}
	data := f.read(result)
	built.Store(key, data)
	return data
}

// MachO compiles for an Apple system.
func MachO(t testing.TB, b Binary) string {
	t.Helper()
	arch := cmp.Or(b.Arch, "x86_64")
	system, version, _ := strings.Cut(cmp.Or(b.OS, "macos 11.0"), " ")
	return build(t, b, arch+"-apple-"+system+version, func(f folder) {
		args := []string{"-flavor", "darwin", "-arch", arch, "-platform_version", system, version, version, "-undefined", "dynamic_lookup", "-o", "out", "a.o"}
		switch b.Kind {
		case "library":
			args = append(args, "-dylib", "-install_name", cmp.Or(b.Name, "out"))
		case "":
			args = append(args, "-bundle")
		}
		for i, n := range b.Needs {
			if n.Name == "" {
				continue
			}
			stub, symbols := fmt.Sprintf("%d.tbd", i), "_unused"
			for _, s := range n.Symbols {
				symbols += ", _" + s
			}
			f.write(stub, fmt.Sprintf("--- !tapi-tbd\ntbd-version: 4\ntargets: [ %[1]s ]\ninstall-name: '%s'\nexports:\n  - targets: [ %[1]s ]\n    symbols: [ %[3]s ]\n...\n", arch+"-"+system, n.Name, symbols))
			if n.Optional {
				args = append(args, "-weak_library")
			}
			args = append(args, stub)
		}
		f.run("lld", append(args, b.Flags...)...)
	})
}

// Fat joins 64-bit Mach-O files, as lipo does.
func Fat(thin ...string) string {
	const page = 1 << 14
	be := binary.BigEndian
	head, body := be.AppendUint32([]byte("\xca\xfe\xba\xbe"), uint32(len(thin))), ""
	for _, s := range thin {
		body += strings.Repeat("\x00", -len(body)&(page-1))
		cpu, subtype := binary.LittleEndian.Uint32([]byte(s[4:8])), binary.LittleEndian.Uint32([]byte(s[8:12]))
		for _, field := range []uint32{cpu, subtype, uint32(page + len(body)), uint32(len(s)), 14} {
			head = be.AppendUint32(head, field)
		}
		body += s
	}
	return string(head) + strings.Repeat("\x00", page-len(head)) + body
}

// PE compiles for Windows.
func PE(t testing.TB, b Binary) string {
	t.Helper()
	arch := cmp.Or(b.Arch, "x86_64")
	machine := "/machine:" + map[string]string{"x86_64": "x64", "arm64": "arm64", "i386": "x86"}[arch]
	exports := b.Exports
	if slices.ContainsFunc(b.Needs, func(n Need) bool { return n.Optional }) {
		b.Exports = append(slices.Clone(exports), "__delayLoadHelper2")
	}
	return build(t, b, arch+"-windows-msvc", func(f folder) {
		args := []string{"-flavor", "link", machine, "/nodefaultlib", "/out:out", "a.o"}
		if b.Kind == "program" {
			args = append(args, "/entry:main", "/subsystem:console")
		} else {
			args = append(args, "/dll", "/noentry", "/include:"+map[bool]string{true: "_"}[arch == "i386"]+"main")
		}
		for _, s := range exports {
			args = append(args, "/export:"+s)
		}
		for i, n := range b.Needs {
			stub := fmt.Sprint("stub", i)
			f.write(stub+".def", "LIBRARY \""+n.Name+"\"\nEXPORTS\n"+strings.Join(n.Symbols, "\n")+"\n")
			f.run("lld", "-flavor", "link", machine, "/def:"+stub+".def", "/out:"+stub+".lib")
			if args = append(args, stub+".lib"); n.Optional {
				args = append(args, "/delayload:"+n.Name)
			}
		}
		f.run("lld", append(args, b.Flags...)...)
	})
}
