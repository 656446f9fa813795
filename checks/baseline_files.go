package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/sourcetree"
	"github.com/skillgate/skillgate/internal/text"
)

// A fileLoss is the runtime files that a wheel lacks and the baseline's had.
type fileLoss struct {
	version string   // the baseline's
	keptBy  string   // what still has the files
	files   []string // that the sdist or the commit still has
	// libraries are in neither, as is usual for what a build compiles.
	libraries []string
	// movedTo is a new dependency that may have the files.
	movedTo string
}

// lostFiles is empty if baseline-files does not run. Other rules leave these files to it.
var lostFiles = derive(func(r *release) map[*dist.Archive]fileLoss {
	all := map[*dist.Archive]fileLoss{}
	if r.Baseline == nil || r.Contents.isOff("baseline-files") {
		return all
	}
	for _, c := range baselineWheels.get(r) {
		if c.codeGone() {
			continue
		}
		for i, loss := range inParallel(c.wheels, func(t *site.Tree) fileLoss { return c.findLoss(r.Source, t) }) {
			all[c.wheels[i].Wheel] = loss
		}
	}
	return all
}, baselineWheels)

func checkBaselineFiles(r *release, a *dist.Archive) []Finding {
	loss := lostFiles.get(r)[a]
	f := found("the wheel lacks files that %s had and %s still has: %s", text.Word(loss.version), loss.keptBy, listOf(loss.files, text.Quote))
	if loss.movedTo != "" {
		f.Message += "; the new dependency " + text.Word(loss.movedTo) + " may have them"
		f = f.asWarning()
	}
	return append(findingIf(len(loss.files) > 0, f), findingIf(len(loss.libraries) > 0,
		found("the wheel lacks libraries that %s had: %s", text.Word(loss.version), listOf(loss.libraries, text.Quote)).asWarning())...)
}

func (c wheelChange) findLoss(commit *sourcetree.Tree, t *site.Tree) fileLoss {
	loss := fileLoss{version: c.before.Version}
	missing := c.missingFrom(t)
	if len(missing) == 0 {
		return loss
	}
	var inSdist, inCommit map[string]bool
	if t.Source != nil {
		inSdist = stillInSource(t, missing, t.Source.Paths)
	}
	if commit != nil {
		inCommit = stillInSource(t, missing, each.Map(commit.Files, func(f sourcetree.File) string { return f.Path }))
	}
	loss.keptBy = "the sdist"
	for _, name := range missing {
		switch {
		case inSdist[name]:
			loss.files = append(loss.files, name)
		case inCommit[name]:
			loss.files, loss.keptBy = append(loss.files, name), "the commit"
		case isSharedLibrary(name) && !isRepairFolder(site.Parent(name)):
			loss.libraries = append(loss.libraries, name)
		}
	}
	family, _, _ := strings.Cut(t.Project, "-")
	for _, name := range addedDependencies(c.before, c.now) {
		if strings.Contains(name, t.Project) || strings.HasPrefix(name, family+"-") && t.Suppliers()[strings.ReplaceAll(name, "-", "_")] != nil {
			loss.movedTo = name
		}
	}
	return loss
}

// missingFrom returns the runtime files that t would have if nothing had changed, and lacks.
func (c wheelChange) missingFrom(t *site.Tree) []string {
	earlier, samePlatform := c.counterparts(t)
	if len(earlier) == 0 {
		return nil
	}
	old := earlier[0]
	// A file that was moved, edited or compressed has a new path, and its old content or name.
	addedContent, addedNames := map[[32]byte]bool{}, map[string]bool{}
	add := func(name string, m *dist.Member) {
		addedContent[m.SHA256], addedNames[movedName(name)] = m.Size > 0, true
	}
	for name, m := range t.Files {
		if old.Files[name] == nil {
			add(name, m)
		}
	}
	for _, name := range t.Elsewhere {
		if m := t.Wheel.Member(name); m != nil {
			add(name, m)
		}
	}
	sameTags := fileEnding(old.Wheel) == fileEnding(t.Wheel)
	return each.Filter(old.Paths, func(name string) bool {
		has := func(other *site.Tree) bool { return other.Files[name] != nil }
		if has(t) || !isRuntimeFile(old, name) || addedContent[old.Files[name].SHA256] || addedNames[movedName(name)] || !ownerRemains(old, t, name) {
			return false
		}
		if slices.ContainsFunc(t.Suppliers()[name], func(project string) bool { return project != t.Project }) {
			return false
		}
		// Under other tags, the file may be for another platform or Python.
		return sameTags || (samePlatform || !isSharedLibrary(name) && !site.IsPlatformSpecific(name) && path.Ext(name) != ".exe") &&
			!slices.ContainsFunc(c.wheels, has) && !slices.ContainsFunc(earlier, func(other *site.Tree) bool { return !has(other) })
	})
}

// movedName is the same for app.js, app.min.js and app.js.gz, and for libx.so.1 and libx-0a1b.so.2.
func movedName(name string) string {
	base := path.Base(name)
	if isSharedLibrary(name) {
		return base[:strings.IndexAny(base, ".-")] + ".so"
	}
	if path.Ext(base) == ".mo" { // every language's has one name
		return path.Join(path.Base(site.Parent(site.Parent(name))), base)
	}
	if slices.Contains([]string{".gz", ".bz2", ".xz", ".zst", ".br"}, path.Ext(base)) {
		base = strings.TrimSuffix(base, path.Ext(base))
	}
	return strings.Replace(base, ".min.", ".", 1)
}

// ownerRemains reports whether t still has the package that a file belonged to.
func ownerRemains(old, t *site.Tree, name string) bool {
	for dir := site.Parent(name); dir != ""; dir = site.Parent(dir) {
		if m := old.Modules[dir]; m != nil && m.Source != nil && m.Source.Size > 0 || site.Parent(dir) == "" {
			return t.Modules[dir].Importable()
		}
	}
	return false
}

// isRuntimeFile reports whether a package is likely to open a file as it runs. Modules do not count.
func isRuntimeFile(t *site.Tree, name string) bool {
	_, below := t.Split(name)
	base := strings.ToLower(path.Base(name))
	switch {
	case site.IsTestOrDoc(site.Parent(below)), site.InTestFolder(name), site.IsTestOrDoc(site.Parent(name)) && !t.NamedForProject(strings.TrimSuffix(name, "/"+below)):
		return false
	case isSharedLibrary(name):
		return true
	case onlyForBuilding(below), t.Files[name].Size == 0:
		return false
	case path.Ext(base) == ".html" && site.HasWord(site.Parent(below), "templates"):
		return true // even setup.html or changes.html
	case site.IsTestOrDoc(base):
		return false
	}
	return !slices.Contains([]string{
		".py", ".pyi", ".pyw", ".ipynb", ".map", ".scss", ".sass", ".less", ".ts", ".tsx", ".jsx", ".vue", ".coffee", ".lock", ".log", ".pdb", ".lib", ".psd", ".xcf",
	}, path.Ext(base)) && !site.HasWord(strings.NewReplacer(".", "_", "-", "_").Replace(base),
		"license", "licence", "licenses", "copying", "notice", "authors", "changelog", "changes", "todo", "requirements", "pyproject",
		"tox", "mypy", "pytest", "dockerfile", "package", "tsconfig", "webpack", "gulpfile", "gruntfile")
}

// isSharedLibrary is false for an extension module.
func isSharedLibrary(name string) bool {
	base := path.Base(name)
	if n, ok := site.ParseExtensionName(name); ok && n.Tag != "" && n.Ext == ".so" && (strings.HasPrefix(n.Tag, "abi3") || strings.Contains(n.Tag, "-")) {
		return false
	}
	return path.Ext(base) == ".dll" || path.Ext(base) == ".dylib" || strings.HasPrefix(base, "lib") && strings.Contains(base+".", ".so.")
}

// isRepairFolder reports whether auditwheel, delocate or delvewheel fills a folder, with what the extensions link.
func isRepairFolder(folder string) bool {
	return path.Ext(folder) == ".libs" || path.Ext(folder) == ".dylibs"
}

// stillInSource returns those of the installed names that a source tree has
// where it has the wheel's modules of that package.
func stillInSource(t *site.Tree, names, sorted []string) map[string]bool {
	tops := map[string]bool{}
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		tops[top] = true
	}
	// The root of each top-level folder is the one with the most of its files.
	type place struct{ root, top string }
	votes, roots := map[place]int{}, map[string]string{}
	for _, source := range sorted {
		for rest, nested, depth := source, true, 0; nested && depth < maxNamedDepth; depth++ {
			top, below, more := strings.Cut(rest, "/")
			if root := strings.TrimSuffix(source, rest); tops[top] && t.Files[rest] != nil && !site.IsTestOrDoc(root) && !strings.HasPrefix(root, "build/") {
				if votes[place{root, top}]++; votes[place{root, top}] > votes[place{roots[top], top}] {
					roots[top] = root
				}
			}
			rest, nested = below, more
		}
	}
	has := func(name string) bool { _, ok := slices.BinarySearch(sorted, name); return ok }
	kept := map[string]bool{}
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		stem, compiled := strings.CutSuffix(roots[top]+name, ".mo")
		kept[name] = has(roots[top]+name) || compiled && has(stem+".po")
	}
	return kept
}
