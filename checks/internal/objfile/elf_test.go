package objfile

import (
	"reflect"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/cross"
)

func elfSample(t testing.TB, arch, hash string) string {
	return cross.ELF(t, cross.Binary{
		Arch: arch, Exports: []string{"PyInit_c", "PyOwn"},
		Needs: []cross.Need{{Name: "libc.so.6", Symbols: []string{"f@GLIBC_2.28"}}, {Symbols: []string{"PyList_New"}}, {Symbols: []string{"PyWeak"}, Optional: true}},
		Flags: []string{"-Wl,-soname,c.so,-rpath,$ORIGIN:/a,-z,max-page-size=4096,--hash-style=" + hash},
	})
}

func TestELF(t *testing.T) {
	for arch, machine := range map[string]string{"x86_64": "x86_64", "i386": "i686", "powerpc64": "ppc64", "powerpc": "ppc"} {
		for _, hash := range []string{"gnu", "sysv"} {
			data := elfSample(t, arch, hash)
			want := File{Header: Header{ELF, []string{machine}}, Slices: []Slice{{
				Machine: machine, Kind: Shared, Name: "c.so", Needed: []Library{{Name: "libc.so.6"}}, RunPaths: []string{"$ORIGIN", "/a"},
				Inits: []string{"PyInit_c"}, PyNeeded: []string{"PyList_New"}, PyDefined: []string{"PyOwn"},
				Versions: []Version{{"libc.so.6", "GLIBC_2.28", "f"}}, Libc: Glibc,
			}}}
			if got := Read(strings.NewReader(data), int64(len(data))); !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s:\ngot  %+v\nwant %+v", arch, hash, got, want)
			}
			for size := 4; size < len(data); size += 97 {
				if got := Read(strings.NewReader(data[:size]), int64(size)); !got.CutShort {
					t.Errorf("%s: the first %d bytes are not cut short: %+v", arch, size, got)
				}
			}
		}
	}
}

func FuzzELF(f *testing.F) {
	f.Add(elfSample(f, "x86_64", "gnu"))
	f.Add(elfSample(f, "powerpc", "sysv"))
	f.Fuzz(func(t *testing.T, data string) {
		if got := Read(strings.NewReader(data), int64(len(data))); got.Format == ELF && got.Complete() && len(got.Slices) != 1 {
			t.Errorf("a complete ELF file has %d slices", len(got.Slices))
		}
	})
}
