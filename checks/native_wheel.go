package checks

import (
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
