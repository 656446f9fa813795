// Package pyparse reads the source of a module for Python 3.8 to 3.15. It builds
// no tree: one pass checks the syntax and notes what the module imports and defines.
//
// An error that it reports is an error in every one of those Pythons. It accepts
// what only some of them accept, and some rare faults that they all refuse.
package pyparse

import "slices"

// The minor versions of Python 3 that the parser knows.
const (
	Oldest = 8
	Newest = 15
)

// MaxSize is the size of the longest source that is read.
const MaxSize = 32 << 20

// A Module is what a module's source says. It holds no part of the source's
// memory. Lines count from 1, and 0 means "none".
type Module struct {
	// Error is set if the source was not read to its end. Nothing else but Kept
	// is then set.
	Error *Error
	// Syntax is the first use of the newest syntax in the module. It is zero if
	// the Oldest Python can read it all.
	Syntax Feature

	// Imports are in the order of the source.
	Imports []Import

	// Names maps each name that is bound at module level, under any condition, to
	// the first line that binds it. It includes what a function declares global.
	// An annotation without a value binds nothing, nor does code that only a type
	// checker or __main__ runs, and del is ignored.
	Names map[string]int
	// OpenFrom is the first line that may define names which are not in Names: a
	// module's __getattr__, globals(), exec, locals() or vars() at module level,
	// sys.modules[__name__], enum's _convert_ and global_enum, and the like. A star
	// import does not count: see Import.Star.
	OpenFrom int
	// All is the value of __all__, if AllKnown: that is, if the module only ever
	// assigns or adds lists or tuples of plain strings to it, unconditionally.
	// Otherwise Names says whether there is an __all__ at all.
	All      []string
	AllKnown bool
	versions [len(versionNames)]Version

	// HooksFrom is the first line that changes sys.modules, a __path__ or the finders.
	HooksFrom int
	// Extends says that it is a namespace package of the older sort, whose own
	// submodules may come from other projects.
	Extends bool
	// Patches says that it may set attributes whose names it computes.
	Patches bool
	// Assigned has b for each assignment to a.b, unless a is self or cls.
	Assigned []string

	// Kept is roughly the memory that all this takes, in bytes.
	Kept int
}

// An Error says why a source was not read.
type Error struct {
	Kind    ErrorKind
	Line    int
	Message string // plain ASCII, such as "'(' was never closed"
}

// An ErrorKind says whose fault an Error is.
type ErrorKind uint8

// The kinds of error.
const (
	Unsupported ErrorKind = iota // it may be valid, but is in an encoding that is not known here
	PastLimit                    // it may be valid, but is too long or too deeply nested
	Invalid                      // no Python from Oldest to Newest compiles it
	Conflict                     // invalid, with a merge's conflict markers from Line on
)

// Broken reports whether the source is surely not valid Python.
func (m *Module) Broken() bool { return m.Error != nil && m.Error.Kind >= Invalid }

// A Feature is a use of syntax that older Pythons lack.
type Feature struct {
	Minor int    // the first Python 3 that has it
	Name  string // a noun phrase, such as "a match statement"
	Line  int
}

// versionNames are the names under which modules keep a version.
var versionNames = [...]string{"__version__", "version", "VERSION"}

// Version is the value of one of the versionNames. It is zero unless that is bound just
// once, unconditionally, to a plain string, to another name or by a from-import.
func (m *Module) Version(name string) Version {
	if i := slices.Index(versionNames[:], name); i >= 0 {
		return m.versions[i]
	}
	return Version{}
}

// A Version says where a version comes from: it is Literal, unless it is the value of Name.
type Version struct {
	Line    int
	Literal string
	Name    string
	From    *Import // nil if Name is in the same module
}

// An Import is one module of an import statement.
type Import struct {
	Module string   // less its leading dots
	Names  []string // what follows "from Module import", without aliases; "*" for a star
	Level  int      // the number of leading dots
	Line   int      // where the statement starts
	When   When
	// Minors are the Pythons for which the tests of sys.version_info around the
	// import, and the guards before it, let it run.
	Minors Minors
}

// Star reports whether this is "from Module import *".
func (i Import) Star() bool { return len(i.Names) == 1 && i.Names[0] == "*" }

// When is the set of conditions under which an import runs. A class's body
// counts as its surroundings.
type When uint16

// Always is the When of an import that runs whenever its module is imported.
const Always When = 0

// The conditions.
const (
	// Caught is in the body of a try that catches ImportError, if only as Exception
	// or with a bare except, or under "with suppress(...)".
	Caught When = 1 << iota
	// InTry is in the body of any other try or with, catch_warnings() aside, or in an except, else or finally.
	InTry
	// IfVersion is under tests of sys.version_info, or after a guard on it, that
	// Minors describes exactly. If it is the only condition, the import is sure to
	// run in those Pythons.
	IfVersion
	// IfTypeChecking is under "if TYPE_CHECKING". Its else has no condition.
	IfTypeChecking
	// IfMain is under `if __name__ == "__main__"`. Its else has no condition.
	IfMain
	// IfOther is under any other if, elif, else or case.
	IfOther
	// InLoop is in a for or a while, or in its else.
	InLoop
	// InFunction is in a def. Conditions from outside the def are kept, but for
	// Caught, which becomes InTry.
	InFunction
	// Lazy is a lazy import.
	Lazy
	// AfterGuard follows a raise or a sys.exit() at module level, which is not in an
	// except, under IfMain, or under IfVersion alone.
	AfterGuard
)

// Minors is a set of minor versions of Python 3, a bit for each.
type Minors uint32

// AllMinors has every version.
const AllMinors = ^Minors(0)

// Has reports whether the set has Python 3.minor.
func (m Minors) Has(minor int) bool { return m>>min(max(minor, 0), 31)&1 != 0 }
