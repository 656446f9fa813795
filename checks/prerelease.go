package checks

import "github.com/skillgate/skillgate/internal/pep440"

// Prerelease reports whether version is an alpha, beta, candidate or
// development release, as PEP 440 defines them.
func Prerelease(version string) bool {
	v, ok := pep440.Parse(version)
	return ok && v.IsPrerelease()
}

// CompareVersions returns -1, 0 or 1 as a is older than, equal to or newer than
// b. Text that is no version comes first.
func CompareVersions(a, b string) int { return pep440.Compare(a, b) }
