package platform

import (
	"slices"
	"strconv"
	"strings"
)

// newestGlibc is the minor version of the newest manylinux that runtimes describes.
const newestGlibc = 41

// runtimes gives the newest symbol version of libstdc++ and libgcc that every
// system with some glibc has. The last row that applies holds. The facts are
// those of auditwheel's policy.
var runtimes = [...]struct {
	glibc    int
	machines string // empty for all
	versions string
}{
	{0, "", "GLIBCXX_3.4.8 CXXABI_1.3.1 GCC_4.2.0"},
	{12, "", "GLIBCXX_3.4.13 CXXABI_1.3.3 GCC_4.3.0"},
	{12, "i686", "GCC_4.5.0"},
	{17, "", "GLIBCXX_3.4.19 CXXABI_1.3.7 GCC_4.7.0"},
	{17, "i686 x86_64 ppc64", "GCC_4.8.0"},
	{24, "", "GLIBCXX_3.4.22 CXXABI_1.3.10"},
	{26, "i686 aarch64 ppc64le s390x arm", "GLIBCXX_3.4.24 CXXABI_1.3.11 GCC_7.0.0"},
	{27, "", "GLIBCXX_3.4.24 CXXABI_1.3.11 GCC_7.0.0"},
	{31, "", "GLIBCXX_3.4.28 CXXABI_1.3.12"},
	{34, "", "GLIBCXX_3.4.29 CXXABI_1.3.13"},
	{34, "aarch64", "GCC_11.0"},
	{35, "", "GLIBCXX_3.4.30"},
	{35, "i686 x86_64", "GCC_12.0.0"},
	{39, "", "GLIBCXX_3.4.33 CXXABI_1.3.15 GCC_14.0.0"},
	{39, "loongarch64", "GLIBCXX_3.4.32"},
	{40, "", "GLIBCXX_3.4.33"},
}

// describedGlibc lists the tags that have a policy. One between two may have more than the lower.
var describedGlibc = []int{5, 12, 17, 24, 26, 27, 28, 31, 34, 35, 36, 37, 38, 39, 40, newestGlibc}

// A SymbolVersion is a numbered version, such as GLIBC_2.28.
type SymbolVersion struct {
	Family  string
	Numbers []int
}

// unnumbered gives the release that first had a version with no number.
var unnumbered = map[string]string{"GLIBC_ABI_DT_RELR": "GLIBC_2.36", "CXXABI_FLOAT128": "CXXABI_1.3.9", "CXXABI_TM_1": "CXXABI_1.3.6"}

// ParseSymbolVersion ignores a variant, as in GLIBCXX_LDBL_3.4.21. Numbers is
// empty if there are none.
func ParseSymbolVersion(name string) SymbolVersion {
	if same, ok := unnumbered[name]; ok {
		name = same
	}
	var v SymbolVersion
	v.Family, _, _ = strings.Cut(name, "_")
	for part := range strings.SplitSeq(name[strings.LastIndexByte(name, '_')+1:], ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return SymbolVersion{Family: v.Family}
		}
		v.Numbers = append(v.Numbers, n)
	}
	return v
}

// Glibc returns the minor version of glibc 2 that a manylinux tag promises, or 0.
func (t Target) Glibc() int {
	parts := split(Modern(t.Tag))
	if t.Family != "manylinux" || len(parts.numbers) != 2 || parts.numbers[0] != "2" {
		return 0
	}
	minor, _ := strconv.Atoi(parts.numbers[1])
	return minor
}

// Newest returns the newest version of a family that a manylinux target surely
// has, or "". Unless exact, it may have a newer one.
func (t Target) Newest(family string) (version string, exact bool) {
	glibc := t.Glibc()
	switch {
	case glibc == 0:
		return "", false
	case family == "GLIBC":
		return "GLIBC_2." + strconv.Itoa(glibc), true
	}
	for _, row := range runtimes {
		for v := range strings.FieldsSeq(row.versions) {
			if row.glibc <= glibc && strings.HasPrefix(v, family+"_") && (row.machines == "" || slices.Contains(strings.Fields(row.machines), t.Machine)) {
				version = v
			}
		}
	}
	return version, slices.Contains(describedGlibc, glibc) && t.Machine != ""
}

// Lacks reports whether a manylinux target may lack a symbol version, and whether that is sure.
func (t Target) Lacks(v SymbolVersion) (lacks, sure bool) {
	newest, exact := t.Newest(v.Family)
	if newest == "" || len(v.Numbers) > 0 && slices.Compare(v.Numbers, ParseSymbolVersion(newest).Numbers) <= 0 {
		return false, false
	}
	if next := slices.IndexFunc(describedGlibc, func(minor int) bool { return minor > t.Glibc() }); !exact && next >= 0 && t.Machine != "" {
		t.Tag = "manylinux_2_" + strconv.Itoa(describedGlibc[next])
		_, sure = t.Lacks(v)
		return true, sure
	}
	return true, exact && len(v.Numbers) > 0
}

var manylinuxLibraries = strings.Fields(`libc.so.6 libm.so.6 libdl.so.2 librt.so.1 libpthread.so.0 libutil.so.1 libnsl.so.1
	libanl.so.1 libresolv.so.2 libgcc_s.so.1 libstdc++.so.6 libatomic.so.1 libz.so.1 libGL.so.1 libX11.so.6 libXext.so.6
	libXrender.so.1 libICE.so.6 libSM.so.6 libglib-2.0.so.0 libgobject-2.0.so.0 libgthread-2.0.so.0`)

// Portable reports whether the tag says which libraries a Linux system has.
func (t Target) Portable() bool { return t.Family == "manylinux" || t.Family == "musllinux" }

// Supplies reports whether every system of a portable target has a library.
func (t Target) Supplies(library string) bool {
	has := func(prefix string) bool { return strings.HasPrefix(library, prefix) }
	if t.Family == "musllinux" {
		return library == "libc.so" || library == "libz.so.1" || has("libc.musl-") || has("ld-musl-")
	}
	return slices.Contains(manylinuxLibraries, library) || has("ld-linux") || has("ld64.so.") || library == "ld.so.1" ||
		library == "libexpat.so.1" && t.Glibc() >= 12 || library == "libmvec.so.1" && t.Glibc() >= 24
}
