package origin

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/site"
)

// These bound the search for a package that is in no usual place.
const (
	maxSampled    = 200 // files that are looked for in each candidate folder
	maxCandidates = 64
)

// A Member is a file of an archive, by its installed path or its path in an sdist.
type Member struct{ Path, ID string }

// declaredPaths returns where the build files say that an installed path comes from.
func (p *Project) declaredPaths(name string) (paths []string) {
	for _, m := range p.moves {
		if rest, ok := strings.CutPrefix(name, m.to); ok && (m.to == "" || rest == "" || rest[0] == '/') {
			paths = append(paths, path.Join(p.Root, m.from, rest))
		}
	}
	return paths
}

func (p *Project) usualPaths(name string) []string {
	paths := p.declaredPaths(name)
	for _, folder := range []string{"src", "", "lib", "python"} {
		paths = append(paths, path.Join(p.Root, folder, name))
	}
	return paths
}

// InSdist returns the path that a file of an sdist has, or would have, in the commit.
func (p *Project) InSdist(name string) string {
	own := path.Join(p.Root, name)
	if p.has(own) {
		return own
	}
	// Some sdists start above the project's folder, as maturin's do in a workspace.
	above := strings.Contains(name, "/") && p.has(name) && (p.Backend == "maturin" || strings.HasPrefix(name, p.Root+"/"))
	for _, declared := range p.declaredPaths(name) {
		if !p.IsProject(site.Parent(declared)) && p.has(declared) {
			return declared
		}
	}
	if above {
		return name
	}
	return own
}

// InWheel returns the path that each installed file has, or would have, in the
// commit, and the folders of the commit that its packages come from.
func (p *Project) InWheel(members []Member) (paths map[string]string, packages []string) {
	paths = make(map[string]string, len(members))
	for unit, files := range Units(members) {
		place := p.place(unit, files)
		for _, m := range files {
			name, declared := below(place, m.Path[len(unit):]), p.declaredPaths(m.Path)
			if i := slices.IndexFunc(declared, p.has); i >= 0 && !p.hasContent(name, m.ID) {
				name = declared[i]
			}
			paths[m.Path] = name
		}
		if place != p.Root && slices.ContainsFunc(files, func(m Member) bool { return path.Ext(m.Path) == ".py" }) {
			packages = append(packages, place)
		}
	}
	return paths, packages
}

// below is path.Join for a clean place, and a clean rest that is empty or starts with a slash.
func below(place, rest string) string {
	if place == "" || place == "." {
		return strings.TrimPrefix(rest, "/")
	}
	return place + rest
}

func (x *Index) hasContent(name, id string) bool { return x.has(name) && x.ByPath[name].ID == id }

// Units groups files by their outermost package, which may lie in a namespace.
// Others go by their top folder, or stand alone.
func Units(members []Member) map[string][]Member {
	packages, units := map[string]bool{}, map[string][]Member{}
	for _, m := range members {
		if folder, ok := strings.CutSuffix(m.Path, "/__init__.py"); ok {
			packages[folder] = true
		}
	}
	unitOf := func(m Member) string {
		unit, _, _ := strings.Cut(m.Path, "/")
		for folder := site.Parent(m.Path); folder != ""; folder = site.Parent(folder) {
			if packages[folder] {
				unit = folder
			}
		}
		return unit
	}
	// A unit's members mostly follow each other, and then need no copy.
	for len(members) > 0 {
		unit, n := unitOf(members[0]), 1
		for n < len(members) && unitOf(members[n]) == unit {
			n++
		}
		if units[unit] == nil {
			units[unit] = members[:n:n]
		} else {
			units[unit] = append(units[unit], members[:n]...)
		}
		members = members[n:]
	}
	return units
}

// place returns the folder or file of the commit that a unit comes from. A usual
// place wins, so that a tracked copy of other code cannot vouch for the build.
func (p *Project) place(unit string, files []Member) string {
	best := func(places []string, sample int) (found string, most int) {
		for _, place := range places {
			if place != "" && place != "." && !p.has(place) && len(p.Below(place)) == 0 {
				continue
			}
			n := 0
			for i := 0; i < len(files); i += 1 + len(files)/sample {
				if name := below(place, files[i].Path[len(unit):]); p.has(name) {
					n++
				}
			}
			if n > most {
				found, most = place, n
			}
		}
		return found, most
	}
	usual := p.usualPaths(unit)
	if place, n := best(usual, len(files)+1); n > 0 {
		return place
	}
	if i := slices.IndexFunc(usual, func(place string) bool { return p.UnknownAt(place) != "" }); i >= 0 {
		return usual[i]
	}
	// An even sample of the names, so that the order of members decides nothing.
	files = slices.SortedFunc(slices.Values(files), func(a, b Member) int { return cmp.Compare(a.Path, b.Path) })
	var others []string
	namesakes := p.byBase()[path.Base(unit)]
	for _, place := range namesakes[:min(len(namesakes), 16*maxCandidates)] {
		folder, ok := strings.CutSuffix("/"+place, "/"+unit)
		// What lies in a package is not installed at the top.
		if folder = strings.TrimPrefix(folder, "/"); ok && !site.IsTestOrDoc(p.Relative(folder)) && !p.has(folder+"/__init__.py") {
			others = append(others, place)
		}
	}
	slices.SortStableFunc(others, func(a, b string) int { return len(p.Relative(a)) - len(p.Relative(b)) })
	others = others[:min(len(others), maxCandidates)]
	for _, m := range files[:min(len(files), maxCandidates)] {
		if f := p.ByID()[m.ID]; f != nil && path.Ext(m.Path) == ".py" && m.Path != unit {
			if place, ok := strings.CutSuffix("/"+f.Path, m.Path[len(unit):]); ok {
				others = append(others, strings.TrimPrefix(place, "/"))
			}
		}
	}
	// A script may compute package_dir.
	for _, folder := range []string{"src", "lib"} {
		if p.Has(folder+"/__init__.py") && !strings.HasSuffix(unit, ".py") {
			others = append(others, path.Join(p.Root, folder))
		}
	}
	if place, n := best(others, maxSampled); n > 0 {
		return place
	}
	if len(p.Below(path.Join(p.Root, "src"))) > 0 || len(p.declaredPaths(unit)) > 0 {
		return usual[0]
	}
	return path.Join(p.Root, unit)
}

// Elsewhere returns the commit's file for a script, header or data file that
// is installed outside site-packages: the only one in the project with its name.
func (p *Project) Elsewhere(name string) string {
	paths := p.byBase()[path.Base(name)]
	var found []string
	for _, candidate := range paths[:min(len(paths), maxCandidates)] {
		if p.has(candidate) && (p.Root == "" || strings.HasPrefix(candidate, p.Root+"/")) && !site.IsTestOrDoc(p.Relative(candidate)) {
			found = append(found, candidate)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return path.Join(p.Root, name)
}
