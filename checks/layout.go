package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func layoutRules() []Rule {
	return append([]Rule{{
		ID:      "wheel-empty",
		Summary: "A wheel holds the project's code",
		Doc: "Fires when a wheel has no code though its sdist has some, or when it has no files, no dependencies and no sdist to explain that. " +
			"It only warns when the sdist has no code either, or when a wheel with dependencies leaves out only loose scripts or sources to compile. " +
			"Metapackages, and wheels of only stubs, data, programs or a `.pth` file, are valid, but empty files, stubs, a version module or a `.pth` file do not stand in for the sdist's code. " +
			"An sdist's build scripts, tests and documentation do not count as its code, nor does that of a dependency or of a subfolder with its own `pyproject.toml`.",
		Fix:      "tell the build backend where the package is, and build again",
		Severity: Error,
		check:    eachSiteTree(checkEmptyWheel),
	}, {
		ID:       "typed-marker",
		Summary:  "A py.typed in the sdist's package is in the wheel too",
		Doc:      "Fires when a package has `py.typed` in the sdist but not in the wheel. Without it, type checkers ignore the installed package's annotations.",
		Fix:      "add py.typed to the package data, and build again",
		Severity: Error,
		check:    eachSiteTree(checkTypedMarker),
	}, {
		ID:      "files-left-out",
		Summary: "The files of the sdist's package are in the wheel",
		Doc: "Fires when a package's folder in the sdist has modules or data that no wheel has. " +
			"Tests, documentation, hidden files, build files and the sources of compiled code are not expected in a wheel.",
		Fix:      "if the package needs them when it runs, add them to its packages or package data",
		Severity: Warning,
		check:    eachSiteTree(checkLeftOut),
	}, {
		ID:      "top-level-name",
		Summary: "A wheel installs no top-level tests, docs or the like",
		Doc: "Fires when a wheel installs a top-level name such as `tests`, `docs`, `examples`, `src`, `build` or `setup.py`, unless that is the project's own name. " +
			"All projects share one `site-packages`, so such files overwrite each other and hide the user's own. " +
			"Names that may be meant, such as `utils`, `app` or `demo_tests`, only warn.",
		Fix:      "exclude it from package discovery, or move it into the package",
		Severity: Error,
		check:    eachSiteTree(checkTopLevelNames),
	}, {
		ID:       "wheel-bytecode",
		Summary:  "A wheel holds no bytecode",
		Doc:      "Fires when a wheel has `.pyc` or `.pyo` files. Installers compile their own, and packed ones suit one Python version and may be stale.",
		Fix:      "build from a clean checkout, or exclude __pycache__",
		Severity: Warning,
		check:    eachSiteTree(checkBytecode),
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

func checkTopLevelNames(_ *release, t *siteTree) []Finding {
	var all []Finding
	seen := map[string]bool{}
	for _, name := range t.paths {
		top, _, _ := strings.Cut(name, "/")
		severity := commonTopLevel(top)
		if severity == "" || seen[top] || pep440.NormalName(strings.TrimSuffix(top, ".py")) == t.project || strings.HasPrefix(t.home, top+"/") {
			continue
		}
		seen[top] = true
		f := found("the wheel installs %s at the top of site-packages, where it collides with other projects", text.Quote(top))
		f.Severity = severity
		all = append(all, f.inMember(t.files[name].Name, 0))
	}
	return all
}

func checkBytecode(_ *release, t *siteTree) []Finding {
	var names []string
	for _, name := range slices.Concat(t.paths, t.elsewhere) {
		if strings.HasSuffix(name, ".pyc") || strings.HasSuffix(name, ".pyo") {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []Finding{found("the wheel has bytecode: %s", listOf(names, text.Quote))}
}
