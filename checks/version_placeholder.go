package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/pep440"
)

func placeholderRule() Rule {
	return Rule{
		ID: "version-placeholder", Severity: Error,
		Summary: "The name and version are not a build tool's fallback",
		Doc: "A build tool that cannot find the version makes one up: `0.0.0` or `0` (with any `.post` or `.dev` part), `0+unknown`, or " +
			"`0.1.dev1+g1a2b3c4` in a clone without tags. Such a version passes only if the tag or `--release-version` expects it. " +
			"The name `UNKNOWN` always blocks.",
		Fix:   "set the version, or check out with fetch-depth: 0 if it comes from git; if you mean this version, give it with --release-version",
		check: checkPlaceholders,
	}
}

func checkPlaceholders(r *release) []Finding {
	var findings []Finding
	want, expected := pep440.Parse(ExpectedVersion(r.Tag, r.ReleaseVersion, r.packages))
	for _, p := range r.projects {
		for _, b := range p.builds {
			switch v, ok := pep440.Parse(b.Version); {
			case b.Name == "UNKNOWN":
				findings = append(findings, found("the name is UNKNOWN, which setuptools writes when it finds none").inFile(b.archives[0].Name, 0).
					withHint("set the project's name; setuptools reads it from pyproject.toml only from version 61"))
			case ok && isPlaceholderVersion(v) && (!expected || !fits(b.Version, want)):
				findings = append(findings, found("%s has a version that build tools write when they find none", showPackage(b.Package)).inFile(b.archives[0].Name, 0))
			}
		}
	}
	return findings
}

func isPlaceholderVersion(v pep440.Version) bool {
	if v.PreKind != "" || v.Epoch != "" && v.Epoch != "0" {
		return false
	}
	if !slices.ContainsFunc(v.Release, func(n pep440.Number) bool { return n != "0" }) {
		return true
	}
	// setuptools-scm counts commits from 0.1 when it sees no tag, and a shallow
	// clone has one. Other numbers with no commit after them may be a person's.
	fromGit := len(v.Local) > 0 && strings.HasPrefix(v.Local[0], "g")
	return slices.Equal(v.Release, []pep440.Number{"0", "1"}) && v.Post == "" && (v.Dev == "1" || v.Dev != "" && fromGit)
}
