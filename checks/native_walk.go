package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

// A libraryWalk visits the Mach-O or PE files of one target once each, and
// each library after a file that needs it.
type libraryWalk struct {
	*nativeWheel
	target platform.Target
	rule   string
	faults *faultSet
	named  map[string][]*binaryFile // by fileKey
	// essential is the extension modules and scripts, and all without which they do not load.
	essential map[*binaryFile]bool
}

// A loadedFile is a file and the folders in which its libraries are looked for.
type loadedFile struct {
	*binaryFile
	slice   *objfile.Slice
	root    *binaryFile // what was loaded first
	folders []string
}

// fileKey ignores case, as both systems do by default.
func fileKey(name string) string { return strings.ToLower(path.Base(name)) }

func newLibraryWalk(w *nativeWheel, t platform.Target, rule string, faults *faultSet) *libraryWalk {
	l := &libraryWalk{w, t, rule, faults, map[string][]*binaryFile{}, map[*binaryFile]bool{}}
	const maxNamesakes = 256 // bounds the work for each needed library
	for _, b := range w.binaries {
		if key := fileKey(b.Name); len(l.named[key]) < maxNamesakes {
			l.named[key] = append(l.named[key], b)
		}
	}
	return l
}

func (l *libraryWalk) report(b *binaryFile, f Finding) { l.faults.add(b, f.under(l.rule)) }

// code returns nil for a file that the target does not load, such as a library for iOS.
func (l *libraryWalk) code(b *binaryFile) *objfile.Slice {
	if s := b.sliceFor(l.target); s != nil && (s.OS == "" || s.OS == "macos") {
		return s
	}
	return nil
}

func (l *libraryWalk) isModule(b *binaryFile) bool {
	s := l.code(b)
	return s != nil && len(s.Inits) > 0 && b.isExtension() && b.module.ImportedBy(l.tags) && b.module.NamedFor(l.target)
}

// run calls search for each file, and then find for each library that it needs.
// find reports a library that is missing, and returns nil if none of the wheel's is taken.
func (l *libraryWalk) run(search func(loadedFile) []string, find func(loadedFile, objfile.Library) *binaryFile) {
	seen := map[*binaryFile]bool{}
	visit := func(root *binaryFile, essential bool) {
		for queue := []loadedFile{{root, l.code(root), root, nil}}; len(queue) > 0; queue = queue[1:] {
			f := queue[0]
			if f.slice == nil || seen[f.binaryFile] {
				continue
			}
			seen[f.binaryFile], l.essential[f.binaryFile], f.folders = true, essential, search(f)
			for _, need := range f.slice.Needed {
				if need.Weak {
					continue
				}
				switch library := find(f, need); {
				case library == nil:
				case library.damage() != "":
					l.report(library, found("the library is %s, and another file of the wheel needs it", library.damage()).warningIf(!essential || need.Delay))
				case !library.runsOn(l.target):
					l.report(library, found("the library is %s, but is needed by a file for %s", library.Header, l.target.Machine).warningIf(!essential || need.Delay))
				case !need.Delay:
					queue = append(queue, loadedFile{library, l.code(library), root, f.folders})
				}
			}
		}
	}
	for _, b := range l.binaries {
		if (b.isScript() || l.isModule(b)) && !site.IsTestOrDoc(b.Name) {
			visit(b, true)
		}
	}
	for _, b := range l.binaries {
		visit(b, false)
	}
}

// choose returns the first usable file of a name that the loader finds or, failing that, an unusable one.
func (l *libraryWalk) choose(name string, finds func(*binaryFile) bool) *binaryFile {
	all := slices.DeleteFunc(slices.Clone(l.named[fileKey(name)]), func(b *binaryFile) bool { return !finds(b) })
	if len(all) == 0 {
		return nil
	}
	return all[max(0, slices.IndexFunc(all, func(b *binaryFile) bool { return b.damage() == "" && b.runsOn(l.target) }))]
}

// reportMissing warns, since a driver or another package may supply the library.
func (l *libraryWalk) reportMissing(f loadedFile, name, system string) {
	if len(l.named[fileKey(name)]) == 0 {
		l.report(f.binaryFile, found("the file needs %s, which is neither in the wheel nor supplied by %s", text.Word(name), system).asWarning())
	} else if l.essential[f.binaryFile] { // code that opens a library itself can first open the ones that it needs
		l.report(f.binaryFile, found("the file needs %s, which the wheel has, but not where the loader looks", text.Word(name)).asWarning())
	}
}
