package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/each"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

func requireRules() []Rule {
	return []Rule{{
		ID: "require-files", Severity: Error,
		Summary: "The release has every file that the configuration requires",
		Doc:     "Each glob in `require.files` must match the name of one file at least. This catches a job of the build matrix that delivered nothing.",
		Fix:     "check that every build job ran and uploaded its files, or correct require.files",
		check:   checkRequiredFiles,
		skip:    func(r *release) string { return skipIf(len(r.RequireFiles) == 0, "require.files is not set") },
	}, {
		ID: "require-members", Severity: Error,
		Summary: "Each archive has the members that the configuration requires",
		Doc: "Each key of `require.members` must match a file, and in every file that it matches, each of its globs must match a member. " +
			"`*` stays within a folder and `**` crosses folders. A folder counts only if a file is below it. " +
			"An sdist's members match with or without its top folder, and a wheel's also by the path at which they are installed.",
		Fix:   "include the file in the build backend's settings, or correct require.members",
		check: checkRequiredMembers,
		skip:  func(r *release) string { return skipIf(len(r.RequireMembers) == 0, "require.members is not set") },
	}}
}

// requireMatch takes a glob that is not valid to match nothing.
func requireMatch(glob, name string) bool {
	ok, err := doublestar.Match(glob, name)
	return ok && err == nil
}

// requiredArchives returns the files that match, or a finding if none does.
func requiredArchives(r *release, glob string) ([]*dist.Archive, []Finding) {
	matches := each.Filter(r.Archives, func(a *dist.Archive) bool { return requireMatch(glob, a.Name) })
	return matches, findingIf(len(matches) == 0, found("no file matches %s; the release has %s", text.Quote(glob), listOf(r.Archives, showArchive)))
}

func checkRequiredFiles(r *release) []Finding {
	return each.FlatMap(r.RequireFiles, func(glob string) []Finding {
		if slices.ContainsFunc(r.Assets, func(f asset.File) bool { return requireMatch(glob, f.Name) }) {
			return nil
		}
		_, none := requiredArchives(r, glob)
		return none
	})
}

func checkRequiredMembers(r *release) []Finding {
	var findings []Finding
	for _, fileGlob := range slices.Sorted(maps.Keys(r.RequireMembers)) {
		archives, none := requiredArchives(r, fileGlob)
		findings = append(findings, none...)
		for _, a := range archives {
			for _, glob := range r.RequireMembers[fileGlob] {
				if !a.Partial && !hasRequiredMember(a, glob) {
					findings = append(findings, found("no member matches %s, which the configuration requires", text.Quote(glob)).inFile(a.Name, 0))
				}
			}
		}
	}
	return findings
}

func hasRequiredMember(a *dist.Archive, glob string) bool {
	glob = strings.TrimPrefix(glob, "./")
	// A glob names a folder if it ends in a slash or in a plain name: demo/*.so
	// is not met by a folder x.so, nor demo/** by a file demo.
	folder := strings.TrimSuffix(strings.TrimSuffix(glob, "/**"), "/")
	asFile := folder == glob
	asFolder := !asFile || !strings.ContainsAny(glob[strings.LastIndexByte(glob, '/')+1:], "*?[")
	below := folder + "/**/*"
	match := func(name string) bool {
		return asFile && requireMatch(glob, name) || asFolder && requireMatch(below, name)
	}
	return glob != "" && slices.ContainsFunc(a.Members, func(m dist.Member) bool {
		short := strings.TrimPrefix(m.Name, a.Root+"/")
		if a.Kind == dist.Wheel {
			short, _ = site.InstallPath(m.Name)
		}
		return m.Type != dist.Directory && (match(m.Name) || short != m.Name && match(short))
	})
}
