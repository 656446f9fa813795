package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// deepInstallRules are raised by --deep as it installs each package.
func deepInstallRules() []Rule {
	return []Rule{{
		ID: ruleid.InstallFailed, Severity: Error,
		Summary: "Each package installs and imports",
		Doc: "With `--deep`: in a fresh environment with its declared dependencies, the wheel does not install, a top-level module does not import, " +
			"or an entry point does not load. An import that fails in the same way in the last release only warns, since some plug-ins never import without their host.",
		Fix: "correct the project's files, dependencies or entry points, and build again",
	}}
}
