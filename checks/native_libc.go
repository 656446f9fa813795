package checks

import (
	"cmp"
	"maps"
	"slices"

	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/text"
)

func linuxRules() []Rule {
	pass := eachNativeWheel(checkLinux)
	return []Rule{{
		ID: "native-libc", Severity: Error,
		Summary: "Linux binaries need no newer or other C library than their tag promises",
		Doc: "A `manylinux` tag promises a version of glibc, and with it versions of libstdc++ and libgcc; `musllinux` promises musl. " +
			"Weak symbols do not count. This warns if the tag or the version is newer than skillgate's table, for a file among tests, " +
			"and for a library of the other C library that no extension needs, if the wheel has binaries for both.",
		Fix:    "build in the manylinux or musllinux image of the tag, and let auditwheel repair choose the tag",
		shared: pass, skip: withoutContents,
	}, {
		ID: "native-linux-library", Severity: Error,
		Summary: "The loader finds a usable build of each library that a Linux binary needs",
		Doc: "Libraries are looked for as the loader does, by `RPATH`, `RUNPATH` and `$ORIGIN`. It is an error if an extension module or a script " +
			"would get a damaged library or one for another architecture, and if a `manylinux` or `musllinux` extension links to libpython. " +
			"A library that neither the wheel nor the platform supplies is a warning, since a driver or another package may.",
		Fix:    "run auditwheel repair on the wheel, which bundles libraries and sets the paths to them",
		shared: pass, skip: withoutContents,
	}}
}

func checkLinux(w *nativeWheel) []Finding {
	targets := slices.Clone(w.targets)
	slices.SortStableFunc(targets, func(t, u platform.Target) int { return cmp.Compare(t.Glibc(), u.Glibc()) })
	var all faultSet
	for i, t := range targets {
		// An older glibc has already shown what a newer one would.
		repeated := slices.ContainsFunc(targets[:i], func(u platform.Target) bool { return u.Family == t.Family && u.Machine == t.Machine })
		if t.Format != objfile.ELF || repeated {
			continue
		}
		l := newELFLoader(w, t, &all)
		l.loadAll()
		if t.Portable() {
			l.checkLibc()
			l.checkVersions()
		}
	}
	return all.list()
}

func (l *elfLoader) wantedLibc() objfile.Libc {
	if l.target.Family == "musllinux" {
		return objfile.Musl
	}
	return objfile.Glibc
}

func (l *elfLoader) hasOtherLibc(s *objfile.Slice) bool {
	return l.target.Portable() && s.Libc != "" && s.Libc != l.wantedLibc()
}

// incidental reports whether a fault in a file may never reach a user.
func (l *elfLoader) incidental(b *binaryFile) bool {
	return site.IsTestOrDoc(b.Name) && !l.essential[b]
}

func (l *elfLoader) checkLibc() {
	both := slices.ContainsFunc(l.usable, func(b *binaryFile) bool { return b.sliceFor(l.target).Libc == l.wantedLibc() })
	for _, b := range l.usable {
		if s := b.sliceFor(l.target); l.hasOtherLibc(s) {
			f := found("the file is linked with %s, but a %s tag promises %s", s.Libc, l.target.Family, l.wantedLibc())
			l.faults.add(b, f.under("native-libc").warningIf(both && !l.essential[b] || l.incidental(b)))
		}
	}
}

// checkVersions reports, for each family, the files that need its highest version.
func (l *elfLoader) checkVersions() {
	type need struct {
		objfile.Version
		numbers []int
		files   []*binaryFile
	}
	highest := map[string]*need{}
	for _, b := range l.usable {
		s := b.sliceFor(l.target)
		for _, v := range s.Versions {
			parsed := platform.ParseSymbolVersion(v.Name)
			lacks, sure := l.target.Lacks(parsed)
			if !lacks || l.hasOtherLibc(s) || !l.target.Supplies(v.Library) || l.bundled[bundledLibrary{b, v.Library}] {
				continue
			}
			key := "warning " + parsed.Family
			if sure && !l.incidental(b) {
				key = "error " + parsed.Family
			}
			if n := highest[key]; n == nil || slices.Compare(parsed.Numbers, n.numbers) > 0 {
				highest[key] = &need{v, parsed.Numbers, []*binaryFile{b}}
			} else if n.Name == v.Name {
				n.files = append(n.files, b)
			}
		}
	}
	// One libstdc++ that is too new shows in both of its families.
	for _, severity := range []string{"error ", "warning "} {
		if highest[severity+"GLIBCXX"] != nil {
			delete(highest, severity+"CXXABI")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(highest)) {
		n := highest[key]
		promised, _ := l.target.Newest(platform.ParseSymbolVersion(n.Name).Family)
		what := text.Word(n.Name)
		if n.Symbol != "" {
			what += " (for " + text.Word(n.Symbol) + ")"
		}
		f := found("the file needs %s, but manylinux_2_%d promises only %s", what, l.target.Glibc(), promised)
		for _, b := range n.files {
			l.faults.add(b, f.under("native-libc").warningIf(key[0] == 'w'))
		}
	}
}
