package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func layoutRules() []Rule {
	return append([]Rule{{
		ID: "wheel-empty", Severity: Error,
		Summary: "A wheel holds the project's code",
		Doc: "Fires when a wheel has no code though its sdist has some, or when it has no files, no dependencies and no sdist to explain that. " +
			"It only warns when the sdist has other files but no code, or when a wheel with dependencies leaves out only loose scripts or sources to compile. " +
			"Metapackages, and wheels of only stubs, data, programs or a `.pth` file, are valid, but empty files, stubs, a version module or a `.pth` file do not stand in for the sdist's code. " +
			"An sdist's build scripts, tests and documentation do not count as its code, nor does that of a dependency or of a subfolder with its own `pyproject.toml`.",
		Fix:   "tell the build backend where the package is, and build again",
		check: eachSiteTree(checkEmptyWheel), needs: needs(siteTrees),
	}, {
		ID: "typed-marker", Severity: Error,
		Summary: "A py.typed in the sdist's package is in the wheel too",
		Doc:     "Fires when a package has `py.typed` in the sdist but not in the wheel. Without it, type checkers ignore the installed package's annotations.",
		Fix:     "add py.typed to the package data, and build again",
		check:   eachSiteTree(checkTypedMarker), needs: needs(siteTrees),
	}, {
		ID: "files-left-out", Severity: Warning,
		Summary: "The files of the sdist's package are in the wheel",
		Doc: "Fires when a package's folder in the sdist has modules or data that no wheel has. " +
			"Tests, documentation, hidden files, build files and the sources of compiled code are not expected in a wheel.",
		Fix:   "if the package needs them when it runs, add them to its packages or package data",
		check: eachSiteTree(checkLeftOut), needs: needs(siteTrees, lostFiles),
	}, {
		ID: "top-level-name", Severity: Error,
		Summary: "A wheel installs no top-level tests, docs or the like",
		Doc: "Fires when a wheel installs a top-level name such as `tests`, `docs`, `examples`, `src`, `build` or `setup.py`, unless that is the project's own name. " +
			"All projects share one `site-packages`, so such files overwrite each other and hide the user's own. " +
			"Names that may be meant, such as `utils`, `app` or `demo_tests`, only warn.",
		Fix:   "exclude it from package discovery, or move it into the package",
		check: eachSiteTree(checkTopLevelNames), needs: needs(siteTrees),
	}, {
		ID: "wheel-bytecode", Severity: Warning,
		Summary: "A wheel holds no bytecode",
		Doc:     "Fires when a wheel has `.pyc` or `.pyo` files. Installers compile their own, and packed ones suit one Python version and may be stale.",
		Fix:     "build from a clean checkout, or exclude __pycache__",
		check:   eachSiteTree(checkBytecode), needs: needs(siteTrees),
	}}, entryPointRules()...)
}

// commonTopLevel returns how bad a name is in site-packages, or "" if it is fine.
func commonTopLevel(name string) Severity {
	switch strings.ToLower(name) {
	case "test", "tests", "testing", "unittests", "unit_tests", "integration_tests", "doc", "docs", "documentation", "example", "examples",
		"samples", "benchmark", "benchmarks", "src", "build", "dist", "scripts", "venv", ".venv", ".tox", ".nox", ".eggs", ".git", ".github",
		"node_modules", "htmlcov", "e2e", "testdata", "test_data", "demos", "tutorials", "notebooks",
		"tests_unit", "tests_integration", "functional_tests", "e2e_tests", "test.py", "tests.py", "setup.py", "conftest.py", "noxfile.py":
		return Error
	case "app", "cli", "data", "lib", "tools", "util", "utils", "utils.py", "__init__.py":
		return Warning
	}
	if strings.HasPrefix(name, "test_") || strings.HasPrefix(name, "tests_") || strings.HasSuffix(name, "_tests") {
		return Warning
	}
	return ""
}

func checkTopLevelNames(_ *release, t *site.Tree) []Finding {
	var all []Finding
	seen := map[string]bool{}
	for _, folder := range virtualEnvironments(t.Wheel) {
		seen[path.Clean(folder)] = true // packed-venv says so
	}
	for _, name := range t.Paths {
		top, _, _ := strings.Cut(name, "/")
		severity := commonTopLevel(top)
		if severity == "" || seen[top] || pep440.NormalName(strings.TrimSuffix(top, ".py")) == t.Project || strings.HasPrefix(t.Home, top+"/") {
			continue
		}
		seen[top] = true
		f := found("the wheel installs %s at the top of site-packages, where it collides with other projects", text.Quote(top))
		f.Severity = severity
		all = append(all, f.inMember(t.Files[name].Name, 0))
	}
	return all
}

func checkBytecode(_ *release, t *site.Tree) []Finding {
	names := each.Filter(slices.Concat(t.Paths, t.Elsewhere), func(name string) bool { return path.Ext(name) == ".pyc" || path.Ext(name) == ".pyo" })
	return findingIf(len(names) > 0, found("the wheel has bytecode: %s", listOf(names, text.Quote)))
}

// siteTrees is what each wheel installs.
var siteTrees = derive(func(r *release) []*site.Tree {
	return site.Trees(r.Archives, func(a *dist.Archive) site.Package { return site.Package(identity(a).key()) })
})

// eachSiteTree is eachWheel for a check of what the wheel installs.
func eachSiteTree(check func(*release, *site.Tree) []Finding) func(*release) []Finding {
	return func(r *release) []Finding {
		return slices.Concat(inParallel(siteTrees.get(r), func(t *site.Tree) []Finding { return inArchive(t.Wheel, check(r, t)) })...)
	}
}

func checkEmptyWheel(_ *release, t *site.Tree) []Finding {
	if installsCode(t) {
		return nil
	}
	bare := len(t.Paths)+len(t.Elsewhere) == 0
	depends := t.Wheel.Metadata.Get("Requires-Dist") != "" || t.Wheel.Member(t.EntryPointsMember()) != nil
	if t.Source != nil {
		sure, unsure := unshippedCode(t, bare && !depends)
		if len(sure) > 0 {
			return []Finding{found("the wheel has no code, but the sdist has %s", listOf(sure, text.Quote))}
		}
		if bare && len(unsure) > 0 {
			return []Finding{found("the wheel has no code, though the sdist has %s", listOf(unsure, text.Quote)).asWarning()}
		}
	}
	f := found("the wheel installs no files and has no dependencies")
	if t.Source != nil {
		if !slices.ContainsFunc(t.Source.Paths, func(name string) bool { return isSdistContent(name, t.Project) }) {
			return nil // release-empty says so
		}
		f = f.asWarning()
	}
	return findingIf(bare && !depends, f)
}

// isCode is false for what only stands in for code, such as an empty
// __init__.py or the version module that a build writes.
func isCode(t *site.Tree, name string) bool {
	switch path.Ext(name) {
	case ".py", ".pyw", ".pyc":
		return t.Files[name].Size > 0 && !isVersionModule(name)
	case ".so", ".pyd", ".dll", ".dylib", ".exe":
		return true
	}
	return false
}

func isVersionModule(name string) bool {
	return slices.Contains([]string{"version", "about"}, strings.Trim(strings.TrimSuffix(path.Base(name), ".py"), "_"))
}

// unshippedCode returns the sdist's files that look meant for a wheel which has
// no code. If it is useless as it stands, any code counts.
func unshippedCode(t *site.Tree, useless bool) (sure, unsure []string) {
	hasType := func(ext string) bool {
		return slices.ContainsFunc(t.Paths, func(name string) bool { return path.Ext(name) == ext })
	}
	hasData := len(t.Elsewhere) > 0 || slices.ContainsFunc(t.Paths, func(name string) bool {
		return t.Files[name].Size > 0 && strings.Contains(name, "/") && path.Ext(name) != ".py" && path.Base(name) != "py.typed"
	})
	if hasData && hasType(".py") {
		return nil, nil // a package of data
	}
	// A wheel with a purpose of its own may come with code that is not for installing.
	noOwnContent := !hasData && !hasType(".py") && !hasType(".pyi")
	for _, name := range t.Source.Paths {
		kind, installed := classify(t.Source, name, t.Project)
		if kind == noCode || !useless && mayBeLeftOut(t, name, installed) {
			continue
		}
		top, _, _ := strings.Cut(installed, "/")
		switch {
		case useless, kind == namedCode, kind >= packagedCode && (noOwnContent || t.Modules[top].Importable()):
			sure = append(sure, name)
		case kind == looseCode:
			unsure = append(unsure, name)
		}
	}
	return sure, unsure
}

// mayBeLeftOut reports whether a module of the sdist is too trivial to count, or
// is a dependency's.
func mayBeLeftOut(t *site.Tree, name, installed string) bool {
	if t.Source.Files[name].Size == 0 && (path.Base(name) == "__init__.py" || t.Files[installed] != nil) || isVersionModule(name) {
		return true
	}
	return inSubproject(t.Source, name) && installed != name ||
		slices.ContainsFunc(t.Suppliers()[installed], func(project string) bool { return t.BringsIn(project) }) ||
		namedFrom(installed, func(project string) bool { return project != t.Project && t.Requirements()[project] }) == installed
}

// inSubproject reports whether a file lies in a folder with a build of its own.
func inSubproject(s *site.Source, name string) bool {
	parts := strings.SplitN(name, "/", maxNamedDepth)
	for n := 1; n < len(parts); n++ {
		if s.Files[strings.Join(parts[:n], "/")+"/pyproject.toml"] != nil {
			return true
		}
	}
	return false
}

// maxNamedDepth is how many folders of a path are searched for a project.
const maxNamedDepth = 8

// A codeKind says how clearly a file of an sdist is meant for installing.
type codeKind uint8

const (
	noCode       codeKind = iota
	looseCode             // a module at the top, or a source to compile
	packagedCode          // in a package where builds look for one
	nestedCode            // it has the project's name, in some other folder
	namedCode             // it has that name where builds look for it
)

// classify also returns where a wheel would have the file.
func classify(s *site.Source, name, project string) (kind codeKind, installed string) {
	root, rest, _ := strings.Cut(name, "/")
	if root != "src" && root != "lib" && root != "python" || rest == "" {
		root, rest = "", name
	}
	top, _, nested := strings.Cut(rest, "/")
	excluded := commonTopLevel(top) == Error && top != "src" || root != "src" && isBuildTooling(top)
	if slices.Contains([]string{".c", ".cc", ".cpp", ".pyx", ".rs", ".f90"}, path.Ext(name)) && !excluded && !site.IsTestOrDoc(name) {
		return looseCode, rest
	} else if path.Ext(name) != ".py" {
		return noCode, ""
	}
	switch from := namedFrom(name, func(candidate string) bool { return candidate == project }); {
	case from == rest:
		return namedCode, from
	case from != "" && !excluded && !site.IsVendored(strings.TrimSuffix(name, from)):
		return nestedCode, from
	case excluded || site.IsTestOrDoc(rest) || !site.IsImportable(strings.TrimSuffix(rest, ".py")):
		return noCode, ""
	case root == "src" || s.Files[path.Join(root, top, "__init__.py")] != nil:
		return packagedCode, rest
	case !nested:
		return looseCode, rest
	}
	return noCode, ""
}

// namedFrom returns the end of a module's path, from the last folder where it
// spells a wanted project's normal name, as demo/a.py and acme/demo/a.py may.
func namedFrom(name string, wanted func(project string) bool) (from string) {
	for rest, nested, depth := name, true, 0; nested && depth < maxNamedDepth; depth++ {
		var top, next string
		top, next, nested = strings.Cut(rest, "/")
		parts := strings.SplitN(strings.TrimSuffix(rest, ".py"), "/", 5)
		for n := 1; n <= len(parts); n++ {
			if wanted(pep440.NormalName(strings.Join(parts[:n], "-"))) && !site.IsTestOrDoc(strings.Join(parts[n:], "/")) {
				from = rest
			}
		}
		if site.IsTestOrDoc(top) {
			break
		}
		rest = next
	}
	return from
}

// isBuildTooling reports whether a name at the top of an sdist is for building or maintaining it.
func isBuildTooling(top string) bool {
	stem, isModule := strings.CutSuffix(top, ".py")
	switch strings.Trim(stem, "_") {
	case "tools", "ci", "tasks", "versioneer", "fabfile", "toxfile", "dodo", "manage",
		"build", "build_backend", "build_hooks", "build_support", "build_tools", "buildtools", "custom_build":
		return true
	}
	return isModule && site.HasWord(stem, "build", "setup", "hatch")
}

func checkTypedMarker(_ *release, t *site.Tree) []Finding {
	var all []Finding
	for _, name := range t.LeftOut() {
		folder := site.Parent(name)
		_, below := t.Split(folder)
		if path.Base(name) != "py.typed" || !t.Modules[folder].Importable() || site.IsTestOrDoc(below) {
			continue
		}
		marked := false
		for dir := folder; dir != ""; dir = site.Parent(dir) {
			marked = marked || t.Files[dir+"/py.typed"] != nil
		}
		if !marked && !site.IsVendored(below) {
			all = append(all, found("the sdist has %s, but the wheel does not, so type checkers will ignore the package", text.Quote(name)))
		}
	}
	return all
}

func checkLeftOut(r *release, t *site.Tree) []Finding {
	names := slices.DeleteFunc(t.LeftOut(), func(name string) bool {
		if _, lost := slices.BinarySearch(lostFiles.get(r)[t.Wheel].files, name); lost {
			return true
		}
		_, below := t.Split(name)
		stem, isModule := strings.CutSuffix(name, ".py")
		compiled := isModule && t.Modules[strings.TrimSuffix(stem, "/__init__")] != nil && t.Modules[strings.TrimSuffix(stem, "/__init__")].Binary
		// What only another platform's wheel has was left out on purpose.
		return compiled || site.IsTestOrDoc(below) || onlyForBuilding(below) || len(t.Suppliers()[name]) > 0 || !t.OwnsFolder(site.Parent(name))
	})
	return findingIf(len(names) > 0, found("the sdist's package has files that the wheel lacks: %s", listOf(names, text.Quote)))
}

// onlyForBuilding reports whether a file in a package is of no use once installed.
func onlyForBuilding(name string) bool {
	base := strings.ToLower(path.Base(name))
	if strings.Contains("/"+name, "/.") || strings.Contains(name, ".egg-info/") || strings.Contains("/"+name, "/src/") || strings.Contains(name, "node_modules/") {
		return true
	}
	switch path.Ext(base) {
	case ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".m", ".mm", ".cu", ".cuh", ".s", ".asm", ".i", ".def",
		".pyx", ".pxd", ".pxi", ".tp", ".in", ".src", ".f", ".f90", ".f95", ".pyf", ".rs", ".go", ".proto", ".cmake", ".mk",
		".o", ".a", ".so", ".pyd", ".dll", ".dylib", ".pyc", ".pyo", ".po", ".pot", ".md", ".rst", ".orig", ".bak", ".patch":
		return true
	}
	return strings.HasPrefix(base, "readme") || slices.Contains([]string{
		"py.typed", "meson.build", "cmakelists.txt", "makefile", "build", "build.bazel", "cargo.toml", "cargo.lock", "ruff.toml",
	}, base)
}
