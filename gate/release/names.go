package release

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// isDistribution reports whether an installer could take an asset for a Python
// distribution. A release may hold other archives, like tool-linux-386.tar.gz.
func isDistribution(name string, record *evidence.Record) bool {
	name = strings.ToLower(name)
	if strings.HasSuffix(name, ".whl") || strings.HasSuffix(name, ".egg") {
		return true
	}
	if _, _, version := dist.ParseName(name); strings.Contains(version, ".") && pep440.Valid(version) {
		return true
	}
	return slices.ContainsFunc(record.Predicate.Packages, func(p checks.Package) bool { return sdistVersion(name, p.Name) != "" })
}

// ofVersion reports whether an installer could take a file on a package's page
// for this version of it.
func ofVersion(name string, pkg checks.Package) bool {
	version := versionOnPage(name, pkg.Name)
	return version != "" && pep440.Equal(version, pkg.Version)
}

// localVersions warns of each file such as 1.0+cpu, which an installer prefers when asked for 1.0.
func localVersions(page []index.File, pkg checks.Package) (findings []checks.Finding) {
	for _, file := range page {
		if public, _, local := strings.Cut(versionOnPage(file.Name, pkg.Name), "+"); local && pep440.Equal(public, pkg.Version) {
			f := auditFinding(ruleid.CandidateChanged, file.Name, "it was not checked, but an installer that is asked for %s==%s may prefer this local version", pkg.Name, pkg.Version)
			f.Severity = checks.Warning
			findings = append(findings, f)
		}
	}
	return findings
}

// versionOnPage returns the version that an installer reads in a file's name, or "".
func versionOnPage(name, project string) string {
	name = strings.ToLower(name)
	_, _, version := dist.ParseName(name)
	if loose := sdistVersion(name, project); loose != "" {
		version = loose
	} else if parts := strings.Split(strings.TrimSuffix(name, ".egg"), "-"); strings.HasSuffix(name, ".egg") && len(parts) > 1 {
		version = parts[1]
	}
	return version
}

func isPrerelease(version string) bool {
	v, ok := pep440.Parse(version)
	return ok && v.IsPrerelease()
}

// sdistVersion returns the version that pip reads in the lower-case name of an
// archive of project, or "". It is all that follows the project's name, so to
// pip demo-1.0-1.tar is demo 1.0.post1.
func sdistVersion(name, project string) string {
	noSeparators := strings.NewReplacer("-", "", "_", "", ".", "")
	for suffix := range strings.FieldsSeq(".tar.gz .zip .tgz .tbz .txz .tlz .tar .tar.bz2 .tar.xz .tar.lz .tar.lzma") {
		stem, isArchive := strings.CutSuffix(name, suffix)
		if !isArchive || len(stem) > 255 {
			continue
		}
		for i := range len(stem) {
			if stem[i] != '-' || !strings.EqualFold(noSeparators.Replace(stem[:i]), noSeparators.Replace(project)) {
				continue
			}
			version, python, _ := strings.Cut(stem[i+1:], "-py")
			if strings.Trim(python, "0123456789.") == "" && pep440.Valid(version) {
				return version
			}
		}
	}
	return ""
}
