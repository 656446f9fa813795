package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/distname"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

const (
	pypiFileSize = 100 << 20
	// PyPI stores FILE.metadata beside a wheel, and file systems take 255 bytes.
	pypiWheelNameLength = 255 - len(".metadata")
)

func filenameRules() []Rule {
	return []Rule{{
		ID: "filename-invalid", Severity: Error,
		Summary: "Installers can read the file's name",
		Doc: "A wheel is named `NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl`, and an sdist `NAME-VERSION.tar.gz`. " +
			"A build tag begins with a digit, and no part holds a control character, a slash or a backslash.",
		Fix:   "keep the name that the build backend gave the file",
		check: eachArchive(checkFilenameValid),
	}, {
		ID: "filename-policy", Severity: Error,
		Summary: "The file's name is spelled as PyPI demands",
		Doc: "PyPI wants the package in lower case with `_` for each run of `-`, `_` and `.`, and an sdist's version in its normal spelling. " +
			"A wheel's `.dist-info` folder must be spelled exactly as in the file name, which may have up to 246 bytes. A private index lifts this rule.",
		Fix:   "build again with a current build backend; setuptools writes such names from version 75.8.1",
		check: eachArchive(checkFilenamePolicy), skip: onPrivateIndex,
	}, {
		ID: "filename-platform", Severity: Error,
		Summary: "A wheel's platform tags are ones that PyPI and installers take",
		Doc: "PyPI refuses tags such as `linux_x86_64`; a private index lifts that. A tag that no installer chooses, such as `macosx_11_3_arm64` " +
			"or a misspelling of a known tag, always blocks. A system, version or architecture that may be newer than this gate warns.",
		Fix:   "build for a supported platform, or correct the tag with python -m wheel tags",
		check: eachWheel(checkFilenamePlatforms),
	}, {
		ID: "upload-size", Severity: Warning,
		Summary: "A file is within PyPI's default size limit",
		Doc:     "PyPI refuses a file above 100 MiB unless the project's limit was raised, which the gate cannot know. A private index lifts this rule.",
		Fix:     "make the file smaller, or ask PyPI for a higher limit and turn this rule off",
		check:   eachArchive(checkUploadSize), skip: onPrivateIndex,
	}, {
		ID: "upload-duplicate", Severity: Error,
		Summary: "A release has one sdist, and no file under two names",
		Doc:     "PyPI refuses a second sdist of one version, and bytes that it already has under another name. A private index lifts this rule.",
		Fix:     "remove one of the two; to give a wheel more tags, use python -m wheel tags",
		check:   checkUploadDuplicates, skip: onPrivateIndex,
	}, {
		ID: "name-reserved", Severity: Warning,
		Summary: "A new package is not named after a standard-library module",
		Doc: "PyPI refuses to create a project with such a name. Older projects keep theirs, so this warns, " +
			"and not for a package that is in the baseline. A private index lifts this rule.",
		Fix:   "choose another name, or turn this rule off if the project is already on PyPI",
		needs: needs(baselinePairs),
		check: checkReservedNames, skip: onPrivateIndex,
	}}
}

func parseFilename(a *dist.Archive) (distname.Name, error) {
	if strings.ContainsFunc(a.Name, func(r rune) bool { return r < ' ' || r == 0x7f || r == '/' || r == '\\' }) {
		return distname.Name{}, fmt.Errorf("%s holds a control character, a slash or a backslash", text.Quote(a.Name))
	}
	if a.Kind == dist.Wheel {
		return distname.ParseWheel(a.Name)
	}
	return distname.ParseSdist(a.Name)
}

func checkFilenameValid(r *release, a *dist.Archive) []Finding {
	_, err := parseFilename(a)
	// A name without its parts, or whose fault is the metadata's, has its own finding.
	return findingIf(err != nil && len(checkFileName(r, a)) == 0 && pep440.Valid(identity(a).Version), found("the file name is not valid: %v", err))
}

func checkFilenamePolicy(r *release, a *dist.Archive) []Finding {
	name, err := parseFilename(a)
	version, ok := pep440.Parse(identity(a).Version)
	if err != nil || !ok || len(checkFileName(r, a)) > 0 {
		return nil
	}
	project := strings.ReplaceAll(pep440.NormalName(name.Project), "-", "_")
	want := project + "-" + version.String() + ".tar.gz"
	if a.Kind == dist.Wheel {
		want = project + strings.TrimPrefix(a.Name, name.Project)
	}
	switch root := a.Project + "-" + a.Version + ".dist-info"; {
	case a.Name != want:
		return []Finding{found("PyPI refuses this spelling of the file name; expected %s", text.Word(want))}
	case a.Kind != dist.Wheel:
	case a.Root != "" && a.Root != root:
		return []Finding{found("the metadata is in %s, but PyPI looks in %s", text.Quote(a.Root), text.Quote(root))}
	case len(a.Name) > pypiWheelNameLength:
		return []Finding{found("the file name has %d bytes; expected at most %d", len(a.Name), pypiWheelNameLength).withHint("give the wheel fewer tags")}
	}
	return nil
}

func checkFilenamePlatforms(r *release, a *dist.Archive) []Finding {
	name, _ := parseFilename(a)
	var findings []Finding
	for _, tag := range name.Tags.Platforms {
		switch verdict, meant := platform.Judge(tag); {
		case verdict == platform.Mistaken && meant != "":
			findings = append(findings, found("no installer chooses the platform tag %s; did you mean %s?", text.Word(tag), text.Word(meant)))
		case verdict == platform.Mistaken:
			findings = append(findings, found("no installer chooses the platform tag %s; expected one such as manylinux_2_28_x86_64, macosx_11_0_arm64 or win_amd64", text.Word(tag)))
		case r.PrivateIndex:
		case verdict == platform.Refused && strings.HasPrefix(tag, "linux_"):
			findings = append(findings, found("PyPI refuses the platform tag %s; expected a manylinux or musllinux tag", text.Word(tag)).
				withHint("run auditwheel repair on the wheel and publish only its output, or set index: private; to try a build that stays on this machine, use --report-only"))
		case verdict == platform.Refused:
			findings = append(findings, found("PyPI refuses the platform tag %s", text.Word(tag)))
		case verdict == platform.Unknown:
			findings = append(findings, found("the platform tag %s is not one that PyPI is known to take", text.Word(tag)).
				withHint("if the tag is new, try an upload to TestPyPI first").asWarning())
		}
	}
	return findings
}

func checkUploadSize(_ *release, a *dist.Archive) []Finding {
	return findingIf(a.Size > pypiFileSize, found("the file has %d bytes, above PyPI's default limit of 100 MiB (%d)", a.Size, pypiFileSize))
}

func checkUploadDuplicates(r *release) []Finding {
	var findings []Finding
	byDigest, sdists := map[string]string{}, map[Package]string{}
	for _, a := range r.Archives {
		p := identity(a)
		if first, ok := byDigest[a.SHA256]; ok {
			findings = append(findings, found("the file has the same bytes as %s, so PyPI would refuse it", text.Word(first)).inFile(a.Name, 0))
			continue
		}
		byDigest[a.SHA256] = a.Name
		if a.Kind != dist.Sdist || p.Name == "" {
			continue
		}
		if first, ok := sdists[p.key()]; ok {
			findings = append(findings, found("%s already has the sdist %s; expected one", showPackage(p), text.Word(first)).inFile(a.Name, 0))
		}
		sdists[p.key()] = a.Name
	}
	return findings
}

func checkReservedNames(r *release) []Finding {
	reserved := each.Filter(r.projects, func(p *project) bool {
		samePackage := func(pair baselinePair) bool { return pair.now.key().Name == p.key }
		return pep440.ValidName(p.key) && site.IsStdlibProject(p.key) && (r.Baseline == nil || !slices.ContainsFunc(baselinePairs.get(r), samePackage))
	})
	return each.Map(reserved, func(p *project) Finding {
		return found("%s is the name of a standard-library module, which PyPI refuses for a new project", text.Word(p.builds[0].Name))
	})
}
