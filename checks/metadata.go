package checks

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func metadataRules() []Rule {
	return []Rule{{
		ID: "metadata-missing", Severity: Error,
		Summary: "A distribution has the files that describe it",
		Doc:     "A wheel needs one `.dist-info` folder with `METADATA`, `WHEEL` and `RECORD`. An sdist needs one top folder with `PKG-INFO`.",
		Fix:     "make the file with a build backend, as python -m build does, and not by packing a folder",
		check:   eachArchive(checkMetadataPresent),
	}, {
		ID: "metadata-invalid", Severity: Error,
		Summary: "The metadata can be read, and names one package and version",
		Doc: "`METADATA` or `PKG-INFO` must be well-formed UTF-8 headers, with one valid `Name` and one valid `Version`. " +
			"Installers also refuse a wheel with a second `.dist-info` folder, or whose `WHEEL` is not UTF-8 with a `Wheel-Version` of 1.x.",
		Fix:   "correct the project's name and version, and build again with a current build backend",
		check: eachArchive(checkMetadataReadable),
	}, {
		ID: "filename-mismatch", Severity: Error,
		Summary: "A file's name agrees with its metadata",
		Doc: "The package and version in the file name, and in the name of a wheel's `.dist-info` folder, must be those in the metadata. " +
			"Installers choose a file by its name, and refuse it when the metadata says otherwise.",
		Fix:   "do not rename built files; set the name and version in the project, and build again",
		check: eachArchive(checkFileName),
	}, {
		ID: "requires-python", Severity: Warning,
		Summary: "A package says which Pythons it supports",
		Doc: "Fires when no file of a package with Python code has `Requires-Python`. Installers then give it to every Python, " +
			"also to those that an earlier release suits better. Wheels that are each tagged for one Python need none.",
		Fix:   "set requires-python in pyproject.toml, or python_requires for setuptools",
		check: checkRequiresPython,
	}}
}

func checkRequiresPython(r *release) []Finding {
	return each.FlatMap(buildsOf(r.projects), func(b build) []Finding {
		stated := slices.ContainsFunc(b.archives, func(a *dist.Archive) bool {
			return !fieldsReadable(a) || len(statedFields(a, "Requires-Python")) > 0
		})
		if stated || !pep440.ValidName(b.Name) || !pep440.Valid(b.Version) {
			return nil
		}
		i := slices.IndexFunc(b.archives, func(a *dist.Archive) bool {
			anyPython := a.Kind == dist.Sdist || strings.Contains(a.Name, "-none-") || strings.Contains(a.Name, "-abi3-")
			return anyPython && slices.ContainsFunc(a.Members, func(m dist.Member) bool { return m.Size > 0 && strings.HasSuffix(m.Name, ".py") })
		})
		if i < 0 {
			return nil
		}
		return []Finding{found("%s has no Requires-Python, so every Python will install it", showPackage(b.Package)).inFile(b.archives[i].Name, 0)}
	})
}

func metadataFiles(a *dist.Archive) []string {
	if a.Kind == dist.Wheel {
		return []string{"METADATA", "WHEEL", "RECORD"}
	}
	return []string{"PKG-INFO"}
}

// rootFile returns a file of the folder that holds the metadata, if it was read.
func rootFile(a *dist.Archive, name string) *dist.Member {
	if m := a.Member(a.Root + "/" + name); a.Root != "" && m != nil && m.Type == dist.Regular && m.Read {
		return m
	}
	return nil
}

func checkMetadataPresent(_ *release, a *dist.Archive) []Finding {
	switch {
	case a.Partial:
		return nil
	case a.Root == "" && a.Kind == dist.Wheel:
		return []Finding{found("the wheel has no .dist-info folder of its own; expected one, with METADATA, WHEEL and RECORD")}
	case a.Root == "":
		return []Finding{found("the sdist's files share no top folder; expected one, with PKG-INFO")}
	}
	return each.FlatMap(metadataFiles(a), func(name string) []Finding {
		m := a.Member(a.Root + "/" + name)
		return findingIf(m == nil || m.Type != dist.Regular, found("%s has no file %s", text.Quote(a.Root), name))
	})
}

func checkMetadataReadable(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	if a.Metadata != nil && len(a.Metadata.Problems) > 0 {
		// Fields that seem to be missing may only follow from the problem.
		const hint = "look for a line break or an odd character in the project's metadata, and build again"
		findings = each.Map(a.Metadata.Problems, func(p dist.Problem) Finding {
			return Finding{Member: a.Metadata.Member, Line: p.Line, Message: p.Message, Hint: hint}
		})
	} else if a.Metadata != nil {
		findings = append(checkIdentityField(a, "Name", pep440.ValidName, "letters and digits, with . _ - between them"),
			checkIdentityField(a, "Version", pep440.Valid, "a PEP 440 version such as 1.2.3")...)
	} else if m := rootFile(a, metadataFiles(a)[0]); m != nil && !isBroken(a) {
		findings = append(findings, found("the metadata cannot be read; expected UTF-8 headers such as Name and Version").inMember(m.Name, 0))
	}
	if m := rootFile(a, "WHEEL"); a.Kind == dist.Wheel && m != nil && !isBroken(a) {
		findings = append(findings, checkWheelVersion(m)...)
	}
	if a.Kind == dist.Wheel && a.Root != "" {
		findings = append(findings, checkOneDistInfo(a)...)
	}
	return findings
}

// checkOneDistInfo looks at the top level only: vendored packages keep theirs further down.
func checkOneDistInfo(a *dist.Archive) []Finding {
	for _, m := range a.Members {
		if top, _, nested := strings.Cut(m.Name, "/"); nested && top != a.Root && strings.HasSuffix(top, ".dist-info") {
			return []Finding{found("the wheel has %s as well as %s; expected one .dist-info folder", text.Quote(top), text.Quote(a.Root)).
				withHint("remove the metadata that an earlier build or install left in the source tree, and build again")}
		}
	}
	return nil
}

func checkIdentityField(a *dist.Archive, name string, valid func(string) bool, expected string) []Finding {
	fields, value, file := fieldsNamed(a.Metadata, name), a.Metadata.Get(name), a.Metadata.Member
	switch {
	case len(fields) == 0:
		return []Finding{found("the metadata has no %s", name).inMember(file, 0)}
	case len(fields) > 1:
		return []Finding{found("%s is given %d times; expected once", name, len(fields)).inMember(file, fields[1].Line)}
	}
	return findingIf(!valid(value), found("%s is %s; expected %s", name, text.Quote(value), expected).inMember(file, fields[0].Line))
}

func checkWheelVersion(m *dist.Member) []Finding {
	if !utf8.Valid(m.Content) {
		return []Finding{found("WHEEL is not UTF-8").inMember(m.Name, 0)}
	}
	fields := fieldsNamed(dist.ParseMetadata(m.Name, m.Content), "Wheel-Version")
	if len(fields) == 0 {
		return []Finding{found("WHEEL has no Wheel-Version; expected 1.0").inMember(m.Name, 0)}
	}
	value := strings.TrimSpace(fields[0].Value)
	v, ok := pep440.Parse(value)
	return findingIf(!ok || v.Release[0] != "1" || strings.Trim(value, ".0123456789") != "",
		found("Wheel-Version is %s; expected 1.0", text.Quote(value)).inMember(m.Name, fields[0].Line))
}

func checkFileName(_ *release, a *dist.Archive) []Finding {
	if a.Project == "" || a.Version == "" {
		return []Finding{found("the file name gives no package and version; expected NAME-VERSION.tar.gz or NAME-VERSION-PYTHON-ABI-PLATFORM.whl")}
	}
	named, inside := Package{a.Project, a.Version}, identity(a)
	if !pep440.ValidName(inside.Name) || !pep440.Valid(inside.Version) {
		return nil // metadata-invalid says so, or the metadata could not be read
	}
	if named.key() != inside.key() {
		return []Finding{found("the file name says %s, but the metadata says %s", showPackage(named), showPackage(inside))}
	}
	return findingIf(a.Kind == dist.Wheel && a.Root != "" && !folderNames(strings.TrimSuffix(a.Root, ".dist-info"), named),
		found("the file name says %s, but the metadata is in %s", showPackage(named), text.Quote(a.Root)))
}

// folderNames reports whether a folder is NAME-VERSION, where either part may hold dashes.
func folderNames(folder string, p Package) bool {
	want := p.key()
	for i := range min(len(folder), 256) {
		if folder[i] == '-' && (Package{folder[:i], folder[i+1:]}).key() == want {
			return true
		}
	}
	return false
}
