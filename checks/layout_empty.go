package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func checkEmptyWheel(r *release, t *siteTree) []Finding {
	if slices.ContainsFunc(t.paths, t.holdsCode) || slices.ContainsFunc(t.elsewhere, func(name string) bool { return strings.Contains(name, ".data/scripts/") }) {
		return nil
	}
	bare := len(t.paths)+len(t.elsewhere) == 0
	depends := t.wheel.Metadata.Get("Requires-Dist") != "" || t.wheel.Member(t.entryPointsMember()) != nil
	if t.source != nil {
		sure, unsure := t.unshippedCode(r, bare && !depends)
		if len(sure) > 0 {
			return []Finding{found("the wheel has no code, but the sdist has %s", listOf(sure, text.Quote))}
		}
		if bare && len(unsure) > 0 {
			return []Finding{found("the wheel has no code, though the sdist has %s", listOf(unsure, text.Quote)).asWarning()}
		}
	}
	if !bare || depends {
		return nil
	}
	f := found("the wheel installs no files and has no dependencies")
	if t.source != nil {
		f = f.asWarning()
	}
	return []Finding{f}
}

// holdsCode is false for what only stands in for code, such as an empty
// __init__.py or the version module that a build writes.
func (t *siteTree) holdsCode(name string) bool {
	switch path.Ext(name) {
	case ".py", ".pyw", ".pyc":
		return t.files[name].Size > 0 && !isVersionModule(name)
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
func (t *siteTree) unshippedCode(r *release, useless bool) (sure, unsure []string) {
	hasType := func(ext string) bool {
		return slices.ContainsFunc(t.paths, func(name string) bool { return path.Ext(name) == ext })
	}
	hasData := len(t.elsewhere) > 0 || slices.ContainsFunc(t.paths, func(name string) bool {
		return t.files[name].Size > 0 && strings.Contains(name, "/") && path.Ext(name) != ".py" && path.Base(name) != "py.typed"
	})
	if hasData && hasType(".py") {
		return nil, nil // a package of data
	}
	// A wheel with a purpose of its own may come with code that is not for installing.
	purposeless := !hasData && !hasType(".py") && !hasType(".pyi")
	for _, name := range t.source.paths {
		kind, installed := t.source.classify(name, t.project)
		if kind == noCode || !useless && t.needNotShip(r, name, installed) {
			continue
		}
		top, _, _ := strings.Cut(installed, "/")
		switch {
		case useless, kind == namedCode, kind >= packagedCode && (purposeless || t.modules[top].importable()):
			sure = append(sure, name)
		case kind == looseCode:
			unsure = append(unsure, name)
		}
	}
	return sure, unsure
}

// needNotShip reports whether a module of the sdist is too slight to count, or
// is a dependency's.
func (t *siteTree) needNotShip(r *release, name, installed string) bool {
	if t.source.files[name].Size == 0 && (path.Base(name) == "__init__.py" || t.files[installed] != nil) || isVersionModule(name) {
		return true
	}
	return t.source.inSubproject(name) && installed != name ||
		slices.ContainsFunc(siteSuppliers(r)[installed], func(project string) bool { return t.bringsIn(r, project) }) ||
		namedFrom(installed, func(project string) bool { return project != t.project && t.requirements(r)[project] }) == installed
}

// inSubproject reports whether a file lies in a folder with a build of its own.
func (s *sourceTree) inSubproject(name string) bool {
	parts := strings.SplitN(name, "/", maxNamedDepth)
	for n := 1; n < len(parts); n++ {
		if s.files[strings.Join(parts[:n], "/")+"/pyproject.toml"] != nil {
			return true
		}
	}
	return false
}

// maxNamedDepth is how many folders of a path are searched for a project.
const maxNamedDepth = 8

// A codeKind says how plainly a file of an sdist is meant for installing.
type codeKind uint8

const (
	noCode       codeKind = iota
	looseCode             // a module at the top, or a source to compile
	packagedCode          // in a package where builds look for one
	buriedCode            // it bears the project's name, in some other folder
	namedCode             // it bears that name where builds look for it
)

// classify also returns where a wheel would have the file.
func (s *sourceTree) classify(name, project string) (kind codeKind, installed string) {
	root, rest, _ := strings.Cut(name, "/")
	if root != "src" && root != "lib" && root != "python" || rest == "" {
		root, rest = "", name
	}
	top, _, nested := strings.Cut(rest, "/")
	aside := commonTopLevel(top) == Error && top != "src" || root != "src" && forBuilding(top)
	if slices.Contains([]string{".c", ".cc", ".cpp", ".pyx", ".rs", ".f90"}, path.Ext(name)) && !aside && !besideTheCode(name) {
		return looseCode, rest
	} else if path.Ext(name) != ".py" {
		return noCode, ""
	}
	switch from := namedFrom(name, func(spelt string) bool { return spelt == project }); {
	case from == rest:
		return namedCode, from
	case from != "" && !aside && !vendoredPath(strings.TrimSuffix(name, from)):
		return buriedCode, from
	case aside || besideTheCode(rest) || !importablePath(strings.TrimSuffix(rest, ".py")):
		return noCode, ""
	case root == "src" || s.files[path.Join(root, top, "__init__.py")] != nil:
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
			if wanted(pep440.NormalName(strings.Join(parts[:n], "-"))) && !besideTheCode(strings.Join(parts[n:], "/")) {
				from = rest
			}
		}
		if besideTheCode(top) {
			break
		}
		rest = next
	}
	return from
}

// forBuilding reports whether a name at the top of an sdist serves its build or upkeep.
func forBuilding(top string) bool {
	stem, isModule := strings.CutSuffix(top, ".py")
	switch strings.Trim(stem, "_") {
	case "tools", "ci", "tasks", "versioneer", "fabfile", "toxfile", "dodo", "manage",
		"build", "build_backend", "build_hooks", "build_support", "build_tools", "buildtools", "custom_build":
		return true
	}
	return isModule && pathHasWord(stem, "build", "setup", "hatch")
}
