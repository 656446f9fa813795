// Package site models what a wheel installs into site-packages: its modules, the
// sdist that they came from, the release's other wheels, and what imports what.
// Paths have slashes, and a module's has no suffix. It makes no findings.
package site

import (
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/entrypoints"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/pep440"
)

// A Tree is what a wheel puts into site-packages.
type Tree struct {
	Wheel   *dist.Archive           // or the sdist, if Unbuilt is set
	Project string                  // the normal name
	Home    string                  // the package below a namespace that has that name, if any
	Paths   []string                // of its files, sorted
	Files   map[string]*dist.Member // by path
	// Modules is keyed by path with no suffix, such as demo/core, and has every
	// folder too.
	Modules   map[string]*Module
	Elsewhere []string // the members installed as scripts, headers or data
	Compiled  bool     // it has an extension module
	Source    *Source  // the sdist of the same version, if any
	Unbuilt   *Source  // all of the sdist, if the tree is only the package in it

	// These are computed on first use.
	Suppliers     func() map[string][]string // for each module and file, up to two projects that have it
	Requirements  func() map[string]bool     // the normal names of its dependencies
	installedWith func() map[string]bool
	sourceFolders func() map[string]string

	byProject map[string]*Tree // one wheel of each project in the release
}

// A Package is a project's normal name and version.
type Package struct{ Name, Version string }

// Trees returns a tree for each wheel that was listed in full.
func Trees(archives []*dist.Archive, packageOf func(*dist.Archive) Package) []*Tree {
	sources := map[Package]*Source{}
	for _, a := range archives {
		if a.Kind == dist.Sdist && !a.Partial && a.Root != "" {
			sources[packageOf(a)] = newSourceTree(a)
		}
	}
	var trees []*Tree
	byProject := map[string]*Tree{}
	suppliers := sync.OnceValue(func() map[string][]string { return findSuppliers(trees) })
	for _, a := range archives {
		if a.Kind == dist.Wheel && !a.Partial && a.Metadata != nil {
			t := newTree(a, packageOf(a).Name)
			t.addWheel()
			t.Source, t.Suppliers, t.byProject = sources[packageOf(a)], suppliers, byProject
			trees, byProject[t.Project] = append(trees, t), t
		}
	}
	return trees
}

// A Module is a module, a package or a plain folder.
type Module struct {
	Source                 *dist.Member // its .py or __init__.py
	Binary, stub           bool         // it has an extension or a .pyc; it has a .pyi
	folder, RegularPackage bool
}

// Importable reports whether an import would find m, which may be nil.
func (m *Module) Importable() bool { return m != nil && (m.Source != nil || m.Binary || m.folder) }

func newTree(a *dist.Archive, project string) *Tree {
	t := &Tree{Wheel: a, Project: project, Files: make(map[string]*dist.Member, len(a.Members)), Modules: map[string]*Module{}}
	t.Requirements = sync.OnceValue(t.readRequirements)
	t.installedWith = sync.OnceValue(t.findInstalledWith)
	t.sourceFolders = sync.OnceValue(t.findSourceFolders)
	return t
}

func (t *Tree) addWheel() {
	for i := range t.Wheel.Members {
		m := &t.Wheel.Members[i]
		name := m.Name
		top, _, nested := strings.Cut(name, "/")
		if m.Type == dist.Directory || nested && strings.HasSuffix(top, ".dist-info") {
			continue
		}
		if scheme, rest, inData := SplitData(name); inData {
			if name = rest; scheme != "purelib" && scheme != "platlib" {
				t.Elsewhere = append(t.Elsewhere, m.Name)
				continue
			}
		}
		if t.Files[name] == nil {
			t.Paths = append(t.Paths, name)
		}
		t.Files[name] = m
		t.addModule(name, m)
	}
	slices.Sort(t.Paths)
	t.findHome()
}

func (t *Tree) findHome() {
	for name, m := range t.Modules {
		if len(name) == len(t.Project) && strings.Contains(name, "/") && m.Importable() && pep440.NormalName(Dotted(name)) == t.Project {
			t.Home = max(t.Home, name)
		}
	}
}

// Split divides a path into the package that users import, and the rest. In the
// project acme-data, the words of acme/data say nothing of what a module is for.
func (t *Tree) Split(name string) (top, below string) {
	if rest, ok := strings.CutPrefix(name, t.Home); ok && t.Home != "" && (rest == "" || rest[0] == '/') {
		return t.Home, strings.TrimPrefix(rest, "/")
	}
	top, below, _ = strings.Cut(name, "/")
	return top, below
}

func (t *Tree) module(name string) *Module {
	if t.Modules[name] == nil {
		t.Modules[name] = new(Module)
	}
	return t.Modules[name]
}

func (t *Tree) addModule(name string, member *dist.Member) {
	if strings.Contains(name, "__pycache__/") {
		return
	}
	folder := Parent(name)
	// No real tree is this deep, and each level costs memory.
	if strings.Count(folder, "/") > 64 {
		return
	}
	for dir := folder; dir != "" && !t.module(dir).folder; dir = Parent(dir) {
		t.Modules[dir].folder = true
	}
	base := name[strings.LastIndexByte(name, '/')+1:]
	stem, suffix, _ := strings.Cut(base, ".")
	extension := strings.HasSuffix(base, ".so") || strings.HasSuffix(base, ".pyd") || strings.HasSuffix(base, ".fwork")
	if stem == "" || !extension && suffix != "py" && suffix != "pyw" && suffix != "pyc" && suffix != "pyi" {
		return
	}
	key := name[:len(name)-len(suffix)-1]
	if stem == "__init__" && folder != "" {
		key = folder
	}
	m := t.module(key)
	switch {
	case suffix == "pyi":
		m.stub = true
		return
	case extension || suffix == "pyc":
		m.Binary, t.Compiled = true, t.Compiled || extension
	case m.Source == nil || stem == "__init__": // a package hides a module
		m.Source = member
	}
	m.RegularPackage = m.RegularPackage || stem == "__init__"
}

// EntryPointsMember returns the name that entry_points.txt has in the wheel.
func (t *Tree) EntryPointsMember() string { return t.Wheel.Root + "/entry_points.txt" }

// EntryPoints returns the wheel's entry points, or what is wrong with their file.
func (t *Tree) EntryPoints() (entrypoints.File, *entrypoints.Problem) {
	if m := t.Wheel.Member(t.EntryPointsMember()); m != nil && m.Read {
		return entrypoints.Parse(m.Content)
	}
	return entrypoints.File{}, nil
}

func (t *Tree) entryModules(plugins bool) []string {
	var modules []string
	points, _ := t.EntryPoints()
	for _, e := range points.Entries {
		if module, _, ok := e.Reference(); ok && (plugins || entrypoints.IsScripts(e.Group)) {
			modules = append(modules, strings.TrimSuffix(ModulePath(module), "/__init__"))
		}
	}
	return modules
}

// SameCode reports whether two wheels have the same modules, and say the same of
// them, as one project's wheels for several platforms mostly do.
func (t *Tree) SameCode(other *Tree) bool {
	if t.Wheel.Root != other.Wheel.Root || t.Project != other.Project || t.Source != other.Source || t.Compiled != other.Compiled {
		return false
	}
	for _, field := range []string{"Version", "Requires-Python", "Requires-Dist", "Import-Name", "Import-Namespace"} {
		if !slices.Equal(t.Wheel.Metadata.All(field), other.Wheel.Metadata.All(field)) {
			return false
		}
	}
	return sameMember(t.Wheel.Member(t.EntryPointsMember()), other.Wheel.Member(t.EntryPointsMember())) &&
		t.modulesAreIn(other) && other.modulesAreIn(t) && slices.Equal(each.Filter(t.Paths, IsPthFile), each.Filter(other.Paths, IsPthFile))
}

func (t *Tree) modulesAreIn(other *Tree) bool {
	for name, m := range t.Modules {
		twin := other.Modules[name]
		if twin == nil && m.Source == nil && !IsImportable(name) { // such as a bundled library
			continue
		}
		if twin == nil || !sameMember(m.Source, twin.Source) || *m != (Module{m.Source, twin.Binary, twin.stub, twin.folder, twin.RegularPackage}) {
			return false
		}
	}
	return true
}

func sameMember(a, b *dist.Member) bool {
	return a == b || a != nil && b != nil && a.Name == b.Name && a.Read == b.Read && a.SHA256 == b.SHA256
}

// OwnsFolder tells the wheel's own packages from a namespace that it shares.
func (t *Tree) OwnsFolder(folder string) bool {
	for ; folder != ""; folder = Parent(folder) {
		if m := t.Modules[folder]; m != nil && (m.RegularPackage || pep440.NormalName(Dotted(folder)) == t.Project) {
			return true
		}
	}
	return false
}
