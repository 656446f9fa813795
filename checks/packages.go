package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
)

// Packages returns the candidate's distinct packages and versions, sorted. They
// are spelled as in the metadata or, failing that, as in the file name.
func Packages(archives []*dist.Archive) []Package {
	return packagesOf(groupProjects(archives))
}

// A project is all the archives of one package.
type project struct {
	key    string  // the normal name
	builds []build // oldest first; a valid release has one
}

// A build is the archives of one version of a package.
type build struct {
	Package
	archives []*dist.Archive
}

func buildsOf(projects []*project) []build {
	return each.FlatMap(projects, func(p *project) []build { return p.builds })
}

func packagesOf(projects []*project) []Package {
	// Never nil, so that JSON has a list.
	return append([]Package{}, each.Map(buildsOf(projects), func(b build) Package { return b.Package })...)
}

func groupProjects(archives []*dist.Archive) []*project {
	groups := map[Package][]*dist.Archive{}
	for _, a := range archives {
		if p := identity(a); p.Name != "" {
			groups[p.key()] = append(groups[p.key()], a)
		}
	}
	var projects []*project
	byName := map[string]*project{}
	for key, group := range groups {
		p := byName[key.Name]
		if p == nil {
			p = &project{key: key.Name}
			byName[key.Name], projects = p, append(projects, p)
		}
		readable := slices.IndexFunc(group, func(a *dist.Archive) bool { return a.Metadata != nil })
		p.builds = append(p.builds, build{identity(group[max(readable, 0)]), group})
	}
	slices.SortFunc(projects, func(a, b *project) int { return cmp.Compare(a.key, b.key) })
	for _, p := range projects {
		slices.SortFunc(p.builds, func(a, b build) int { return pep440.Compare(a.Version, b.Version) })
	}
	return projects
}

// identity returns the package that an archive holds.
func identity(a *dist.Archive) Package {
	return Package{cmp.Or(header(a, "Name"), a.Project), cmp.Or(header(a, "Version"), a.Version)}
}

// key is the same for every spelling of a package and its version.
func (p Package) key() Package {
	return Package{pep440.NormalName(p.Name), pep440.Key(p.Version)}
}

// header returns a metadata field's first value without spaces around it, or "".
func header(a *dist.Archive, name string) string { return strings.TrimSpace(a.Metadata.Get(name)) }

// fieldsNamed returns each use of a field, with its line. m may be nil.
func fieldsNamed(m *dist.Metadata, name string) []dist.Field {
	if m == nil {
		return nil
	}
	return each.Filter(m.Fields, func(f dist.Field) bool { return strings.EqualFold(f.Name, name) })
}
