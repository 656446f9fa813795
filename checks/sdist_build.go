package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// sdistBuildRules are raised by the gate as --deep builds each sdist.
func sdistBuildRules() []Rule {
	return []Rule{{
		ID: ruleid.SdistBuild, Severity: Error,
		Summary: "Each sdist builds alone",
		Doc: "With `--deep`: building a wheel from the sdist, away from the checkout, failed for a cause in the sdist, such as a file that was not packed. " +
			"It also fires if setuptools did not find a listed module, and so built a wheel with no code.",
		Fix: "include in the sdist all that its build reads, declare what the build imports in build-system.requires, and try python -m build",
	}, {
		ID: ruleid.SdistBuildSkipped, Severity: Warning,
		Summary: "This machine can build each sdist",
		Doc: "With `--deep`: the build needs what this machine lacks, such as a compiler, a system library, a download, a wheel of a build requirement, " +
			"another Python or more time than `build_timeout`. That is neither a pass nor a fault.",
		Fix: "install what the build needs on this machine, or waive this rule",
	}, {
		ID: ruleid.SdistWheelDiffers, Severity: Error,
		Summary: "The sdist builds the wheel that is released",
		Doc: "With `--deep`: the wheel built from the sdist has another name or version or, if it is pure, other modules than the release's pure wheel. " +
			"Line ends and version stamps do not count. A difference within a module that the build generates only warns.",
		Fix: "remove build/ and dist/, include every module in the sdist, and build the wheel from the sdist, as python -m build does",
	}}
}
