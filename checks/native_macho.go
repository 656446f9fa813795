package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

func machORules() []Rule {
	return []Rule{{
		ID: "native-macos", Severity: Error,
		Summary: "Compiled code runs on the oldest macOS in the wheel's tags",
		Doc: "An extension module, a script or a library that one of them needs was built for a newer macOS than the tag names. " +
			"arm64 starts at macOS 11, and from there tags name major versions only. Any other program or library warns, unless nothing in the wheel fits the tag. " +
			"Libraries for iOS are not reported.",
		Fix:    "set MACOSX_DEPLOYMENT_TARGET for the project and every library that it bundles, or raise the wheel's tag",
		shared: eachNativeWheel(checkMacOSVersion), skip: withoutContents,
	}}
}

// macOSRelease returns a version as precisely as tags can name it.
func macOSRelease(v [2]int, machine string) [2]int {
	if v[0] >= 11 || v == [2]int{10, 16} || machine == "aarch64" { // 10.16 is another name for 11
		return [2]int{max(v[0], 11), 0}
	}
	return v
}

// checkMacOSVersion gives one finding, on the file that says how far to raise the tag.
func checkMacOSVersion(w *nativeWheel) []Finding {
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
		used := machOInUse(w, t)
		for _, b := range w.binaries {
			if !tooNew[b] {
				continue
			}
			s := b.sliceFor(t)
			fault := found("its %s code needs macOS %d.%d, but the wheel is tagged %s", s.Machine, s.MinOS[0], s.MinOS[1], text.Word(t.Tag)).inMember(b.Name, 0).under("native-macos")
			rank := []int{1, s.MinOS[0], s.MinOS[1]}
			if !used[b] && (anyFits || site.InTestFolder(b.Name)) {
				fault, rank[0] = fault.asWarning(), 0
			}
			if slices.Compare(rank, worstRank) > 0 {
				worst, worstRank = fault, rank
			}
		}
	}
	return findingIf(worstRank != nil, worst)
}

// machOInUse returns the extension modules and scripts, and the libraries that they need.
func machOInUse(w *nativeWheel, t platform.Target) map[*binaryFile]bool {
	used, byName := map[*binaryFile]bool{}, map[string][]*binaryFile{}
	var todo []*binaryFile
	for _, b := range w.binaries {
		s := b.sliceFor(t)
		if s == nil {
			continue
		}
		byName[path.Base(b.Name)] = append(byName[path.Base(b.Name)], b)
		if scheme, _, _ := site.SplitData(b.Name); scheme == "scripts" || b.isExtension() && len(s.Inits) > 0 && b.module.ImportedBy(w.tags) {
			todo = append(todo, b)
		}
	}
	for i := 0; i < len(todo); i++ {
		used[todo[i]] = true
		for _, l := range todo[i].sliceFor(t).Needed {
			if name := path.Base(l.Name); !l.Weak && !macOSSupplies(l.Name) && len(byName[name]) == 1 {
				todo = append(todo, byName[name][0])
				delete(byName, name)
			}
		}
	}
	return used
}

// macOSSupplies reports whether an install name is that of a library of the system.
// Swift's libraries are found through a run path that the linker adds.
func macOSSupplies(name string) bool {
	return strings.HasPrefix(name, "/usr/lib/") || strings.HasPrefix(name, "/System/") || strings.HasPrefix(name, "@rpath/libswift")
}
