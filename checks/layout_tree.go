package checks

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
)

// A siteTree is what a wheel puts into site-packages.
type siteTree struct {
	wheel   *dist.Archive
	project string                  // the normal name
	home    string                  // the package below a namespace that bears that name, if any
	paths   []string                // of its files, sorted
	files   map[string]*dist.Member // by path
	// modules is keyed by path with no suffix, such as demo/core, and has every
	// folder too.
	modules   map[string]*siteModule
	elsewhere []string // the members installed as scripts, headers or data
	compiled  bool     // it has an extension module
	source    *sourceTree
}

// A siteModule is a module, a package or a mere folder.
type siteModule struct {
	source                 *dist.Member // its .py or __init__.py
	binary, stub           bool         // it has an extension or a .pyc; it has a .pyi
	folder, regularPackage bool
}

func (m *siteModule) importable() bool { return m != nil && (m.source != nil || m.binary || m.folder) }

// siteTrees has a tree for each wheel that was listed in full.
func siteTrees(r *release) []*siteTree {
	return once(r, "site trees", func(r *release) []*siteTree {
		sources := map[Package]*sourceTree{}
		for _, a := range r.Archives {
			if a.Kind == dist.Sdist && !a.Partial && a.Root != "" {
				sources[identity(a).key()] = newSourceTree(a)
			}
		}
		trees := []*siteTree{}
		for _, a := range r.Archives {
			if a.Kind == dist.Wheel && !a.Partial && a.Metadata != nil {
				t := newSiteTree(a)
				t.source = sources[identity(a).key()]
				trees = append(trees, t)
			}
		}
		return trees
	})
}

// eachSiteTree is eachWheel for a check of what the wheel installs.
func eachSiteTree(check func(*release, *siteTree) []Finding) func(*release) []Finding {
	return func(r *release) []Finding {
		return slices.Concat(inParallel(siteTrees(r), func(t *siteTree) (all []Finding) {
			for _, f := range check(r, t) {
				f.File = t.wheel.Name
				all = append(all, f)
			}
			return all
		})...)
	}
}

func newSiteTree(a *dist.Archive) *siteTree {
	t := &siteTree{wheel: a, project: identity(a).key().Name, files: make(map[string]*dist.Member, len(a.Members)), modules: map[string]*siteModule{}}
	for i := range a.Members {
		m := &a.Members[i]
		name := m.Name
		top, rest, nested := strings.Cut(name, "/")
		if m.Type == dist.Directory || nested && strings.HasSuffix(top, ".dist-info") {
			continue
		}
		if nested && strings.HasSuffix(top, ".data") {
			var scheme string
			if scheme, name, _ = strings.Cut(rest, "/"); scheme != "purelib" && scheme != "platlib" {
				t.elsewhere = append(t.elsewhere, m.Name)
				continue
			}
		}
		if t.files[name] == nil {
			t.paths = append(t.paths, name)
		}
		t.files[name] = m
		t.addModule(name, m)
	}
	slices.Sort(t.paths)
	for name, m := range t.modules {
		if len(name) == len(t.project) && strings.Contains(name, "/") && m.importable() && pep440.NormalName(dottedModule(name)) == t.project {
			t.home = max(t.home, name)
		}
	}
	return t
}

// split parts a path into the package that users import, and the rest. In the
// project acme-data, the words of acme/data say nothing of what a module is for.
func (t *siteTree) split(name string) (top, below string) {
	if rest, ok := strings.CutPrefix(name, t.home); ok && t.home != "" && (rest == "" || rest[0] == '/') {
		return t.home, strings.TrimPrefix(rest, "/")
	}
	top, below, _ = strings.Cut(name, "/")
	return top, below
}

func (t *siteTree) module(name string) *siteModule {
	if t.modules[name] == nil {
		t.modules[name] = new(siteModule)
	}
	return t.modules[name]
}

func (t *siteTree) addModule(name string, member *dist.Member) {
	if strings.Contains(name, "__pycache__/") {
		return
	}
	folder := siteParent(name)
	// No real tree is this deep, and each level costs memory.
	if strings.Count(folder, "/") > 64 {
		return
	}
	for dir := folder; dir != "" && !t.module(dir).folder; dir = siteParent(dir) {
		t.modules[dir].folder = true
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
		m.binary, t.compiled = true, t.compiled || extension
	case m.source == nil || stem == "__init__": // a package hides a module
		m.source = member
	}
	m.regularPackage = m.regularPackage || stem == "__init__"
}

// siteParent returns the folder of a path, which is "" at the top.
func siteParent(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

func dottedModule(name string) string { return strings.ReplaceAll(name, "/", ".") }
func modulePath(name string) string   { return strings.ReplaceAll(name, ".", "/") }

// importablePath reports whether an import statement could name this module.
func importablePath(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r != '/' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// besideTheCode reports whether a path leads through tests, documentation or
// the like, which a project's users do not import.
func besideTheCode(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		part = strings.Trim(strings.ToLower(strings.TrimSuffix(part, path.Ext(part))), "_")
		switch part {
		case "test", "tests", "testing", "testdata", "testsuite", "unittests", "conftest", "fixtures", "doc", "docs",
			"example", "examples", "samples", "demos", "bench", "benchmark", "benchmarks", "setup":
			return true
		}
		if strings.HasPrefix(part, "test_") || strings.HasPrefix(part, "tests_") || strings.HasSuffix(part, "_test") || strings.HasSuffix(part, "_tests") {
			return true
		}
	}
	return false
}
