package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/entrypoints"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/text"
)

// offeredEntries describes the wheels' commands and plug-ins, and says whether all could be read.
func offeredEntries(wheels []*site.Tree) (all map[string]bool, known bool) {
	all, known = map[string]bool{}, true
	command := func(name string) {
		for _, suffix := range []string{".exe", ".bat", ".cmd"} {
			name = strings.TrimSuffix(name, suffix)
		}
		all["the command "+text.Quote(name)] = true
	}
	for _, t := range wheels {
		file, problem := t.EntryPoints()
		known = known && problem == nil
		for _, e := range file.Entries {
			if entrypoints.IsScripts(e.Group) {
				command(e.Name)
			} else {
				all["the plug-in "+text.Quote(e.Name)+" of "+text.Quote(e.Group)] = true
			}
		}
		for _, member := range t.Elsewhere {
			if scheme, name, _ := site.SplitData(member); scheme == "scripts" {
				command(name)
			}
		}
	}
	return all, known
}

func checkBaselineEntryPoints(_ *release, c wheelChange) []Finding {
	old, _ := offeredEntries(c.oldWheels)
	now, known := offeredEntries(c.wheels)
	gone := slices.DeleteFunc(slices.Sorted(maps.Keys(old)), func(entry string) bool { return now[entry] })
	if len(gone) == 0 || len(c.wheels) == 0 || !known {
		return nil
	}
	brought, _ := offeredEntries(each.Filter(c.all, func(t *site.Tree) bool { return c.wheels[0].BringsIn(t.Project) }))
	gone = slices.DeleteFunc(gone, func(entry string) bool { return brought[entry] })
	return findingIf(len(gone) > 0, found("%s lacks what %s had: %s", showPackage(c.now.Package), text.Word(c.before.Version), listOf(gone, func(s string) string { return s })))
}

// A startupHook is the same in two releases if it is the same module, or a .pth file that runs the same code.
type startupHook struct {
	module string
	code   [32]byte
}

// startupHookAt returns the hook that an installed file is, or the zero value.
func startupHookAt(r *release, t *site.Tree, name string) startupHook {
	if site.IsPthFile(name) {
		if code, status := facts.PthCode.Of(r.scope, t.Wheel, t.Files[name]); status == facts.Computed {
			return startupHook{code: *code}
		} else if status == facts.TooLarge {
			return startupHook{code: t.Files[name].SHA256}
		}
	}
	for _, module := range []string{"sitecustomize", "usercustomize"} {
		if rest, ok := strings.CutPrefix(name, module); ok && t.Modules[module] != nil && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "/__init__.")) {
			return startupHook{module: module}
		}
	}
	return startupHook{}
}

func checkBaselineHooks(r *release, c wheelChange) []Finding {
	if len(c.oldWheels) == 0 {
		return nil // an sdist does not say what it installs
	}
	known := map[startupHook]bool{{}: true}
	for _, t := range c.oldWheels {
		for _, name := range t.Paths {
			known[startupHookAt(r, t, name)] = true
		}
	}
	var all findingList
	for _, t := range c.wheels {
		for _, name := range t.Paths {
			if !known[startupHookAt(r, t, name)] {
				f := found("the file runs code whenever Python starts, which %s did not run", text.Word(c.before.Version))
				all.add(f.inFile(t.Wheel.Name, 0).inMember(t.Files[name].Name, 0))
			}
		}
	}
	return all.list()
}
