package checks

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

// An elfLoader finds a wheel's libraries as the dynamic loader of one target would.
type elfLoader struct {
	target  platform.Target
	faults  *faultSet
	usable  []*binaryFile // those with code for the target
	roots   []*binaryFile // extension modules and scripts
	at      map[string]*binaryFile
	byName  map[string]*binaryFile
	steps   int
	reached map[*binaryFile]bool
	// essential is the roots and all that they load.
	essential map[*binaryFile]bool
	bundled   map[bundledLibrary]bool
}

type bundledLibrary struct {
	user *binaryFile
	name string
}

// maxLoaderSteps bounds the work for a wheel whose libraries all need each other.
const maxLoaderSteps = 5_000_000

func newELFLoader(w *nativeWheel, t platform.Target, faults *faultSet) *elfLoader {
	l := &elfLoader{
		target: t, faults: faults, at: map[string]*binaryFile{}, byName: map[string]*binaryFile{},
		reached: map[*binaryFile]bool{}, essential: map[*binaryFile]bool{}, bundled: map[bundledLibrary]bool{},
	}
	for _, b := range w.binaries {
		l.at[installedAt(b)], l.byName[path.Base(b.Name)] = b, b
		s := b.sliceFor(t)
		if s == nil || s.Kind == objfile.Object || b.isExtension() && len(s.Inits) > 0 && !b.module.NamedFor(t) {
			continue
		}
		if l.usable = append(l.usable, b); b.isScript() || b.isExtension() && len(s.Inits) > 0 {
			l.roots = append(l.roots, b)
		}
	}
	return l
}

var versionedSite = regexp.MustCompile(`^/prefix/lib(64)?/python[\d.]+t?/site-packages`)

// installedAt returns where a file goes in a virtual environment at /prefix.
func installedAt(b *binaryFile) string {
	switch scheme, rest, _ := site.SplitData(b.Name); {
	case b.path != "":
		return "/prefix/lib/python/site-packages/" + b.path
	case scheme == "scripts":
		return path.Join("/prefix/bin", rest)
	case scheme == "data":
		return path.Join("/prefix", rest)
	}
	return path.Join("/other", b.Name)
}

// expand returns the folder or file in the environment that b means by a path, or "".
func expand(b *binaryFile, written string) string {
	rest, ok := strings.CutPrefix(strings.Replace(written, "${ORIGIN}", "$ORIGIN", 1), "$ORIGIN")
	if !ok {
		return ""
	}
	return versionedSite.ReplaceAllString(path.Clean(path.Dir(installedAt(b))+rest), "/prefix/lib/python/site-packages")
}

func (l *elfLoader) loadAll() {
	for _, b := range l.roots {
		l.load(b, true)
	}
	// The rest may be for ctypes. One that another needs is loaded through that, with its paths.
	needed := map[string]bool{}
	for _, b := range l.usable {
		for _, library := range b.sliceFor(l.target).Needed {
			needed[library.Name] = true
		}
	}
	for _, last := range []bool{false, true} {
		for _, b := range l.usable {
			if !l.reached[b] && needed[path.Base(b.Name)] == last {
				l.load(b, false)
			}
		}
	}
}

// load goes breadth first, and looks for no name twice, as the loader does.
func (l *elfLoader) load(root *binaryFile, essential bool) {
	type loaded struct {
		*binaryFile
		inherited []string
	}
	byName := map[string]*binaryFile{}
	for queue := []loaded{{root, nil}}; len(queue) > 0; queue = queue[1:] {
		b, s := queue[0].binaryFile, queue[0].sliceFor(l.target)
		l.reached[b], l.essential[b], byName[s.Name] = true, l.essential[b] || essential, b
		var own []string
		for _, written := range s.RunPaths {
			if folder := expand(b, written); folder != "" {
				own = append(own, folder)
			}
		}
		search, handedOn := own, queue[0].inherited
		if s.Inherited || l.target.Family == "musllinux" {
			search = slices.Concat(own, handedOn)
			handedOn = search
		}
		if l.steps += (1 + len(s.Needed)) * (1 + len(search)); l.steps > maxLoaderSteps {
			l.faults.add(root, found("the wheel's libraries need each other in more ways than skillgate follows, so some were not checked").under("native-linux-library"))
			return
		}
		for _, need := range s.Needed {
			library, seen := byName[need.Name]
			if !seen {
				library = l.find(b, need.Name, search)
				byName[need.Name] = library
				if l.judge(b, need.Name, library, essential) {
					queue = append(queue, loaded{library, handedOn})
				}
			}
			if library != nil {
				l.bundled[bundledLibrary{b, need.Name}] = true
			}
		}
	}
}

// find passes over a library for another machine, as the loader does, unless there is no other.
func (l *elfLoader) find(b *binaryFile, name string, folders []string) (other *binaryFile) {
	if strings.Contains(name, "/") {
		return l.at[expand(b, name)]
	}
	for _, folder := range folders {
		if library := l.at[folder+"/"+name]; library != nil && (library.Format != objfile.ELF || library.runsOn(l.target)) {
			return library
		} else if library != nil {
			other = library
		}
	}
	if l.target.Supplies(name) {
		return nil
	}
	return other
}

// judge reports what is wrong with the library that b gets for a name, and whether it loads.
func (l *elfLoader) judge(b *binaryFile, name string, library *binaryFile, essential bool) bool {
	report := func(b *binaryFile, f Finding) { l.faults.add(b, f.under("native-linux-library")) }
	switch python := libpython.MatchString(path.Base(name)); {
	case python && l.target.Portable() && b.isExtension() && len(b.sliceFor(l.target).Inits) > 0:
		report(b, found("the extension module links to libpython, which %s forbids and many Pythons lack", l.target.Family).
			withHint("do not link with -lpython; in CMake, use Python::Module in place of Python::Python"))
	case library == nil && (l.target.Supplies(name) || l.hasOtherLibc(b.sliceFor(l.target))):
	case library == nil && l.byName[path.Base(name)] != nil:
		// Code that opens a library itself can open the ones that it needs first.
		if essential {
			report(b, found("the file needs %s, which the wheel has, but not in a folder of the file's RPATH or RUNPATH", text.Word(name)).asWarning())
		}
	case library == nil:
		if l.target.Portable() {
			report(b, found("the file needs %s, which is neither in the wheel nor supplied by %s", text.Word(name), l.target.Family).asWarning())
		}
	case library.damage() != "":
		report(library, found("the library is %s, and another file of the wheel needs it", library.damage()).warningIf(!essential))
	case !library.runsOn(l.target):
		report(library, found("the library is %s, but is needed by a file for %s", library.Header, l.target.Machine).warningIf(!essential))
	default:
		return library.sliceFor(l.target) != nil
	}
	return false
}

var libpython = regexp.MustCompile(`^libpython\d[\d.]*[a-z]*(-[0-9a-f]+)?\.so`)
