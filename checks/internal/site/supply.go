package site

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/pep440"
)

// unlikeNames has well-known projects whose modules are not named after them.
var unlikeNames = map[string]string{
	"beautifulsoup4": "bs4", "biopython": "bio", "djangorestframework": "rest_framework",
	"matplotlib": "mpl_toolkits pylab", "mysqlclient": "mysqldb", "opencv": "cv2", "pillow": "pil",
	"protobuf": "google", "googleapis": "google", "pygobject": "gi", "pymongo": "bson gridfs", "pymupdf": "fitz",
	"pyobjc": "appkit foundation quartz", "pywin32": "pythoncom pywintypes", "scikit-image": "skimage",
	"scikit-learn": "sklearn", "setuptools": "distutils pkg_resources",
}

// resembles is a loose test of whether a project, by its normal name, has a top-level module.
func resembles(project, module string) bool {
	module = strings.ToLower(strings.Trim(module, "_"))
	family, _, _ := strings.Cut(project, "-")
	if slices.Contains(strings.Fields(unlikeNames[project]+" "+unlikeNames[family]), module) {
		return true
	}
	p, m := strings.ReplaceAll(project, "-", ""), strings.ReplaceAll(module, "_", "")
	stem := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(p, "python"), "python"), "py"), "py")
	return strings.Contains(p, m) || len(stem) > 2 && strings.Contains(m, stem)
}

// DeclaresAll reports whether the metadata has every dependency. An sdist's may
// leave them to the build.
func (t *Tree) DeclaresAll() bool {
	if t.Unbuilt == nil {
		return true
	}
	meta := t.Wheel.Metadata
	return pep440.Compare(meta.Get("Metadata-Version"), "2.2") >= 0 && (meta.Get("Requires-Dist") != "" || !t.IsDynamic("Requires-Dist"))
}

// IsDynamic reports whether an sdist leaves a field of the metadata to the build.
func (t *Tree) IsDynamic(field string) bool {
	return t.Unbuilt != nil && slices.ContainsFunc(t.Wheel.Metadata.All("Dynamic"), func(name string) bool { return strings.EqualFold(name, field) })
}

// Declared reports whether the wheel, or something that it declares, seems to have a
// top-level module. What another wheel of the release has is known, not guessed.
func (t *Tree) Declared(top string) bool {
	if t.has(top) || t.Unbuilt != nil && slices.ContainsFunc([]string{"", "src/", "lib/", "python/"}, func(base string) bool { return t.Unbuilt.hasModule(base + top) }) {
		return true
	}
	for name := range t.installedWith() {
		if sibling := t.byProject[name]; sibling.has(top) || sibling.dependencyResembles(top) {
			return true
		}
	}
	return t.dependencyResembles(top)
}

func (t *Tree) dependencyResembles(top string) bool {
	return t.requires(func(name string) bool { return t.byProject[name] == nil && resembles(name, top) })
}

// has also takes the word of the metadata (PEP 794).
func (t *Tree) has(top string) bool {
	return t.Modules[top].Importable() || slices.ContainsFunc(slices.Concat(t.Wheel.Metadata.All("Import-Name"), t.Wheel.Metadata.All("Import-Namespace")), func(name string) bool {
		return name[:strings.IndexAny(name+";", ".; ")] == top
	})
}

// Vendors reports whether the wheel has a copy of a top-level module, which its code may put on the path.
func (g *Graph) Vendors(top string) bool {
	return slices.ContainsFunc(g.Names, func(name string) bool {
		return strings.HasSuffix(name, "/"+top) && IsVendored(name) && !g.Modules[Parent(name)].RegularPackage
	})
}

// HasBackport reports whether a dependency is named after a standard module, as
// graphlib-backport and legacy-cgi are.
func (t *Tree) HasBackport(top string) (declared, sameName bool) {
	sameName = t.has(top) || t.siblingHas(top) || t.requires(func(name string) bool {
		return !strings.HasPrefix(name, "backports-") && (couldBeNamedFor(name, pep440.NormalName(top)) || slices.Contains(strings.Fields(unlikeNames[name]), top))
	})
	return sameName || t.Requirements()["backports-"+top], sameName
}

// IsHost reports whether the wheel is a plug-in for a module, which is then
// installed first: it has an entry point in that module's group, or its name begins so.
func (t *Tree) IsHost(top string) bool {
	host := pep440.NormalName(top)
	points, _ := t.EntryPoints()
	for _, e := range points.Entries {
		if strings.HasPrefix(pep440.NormalName(e.Group), host) {
			return true
		}
	}
	return strings.HasPrefix(t.Project, host) && t.byProject[host] == nil
}

// Unexplained returns those of the dependencies that resemble nothing that the wheel
// imports. Each is there for a reason, which may be a module of some other name.
func (g *Graph) Unexplained(dependencies []string) []string {
	tops := map[string]bool{}
	for _, name := range g.Names {
		for _, imp := range g.Scan(g.Modules[name]).Imports {
			if top, _, _ := strings.Cut(imp.Module, "."); imp.Level == 0 && g.Modules[top] == nil && !IsStdlib(top) {
				tops[top] = true
			}
		}
	}
	return slices.DeleteFunc(dependencies, func(project string) bool {
		for top := range tops {
			if resembles(project, top) {
				return true
			}
		}
		return g.byProject[project] != nil
	})
}

// SeemsNamedForProject is NamedForProject for a loose likeness, as of yaml to PyYAML.
func (t *Tree) SeemsNamedForProject(module string) bool {
	return t.NamedForProject(module) || resembles(t.Project, strings.ReplaceAll(module, "/", ""))
}

// NamedAfter is a strict test of whether a project, by its normal name, has a top-level module.
func NamedAfter(project, top string) bool {
	family, _, _ := strings.Cut(project, "-")
	return couldBeNamedFor(project, pep440.NormalName(top)) && resembles(project, top) ||
		slices.Contains(strings.Fields(unlikeNames[project]+" "+unlikeNames[family]), strings.ToLower(top))
}
