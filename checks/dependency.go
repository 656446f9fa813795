package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/pep508"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func dependencyRules() []Rule {
	return []Rule{{
		ID: "dependency-invalid", Severity: Error,
		Summary: "Dependencies, extras and Python versions can be read",
		Doc: "`Requires-Dist` must be a PEP 508 requirement, `Requires-Python` a list of version specifiers, and `Provides-Extra` a name. " +
			"PyPI also wants requirements in `Provides-Dist` and `Obsoletes-Dist`, which installers ignore.",
		Fix:   "correct it in the project's metadata, and build again",
		check: eachArchive(checkDependencyForms),
	}, {
		ID: "dependency-url", Severity: Error,
		Summary: "No dependency is given by URL",
		Doc:     "PyPI refuses a direct reference such as `name @ git+https://...`, in an extra too.",
		Fix:     "depend on a published version, or set index: private if this is not for PyPI",
		check:   eachArchive(checkDependencyURLs), skip: onPrivateIndex,
	}, {
		ID: "dependency-mismatch", Severity: Error,
		Summary: "A package's files agree on its dependencies and Python versions",
		Doc: "Lock tools read one file of a release and assume that the rest say the same, so all wheels need the same `Requires-Dist` and `Requires-Python`. " +
			"So does the sdist, if its Metadata-Version is 2.2 or later and it does not list the field as `Dynamic`. Order and spelling do not count.",
		Fix:   "build every file from one commit, and state what differs by platform with markers, such as ; sys_platform == \"linux\"",
		check: checkDependenciesAgree,
	}, {
		ID: "dependency-sibling", Severity: Error,
		Summary: "Packages that are released together can be installed together",
		Doc: "Where a package depends on another in the same release, or on itself, the version being released must fit. A pre-release comes before its final version, " +
			"so 2.0rc1 does not fit `>=2.0`. Of requirements on one package for different Pythons or platforms, one that fits is enough.",
		Fix:   "update the requirement to take the version being released, and build again",
		check: checkSiblingPins,
	}}
}

// A dependencyLine is a field that holds a requirement, or should.
type dependencyLine struct {
	field dist.Field
	pep508.Requirement
	err error
}

func dependencyLines(r *release, a *dist.Archive) []dependencyLine {
	return once(r, "dependencies of "+a.Name, func(*release) []dependencyLine {
		var lines []dependencyLine
		for _, f := range statedFields(a, "Requires-Dist", "Provides-Dist", "Obsoletes-Dist") {
			req, err := pep508.ParseRequirement(f.Value)
			lines = append(lines, dependencyLine{f, req, err})
		}
		return lines
	})
}

func (l dependencyLine) required() bool { return l.field.Name == "Requires-Dist" }

func checkDependencyForms(r *release, a *dist.Archive) []Finding {
	var findings []Finding
	refuse := func(f dist.Field, err error) {
		findings = append(findings, found("%s is %s: %v", f.Name, text.Quote(f.Value), err).atField(a, f))
	}
	for _, l := range dependencyLines(r, a) {
		if l.err != nil && (l.required() || !r.PrivateIndex) {
			refuse(l.field, l.err)
		}
	}
	for _, f := range fieldsNamed(a.Metadata, "Requires-Dist") {
		if strings.TrimSpace(f.Value) == "" && fieldsReadable(a) { // PyPI drops it, but installers do not
			findings = append(findings, found("Requires-Dist is empty; expected a requirement").atField(a, f))
		}
	}
	for _, f := range statedFields(a, "Requires-Python") {
		if _, err := pep508.ParseSpecifiers(f.Value); err != nil {
			refuse(f, err)
		}
	}
	for _, f := range statedFields(a, "Provides-Extra") {
		if !pep440.ValidName(f.Value) {
			findings = append(findings, fieldExpected(a, f, "letters and digits, with . _ - between them")...)
		}
	}
	return findings
}

func checkDependencyURLs(r *release, a *dist.Archive) []Finding {
	var findings []Finding
	for _, l := range dependencyLines(r, a) {
		if l.URL != "" { // not shown, since it may hold a password
			findings = append(findings, found("%s gives %s by a direct URL, which PyPI refuses; expected a name and versions", l.field.Name, text.Word(l.Name)).atField(a, l.field))
		}
	}
	return findings
}

func checkSiblingPins(r *release) []Finding {
	released := map[string]Package{}
	for _, p := range r.projects {
		if len(p.builds) == 1 && pep440.Valid(p.builds[0].Version) { // other rules refuse the rest
			released[p.key] = p.builds[0].Package
		}
	}
	var findings []Finding
	told := map[[2]string]bool{}
	for _, a := range r.Archives {
		for _, l := range contradictedPins(dependencyLines(r, a), released) {
			name := pep440.NormalName(l.Name)
			if key := [2]string{identity(a).key().Name, name + " " + l.Specifiers.Key()}; !told[key] {
				told[key] = true
				findings = append(findings, found("it requires %s, but this release has %s", text.Quote(l.Name+l.Specifiers.String()), showPackage(released[name])).
					inFile(a.Name, 0).atField(a, l.field))
			}
		}
	}
	return findings
}

func contradictedPins(lines []dependencyLine, released map[string]Package) []dependencyLine {
	var unmet []dependencyLine
	metSomewhere := map[string]bool{}
	for _, l := range lines {
		name := pep440.NormalName(l.Name)
		sibling, ok := released[name]
		if !ok || !l.required() {
			continue
		}
		if v, _ := pep440.Parse(sibling.Version); !l.Specifiers.Contains(v) {
			unmet = append(unmet, l)
		} else if dependsOnEnvironment(l.Marker) {
			metSomewhere[name] = true
		}
	}
	// An older sibling for an older Python is a choice, not a stale pin.
	return slices.DeleteFunc(unmet, func(l dependencyLine) bool {
		return dependsOnEnvironment(l.Marker) && metSomewhere[pep440.NormalName(l.Name)]
	})
}

func dependsOnEnvironment(m *pep508.Marker) bool {
	if m == nil || m.Terms != nil {
		return m != nil && slices.ContainsFunc(m.Terms, dependsOnEnvironment)
	}
	return !strings.HasPrefix(m.Left.Variable+m.Right.Variable, "extra")
}
