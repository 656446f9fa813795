package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/tags"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func versionRules() []Rule {
	return []Rule{{
		ID: "version-conflict", Severity: Error,
		Summary: "A release has one version of each package",
		Doc:     "Files of one package have different versions. Either an earlier build is still in the folder, or the wheel and the sdist got their versions in different ways.",
		Fix:     "clear dist/ and build every file from the same commit",
		check:   checkOneVersion,
	}, {
		ID: "version-tag", Severity: Error,
		Summary: "The version that was built is the one that was tagged",
		Doc: "The expected version is `--release-version`, or else the tag's. Tags may look like `v1.2.3`, `1.2.3`, `v1.2.3-rc.1`, " +
			"`pkg==1.2.3`, `pkg-v1.2.3` or `libs/pkg/v1.2.3`. A tag that names a package applies to that package; otherwise one package " +
			"at least must have the version. A local part such as `+cpu` counts only if both sides have one. A tag with no version in it warns. " +
			"So does one such as `v1.2.3-python`, unless no package has its numbers, which blocks.",
		Fix:   "bump the version before tagging, or clear dist/ and build again",
		check: func(r *release) []Finding { return checkTag(r, "give the expected version with --release-version") },
		skip: func(r *release) string {
			return cmp.Or(skipIf(r.Trial && r.ReleaseVersion == "", "this is a trial, so the tag is not judged"),
				skipIf(r.Tag == "" && r.ReleaseVersion == "", "no tag or release version was given, so no version was expected"))
		},
	}, {
		ID: "version-placeholder", Severity: Error,
		Summary: "The name and version are not a build tool's fallback",
		Doc: "A build tool that cannot find the version makes one up: `0.0.0` or `0` (with any `.post` or `.dev` part), `0+unknown`, or " +
			"`0.1.dev1+g1a2b3c4` in a clone without tags. Such a version passes only if the tag or `--release-version` expects it. " +
			"The name `UNKNOWN` always blocks.",
		Fix:   "set the version, or check out with fetch-depth: 0 if it comes from git; if you mean this version, give it with --release-version; if nothing will be published, use --trial",
		check: checkPlaceholders,
		skip: func(r *release) string {
			return skipIf(r.Trial && len(checkPlaceholders(r)) == 0, "this is a trial, so placeholder versions are not judged")
		},
	}, {
		ID: "version-untagged", Severity: Warning,
		Summary: "The version is not a count of commits",
		Doc: "Fires for a version such as `0.1.dev57`, which setuptools-scm and hatch-vcs write when they see no tag, " +
			"unless the tag or `--release-version` expects it.",
		Fix:   "fetch the tags before building; if you mean this version, give it with --release-version",
		check: checkUntaggedVersions,
		skip: func(r *release) string {
			return skipIf(r.Trial, "this is a trial, so placeholder versions are not judged")
		},
	}}
}

// ValidVersion reports whether s is a version as PEP 440 defines it.
//
// Deprecated: It is not part of the rules, and is kept only for compatibility.
func ValidVersion(s string) bool { return pep440.Valid(s) }

// ExpectedVersion returns, in its normal spelling, the version that a release
// should have: releaseVersion, or else the tag's. It is empty if there is none.
func ExpectedVersion(tag, releaseVersion string, packages []Package) string {
	if v, ok := pep440.Parse(cmp.Or(releaseVersion, parseTag(tag, packages).Version)); ok {
		return v.String()
	}
	return ""
}

// TagFindings compares a tag with a release's packages, as version-tag does.
func TagFindings(tag string, packages []Package) []Finding {
	if tag == "" {
		return nil
	}
	findings := checkTag(&release{Input: Input{Tag: tag}, packages: packages}, "give the expected version to check, with --release-version")
	return each.Map(findings, lookup("version-tag").complete)
}

func parseTag(tag string, packages []Package) tags.Tag {
	return tags.Parse(tag, each.Map(packages, func(p Package) tags.Package { return tags.Package(p) }))
}

func checkOneVersion(r *release) []Finding {
	return each.FlatMap(r.projects, func(p *project) []Finding {
		// An invalid version has its own finding.
		builds := each.Filter(p.builds, func(b build) bool { return pep440.Valid(b.Version) })
		if len(builds) < 2 {
			return nil
		}
		versions := listOf(builds, func(b build) string { return text.Word(b.Version) + " (" + listOf(b.archives, showArchive) + ")" })
		return []Finding{found("%s has %d versions, where one was expected: %s", text.Word(builds[0].Name), len(builds), versions)}
	})
}

// checkTag takes the hint that says how to give a version, since that differs by command.
func checkTag(r *release, giveVersion string) []Finding {
	tag, shown := parseTag(r.Tag, r.packages), text.Word(strings.TrimPrefix(r.Tag, "refs/tags/"))
	source := "the tag " + shown
	if r.Trial {
		tag = tags.Tag{}
	}
	if r.ReleaseVersion != "" {
		tag.Version, tag.UnknownPackage, source = r.ReleaseVersion, "", "--release-version"
	}
	want, ok := pep440.Parse(tag.Version)
	switch {
	case !ok && r.ReleaseVersion != "":
		return []Finding{found("--release-version is %s, which is not a version", text.Quote(tag.Version)).withHint("give a PEP 440 version such as 1.2.3")}
	case !ok && tag.Numbers != "" && len(r.packages) > 0 && !slices.ContainsFunc(r.packages, func(p Package) bool { return hasNumbers(p.Version, tag.Numbers) }):
		return []Finding{found("%s says %s, but the release has %s", source, tag.Numbers, listOf(r.packages, showPackage)).
			withHint("bump the version before tagging, or " + giveVersion)}
	case !ok && tag.Numbers != "":
		return []Finding{found("the tag %s does not end in a PEP 440 version, so only its numbers, %s, were checked", shown, tag.Numbers).
			withHint(giveVersion).asWarning()}
	case !ok:
		return []Finding{found("the tag %s has no version in it, so no version was checked", shown).
			withHint(giveVersion).asWarning()}
	case len(r.packages) == 0:
		return nil
	case tag.UnknownPackage != "":
		return []Finding{found("%s is for %s, but the release has %s", source, text.Word(tag.UnknownPackage), listOf(r.packages, showPackage)).
			withHint("build the package that the tag names, or " + giveVersion)}
	}
	bound := each.Filter(r.packages, func(p Package) bool { return tag.Package == "" || pep440.NormalName(p.Name) == tag.Package })
	if slices.ContainsFunc(bound, func(p Package) bool { return fits(p.Version, want) }) {
		return nil
	}
	if len(bound) > 1 {
		return []Finding{found("%s says %s, but the release has %s", source, text.Word(want.String()), listOf(bound, showPackage))}
	}
	f := found("version is %s, but %s says %s", text.Word(bound[0].Version), source, text.Word(want.String()))
	if r.ReleaseVersion != "" {
		f = f.withHint("set the version before building, or clear dist/ and build again; a version that comes from git needs its tag, even a local one, before the build")
	}
	if i := slices.IndexFunc(r.Archives, func(a *dist.Archive) bool { return identity(a).key() == bound[0].key() }); i >= 0 {
		f.File = r.Archives[i].Name
	} else {
		f.Message = text.Word(bound[0].Name) + "'s " + f.Message
	}
	return []Finding{f}
}

// hasNumbers reports whether a version is of this release, whatever follows its numbers.
func hasNumbers(version, numbers string) bool {
	v, ok := pep440.Parse(version)
	want, _ := pep440.Parse(numbers)
	return ok && pep440.Version{Epoch: want.Epoch, Release: v.Release}.Compare(want) == 0
}

// fits leaves out a local part that only one side has: v1.2.3 is the tag of
// 1.2.3+cpu, and v1.2.3+build.7 is that of 1.2.3.
func fits(version string, want pep440.Version) bool {
	v, ok := pep440.Parse(version)
	if len(v.Local) == 0 || len(want.Local) == 0 {
		v, want = v.Public(), want.Public()
	}
	return ok && v.Compare(want) == 0
}

func checkPlaceholders(r *release) []Finding {
	var findings []Finding
	want, expected := pep440.Parse(ExpectedVersion(r.Tag, r.ReleaseVersion, r.packages))
	for _, b := range buildsOf(r.projects) {
		switch v, ok := pep440.Parse(b.Version); {
		case b.Name == "UNKNOWN":
			findings = append(findings, found("the name is UNKNOWN, which setuptools writes when it finds none").inFile(b.archives[0].Name, 0).
				withHint("set the project's name; setuptools reads it from pyproject.toml only from version 61"))
		case ok && !r.Trial && isPlaceholderVersion(v) && (!expected || !fits(b.Version, want)):
			findings = append(findings, found("%s has a version that build tools write when they find none", showPackage(b.Package)).
				inFile(b.archives[0].Name, 0))
		}
	}
	return findings
}

func checkUntaggedVersions(r *release) []Finding {
	want, expected := pep440.Parse(ExpectedVersion(r.Tag, r.ReleaseVersion, r.packages))
	return each.FlatMap(buildsOf(r.projects), func(b build) []Finding {
		v, ok := pep440.Parse(b.Version)
		counted := ok && slices.Equal(v.Release, []pep440.Number{"0", "1"}) && v.PreKind == "" && v.Post == "" && v.Dev != "" && v.Dev != "0"
		// The version of a release's only package is for version-tag to compare.
		judged := expected && (len(r.packages) == 1 || fits(b.Version, want))
		return findingIf(counted && !judged && !isPlaceholderVersion(v),
			found("%s has a version that build tools write when they see no tag", showPackage(b.Package)).inFile(b.archives[0].Name, 0))
	})
}

func skipLocalVersion(r *release) string {
	return cmp.Or(onPrivateIndex(r), skipIf(r.Trial, "this is a trial, so local versions are not judged"))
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

// Prerelease reports whether version is an alpha, beta, candidate or
// development release, as PEP 440 defines them.
//
// Deprecated: It is not part of the rules, and is kept only for compatibility.
func Prerelease(version string) bool {
	v, ok := pep440.Parse(version)
	return ok && v.IsPrerelease()
}

// CompareVersions returns -1, 0 or 1 as a is older than, equal to or newer than
// b. Text that is not a version comes first.
//
// Deprecated: It is not part of the rules, and is kept only for compatibility.
func CompareVersions(a, b string) int { return pep440.Compare(a, b) }
