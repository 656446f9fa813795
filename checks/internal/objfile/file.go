package objfile

import (
	"errors"
	"io"
	"path"
	"slices"
	"strings"
)

// A File is what Read learned. Its strings, but for Header's and Unchecked,
// come from the file and must be quoted.
type File struct {
	Header
	// Slices has one entry for each architecture. It is empty for WebAssembly,
	// and if the file is not compiled code.
	Slices []Slice
	// Pointer says what stands in for the real file, if this is not compiled code.
	Pointer Pointer
	// CutShort says that the file ends before something that a loader needs.
	CutShort bool
	// Unchecked says why the rest could not be read. If it or CutShort is set,
	// what Slices lacks proves nothing.
	Unchecked string
}

// Complete reports whether Slices has all that the file says.
func (f *File) Complete() bool { return !f.CutShort && f.Unchecked == "" }

// A Slice is the code for one architecture.
type Slice struct {
	Machine  string // as in Header
	Kind     Kind
	Name     string    // the library's own: DT_SONAME, LC_ID_DYLIB
	Needed   []Library // in the loader's order
	RunPaths []string  // as written, with $ORIGIN or @loader_path
	// Inherited says that RunPaths serve the needed libraries' needs too, as
	// DT_RPATH and LC_RPATH do and DT_RUNPATH does not.
	Inherited bool
	Inits     []string  // the exported symbols for which IsInit holds
	PyNeeded  []string  // the undefined symbols, not weak, for which IsPython holds
	PyDefined []string  // the other exported symbols for which IsPython holds
	Versions  []Version // the symbol versions without which it does not load
	Libc      Libc
	OS        string // what a Mach-O slice is built for: macos, ios, iossimulator or other
	MinOS     [2]int // the major and minor version of OS, or zeros
}

// A Kind says what a slice is for. It is empty if that is not known.
type Kind string

// The kinds.
const (
	Shared  Kind = "library" // or a Mach-O bundle
	Program Kind = "program"
	Object  Kind = "object file" // not linked
)

// A Library is one that a slice needs.
type Library struct {
	Name  string
	Weak  bool // the slice loads without it
	Delay bool // it is loaded at its first use
}

// A Version is a symbol version, such as GLIBC_2.28.
type Version struct {
	Library, Name string
	Symbol        string // one that needs it, or empty
}

// A Libc is the C library that an ELF file is linked with, or empty.
type Libc string

// The C libraries.
const (
	Glibc Libc = "glibc"
	Musl  Libc = "musl"
)

// A Pointer is a small text that names a file in place of holding it.
type Pointer string

// The pointers.
const (
	LFSPointer  Pointer = "a Git LFS pointer"
	LinkPointer Pointer = "the text of a symbolic link"
)

// IsInit reports whether Python might call a symbol to start a module. Symbols
// are spelled as in C, without Mach-O's leading underscore.
func IsInit(symbol string) bool {
	prefix, _, ok := strings.Cut(symbol, "_")
	prefix = strings.TrimSuffix(prefix, "U")
	return ok && (prefix == "PyInit" || prefix == "PyModExport")
}

// IsPython reports whether a symbol is named as CPython's are.
func IsPython(symbol string) bool { return strings.HasPrefix(strings.TrimPrefix(symbol, "_"), "Py") }

// Read reads a file of any kind. r may be a stream that is slow to go back, so
// each format's reader takes its tables one by one, each from start to end.
func Read(r io.ReaderAt, size int64) File {
	in := input{r, uint64(size)}
	head, err := in.bytes(0, min(in.size, Size))
	f := File{Header: Parse(head)}
	switch {
	case err != nil:
	case f.Format == ELF:
		f.Slices, err = readELF(in, f.Header)
	case f.Format == MachO:
		f.Slices, err = readMachO(in, f.Header)
	case f.Format == PE:
		f.Slices, err = readPE(in, f.Header)
	case f.Format == "":
		f.Pointer = pointer(string(head))
	}
	if f.CutShort = errors.Is(err, errCutShort); err != nil && !f.CutShort {
		f.Unchecked = err.Error()
	}
	return f
}

func pointer(text string) Pointer {
	switch {
	case strings.HasPrefix(text, "version https://git-lfs."):
		return LFSPointer
	case len(text) < 1024 && strings.Contains(text, ".") && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' }):
		return LinkPointer
	}
	return ""
}

// IsLibraryName reports whether a file is named as a library or an extension module is.
func IsLibraryName(name string) bool {
	ext := path.Ext(name)
	return ext == ".so" || ext == ".pyd" || ext == ".dylib" || strings.EqualFold(ext, ".dll") || strings.Contains(path.Base(name), ".so.")
}

// Memory estimates the bytes that f holds.
func (f File) Memory() int {
	total := 256
	for _, s := range f.Slices {
		total += 256 + len(s.Name)
		for _, name := range slices.Concat(s.RunPaths, s.Inits, s.PyNeeded, s.PyDefined) {
			total += 24 + len(name)
		}
		for _, l := range s.Needed {
			total += 32 + len(l.Name)
		}
		for _, v := range s.Versions {
			total += 64 + len(v.Library) + len(v.Name) + len(v.Symbol)
		}
	}
	return total
}
