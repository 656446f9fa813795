package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/distname"
)

// A nativeWheel is a wheel, read in full, that has compiled files.
type nativeWheel struct {
	*dist.Archive
	tags     distname.Tags
	targets  []platform.Target
	binaries []*binaryFile // in order of name
}

// A binaryFile is a compiled file, or any file that is named as one.
type binaryFile struct {
	objfile.File
	*dist.Member
	path   string             // in site-packages, or empty if it is installed elsewhere
	module site.ExtensionName // zero unless it is an extension module
}

// nativeWheels lists the wheels' binaries.
var nativeWheels = derive(func(r *release) (wheels []*nativeWheel) {
	for _, a := range r.Archives {
		name, err := parseFilename(a)
		if err != nil || a.Kind != dist.Wheel || a.Partial {
			continue
		}
		w := &nativeWheel{Archive: a, tags: name.Tags, targets: targetsOf(name.Tags)}
		for m, file := range facts.Binary.In(r.scope, a) {
			w.binaries = append(w.binaries, newBinaryFile(m, file))
		}
		slices.SortStableFunc(w.binaries, func(b, c *binaryFile) int { return strings.Compare(b.Name, c.Name) })
		if len(w.binaries) > 0 {
			wheels = append(wheels, w)
		}
	}
	return wheels
}, facts.Binary)

func newBinaryFile(m *dist.Member, file objfile.File) *binaryFile {
	b := &binaryFile{File: file, Member: m}
	if at, ok := site.InstallPath(m.Name); ok {
		b.path = at
	}
	if name, ok := site.ParseExtensionName(m.Name); ok {
		b.module = name
	}
	return b
}

// eachNativeWheel makes a shared pass from a check of one wheel, and sets File in its findings.
func eachNativeWheel(check func(*nativeWheel) []Finding) *derived[[]Finding] {
	return derive(func(r *release) (findings []Finding) {
		for _, w := range nativeWheels.get(r) {
			findings = append(findings, inArchive(w.Archive, check(w))...)
		}
		return findings
	}, nativeWheels)
}

func (b *binaryFile) isExtension() bool { return b.module.Module != "" }

// sliceFor returns the code that the target would load, or nil if there is
// none or it could not be read in full.
func (b *binaryFile) sliceFor(t platform.Target) *objfile.Slice {
	i := slices.IndexFunc(b.Slices, func(s objfile.Slice) bool { return t.Machine == "" || s.Machine == t.Machine })
	if i < 0 || b.Format != t.Format || !b.Complete() {
		return nil
	}
	return &b.Slices[i]
}

func (b *binaryFile) isScript() bool {
	scheme, _, _ := site.SplitData(b.Name)
	return scheme == "scripts"
}

func (b *binaryFile) runsOn(t platform.Target) bool { return nativeFile{header: b.Header}.runsOn(t) }

// needs reports whether b links to a library of c's name.
func (b *binaryFile) needs(c *binaryFile) bool {
	return slices.ContainsFunc(b.Slices, func(s objfile.Slice) bool {
		return slices.ContainsFunc(s.Needed, func(l objfile.Library) bool { return path.Base(l.Name) == path.Base(c.Name) })
	})
}

// damage says what the file is, if no loader takes it.
func (b *binaryFile) damage() string {
	switch {
	case b.Size == 0:
		return "empty"
	case b.Pointer != "":
		return string(b.Pointer)
	case b.Format == "":
		return "not compiled code"
	case b.CutShort:
		return "cut short"
	case slices.ContainsFunc(b.Slices, func(s objfile.Slice) bool { return s.Kind == objfile.Object }):
		return "an object file that was never linked"
	}
	return ""
}

// A faultSet makes one finding of a fault that several files of a wheel have.
type faultSet struct {
	first []Finding
	files map[Finding]map[*binaryFile]bool // by the finding without its member
}

// add ignores the zero Finding.
func (s *faultSet) add(b *binaryFile, f Finding) {
	if f.Message == "" {
		return
	}
	if s.files == nil {
		s.files = map[Finding]map[*binaryFile]bool{}
	}
	if s.files[f] == nil {
		s.files[f], s.first = map[*binaryFile]bool{}, append(s.first, f.inMember(b.Name, 0))
	}
	s.files[f][b] = true
}

func (s *faultSet) list() []Finding {
	var all findingList
	for _, f := range s.first {
		if n := len(s.files[f.inMember("", 0)]); n > 1 {
			f.Message += fmt.Sprintf(" (the first of %d such files)", n)
		}
		all.add(f)
	}
	return all.list()
}

func (f Finding) warningIf(unsure bool) Finding {
	if unsure {
		return f.asWarning()
	}
	return f
}
