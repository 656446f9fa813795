package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/cpython"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/distname"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/pep508"
	"github.com/skillgate/skillgate/internal/text"
)

// interpretersOf returns the CPythons that would install a wheel.
func interpretersOf(a *dist.Archive, tags distname.Tags) (all []site.Interpreter) {
	var required pep508.Specifiers
	if a.Metadata != nil {
		required, _ = pep508.ParseSpecifiers(a.Metadata.Get("Requires-Python")) // another rule reports it
	}
	admitted := func(minor int) bool {
		return slices.ContainsFunc([]int{0, 99}, func(micro int) bool {
			v, _ := pep440.Parse(fmt.Sprintf("3.%d.%d", minor, micro))
			return required.Contains(v)
		})
	}
	for _, python := range tags.Pythons {
		for _, abi := range tags.ABIs {
			first, specific := minorOf(python, "cp3")
			last := first
			if own, ok := minorOf(abi, "cp3"); ok && own != first || !specific && (abi != "none" || !strings.HasPrefix(python, "py3")) {
				continue
			}
			if !specific {
				first, _ = minorOf(python, "py3")
			}
			if !specific || strings.HasPrefix(abi, "abi3") {
				first, last = max(first, cpython.Oldest), max(first, cpython.Newest)
			}
			for minor := first; minor <= last && minor < first+100; minor++ {
				if first == last || admitted(minor) {
					all = append(all, site.Interpreter{Minor: minor, FreeThreaded: strings.HasSuffix(strings.TrimRight(abi, "d"), "t")})
				}
			}
		}
	}
	return all
}

// unservedPython finds a Python that installs the wheel and imports no build of a module.
func unservedPython(builds []nativeFile, pythons []site.Interpreter) Finding {
	served := func(p site.Interpreter) bool {
		return slices.ContainsFunc(builds, func(f nativeFile) bool { return f.LoadedBy(p) })
	}
	i := slices.IndexFunc(pythons, func(p site.Interpreter) bool { return !served(p) })
	if i < 0 {
		return Finding{}
	}
	f := builds[0]
	fault := found("%s installs the wheel, but does not import a module with the suffix %s", pythons[i], text.Word("."+f.Tag+f.Ext))
	// A wheel with a build for each of several Pythons is only behind the newest.
	several := slices.ContainsFunc(builds, func(g nativeFile) bool {
		return !slices.ContainsFunc(pythons, func(p site.Interpreter) bool { return f.LoadedBy(p) && g.LoadedBy(p) })
	})
	behind := i > 1 && several && !pythons[i].FreeThreaded && !slices.ContainsFunc(pythons[i:], served)
	return fault.inMember(f.member, 0).under("native-abi").warningIf(behind)
}
