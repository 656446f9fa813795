package objfile

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/cross"
)

func peModule(t testing.TB, arch string, delay bool) string {
	return cross.PE(t, cross.Binary{Arch: arch, Exports: []string{"PyInit__c", "PyOwn", "other"}, Needs: []cross.Need{
		{Name: "Python3.dll", Symbols: []string{"PyList_New", "_Py_Dealloc"}},
		{Name: "own.dll", Symbols: []string{"PyOfLibrary"}, Optional: delay},
	}})
}

func TestPE(t *testing.T) {
	for arch, machine := range map[string]string{"x86_64": "x86_64", "i386": "i686", "arm64": "aarch64"} {
		delay := arch != "i386" // whose helper function has a decorated name
		expectSlices(t, peModule(t, arch, delay), Slice{
			Machine: machine, Kind: Shared, Needed: []Library{{Name: "Python3.dll"}, {Name: "own.dll", Delay: delay}},
			Inits: []string{"PyInit__c"}, PyDefined: []string{"PyOwn"}, PyNeeded: []string{"PyList_New", "_Py_Dealloc"},
		})
		expectSlices(t, cross.PE(t, cross.Binary{Arch: arch, Kind: "object"}), Slice{Machine: machine, Kind: Object})
	}
	expectSlices(t, cross.PE(t, cross.Binary{Kind: "program"}), Slice{Machine: "x86_64", Kind: Program})
	bigobj := "\x00\x00\xff\xff\x02\x00\x64\x86" + strings.Repeat("\x00", 48) + ".text"
	expectSlices(t, bigobj, Slice{Machine: "x86_64", Kind: Object})
	if got := readString("\x64\x86 is how this data happens to begin."); got.Format != "" {
		t.Errorf("got %+v", got)
	}
}

func TestPECutShort(t *testing.T) {
	data := peModule(t, "x86_64", true)
	for n := len(strings.TrimRight(data, "\x00")) - 1; n >= 2; n-- {
		if got := readString(data[:n]); !got.CutShort {
			t.Fatalf("%d of %d bytes: got %+v", n, len(data), got)
		}
	}
}

func FuzzPE(f *testing.F) {
	fuzzRead(f, peModule(f, "x86_64", true), peModule(f, "i386", false), cross.PE(f, cross.Binary{Kind: "object"}))
}
