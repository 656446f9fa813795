package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/distname"
	"github.com/skillgate/skillgate/internal/text"
)

func nativeRules() []Rule {
	const fallbackDoc = " It passes if Python would take another build of the module that fits, and warns if that is in another folder or a `.py` file would be taken."
	pass := derive(eachWheel(checkNativeModules), facts.ExtensionHeader)
	return slices.Concat([]Rule{{
		ID: "native-pure", Severity: Error,
		Summary: "A wheel for any platform has no extension module",
		Doc: "Installers give an `any` wheel to every system, where a compiled module cannot be imported. This warns if the module looks optional: " +
			"a `.py` file of the same name stands in, or the wheel has modules for several systems. " +
			"Programs and libraries that Python does not import are not reported.",
		Fix:    "declare the extension to the build backend so that the wheel gets platform tags, or leave the file out",
		shared: pass, skip: withoutContents,
	}, {
		ID: "native-platform", Severity: Error,
		Summary: "Extension modules are compiled for every platform in the wheel's tags",
		Doc:     "A module's ELF, Mach-O or PE header names another system or architecture than a platform tag. `universal2` needs both x86_64 and arm64. A file with no such header is not checked." + fallbackDoc,
		Fix:     "clear build/ between platforms and check the cross-compiler's target, or correct the wheel's tags",
		shared:  pass, skip: withoutContents,
	}, {
		ID: "native-abi", Severity: Error,
		Summary: "The Pythons in a wheel's tags can import its extension modules",
		Doc: "Python imports only modules with its own suffix. So an `abi3` wheel may not have a module for one version, " +
			"and no wheel may have one whose suffix names another Python or platform than its tags. " +
			"Every CPython that the tags and Requires-Python admit needs a build: `py3-none` admits them all, none before 3.15 imports `.abi3t.so`, " +
			"and from 3.15 a free-threaded one does not import `.abi3.so`." + fallbackDoc,
		Fix:    "clear build/ and compile with the Python that the tags name; for abi3, set py_limited_api on each extension",
		shared: pass, skip: withoutContents,
	}, stableABIRule()}, nativeFileRules(), linuxRules())
}

// A nativeFile is an extension module.
type nativeFile struct {
	site.ExtensionName
	member string
	header objfile.Header
}

// extensionsOf returns a wheel's extension modules in order of name.
func extensionsOf(r *release, a *dist.Archive) (all []nativeFile) {
	for m, header := range facts.ExtensionHeader.In(r.scope, a) {
		name, _ := site.ParseExtensionName(m.Name)
		all = append(all, nativeFile{name, m.Name, header})
	}
	slices.SortStableFunc(all, func(f, g nativeFile) int { return strings.Compare(f.member, g.member) })
	return all
}

func checkNativeModules(r *release, a *dist.Archive) []Finding {
	name, err := parseFilename(a)
	all := extensionsOf(r, a)
	if err != nil || len(all) == 0 || a.Partial {
		return nil
	}
	sources, byModule, byBase := map[string]bool{}, map[string][]nativeFile{}, map[string][]nativeFile{}
	for _, m := range a.Members {
		if at, ok := site.InstallPath(m.Name); ok && strings.HasSuffix(at, ".py") {
			sources[strings.TrimSuffix(at, ".py")] = true
		}
	}
	for _, f := range all {
		byModule[f.Module] = append(byModule[f.Module], f)
		byBase[path.Base(f.Module)] = append(byBase[path.Base(f.Module)], f)
	}
	pure := slices.Contains(name.Tags.Platforms, "any")
	manySystems := slices.ContainsFunc(all, func(f nativeFile) bool { return f.header.Format != all[0].header.Format })
	elsewhere := map[string]bool{}
	for base, builds := range byBase {
		elsewhere[base] = nativeFault(builds, name.Tags).Message == ""
	}
	var findings []Finding
	pythons := interpretersOf(a, name.Tags)
	for _, f := range all {
		builds := byModule[f.Module]
		if f.member != builds[0].member {
			continue
		}
		fault, optional := nativeFault(builds, name.Tags), elsewhere[path.Base(f.Module)] || sources[f.Module]
		if fault.Message == "" {
			// Code may choose among folders, one for each Python.
			fault = unservedPython(builds, pythons)
			optional = sources[f.Module] || fault.Message != "" && len(byBase[path.Base(f.Module)]) > len(builds)
		}
		if pure {
			fault = found("the wheel is tagged for any platform, but this extension module is %s", f.header).inMember(f.member, 0).under("native-pure")
			optional = manySystems || sources[f.Module]
		} else if taken, t, ok := selectedButUnloadable(builds, name.Tags); ok {
			// A folder for each machine does not make it optional if the suffix names this machine.
			fault, optional = taken.platformMismatch(t), elsewhere[path.Base(f.Module)] && !strings.Contains(taken.Tag, "-linux") && !strings.Contains(taken.Tag, "-win")
		}
		if optional {
			fault = fault.asWarning()
		}
		if fault.Message != "" {
			findings = append(findings, fault)
		}
	}
	return findings
}

func targetsOf(tags distname.Tags) (targets []platform.Target) {
	for _, tag := range tags.Platforms {
		targets = append(targets, platform.Targets(tag)...)
	}
	if len(targets) == 0 {
		return []platform.Target{{}}
	}
	return targets
}

// selectedButUnloadable finds a build that Python would choose by its suffix, and then
// fail to load. It tries no other file after that, not even a .py.
func selectedButUnloadable(builds []nativeFile, tags distname.Tags) (nativeFile, platform.Target, bool) {
	for _, t := range targetsOf(tags) {
		named := slices.DeleteFunc(slices.Clone(builds), func(f nativeFile) bool { return !f.NamedFor(t) || !f.ImportedBy(tags) })
		if len(named) == 0 {
			continue
		}
		first := slices.MaxFunc(named, func(f, g nativeFile) int { return f.Precedence() - g.Precedence() })
		if !slices.ContainsFunc(named, func(f nativeFile) bool { return f.Precedence() == first.Precedence() && f.runsOn(t) }) {
			return first, t, true
		}
	}
	return nativeFile{}, platform.Target{}, false
}

func (f nativeFile) platformMismatch(t platform.Target) Finding {
	need := objfile.Header{Format: t.Format, Machines: strings.Fields(t.Machine)}
	return found("the extension module is %s, but the tag %s needs %s", f.header, text.Word(t.Tag), need).inMember(f.member, 0).under("native-platform")
}

// nativeFault returns the first target of the tags on which no build of a module loads.
func nativeFault(builds []nativeFile, tags distname.Tags) Finding {
	for _, t := range targetsOf(tags) {
		running := slices.DeleteFunc(slices.Clone(builds), func(f nativeFile) bool { return !f.runsOn(t) })
		if len(running) == 0 {
			return builds[0].platformMismatch(t)
		}
		if slices.ContainsFunc(running, func(f nativeFile) bool { return f.NamedFor(t) && f.ImportedBy(tags) }) {
			continue
		}
		f := running[0]
		suffix := text.Word(strings.TrimPrefix(path.Base(f.member), path.Base(f.Module)))
		fault := found("no Python of the tags %s-%s imports a module with the suffix %s", listOf(tags.Pythons, text.Word), listOf(tags.ABIs, text.Word), suffix)
		if !f.NamedFor(t) {
			fault = found("Python on %s does not import a module with the suffix %s", text.Word(t.Tag), suffix)
		} else if slices.Contains(tags.ABIs, "abi3") {
			fault = found("the wheel is tagged abi3, but only one version of Python imports a module with the suffix %s", suffix)
		}
		return fault.inMember(f.member, 0).under("native-abi")
	}
	return Finding{}
}

func (f nativeFile) runsOn(t platform.Target) bool {
	return t.Format == "" || f.header.Format == t.Format &&
		(t.Machine == "" || len(f.header.Machines) == 0 || slices.Contains(f.header.Machines, t.Machine))
}
