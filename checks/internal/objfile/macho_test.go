package objfile

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/cross"
)

func readString(data string) File { return Read(strings.NewReader(data), int64(len(data))) }

func expectSlices(t *testing.T, data string, want ...Slice) {
	t.Helper()
	if got := readString(data); !got.Complete() || !reflect.DeepEqual(got.Slices, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func machOModule(t testing.TB, arch string) string {
	return cross.MachO(t, cross.Binary{
		Arch: arch, OS: "macos 12.3", Exports: []string{"PyInit__c", "PyInit__cc", "PyOwn", "Plain", "other"},
		Flags: []string{"-rpath", "@loader_path/.dylibs"},
		Needs: []cross.Need{
			{Symbols: []string{"PyList_New", "_Py_Dealloc", "malloc"}},
			{Symbols: []string{"PyWeak"}, Optional: true},
			{Name: "@rpath/liba.dylib", Symbols: []string{"PyOfLibrary"}},
			{Name: "/opt/libb.dylib", Symbols: []string{"b"}, Optional: true},
			{Name: "@rpath/libpython3.12.dylib", Symbols: []string{"PyBound"}},
		},
	})
}

// littleEndian writes 32-bit words.
func littleEndian(words ...uint32) string {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return string(data)
}

// withLinkedit makes a bundle whose one command points at a table.
func withLinkedit(command uint32, table string) string {
	return littleEndian(0xfeedfacf, 1<<24|12, 0, 8, 1, 16, 0x80, 0, command, 16, 48, uint32(len(table))) + table
}

// withFixups has the imports PyA and, weakly, PyB. Debian's lld writes no chained fixups.
func withFixups(format uint32) string {
	imports := map[uint32]string{
		1: littleEndian(0xfe, 0xfe|1<<8|5<<9),
		2: littleEndian(0xfe, 0, 0xfe|1<<8|5<<9, 0),
		3: littleEndian(0xfffe, 0, 0, 0, 0xfffe|1<<16, 5, 0, 0),
	}[format]
	return withLinkedit(lcChainedFixups, littleEndian(0, 0, 28, uint32(28+len(imports)), 2, format, 0)+imports+"_PyA\x00_PyB\x00")
}

func TestMachO(t *testing.T) {
	intel := Slice{
		Machine: "x86_64", Kind: Shared, OS: "macos", MinOS: [2]int{12, 3}, Inherited: true, RunPaths: []string{"@loader_path/.dylibs"},
		Needed: []Library{{Name: "@rpath/liba.dylib"}, {Name: "/opt/libb.dylib", Weak: true}, {Name: "@rpath/libpython3.12.dylib"}},
		Inits:  []string{"PyInit__c", "PyInit__cc"}, PyDefined: []string{"PyOwn"}, PyNeeded: []string{"PyBound", "PyList_New", "_Py_Dealloc"},
	}
	arm := intel
	arm.Machine = "aarch64"
	thin := machOModule(t, "x86_64")
	expectSlices(t, thin, intel)
	expectSlices(t, cross.Fat(thin, machOModule(t, "arm64")), intel, arm)
	// Without the trie's command, the symbol table says the same.
	expectSlices(t, strings.Replace(thin, littleEndian(lcDyldInfoOnly, 48), littleEndian(0x7f, 48), 1), intel)

	expectSlices(t, cross.MachO(t, cross.Binary{Kind: "object"}), Slice{Machine: "x86_64", Kind: Object, Inherited: true})
	expectSlices(t, cross.MachO(t, cross.Binary{Kind: "library", Name: "@rpath/a", OS: "macos 10.9"}),
		Slice{Machine: "x86_64", Kind: Shared, Name: "@rpath/a", OS: "macos", MinOS: [2]int{10, 9}, Inherited: true})
	expectSlices(t, cross.MachO(t, cross.Binary{Arch: "arm64", Kind: "program", OS: "ios 17.2"}),
		Slice{Machine: "aarch64", Kind: Program, OS: "ios", MinOS: [2]int{17, 2}, Inherited: true})
}

func TestMachOLinkedit(t *testing.T) {
	for format := uint32(1); format <= 3; format++ {
		expectSlices(t, withFixups(format), Slice{Machine: "aarch64", Kind: Shared, Inherited: true, PyNeeded: []string{"PyA"}})
	}
	expectSlices(t, withLinkedit(lcExportsTrie, "\x00\x01_PyInit_c\x00\x0d\x02\x00\x00\x00"), Slice{Machine: "aarch64", Kind: Shared, Inherited: true, Inits: []string{"PyInit_c"}})
	for _, trie := range []string{"\x00\x01_Py\x00\x07\x00\x01x\x00\x07", "\x00\x01\x00\x00", "\x00\x01_Py\x00\x7f", "\x7f"} {
		if got := readString(withLinkedit(lcExportsTrie, trie)); got.Unchecked == "" {
			t.Errorf("the trie %q was read: %+v", trie, got)
		}
	}
}

func TestMachOCutShort(t *testing.T) {
	thin := machOModule(t, "x86_64")
	for _, data := range []string{thin, cross.Fat(thin, machOModule(t, "arm64"))} {
		for n := len(data) - 1; n >= 4; n -= 61 {
			if got := readString(data[:n]); !got.CutShort {
				t.Fatalf("%d of %d bytes: got %+v", n, len(data), got)
			}
		}
	}
}

func TestIsPythonDylib(t *testing.T) {
	for name, want := range map[string]bool{
		"@rpath/libpython3.13t.dylib": true, "/Library/Frameworks/Python.framework/Versions/3.12/Python": true,
		"@rpath/Python3.framework/Versions/3.9/Python3": true, "@rpath/PythonT.framework/PythonT": true,
		"@rpath/libboost_python312.dylib": false, "@rpath/libpython_helper.dylib": false, "@rpath/MyPython.framework/Python": false,
		"/Library/Frameworks/Python.framework/Versions/3.12/lib/libssl.3.dylib": false,
	} {
		if IsPythonDylib(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

// fuzzRead checks that what is kept of any file is bounded, and that no error has its text.
func fuzzRead(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := readString(string(data))
		if !slices.Contains([]string{"", errMalformed.Error(), errTooLarge.Error()}, file.Unchecked) {
			t.Errorf("unexpected error %q", file.Unchecked)
		}
		for _, s := range file.Slices {
			if len(s.Needed) > 2*maxEntries || slices.ContainsFunc(s.Inits, func(name string) bool { return !IsInit(name) }) ||
				slices.ContainsFunc(slices.Concat(s.PyNeeded, s.PyDefined), func(name string) bool { return !IsPython(name) }) {
				t.Errorf("got %+v", s)
			}
		}
	})
}

func FuzzMachO(f *testing.F) {
	thin := machOModule(f, "x86_64")
	fuzzRead(f, thin, cross.Fat(withFixups(1), withFixups(2)), withFixups(3), withLinkedit(lcExportsTrie, "\x00\x01_PyInit_c\x00\x0d\x02\x00\x00\x00"))
}
