package checks

import (
	"bytes"
	"encoding/hex"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/generated"
	"github.com/skillgate/skillgate/checks/internal/origin"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/sametext"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// A sourceProject compares the archives of one package with its folder in the commit.
type sourceProject struct {
	*origin.Project
	build     build
	backend   generated.Project
	buildText string          // all its build files
	packages  map[string]bool // the commit's folders that its packages come from
	explained int             // how many differences git was asked about
}

// A sourceFile is one member, and how it relates to the commit.
type sourceFile struct {
	*dist.Member
	id      string
	name    string           // as installed, or below an sdist's top folder
	path    string           // where the commit has it, or would
	tracked *sourcetree.File // nil if the commit lacks it
	verdict sourceVerdict
	line    int    // the first that differs
	change  string // how it differs

	trackedSize int64 // set only where the contents are compared
}

type sourceVerdict uint8

const (
	notInSource sourceVerdict = iota
	unknowable                // in a submodule that is not checked out, or the like
	unknownStartup
	differs
	differsNotCode
	generatedByBuild
	sameAsSource
)

func newSourceProject(project *origin.Project, b build) *sourceProject {
	p := &sourceProject{Project: project, build: b, packages: map[string]bool{}}
	p.backend.Has, p.buildText = p.Has, strings.Join(slices.Sorted(maps.Values(p.BuildFiles)), "\n")
	for _, name := range generated.BuildFiles {
		p.backend.Declared = append(p.backend.Declared, generated.Parse(name, []byte(p.BuildFiles[name])))
	}
	return p
}

// locate pairs each member with the commit's file.
func (p *sourceProject) locate(r *release, a *dist.Archive) []*sourceFile {
	installed := make([]origin.Member, 0, len(a.Members))
	files := each.Map(sourceMembers(a), func(m *dist.Member) *sourceFile {
		f := &sourceFile{Member: m, id: facts.BlobID.Of(r.scope, m), name: path.Clean(memberPath(a, m.Name))}
		if a.Kind == dist.Sdist {
			if f.path = p.InSdist(f.name); path.Base(f.name) == "__init__.py" && !site.IsTestOrDoc(f.name) && len(p.build.archives) == 1 {
				p.packages[site.Parent(f.path)] = true
			}
		} else if name, ok := site.InstallPath(m.Name); ok {
			f.name, installed = name, append(installed, origin.Member{Path: name, ID: f.id})
		} else {
			_, rest, _ := site.SplitData(name)
			f.path = p.Elsewhere(rest)
		}
		return f
	})
	paths, packages := p.InWheel(installed)
	for _, folder := range packages {
		p.packages[folder] = true
	}
	for _, f := range files {
		if f.path == "" {
			f.path = paths[f.name]
		}
		// A package takes the place of a module of its name.
		if folder, ok := strings.CutSuffix(f.path, "/__init__.py"); ok && p.ByPath[f.path] == nil && p.ByPath[folder+".py"] != nil {
			f.path = folder + ".py"
		}
		f.tracked = p.ByPath[f.path]
	}
	return files
}

// maxComparedBytes is how much of the members is in memory at once.
const maxComparedBytes = 128 << 20

// compare gives each file its verdict, and reads only those that its ID does not settle.
func (p *sourceProject) compare(a *dist.Archive, files []*sourceFile) error {
	var batch []*sourceFile
	var size int64
	for _, f := range files {
		if p.settle(a, f) {
			continue
		}
		if batch, size = append(batch, f), size+min(f.Size, sourcetree.MaxRead); size > maxComparedBytes {
			if err := p.compareContents(a, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	return p.compareContents(a, batch)
}

// settle gives a file its verdict, and reports whether that stands whatever its content.
func (p *sourceProject) settle(a *dist.Archive, f *sourceFile) bool {
	if f.tracked != nil && f.tracked.Unknown == "" && f.tracked.ID == f.id {
		f.verdict = sameAsSource
		return true
	}
	copied := p.ByID()[f.id]
	switch {
	case p.isConfigured(f):
		f.verdict = generatedByBuild
	case f.tracked == nil && isStartupFile(a, f.name):
		if f.verdict = unknownStartup; copied != nil && path.Base(copied.Path) == path.Base(f.name) {
			f.verdict = sameAsSource
		} else if p.namesInBuildFiles(f.name) {
			f.verdict = generatedByBuild
		}
		return f.verdict != unknownStartup || path.Ext(f.name) != ".pth"
	case f.Type != dist.Regular:
		p.settleLink(a, f)
	case f.tracked != nil && f.tracked.Unknown == "":
		f.verdict = differs
		return false
	case copied != nil:
		f.verdict, f.path = sameAsSource, copied.Path
	case p.UnknownAt(f.path) != "":
		f.verdict = unknowable
	case p.isAddedByBuild(a, f):
		f.verdict = generatedByBuild
		return !p.isVersionFile(f) && !generated.IsProtobufModule(f.name)
	default:
		return f.name != "setup.cfg" && !strings.Contains(f.name, ".data/scripts/")
	}
	return true
}

// settleLink accepts a link that leads where the commit's does, or to the same content.
func (p *sourceProject) settleLink(a *dist.Archive, f *sourceFile) {
	target := path.Join(site.Parent(f.path), f.Link)
	if f.Type == dist.Hardlink {
		target = p.InSdist(memberPath(a, f.Link))
	}
	switch to := p.ByPath[target]; {
	case p.UnknownAt(f.path) != "":
		f.verdict = unknowable
	case f.tracked == nil && len(p.Below(f.path)) == 0:
	case f.tracked == nil && len(p.Below(target)) > 0 && p.Below(target)[0].Origin() == p.Below(f.path)[0].Origin(),
		f.tracked != nil && to != nil && to.ID == f.tracked.ID:
		f.verdict = sameAsSource
	case f.tracked != nil:
		f.verdict, f.change = differs, "it is a link to another file"
	}
}

// isConfigured reports whether source.generated lists the file, by any of its names.
func (p *sourceProject) isConfigured(f *sourceFile) bool {
	return slices.ContainsFunc(p.Generated, func(glob string) bool {
		return slices.ContainsFunc([]string{f.name, f.Name, f.path, strings.TrimPrefix(f.name, "src/")}, func(name string) bool {
			return doublestar.MatchUnvalidated(glob, name)
		})
	})
}

func (p *sourceProject) isVersionFile(f *sourceFile) bool {
	return path.Ext(f.name) == ".py" && (generated.IsVersionModule(f.name) || p.backend.Rewrites(p.Relative(f.path)))
}

// isAddedByBuild reports whether a sound build makes this file, which the commit lacks.
func (p *sourceProject) isAddedByBuild(a *dist.Archive, f *sourceFile) bool {
	base := path.Base(f.name)
	switch {
	case strings.Contains(f.name, ".egg-info/"):
		return !isCodeOrScript(f.name) && p.backend.Writes(f.name)
	case f.Size == 0 && (base == "__init__.py" || base == "py.typed"):
		return true
	case a.Kind == dist.Sdist && f.name == "setup.py": // these backends write one for old tools; without pyproject.toml, pip would run it
		return a.Member(a.Root+"/pyproject.toml") != nil &&
			(strings.HasPrefix(p.Backend, "poetry") || strings.HasPrefix(p.Backend, "flit") || strings.HasPrefix(p.Backend, "pdm"))
	case a.Kind == dist.Wheel && generated.IsCompiled(f.name) && (!strings.HasSuffix(a.Name, "-any.whl") || p.Has("CMakeLists.txt") || p.Has("meson.build")):
		return true
	case a.Kind == dist.Wheel && !strings.HasSuffix(a.Name, "-any.whl") && strings.HasSuffix(site.Parent(f.name), ".libs"):
		return !isCodeOrScript(f.name)
	}
	return p.backend.Writes(p.Relative(f.path)) || p.backend.Writes(f.name) && !p.Has(f.name)
}

func (p *sourceProject) compareContents(a *dist.Archive, files []*sourceFile) error {
	if len(files) == 0 {
		return nil
	}
	members := p.Members(a.Name, each.Map(files, func(f *sourceFile) string { return f.Name }))
	var tracked []sourcetree.File
	waiting := map[string][]*sourceFile{}
	for _, f := range files {
		if f.tracked == nil {
			p.judgeAdded(f, members[f.Name])
			continue
		}
		if waiting[f.path] == nil {
			tracked = append(tracked, *f.tracked)
		}
		waiting[f.path] = append(waiting[f.path], f)
	}
	blobs, err := p.Measure(tracked)
	if err != nil {
		return err
	}
	for _, blob := range blobs {
		for _, f := range waiting[blob.Path] {
			f.trackedSize = blob.Size
		}
	}
	blobs = slices.DeleteFunc(blobs, func(blob sourcetree.Blob) bool { return blob.Size > sourcetree.MaxRead })
	return p.Blobs(blobs, func(blob sourcetree.Blob, source []byte) {
		for _, f := range waiting[blob.Path] {
			built, read := members[f.Name]
			if sum, _, ok := sourcetree.LFSPointer(source); ok && sum == hex.EncodeToString(f.SHA256[:]) {
				f.verdict = sameAsSource
			} else if read {
				p.judgeChanged(a, f, sametext.LF(built), sametext.LF(source))
			}
		}
	})
}

// Python splits a .pth file as str.splitlines does.
var pthImport = regexp.MustCompile(`(?:^|[\n\r\v\f\x1c-\x1e\x{85}\x{2028}\x{2029}\x{feff}])import[ \t]`)

// judgeAdded looks into a file that the commit lacks.
func (p *sourceProject) judgeAdded(f *sourceFile, built []byte) {
	switch {
	case int64(len(built)) != f.Size: // too large to read
		if f.verdict == generatedByBuild {
			f.verdict = notInSource
		}
	case f.verdict == unknownStartup:
		if !pthImport.Match(built) {
			f.verdict = notInSource
		} else if strings.HasSuffix(f.name, "-nspkg.pth") && generated.IsPathSetup(string(built)) {
			f.verdict = generatedByBuild
		}
	case f.verdict == generatedByBuild:
		if len(generated.AddedCode(f.name, string(built), p.buildText)) > 0 {
			f.verdict = notInSource
		}
	case f.name == "setup.cfg" && sametext.Reformatted(f.name, built, nil, p.build.Version):
		f.verdict = generatedByBuild
	case bytes.HasPrefix(built, []byte("\x7fELF")), bytes.HasPrefix(built, []byte("\xcf\xfa\xed\xfe")), bytes.HasPrefix(built, []byte("\xca\xfe\xba\xbe")):
		f.verdict = generatedByBuild // a compiled program
	}
}

var (
	delvewheelPatch = regexp.MustCompile(`(?s)(?:""""""  )?# start delvewheel patch\n.*?# end delvewheel patch\n`)
	pythonShebang   = regexp.MustCompile(`\A#!.*python.*`)
	generatedMark   = regexp.MustCompile(`(?i)generated (?:by|from|with)|auto-?generated`)
)

// judgeChanged compares a file with the commit's. Both have LF line ends.
func (p *sourceProject) judgeChanged(a *dist.Archive, f *sourceFile, built, source []byte) {
	if strings.Contains(f.name, ".data/scripts/") && bytes.HasPrefix(built, []byte("#!python")) {
		source = pythonShebang.ReplaceAll(source, []byte("#!python"))
	}
	if bytes.Equal(built, source) {
		f.verdict = sameAsSource
		return
	}
	name, version := p.Relative(f.path), p.build.Version
	switch {
	case sametext.Stamped(built, source, version), sourcetree.Substituted(source, built),
		a.Kind == dist.Sdist && sametext.Reformatted(name, built, source, version),
		strings.Contains(a.Name, "-win") && isPatchedByDelvewheel(built, source):
		f.verdict = generatedByBuild
	case p.backend.Rewrites(name):
		f.verdict = p.judgeRewritten(name, string(built), string(source))
	case p.backend.Writes(name) && (path.Ext(name) == ".mo" || generatedMark.Match(source[:min(len(source), 512)])):
		f.verdict = judgeRegenerated(name, string(built), string(source))
	}
	if f.verdict == generatedByBuild {
		return
	}
	if !isCodeOrScript(f.path) && !bytes.HasPrefix(source, []byte("#!")) && !bytes.HasPrefix(built, []byte("#!")) {
		f.verdict = differsNotCode
	}
	f.line, f.change = firstDifference(f.name, built, source)
}

// judgeRewritten judges a tracked file that the build files say they write.
func (p *sourceProject) judgeRewritten(name, built, source string) sourceVerdict {
	var added []string
	if path.Ext(name) == ".py" {
		added = generated.AddedCode(name, built, p.buildText+"\n"+source)
	}
	if strings.Contains(source, "versioneer") { // it replaces the tracked code, which runs git
		source = ""
	}
	// A template's line may be filled in beyond recognition, but its names remain.
	known := func(word string) bool { return strings.Contains(p.buildText, word) || strings.Contains(source, word) }
	statesVersion := len(added) == 0 && strings.Contains(built, p.build.Version) && (!isCodeOrScript(name) || path.Ext(name) == ".py")
	namedVersion := strings.Contains(strings.ToLower(name), "version")
	switch {
	case statesVersion && (namedVersion || !p.backend.Guesses(name)):
		return generatedByBuild
	case statesVersion, namedVersion && len(each.Filter(added, known)) == len(added):
		return differsNotCode
	}
	return differs
}

// judgeRegenerated judges a generator's tracked output, over which it may have run again.
func judgeRegenerated(name, built, source string) sourceVerdict {
	switch {
	case path.Ext(name) != ".py" || len(generated.AddedCode(name, built, source)) == 0:
		return generatedByBuild
	case generated.IsProtobufModule(name):
		return differs
	}
	return differsNotCode // what another generator may write is not known
}

// isPatchedByDelvewheel reports whether built is source with the code that finds bundled DLLs.
func isPatchedByDelvewheel(built, source []byte) bool {
	at := delvewheelPatch.FindIndex(built)
	code := func(text []byte) []string {
		return each.Filter(strings.Split(string(text), "\n"), func(line string) bool { return line != "" })
	}
	return at != nil && generated.IsPathSetup(string(built[at[0]:at[1]])) && slices.Equal(code(slices.Concat(built[:at[0]], built[at[1]:])), code(source))
}

// isStartupFile reports whether Python may run an installed file as it starts.
func isStartupFile(a *dist.Archive, name string) bool {
	if _, rest, ok := strings.Cut(name, "/site-packages/"); ok && strings.Contains(name, ".data/data/") {
		name = rest
	}
	top := strings.ToLower(name[:strings.IndexAny(name+".", "./")])
	return a.Kind == dist.Wheel && (site.IsPthFile(name) || top == "sitecustomize" || top == "usercustomize")
}

// namesInBuildFiles reports whether a build file names a start-up file. A
// script may give a .pth file's name without the suffix, which the project's
// own name must not pass for.
func (p *sourceProject) namesInBuildFiles(name string) bool {
	if top, _, _ := strings.Cut(name, "/"); path.Ext(name) == ".pth" {
		name = path.Base(name)
	} else {
		name, _, _ = strings.Cut(top, ".")
	}
	stem := strings.TrimSuffix(name, ".pth")
	pattern := `(?m)^[^#\n]*(?:^|[^\w.#-])` + regexp.QuoteMeta(name) + `\b`
	if pep440.NormalName(stem) != pep440.NormalName(p.build.Name) {
		pattern += `|(?i:pth|extra_path)\w* *= *\(?["']` + regexp.QuoteMeta(stem) + `["']`
	}
	re, err := regexp.Compile(pattern)
	return err == nil && strings.Contains(p.buildText, stem) && re.MatchString(p.buildText)
}

var (
	compiledSources = strings.Fields(".c .cc .cpp .cxx .h .hh .hpp .hxx .inc .m .mm .cu .cuh .rs .go .zig .f .f90 .pyf .s .asm .i .pyx .pxd .pxi .proto .java .ts .tsx .jsx")
	scripts         = strings.Fields(".py .pyw .pth .js .mjs .cjs .sh .bash .bat .cmd .ps1 .pl .rb .lua .m4 .ac .am .mk .cmake")
	buildScripts    = strings.Fields("pyproject.toml setup.cfg hatch.toml CMakeLists.txt meson.build Makefile Makefile.in configure")
)

// isCodeOrScript reports whether a file is code or a build script, by its name.
func isCodeOrScript(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return slices.Contains(scripts, ext) || slices.Contains(compiledSources, ext) || slices.Contains(buildScripts, path.Base(name))
}
