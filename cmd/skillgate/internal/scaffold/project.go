package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
)

// A Project is a folder from which a package is built.
type Project struct {
	Dir string
	// Tool builds its wheels: build, uv, cibuildwheel or maturin.
	Tool string

	name      string
	pureToo   bool // it has a pure wheel beside the compiled ones
	perPython bool // maturin must build once for each Python
	needsTags bool // its version comes from git
	minPython int  // the 9 of requires-python >=3.9, or 0
}

type pyproject struct {
	Project *struct {
		Name           string
		Classifiers    []string
		RequiresPython string `toml:"requires-python"`
	}
	BuildSystem *struct {
		Requires []string
		Backend  string `toml:"build-backend"`
	} `toml:"build-system"`
	Tool struct {
		Cibuildwheel map[string]any
		Setuptools   map[string]any
		Poetry       map[string]any
		Maturin      struct{ Bindings string }
		UV           struct {
			Package   *bool
			Workspace struct{ Members, Exclude []string }
		}
	}
}

// A folder is what one folder says about building.
type folder struct {
	pyproject
	text, setup, cargo string // as normalize returns them
}

func readFolder(repository fs.FS, dir string) (*folder, error) {
	name := path.Join(dir, "pyproject.toml")
	text, err1 := read(repository, name)
	setup, err2 := read(repository, path.Join(dir, "setup.py"))
	cargo, err3 := read(repository, path.Join(dir, "Cargo.toml"))
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	f := &folder{text: normalize(text), setup: normalize(setup), cargo: normalize(cargo)}
	if err := toml.Unmarshal([]byte(text), &f.pyproject); err != nil {
		if place, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := place.Position()
			name = fmt.Sprintf("%s:%d", name, line)
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func (f *folder) isPackage() bool {
	switch uv := f.Tool.UV; {
	case f.Project != nil && slices.ContainsFunc(f.Project.Classifiers, func(c string) bool { return strings.HasPrefix(c, "Private ::") }),
		f.Tool.Poetry["package-mode"] == false:
		return false
	case uv.Package != nil:
		return *uv.Package
	}
	// A workspace's top often has a [project] only to list dependencies.
	return f.BuildSystem != nil || f.setup != "" || f.Project != nil && len(f.Tool.UV.Workspace.Members) == 0
}

func (f *folder) project(dir string, uv bool) Project {
	p := Project{Dir: dir, Tool: "build", needsTags: containsAny(f.text+f.setup, "scm", "vcs", "versioning", "versioneer", "versioningit")}
	if f.Project != nil {
		p.name = f.Project.Name
		_, minPython, _ := strings.Cut(strings.ReplaceAll(f.Project.RequiresPython, " ", ""), ">=3.")
		_, _ = fmt.Sscanf(minPython, "%d", &p.minPython) // with no lower bound it stays 0
	}
	var backend string
	if f.BuildSystem != nil {
		backend = normalize(f.BuildSystem.Backend + " " + strings.Join(f.BuildSystem.Requires, " "))
	}
	switch {
	case f.Tool.Cibuildwheel != nil:
		p.Tool = "cibuildwheel"
		// Such a project is compiled only when cibuildwheel's environment asks for it.
		p.pureToo = strings.Contains(f.text, "mypyc") && containsAny(f.text, "enable-by-default = false", "use_mypyc")
	case strings.Contains(backend, "maturin"):
		p.Tool = "maturin"
		p.perPython = strings.Contains(f.cargo+f.text, "pyo3") && !strings.Contains(f.cargo+f.text, "abi3") && f.Tool.Maturin.Bindings != "bin"
	case containsAny(backend, "scikit", "meson", "cython", "pybind11", "nanobind", "setuptools-rust", "setuptools_rust"),
		containsAny(f.setup, "ext_modules", "rust_extensions", "cffi_modules"), f.Tool.Setuptools["ext-modules"] != nil:
		p.Tool = "cibuildwheel"
	case uv || strings.Contains(backend, "uv_build"):
		p.Tool = "uv"
	}
	return p
}

// keepPureWheels makes the workflow build the pure wheel that today's build has beside compiled ones.
func (p *Proposal) keepPureWheels(built []string) {
	for i := range p.Projects {
		project := &p.Projects[i]
		isPure := func(file string) bool {
			_, name, _ := dist.ParseName(file)
			return strings.HasSuffix(file, "-none-any.whl") && (len(p.Projects) == 1 || pep440.NormalName(name) == pep440.NormalName(project.name))
		}
		if project.Tool != "cibuildwheel" && project.Tool != "maturin" {
			continue
		}
		if project.pureToo = project.pureToo || slices.ContainsFunc(built, isPure); project.pureToo {
			p.notef("%s/ has a pure wheel beside its compiled ones, which the job build makes. If that takes a setting, add it to the step's env.", project.Dir)
		}
	}
}

// findProjects takes the top folder and its workspace's members. Only if those
// hold no package does it take the ones that it finds further down.
func (p *Proposal) findProjects(repository fs.FS) error {
	top, err := readFolder(repository, ".")
	if err != nil {
		return err
	}
	workspace := top.Tool.UV.Workspace
	_, noLock := fs.Stat(repository, "uv.lock")
	uv := noLock == nil || len(workspace.Members) > 0
	if top.isPackage() {
		p.Projects = append(p.Projects, top.project(".", uv))
	}
	var others []Project
	for _, dir := range subfolders(repository, ".", 3) {
		f, err := readFolder(repository, dir)
		switch {
		case err != nil:
			p.notef("%s was left out: %v", dir, err)
		case !f.isPackage() || matchesAny(workspace.Exclude, dir):
		case matchesAny(workspace.Members, dir):
			p.Projects = append(p.Projects, f.project(dir, uv))
		default:
			others = append(others, f.project(dir, uv))
		}
	}
	if len(p.Projects) == 0 {
		p.Projects, others = others, nil
	}
	for _, other := range others {
		p.notef("%s holds a package too, which the workflow does not build.", other.Dir)
	}
	if len(p.Projects) == 0 {
		p.Projects = []Project{{Dir: ".", Tool: "build"}}
		p.notef("No pyproject.toml or setup.py describes a package to publish. Correct the workflow's build step.")
	}
	return nil
}

// subfolders lists the folders in which a published package may be.
func subfolders(repository fs.FS, dir string, depth int) (found []string) {
	ignored := strings.Fields("__pycache__ benchmarks build dist doc docs env example examples fixtures node_modules " +
		"site-packages target test testdata tests third_party vendor venv")
	entries, _ := fs.ReadDir(repository, dir) // a folder that cannot be read cannot be built
	for _, entry := range entries {
		if !entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || slices.Contains(ignored, entry.Name()) {
			continue
		}
		sub := path.Join(dir, entry.Name())
		// Within an importable package, a setup.py is only a module.
		if _, err := fs.Stat(repository, path.Join(sub, "__init__.py")); err == nil {
			continue
		}
		if found = append(found, sub); depth > 1 {
			found = append(found, subfolders(repository, sub, depth-1)...)
		}
	}
	return found
}

func matchesAny(globs []string, dir string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(path.Clean(glob), dir) })
}
