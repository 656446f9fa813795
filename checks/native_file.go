package checks

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

func nativeFileRules() []Rule {
	return []Rule{{
		ID: "native-module", Severity: Error,
		Summary: "Each extension module is a whole library with its init function",
		Doc: "Python cannot import an extension that is empty, cut short, a Git LFS pointer, a flattened link or an object file, " +
			"or that exports no `PyInit_`, `PyInitU_` or `PyModExport_` function of its name. A file that no module of the wheel imports " +
			"needs no init function if its name is a plain `NAME.so`, another binary links to it, or the wheel uses ctypes or a like loader. " +
			"A binary whose tables cannot be read is reported as not checked: an error for an extension module, otherwise a warning.",
		Fix:   "clear build/, fetch Git LFS content and build again; the module's name in the build settings must match its init function",
		check: checkExtensionFiles, needs: needs(nativeWheels, facts.Binary, siteTrees, facts.Python), skip: withoutContents,
	}, {
		ID: "native-script", Severity: Error,
		Summary: "Compiled scripts run on every platform in the wheel's tags",
		Doc: "A program in the wheel's `scripts` folder is cut short, or is for another system or architecture than a platform tag. " +
			"Launchers elsewhere in the wheel, a `.exe` beside the scripts of another system, and what Windows emulates are not reported.",
		Fix:    "check the cross-compiler's target and which build is copied into the wheel, or correct the wheel's tags",
		shared: eachNativeWheel(checkCompiledScripts), skip: withoutContents,
	}}
}

func checkExtensionFiles(r *release) (findings []Finding) {
	if facts.Binary.Full(r.scope) {
		return []Finding{found("the release's binaries name more libraries and symbols than skillgate keeps, so none was checked").withHint("check fewer wheels at a time")}
	}
	for _, w := range nativeWheels.get(r) {
		var all faultSet
		imported := sync.OnceValue(func() map[string]bool { return importedModules(r, w) })
		for _, b := range w.binaries {
			targets := slices.DeleteFunc(slices.Clone(w.targets), func(t platform.Target) bool { return !b.runsOn(t) && b.Format != "" })
			module := b.isExtension() && b.module.ImportedBy(w.tags) && slices.ContainsFunc(targets, b.module.NamedFor)
			if b.Unchecked != "" && len(targets) > 0 && (module || targets[0].Format != "") {
				all.add(b, found("the file was not checked: %s", b.Unchecked).warningIf(!module))
			} else if module {
				all.add(b, extensionFault(w, b, targets, imported))
			}
		}
		findings = append(findings, inArchive(w.Archive, all.list())...)
	}
	return findings
}

// libraryLoaders are the modules with which Python code opens a library that is no extension.
var libraryLoaders = []string{"ctypes", "cffi", "_cffi_backend", "numpy/ctypeslib", "torch", "tensorflow", "sqlite3"}

func extensionFault(w *nativeWheel, b *binaryFile, targets []platform.Target, imported func() map[string]bool) Finding {
	module := strings.TrimSuffix(b.module.Module, "/__init__")
	name, damage := path.Base(module), b.damage()
	// On a system that skillgate does not know, code may have a format that it does not know.
	if b.Format == "" && b.Size > 0 && b.Pointer == "" && targets[0].Format == "" {
		return Finding{}
	}
	lacking := slices.IndexFunc(targets, func(t platform.Target) bool { return w.lacksInit(b, t, name) })
	if damage == "" && lacking < 0 || w.Member(b.module.Module+"/__init__.py") != nil {
		return Finding{} // a package is taken before a module of its name
	}
	used, marked := imported()[module], b.module.Tag != "" || b.module.Ext == ".pyd"
	switch {
	case !used && site.IsTestOrDoc(module):
		return Finding{}
	case damage != "" && (used || marked || b.module.Private()):
		return found("the extension module is %s", damage)
	case damage != "":
		return Finding{}
	}
	f := found("the extension module does not export PyInit_%s, so Python cannot import it", text.Word(name))
	others := b.sliceFor(targets[lacking]).Inits
	if len(others) > 0 {
		f.Message += "; it exports " + listOf(others, text.Word)
	}
	opened := slices.ContainsFunc(libraryLoaders, func(m string) bool { return imported()[m] })
	switch {
	case used, marked && !opened && !w.linksTo(b):
		return f
	case len(others) > 0 && (marked || b.module.Private()):
		return f.asWarning()
	}
	return Finding{}
}

func (w *nativeWheel) lacksInit(b *binaryFile, t platform.Target, name string) bool {
	s := b.sliceFor(t)
	// Other Pythons have init functions of their own.
	cpython := slices.ContainsFunc(w.tags.Pythons, func(tag string) bool { return strings.HasPrefix(tag, "cp3") || strings.HasPrefix(tag, "py3") })
	if s == nil || !cpython {
		return false
	}
	ascii := !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
	exports := func(s *objfile.Slice) bool {
		return s != nil && slices.ContainsFunc(s.Inits, func(symbol string) bool {
			prefix, rest, _ := strings.Cut(symbol, "_")
			return strings.HasSuffix(prefix, "U") != ascii && (!ascii || rest == name)
		})
	}
	// dlsym also looks in the libraries that a module needs.
	return !exports(s) && (t.Format == objfile.PE || !slices.ContainsFunc(w.binaries, func(c *binaryFile) bool { return exports(c.sliceFor(t)) && b.needs(c) }))
}

func (w *nativeWheel) linksTo(b *binaryFile) bool {
	return slices.ContainsFunc(w.binaries, func(c *binaryFile) bool { return c.needs(b) })
}

// importedModules returns the paths of all that a wheel's modules and entry points may import.
func importedModules(r *release, w *nativeWheel) map[string]bool {
	imported := map[string]bool{}
	for _, t := range siteTrees.get(r) {
		if t.Wheel != w.Archive {
			continue
		}
		g := site.NewGraph(t, pythonScan(r, t), pythonsTagged(t.Wheel))
		maps.Copy(imported, g.Needed)
		for _, importer := range g.Names {
			for _, imp := range g.Scan(t.Modules[importer]).Imports {
				target := g.Target(importer, imp)
				imported[target] = true
				for _, name := range imp.Names {
					imported[target+"/"+name] = true
				}
			}
		}
	}
	return imported
}

func checkCompiledScripts(w *nativeWheel) []Finding {
	var all faultSet
	for _, t := range w.targets {
		for _, b := range w.binaries {
			windows := t.Format == objfile.PE
			emulated := windows && b.Format == objfile.PE && (slices.Contains(b.Machines, "i686") || t.Machine == "aarch64" && slices.Contains(b.Machines, "x86_64"))
			launcher := b.Format == objfile.PE && !windows && (len(b.Machines) == 0 || strings.HasSuffix(b.Name, ".exe")) || windows && w.Member(b.Name+".exe") != nil
			switch {
			case !b.isScript() || t.Format == "" || b.Format == "" || b.Format == objfile.Wasm:
			case launcher && w.hasCodeFor(t, b):
			case !b.runsOn(t) && !emulated:
				need := objfile.Header{Format: t.Format, Machines: strings.Fields(t.Machine)}
				all.add(b, found("the script is %s, but the tag %s needs %s", b.Header, text.Word(t.Tag), need).under("native-script"))
			case b.damage() != "":
				all.add(b, found("the script is %s", b.damage()).under("native-script"))
			}
		}
	}
	return all.list()
}

// hasCodeFor reports whether the wheel has anything for the target beside a launcher.
func (w *nativeWheel) hasCodeFor(t platform.Target, launcher *binaryFile) bool {
	return len(launcher.Machines) == 0 || slices.ContainsFunc(w.binaries, func(b *binaryFile) bool { return b.runsOn(t) })
}
