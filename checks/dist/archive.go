package dist

import (
	"io"
	"strings"
)

// A Kind is a type of distribution.
type Kind string

// The kinds of distribution that can be read.
const (
	Wheel Kind = "wheel"
	Sdist Kind = "sdist"
)

// A File is an open distribution. Its name decides its kind.
type File struct {
	Name string // the file name, with no folder
	Size int64
	Data io.ReaderAt
}

// An Archive is all that was learned from one distribution.
type Archive struct {
	Name   string // the file name, with no folder
	Kind   Kind
	Size   int64
	SHA256 string // of the whole file, in hex; set however damaged the file is

	// Project and Version are spelled as in the file name, and are empty if
	// it has no such parts.
	Project, Version string

	// Root is the folder that holds the metadata, with no final slash: a
	// wheel's .dist-info or an sdist's top folder. It is empty if there is none.
	Root string
	// Metadata is METADATA or PKG-INFO, or nil if it could not be read.
	Metadata *Metadata

	// Members are in the archive's order, repeated names included.
	Members []Member
	// Partial says that reading stopped early, so that a name absent from
	// Members proves nothing. A partial archive has a fault.
	Partial bool
	Faults  []Fault

	byName map[string]int // an index of Members
}

// Member returns the member with exactly this name, or nil. Of several it
// returns the last, which is the one that an installer leaves on disk.
func (a *Archive) Member(name string) *Member {
	if i, ok := a.byName[name]; ok {
		return &a.Members[i]
	}
	// An archive that Read did not make has no index.
	for i := len(a.Members) - 1; a.byName == nil && i >= 0; i-- {
		if a.Members[i].Name == name {
			return &a.Members[i]
		}
	}
	return nil
}

func (a *Archive) index() {
	a.byName = make(map[string]int, len(a.Members))
	for i := range a.Members {
		a.byName[a.Members[i].Name] = i
	}
}

// A MemberType says what a member is.
type MemberType uint8

// The types of member.
const (
	Regular MemberType = iota
	Directory
	Symlink
	Hardlink
	Special // a device, a FIFO or a sparse file
)

// A Member is one entry of an archive.
type Member struct {
	Name    string // as stored, less any leading "./" in an sdist
	Type    MemberType
	Link    string // a link's target
	Mode    uint32 // permission bits
	ModTime int64  // seconds since 1970

	// Read says that the member was unpacked to its end without a fault.
	// Size and SHA256 are measured, not declared, and count only then.
	Read   bool
	Size   int64
	SHA256 [32]byte
	// Digests holds the member's hash under each algorithm other than sha256
	// that the wheel's RECORD names for it.
	Digests map[string][]byte

	// Content is kept only for the small files that describe a distribution:
	// METADATA, WHEEL, RECORD and entry_points.txt in Root, and PKG-INFO.
	Content []byte
}

// A FaultKind groups the ways in which an archive can be invalid.
type FaultKind uint8

// The kinds of fault.
const (
	// Damaged: not readable as its format, cut short, or a failed CRC.
	Damaged FaultKind = iota
	// Structure: readable, but framed so that two readers could disagree.
	Structure
	// Policy: valid, but framed in a way that PyPI refuses.
	Policy
	// Limit: past a limit of this reader.
	Limit
)

// A Fault is something wrong with the container, whatever it contains.
type Fault struct {
	Kind    FaultKind
	Member  string // empty if it concerns the whole file
	Message string // what was found and what was expected
}

// Metadata is a core metadata file: headers, then a description.
type Metadata struct {
	Member string // the member that it was read from
	Fields []Field
	Body   string
	// Problems say what is malformed. The rest is what Python makes of it.
	Problems []Problem
}

// A Problem is a malformed line of a metadata file.
type Problem struct {
	Line    int
	Message string
}

// A Field is one header. Its name is spelled as in the file.
type Field struct {
	Name, Value string
	Line        int
}

// ParseName splits a file name, without judging the parts. The kind is empty if
// the name is not a distribution's; project and version are empty if it does
// not have the parts that its kind needs.
func ParseName(name string) (kind Kind, project, version string) {
	if stem, ok := strings.CutSuffix(name, ".whl"); ok {
		parts := strings.Split(stem, "-")
		if len(parts) < 5 || len(parts) > 6 || parts[0] == "" || parts[1] == "" {
			return Wheel, "", ""
		}
		return Wheel, parts[0], parts[1]
	}
	if stem, ok := strings.CutSuffix(name, ".tar.gz"); ok {
		dash := strings.LastIndexByte(stem, '-')
		if dash <= 0 || dash == len(stem)-1 {
			return Sdist, "", ""
		}
		return Sdist, stem[:dash], stem[dash+1:]
	}
	return "", "", ""
}
