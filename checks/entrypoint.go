package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/entrypoints"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

func entryPointRules() []Rule {
	pass := derive(eachSiteTree(checkEntryPoints), siteTrees)
	return []Rule{{
		ID: "entry-point-syntax", Severity: Error,
		Summary: "entry_points.txt is well formed",
		Doc: "Fires when `entry_points.txt` is not UTF-8, is not strict INI with `=`, or repeats a group or a name. PyPI refuses such a wheel. " +
			"It also fires when a command's value is not `module:function`, which pip cannot install. " +
			"In other groups a value that is no object reference only warns, since some plug-in systems give values their own meaning.",
		Fix:    "write each entry once, as name = package.module:object",
		shared: pass,
	}, {
		ID: "entry-point-name", Severity: Error,
		Summary: "A command's name is one that PyPI accepts",
		Doc:     "Fires when a name in `console_scripts` or `gui_scripts` has anything but letters, digits, `_`, `.` and `-`. PyPI refuses such a wheel. For a private index, it fires only on a name that is a path.",
		Fix:     "rename the command",
		shared:  pass,
	}, {
		ID: "entry-point-module", Severity: Error,
		Summary: "The module of each entry point is shipped",
		Doc: "Fires when an entry point names a module that is not in the wheel, in another project's wheel of this release, or in the standard library. " +
			"It only warns where a dependency or an import hook could supply the module. A dependency cannot supply one under the wheel's own regular package, " +
			"nor one that was left behind in the sdist. A plug-in, unlike a command, also only warns if it points into the package's own tests.",
		Fix:   "correct the entry point, or add its module to the wheel",
		check: eachGraph(checkEntryModules), needs: needs(programs),
	}, {
		ID: "entry-point-object", Severity: Error,
		Summary: "The object of each entry point is defined",
		Doc: "Fires when an entry point is `module:name`, and the wheel's module has no such name. In `module:a.b`, only `a` is looked for. " +
			"As in `import-name`, an extension and a module that may make names as it runs are trusted. A plug-in, unlike a command, only warns if it points into the package's own tests.",
		Fix:   "correct the entry point, or define the name",
		check: eachGraph(checkEntryObjects), needs: needs(programs), skip: withoutContents,
	}}
}

func checkEntryPoints(r *release, t *site.Tree) []Finding {
	file, problem := t.EntryPoints()
	if problem != nil {
		return []Finding{found("entry_points.txt %s", problem.Message).under("entry-point-syntax").inMember(t.EntryPointsMember(), problem.Line)}
	}
	var all findingList
	for _, e := range file.Entries {
		add := func(rule string, f Finding) { all.add(f.under(rule).inMember(t.EntryPointsMember(), e.Line)) }
		command := entrypoints.IsScripts(e.Group)
		if (command || e.Group == "DEFAULT" && file.HasScripts) && !entrypoints.ValidScriptName(e.Name) && (!r.PrivateIndex || strings.ContainsAny(e.Name, `/\`)) {
			add("entry-point-name", found(`the command name %s has more than letters, digits, "_", "." and "-"`, text.Quote(e.Name)))
		}
		switch _, object, ok := e.Reference(); {
		case command && (!ok || object == ""):
			add("entry-point-syntax", found("the command %s is %s, which is not module:function", text.Quote(e.Name), text.Quote(e.Value)))
		case !ok:
			add("entry-point-syntax", found("the entry point %s is %s, which is not module or module:object", text.Quote(e.Name), text.Quote(e.Value)).asWarning())
		}
	}
	return all.list()
}

func checkEntryObjects(_ *release, g *site.Graph) []Finding {
	file, _ := g.EntryPoints()
	var all findingList
	for _, e := range file.Entries {
		module, object, ok := e.Reference()
		name, _, _ := strings.Cut(object, ".")
		at := strings.TrimSuffix(site.ModulePath(module), "/__init__")
		if !ok || name == "" || !g.Lacks(at, name) {
			continue
		}
		f := found("the entry point %s needs %s, which the module %s does not define", text.Quote(e.Name), text.Quote(name), text.Quote(module))
		if !entrypoints.IsScripts(e.Group) && site.InTestFolder(at+"/") {
			f = f.asWarning()
		}
		all.add(f.inMember(g.EntryPointsMember(), e.Line))
	}
	return all.list()
}

func checkEntryModules(_ *release, t *site.Graph) []Finding {
	file, _ := t.EntryPoints()
	var all findingList
	for _, e := range file.Entries {
		if module, object, ok := e.Reference(); ok && (object != "" || !entrypoints.IsScripts(e.Group)) {
			if f, missing := missingEntryModule(t, e, module); missing {
				all.add(f.inMember(t.EntryPointsMember(), e.Line))
			}
		}
	}
	return all.list()
}

func missingEntryModule(t *site.Graph, e entrypoints.Entry, module string) (f Finding, missing bool) {
	top, _, _ := strings.Cut(module, ".")
	state, _ := t.Resolve(t.Scan, site.ModulePath(module), site.Origin{})
	if state == site.Shipped || !t.Modules[top].Importable() && site.IsStdlib(top) {
		return f, false
	}
	f = found("the entry point %s needs the module %s, which the wheel does not have", text.Quote(e.Name), text.Quote(module))
	switch {
	case !entrypoints.IsScripts(e.Group) && site.InTestFolder(site.ModulePath(module)+"/") && t.Modules[top].Importable():
		f.Message += "; it is a plug-in for the package's own tests"
		f = f.asWarning()
	case top == "src" && t.Modules[site.ModulePath(strings.TrimPrefix(module, "src."))].Importable():
		f.Message += "; did you mean " + text.Quote(strings.TrimPrefix(module, "src.")) + "?"
	case t.SourceHas(site.ModulePath(module)), t.LeftBehind(top):
		f.Message += ", though the sdist does"
	case state == site.Missing:
	case state == site.Dynamic || slices.ContainsFunc(t.Paths, site.IsPthFile):
		f.Message += "; other code may make it importable"
		f = f.asWarning()
	case t.Wheel.Metadata.Get("Requires-Dist") != "":
		f.Message += "; a dependency may supply it"
		f = f.asWarning()
	}
	return f, true
}
