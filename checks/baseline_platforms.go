package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/internal/text"
)

// An installTarget is a Python and a system, of any version, that can install a file.
type installTarget struct{ python, system string }

func installTargets(b build) map[installTarget]string {
	all := map[installTarget]string{}
	for _, a := range b.archives {
		name, err := parseFilename(a)
		if a.Kind == dist.Sdist {
			all[installTarget{}] = "an sdist"
		} else if err == nil && name.Tags.Count() <= maxWheelTags {
			for _, tag := range name.Tags.Expand() {
				parts := strings.Split(tag, "-")
				for _, system := range baselineSystems(parts[2]) {
					all[installTarget{parts[0] + "-" + parts[1], system}] = tag
				}
			}
		}
	}
	return all
}

func baselineSystems(tag string) []string {
	systems := each.Map(platform.Targets(tag), func(t platform.Target) string { return t.Family + " " + t.Machine })
	if systems == nil {
		return []string{tag}
	}
	return systems
}

func (a installTarget) includes(old installTarget) bool {
	if a == old || a.system == "" || old.system == "" || a.system != old.system && a.system != "any" {
		return a == old
	}
	python, abi, _ := strings.Cut(a.python, "-")
	oldPython, _, _ := strings.Cut(old.python, "-")
	switch {
	case abi == "abi3" && strings.HasPrefix(oldPython, "cp") && !strings.HasSuffix(old.python, "t"):
		return len(python) < len(oldPython) || len(python) == len(oldPython) && python <= oldPython
	case abi == "none" && python == "py3":
		return !strings.HasPrefix(oldPython, "py2") && !strings.HasPrefix(oldPython, "cp2")
	}
	return a.python == old.python
}

func checkBaselinePlatforms(before, now build) []Finding {
	served := slices.Collect(maps.Keys(installTargets(now)))
	lost := map[string]bool{}
	for old, tag := range installTargets(before) {
		if !slices.ContainsFunc(served, func(a installTarget) bool { return a.includes(old) }) {
			lost[tag] = true
		}
	}
	shown := listOf(slices.Sorted(maps.Keys(lost)), func(tag string) string {
		if tag == "an sdist" {
			return tag
		}
		return text.Word(tag)
	})
	return findingIf(len(lost) > 0, found("%s lacks what %s had: %s", showPackage(now.Package), text.Word(before.Version), shown))
}
