package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

func machORules() []Rule {
	pass := eachNativeWheel(checkMacOS)
	return []Rule{{
		ID: "native-macos", Severity: Error,
		Summary: "Compiled code runs on the oldest macOS in the wheel's tags",
		Doc: "An extension module, a script or a library that one of them needs was built for a newer macOS than the tag names. " +
			"arm64 starts at macOS 11, and from there tags name major versions only. Any other program or library warns, unless nothing in the wheel fits the tag. " +
			"Libraries for iOS are not reported.",
		Fix:    "set MACOSX_DEPLOYMENT_TARGET for the project and every library that it bundles, or raise the wheel's tag",
		shared: pass, skip: withoutContents,
	}, {
		ID: "native-macos-library", Severity: Error,
		Summary: "The loader finds a usable build of each library that a macOS binary needs",
		Doc: "Libraries are looked for as dyld does, by `@loader_path`, `@rpath` and `@executable_path`. It is an error if an extension module or a script " +
			"would get a damaged library or one for another architecture, and if an extension links to libpython or a Python framework. " +
			"A library that is neither in the wheel nor under `/usr/lib` or `/System` is a warning. Weak libraries do not count.",
		Fix:    "run delocate-wheel on the wheel, which bundles libraries and sets the paths to them",
		shared: pass, skip: withoutContents,
	}}
}

func checkMacOS(w *nativeWheel) []Finding {
	var faults faultSet
	essential := map[string]map[*binaryFile]bool{} // by machine
	for _, t := range w.targets {
		if t.Family == "macosx" && essential[t.Machine] == nil {
			essential[t.Machine] = loadDylibs(w, t, &faults).essential
		}
	}
	return append(faults.list(), checkMacOSVersion(w, essential)...)
}

// macOSRelease returns a version as precisely as tags can name it.
func macOSRelease(v [2]int, machine string) [2]int {
	if v[0] >= 11 || v == [2]int{10, 16} || machine == "aarch64" { // 10.16 is another name for 11
		return [2]int{max(v[0], 11), 0}
	}
	return v
}

// checkMacOSVersion gives one finding, on the file that says how far to raise the tag.
func checkMacOSVersion(w *nativeWheel, essential map[string]map[*binaryFile]bool) []Finding {
	var worst Finding
	var worstRank []int
	for _, t := range w.targets {
		var promised [2]int
		if _, err := fmt.Sscanf(t.Tag, "macosx_%d_%d_", &promised[0], &promised[1]); err != nil {
			continue
		}
		tooNew, anyFits := map[*binaryFile]bool{}, false
		for _, b := range w.binaries {
			if s := b.sliceFor(t); s != nil && s.OS == "macos" {
				needs, has := macOSRelease(s.MinOS, s.Machine), macOSRelease(promised, s.Machine)
				tooNew[b] = slices.Compare(needs[:], has[:]) > 0
				anyFits = anyFits || !tooNew[b]
			}
		}
		for _, b := range w.binaries {
			if !tooNew[b] {
				continue
			}
			s := b.sliceFor(t)
			fault := found("its %s code needs macOS %d.%d, but the wheel is tagged %s", s.Machine, s.MinOS[0], s.MinOS[1], text.Word(t.Tag)).inMember(b.Name, 0).under("native-macos")
			rank := []int{1, s.MinOS[0], s.MinOS[1]}
			if !essential[t.Machine][b] && (anyFits || site.InTestFolder(b.Name)) {
				fault, rank[0] = fault.asWarning(), 0
			}
			if slices.Compare(rank, worstRank) > 0 {
				worst, worstRank = fault, rank
			}
		}
	}
	return findingIf(worstRank != nil, worst)
}

// maxRunPaths bounds the work for each needed library.
const maxRunPaths = 256

// loadDylibs finds libraries as dyld does.
func loadDylibs(w *nativeWheel, t platform.Target, faults *faultSet) *libraryWalk {
	l := newLibraryWalk(w, t, "native-macos-library", faults)
	search := func(f loadedFile) (folders []string) {
		for _, written := range f.slice.RunPaths {
			if folder := l.dyldPath(f, written); folder != "" {
				folders = append(folders, folder)
			}
		}
		folders = append(folders, f.folders...)
		return folders[:min(len(folders), maxRunPaths)]
	}
	l.run(search, l.findDylib)
	return l
}

// dyldPath returns what a path means in the environment, or "" if that is outside the wheel.
func (l *libraryWalk) dyldPath(f loadedFile, written string) string {
	if rest, ok := strings.CutPrefix(written, "@loader_path"); ok {
		return expand(f.binaryFile, "$ORIGIN"+rest)
	}
	if rest, ok := strings.CutPrefix(written, "@executable_path"); ok && l.code(f.root).Kind == objfile.Program {
		return expand(f.root, "$ORIGIN"+rest)
	}
	return ""
}

func (l *libraryWalk) findDylib(f loadedFile, need objfile.Library) *binaryFile {
	if objfile.IsPythonDylib(need.Name) && l.isModule(f.binaryFile) {
		l.report(f.binaryFile, found("the extension module links to %s, so in any other installation of Python it fails to load or crashes", text.Word(need.Name)).
			warningIf(!l.essential[f.binaryFile]).withHint("link with -undefined dynamic_lookup and not with Python; in CMake, use Python::Module in place of Python::Python"))
		return nil
	}
	places := map[string]bool{strings.ToLower(l.dyldPath(f, need.Name)): true}
	if rest, ok := strings.CutPrefix(need.Name, "@rpath/"); ok {
		for _, folder := range f.folders {
			places[strings.ToLower(path.Join(folder, rest))] = true
		}
	}
	library := l.choose(need.Name, func(b *binaryFile) bool { return places[strings.ToLower(installedAt(b))] })
	if library == nil && !macOSSupplies(need.Name) {
		l.reportMissing(f, need.Name, "macOS")
	}
	return library
}

// macOSSupplies reports whether an install name is that of a library of the system.
// Swift's libraries are found through a run path that the linker adds.
func macOSSupplies(name string) bool {
	return strings.HasPrefix(name, "/usr/lib/") || strings.HasPrefix(name, "/System/") || strings.HasPrefix(name, "@rpath/libswift")
}
