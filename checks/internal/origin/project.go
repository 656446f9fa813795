// Package origin finds where in a commit a package's files come from. It goes
// by names, and uses contents only where names fail, so that a build in which
// every file was changed is still compared. It makes no findings.
package origin

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/internal/generated"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// An Index finds a commit's files by path, name and content.
type Index struct {
	*sourcetree.Tree
	ByPath  map[string]*sourcetree.File
	ByID    func() map[string]*sourcetree.File // one of the files, of those that are not empty
	byBase  func() map[string][]string         // from a file's or a folder's name to its paths; few checks need it
	folders map[string]*Project                // each folder that has a build file, and the top
}

// A Project is a folder of the commit that a package is built from.
type Project struct {
	*Index
	Root string // "" at the top of the repository
	// BuildFiles has the text of each, by its name.
	BuildFiles map[string]string
	settings
}

var (
	nameFiles  = []string{"pyproject.toml", "setup.cfg", "setup.py"}
	buildFiles = append([]string{"MANIFEST.in", "CMakeLists.txt", "meson.build", "Cargo.toml"}, generated.BuildFiles...)
)

// NewIndex reads the commit's build files.
func NewIndex(t *sourcetree.Tree) (*Index, error) {
	x := &Index{t, make(map[string]*sourcetree.File, len(t.Files)), nil, nil, map[string]*Project{}}
	x.ByID, x.byBase = sync.OnceValue(x.filesByID), sync.OnceValue(x.pathsByBase)
	for i := range t.Files {
		f := &t.Files[i]
		x.ByPath[f.Path] = f
		if root := site.Parent(f.Path); x.folders[root] == nil && (root == "" || slices.Contains(nameFiles, path.Base(f.Path))) {
			x.folders[root] = &Project{Index: x, Root: root, BuildFiles: map[string]string{}}
		}
	}
	var wanted []sourcetree.File
	for root := range x.folders {
		for _, name := range buildFiles {
			if f := x.ByPath[path.Join(root, name)]; f != nil {
				wanted = append(wanted, *f)
			}
		}
	}
	sourcetree.Sort(wanted)
	blobs, err := t.Measure(wanted)
	if err != nil {
		return nil, err
	}
	blobs = slices.DeleteFunc(blobs, func(f sourcetree.Blob) bool { return f.Size > generated.MaxFileSize || f.Unknown != "" })
	err = t.Blobs(blobs, func(f sourcetree.Blob, data []byte) {
		x.folders[site.Parent(f.Path)].BuildFiles[path.Base(f.Path)] = string(data)
	})
	for _, p := range x.folders {
		p.settings = readSettings(p.BuildFiles)
	}
	return x, err
}

// Find returns the project of this name, or nil. Modules are the paths of its
// modules, as installed or in an sdist. They choose between projects of one
// name, and identify a project whose name is computed during the build.
func (x *Index) Find(name string, modules []string) *Project {
	name = pep440.NormalName(name)
	var named, unnamed []*Project
	for _, p := range x.folders {
		if slices.Contains(p.names, name) {
			named = append(named, p)
		} else if !p.nameIsKnown && (len(p.BuildFiles) > 0 || len(x.folders) == 1) && !p.isSample() {
			unnamed = append(unnamed, p)
		}
	}
	modules = slices.DeleteFunc(slices.Clone(modules), func(m string) bool {
		return slices.Contains(buildFiles, m) || m == "versioneer.py" || m == "noxfile.py" || site.IsTestOrDoc(m)
	})
	modules = modules[:min(len(modules), maxSampled)]
	score := map[*Project]int{}
	for _, p := range slices.Concat(named, unnamed) {
		for _, module := range append(modules, strings.ReplaceAll(name, "-", "_")+"/__init__.py") {
			if slices.ContainsFunc(p.usualPaths(module), p.has) {
				score[p]++
			}
		}
	}
	if len(named) == 0 {
		named = slices.DeleteFunc(unnamed, func(p *Project) bool { return score[p] == 0 })
	}
	if released := slices.DeleteFunc(slices.Clone(named), (*Project).isSample); len(released) > 0 {
		named = released
	}
	if len(named) == 0 {
		return nil
	}
	return slices.MinFunc(named, func(a, b *Project) int {
		return cmp.Or(score[b]-score[a], len(a.Root)-len(b.Root), cmp.Compare(a.Root, b.Root))
	})
}

// isSample reports whether the project lies among tests or examples.
func (p *Project) isSample() bool { return site.IsTestOrDoc(p.Root) }

func (x *Index) has(name string) bool { return x.ByPath[name] != nil }

// IsProject reports whether a folder has build files of its own.
func (x *Index) IsProject(folder string) bool { return x.folders[folder] != nil }

// Has reports whether the project has a file, by its path below Root.
func (p *Project) Has(name string) bool { return p.has(path.Join(p.Root, name)) }

// Relative returns a path of the commit as seen from the project's folder, if it lies there.
func (p *Project) Relative(name string) string { return strings.TrimPrefix(name, p.Root+"/") }

func (x *Index) filesByID() map[string]*sourcetree.File {
	files := make(map[string]*sourcetree.File, len(x.Files))
	for i, f := range x.Files {
		if f.Unknown == "" {
			files[f.ID] = &x.Files[i]
		}
	}
	delete(files, sourcetree.SHA1.ID(nil))
	delete(files, sourcetree.SHA256.ID(nil))
	return files
}

func (x *Index) pathsByBase() map[string][]string {
	paths, seen := map[string][]string{}, map[string]bool{}
	for _, f := range x.Files {
		for name := f.Path; name != "" && !seen[name]; name = site.Parent(name) {
			seen[name], paths[path.Base(name)] = true, append(paths[path.Base(name)], name)
		}
	}
	return paths
}
