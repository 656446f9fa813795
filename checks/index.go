package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// indexRules are raised by the gate, with --deep, from what the package index says.
func indexRules() []Rule {
	return []Rule{{
		ID: ruleid.IndexFileExists, Severity: Error,
		Summary: "The index has no other file under the same name",
		Doc:     "With `--deep`: the index has a file of this name with other bytes, yanked or not. The same bytes are fine, so an upload can resume. Not judged under `--trial`.",
		Fix:     "raise the version; to finish an upload that broke off, use the files of the first build",
	}, {
		ID: ruleid.IndexSecondSdist, Severity: Error,
		Summary: "The index has no other sdist of this version",
		Doc:     "With `--deep`: the release already has an sdist under another name, and PyPI takes only one. Not judged under `--trial` or with `index: private`.",
		Fix:     "raise the version, or leave the sdist out",
	}, {
		ID: ruleid.IndexReleaseOld, Severity: Error,
		Summary: "No file is added to an old release",
		Doc: "With `--deep`: this version's first file was uploaded over 14 days ago, and PyPI takes no new file after that. " +
			"It needs an index that gives upload times. Not judged under `--trial` or with `index: private`.",
		Fix: "raise the version",
	}, {
		ID: ruleid.IndexQuota, Severity: Warning,
		Summary: "The project is well within PyPI's quota",
		Doc: "With `--deep`: the project's files, with the new ones, take over 90% of PyPI's default quota of 10 GiB. The index does not say whether a quota was raised. " +
			"It needs an index that gives sizes. Not judged with `index: private`.",
		Fix: "ask PyPI for a higher quota; if the project has one, turn this rule off",
	}, {
		ID: ruleid.IndexDependency, Severity: Warning,
		Summary: "Some release satisfies each dependency",
		Doc: "With `--deep`: neither the index nor the wheelhouse has a version that fits a requirement, for any platform or Python. " +
			"A yanked file counts only for an exact pin. Packages of this release are left to `dependency-sibling`.",
		Fix: "correct the name or the versions, or publish the dependency first",
	}}
}
