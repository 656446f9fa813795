package checks

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func packedRules() []Rule {
	return []Rule{{
		ID: "release-empty", Severity: Error,
		Summary: "A release with an sdist has code or a dependency",
		Doc: "Fires when a package has no dependency, its wheels, if any, install nothing, and its sdist has only build files, tests and documentation. " +
			"Data, stubs and sources in any language count as code.",
		Fix:   "tell the build backend where the package is, and build again",
		check: checkEmptyReleases, needs: needs(siteTrees),
	}, {
		ID: "packed-venv", Severity: Error,
		Summary: "A distribution holds no virtual environment",
		Doc: "Fires when a folder has a `site-packages` and is a virtual environment: it has `pyvenv.cfg`, an activation script or `conda-meta`, or a name such as `.venv`. " +
			"Those in test folders do not count.",
		Fix:   "exclude the folder, or move it out of the project, and build again",
		check: eachArchive(checkVirtualEnvironments),
	}, {
		ID: "packed-leftover", Severity: Warning,
		Summary: "A distribution holds no leftovers of editors, merges or git",
		Doc:     "Fires for files such as `a.py~`, `.a.py.swp`, `#a.py#`, `a.py.bak`, `a.py.orig`, `a.py.rej` and `a_BACKUP_123.py`, and for a `.git` folder, except in test folders.",
		Fix:     "delete them, or build from a clean checkout",
		check:   eachArchive(checkLeftovers),
	}}
}

func checkEmptyReleases(r *release) []Finding {
	installs := map[*dist.Archive]bool{}
	for _, t := range siteTrees.get(r) {
		installs[t.Wheel] = len(t.Paths)+len(t.Elsewhere) > 0 || t.Wheel.Member(t.EntryPointsMember()) != nil
	}
	return each.FlatMap(buildsOf(r.projects), func(b build) []Finding {
		sdist := slices.IndexFunc(b.archives, func(a *dist.Archive) bool { return a.Kind == dist.Sdist })
		useful := slices.ContainsFunc(b.archives, func(a *dist.Archive) bool {
			if a.Partial || !fieldsReadable(a) || header(a, "Requires-Dist") != "" || installs[a] {
				return true
			}
			return a.Kind == dist.Sdist && slices.ContainsFunc(a.Members, func(m dist.Member) bool {
				return m.Type != dist.Directory && isSdistContent(memberPath(a, m.Name), pep440.NormalName(b.Name))
			})
		})
		if sdist < 0 || useful {
			return nil
		}
		return []Finding{found("%s has no code and no dependencies, so it installs nothing", showPackage(b.Package)).inFile(b.archives[sdist].Name, 0)}
	})
}

// isSdistContent reports whether a file of an sdist could give a user anything.
func isSdistContent(name, project string) bool {
	top, _, nested := strings.Cut(name, "/")
	stem := strings.ToLower(strings.TrimSuffix(top, path.Ext(top)))
	switch {
	case strings.Contains(name, ".egg-info/"):
		return path.Base(name) == "requires.txt" // where older setuptools lists the dependencies
	case strings.HasPrefix(project+"-", pep440.NormalName(stem)+"-") && (nested || path.Ext(top) == ".py"):
		return true
	case strings.HasPrefix(top, "."), site.IsTestOrDoc(top), stem == "licenses":
		return false
	}
	return nested || !slices.Contains([]string{".md", ".rst", ".txt", ".toml", ".cfg", ".ini", ".in", ".lock"}, path.Ext(top)) &&
		!slices.Contains([]string{"pkg-info", "readme", "license", "licence", "copying", "notice", "authors", "changelog", "changes", "makefile", "noxfile", "versioneer"}, stem)
}

// memberPath returns a member's name below an sdist's top folder.
func memberPath(a *dist.Archive, name string) string {
	if a.Kind == dist.Sdist {
		return strings.TrimPrefix(name, a.Root+"/")
	}
	return name
}

var sitePackages = regexp.MustCompile(`^(.*?/)??(?:lib(?:64)?/(?:python|pypy)[\d.t]*|Lib)/site-packages/`)

// virtualEnvironments returns the folder of each, with a final slash.
func virtualEnvironments(a *dist.Archive) (folders []string) {
	seen := map[string]bool{}
	for i := range a.Members {
		name := a.Members[i].Name
		if !strings.Contains(name, "/site-packages/") {
			continue
		}
		match := sitePackages.FindStringSubmatch(name)
		if match == nil || seen[match[1]] {
			continue
		}
		folder := match[1]
		seen[folder] = true
		// A backend that packs only modules leaves the other marks behind.
		marks := []string{"pyvenv.cfg", "bin/activate", "bin/activate_this.py", "Scripts/activate", "Scripts/activate_this.py", "conda-meta/history"}
		marked := slices.ContainsFunc(marks, func(mark string) bool { return a.Member(folder+mark) != nil })
		if (marked || site.HasWord(strings.ReplaceAll(path.Base(folder), ".", "_"), "venv", "env", "virtualenv")) && !site.InTestFolder(memberPath(a, folder)) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func checkVirtualEnvironments(_ *release, a *dist.Archive) []Finding {
	folders := virtualEnvironments(a)
	return findingIf(len(folders) > 0, found("a virtual environment was packed: %s",
		listOf(folders, func(folder string) string { return text.Quote(path.Clean(memberPath(a, folder))) })))
}

var mergeToolCopy = regexp.MustCompile(`[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d{3,}(?:\.\w+)?$`)

func isLeftover(base string) bool {
	switch path.Ext(base) {
	case ".orig":
		return base != "Cargo.toml.orig" && base != "package.json.orig" // the builds of cargo and JupyterLab write these
	case ".rej", ".bak":
		return true
	case ".swp", ".swo":
		return base[0] == '.'
	}
	return strings.HasSuffix(base, "~") || strings.HasPrefix(base, ".#") || base[0] == '#' && strings.HasSuffix(base, "#") ||
		strings.ContainsAny(base, "AE") && mergeToolCopy.MatchString(base)
}

func checkLeftovers(_ *release, a *dist.Archive) []Finding {
	var names, repositories []string
	for i := range a.Members {
		switch name := memberPath(a, a.Members[i].Name); {
		case a.Members[i].Type == dist.Directory:
		case isLeftover(path.Base(name)) && !site.InTestFolder(name):
			names = append(names, name)
		case (name == ".git/HEAD" || strings.HasSuffix(name, "/.git/HEAD")) && !site.InTestFolder(name):
			repositories = append(repositories, site.Parent(name))
		}
	}
	return append(findingIf(len(names) > 0, found("files that an editor or a merge left were packed: %s", listOf(names, text.Quote))),
		findingIf(len(repositories) > 0, found("a git repository was packed, and would publish its history: %s", listOf(repositories, text.Quote)).
			withHint("exclude the folder, and build again"))...)
}
