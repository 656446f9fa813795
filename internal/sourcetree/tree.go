// Package sourcetree describes one commit to the rules that compare a candidate
// with it. It runs no program: what is not in memory comes through a Reader.
package sourcetree

import (
	"cmp"
	"slices"
	"strings"
)

// A Tree is the tracked files of one commit. Paths are relative to the top of
// the repository, with slashes.
type Tree struct {
	// NotCompared, if set, says why there is no commit to compare with. Only
	// the fields up to TagCommit may then be set.
	NotCompared string
	// Commit is the full ID. If it is not Claimed it is HEAD, and findings only warn.
	Commit  string
	Claimed bool
	// Tag is the release's tag, and TagCommit the commit that the checkout has
	// under it, or "" if it has no such tag.
	Tag, TagCommit string

	// Format is the hash of the commit's ID, and of all files but perhaps a submodule's.
	Format Format
	// Files are sorted by path. A link to a file has that file's content, a link
	// to a folder has its files below it, and so has a checked-out submodule.
	Files []File
	// Generated are the globs of source.generated in the configuration.
	Generated []string

	Reader
	// Members reads the named members of one of the candidate's archives again,
	// in one pass. It leaves out those that are absent or larger than MaxRead.
	Members func(archive string, names []string) map[string][]byte
}

// MaxRead is the size of the largest member or working copy that is read.
const MaxRead = 16 << 20

// A Reader reads what a Tree does not keep in memory. It is safe for concurrent
// use. If Measure or Blobs fails, the gate knows, and the comparison does not count.
type Reader interface {
	// Measure returns the files with their sizes, in order. One whose content a
	// partial clone lacks becomes Unknown. It costs a process too.
	Measure(files []File) ([]Blob, error)
	// Blobs calls each with the content of each file, in order, and stops at the
	// first error. The data is only valid during the call. A file that is
	// Unknown is an error. One call costs one process, so ask for many at once.
	Blobs(files []Blob, each func(f Blob, data []byte)) error

	// The rest only explain a difference, cost a process or a read, and never fail.

	// Working returns the content of the file at path in the working tree.
	Working(path string) (data []byte, ok bool)
	// Status says, of those paths that are files in the working tree and not in
	// git's index, whether they are Untracked or Ignored.
	Status(paths []string) map[string]Status
	// CommitWith returns a nearby commit that has the blob with this ID at path, or "".
	CommitWith(path, id string) string
}

// A Status says why git does not track a file of the working tree.
type Status string

// The values of Status, as words for a message.
const (
	Untracked Status = "untracked"
	Ignored   Status = "ignored"
)

// A File is one tracked path.
type File struct {
	Path string
	// Mode and ID are those of the content, so of the target for a link.
	Mode Mode
	ID   string
	// Target is the path that has the content, if a link leads there.
	Target string
	// Unknown, if set, says why the content cannot be known: a submodule that is
	// not checked out, or a link that is broken or leaves the repository. The
	// path may then stand for a folder; see [Tree.UnknownAt].
	Unknown string
}

// A Blob is a file with its size. A Tree has no sizes, since git must look into
// each object for them, and most files are settled by their IDs.
type Blob struct {
	File
	Size int64
}

// Origin returns the path that has the content.
func (f File) Origin() string { return cmp.Or(f.Target, f.Path) }

// A Mode is a file's mode as git writes it.
type Mode string

// Only a File that is Unknown is a Link or a Submodule.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Link       Mode = "120000"
	Submodule  Mode = "160000"
)

// File returns the file at path.
func (t *Tree) File(path string) (File, bool) {
	if i, ok := t.search(path); ok {
		return t.Files[i], true
	}
	return File{}, false
}

// Below returns the files below a folder, or all for "" or ".".
func (t *Tree) Below(dir string) []File {
	if dir == "" || dir == "." {
		return t.Files
	}
	from, _ := t.search(dir + "/")
	to, _ := t.search(dir + "0") // the character after the slash
	return t.Files[from:to:to]
}

// UnknownAt says why the content at path cannot be known, or returns "".
func (t *Tree) UnknownAt(path string) string {
	for ; path != ""; path = path[:max(0, strings.LastIndexByte(path, '/'))] {
		if f, ok := t.File(path); ok {
			return f.Unknown
		}
	}
	return ""
}

func (t *Tree) search(path string) (int, bool) {
	return slices.BinarySearchFunc(t.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
}

// Sort puts files in the order that a Tree needs.
func Sort(files []File) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// A Result is what came of comparing a candidate with a Tree. The zero value
// says that nothing was compared.
type Result struct {
	Compared bool
	// Reason says why not, such as "the commit has no project named demo".
	Reason string
	// Each member of each archive is counted once: Same as the commit's,
	// Generated by the build, Differing from the commit's, or Unknown to it.
	Same, Generated, Differing, Unknown int
}
