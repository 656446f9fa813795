package checks

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/classifier"
	"github.com/skillgate/skillgate/checks/internal/fieldvalue"
	"github.com/skillgate/skillgate/checks/internal/spdx"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/suggest"
	"github.com/skillgate/skillgate/internal/text"
)

func fieldRules() []Rule {
	return []Rule{{
		ID: "field-version", Severity: Error,
		Summary: "The Metadata-Version exists, and has the fields that are used",
		Doc: "`Metadata-Version` must be 1.0 to 1.2, or 2.1 to 2.5, and no field may be newer than it. A later version warns, since PyPI may take it by now. " +
			"`License-File` below 2.4 warns: twine leaves it out of the upload, but `uv publish` sends it and PyPI refuses the file. A private index may take that, and 2.0.",
		Fix:   "build again with a current build backend",
		check: eachArchive(checkMetadataVersion),
	}, {
		ID: "field-invalid", Severity: Error,
		Summary: "Metadata fields have the form that the standard gives them",
		Doc: "A single-use field or a `Project-URL` label must not be repeated. `Summary` is one line. `Description-Content-Type`, `Dynamic`, `Import-Name` and " +
			"`Import-Namespace` must be valid. A misspelt field blocks; one that is merely unknown warns. As on PyPI, an empty value or `UNKNOWN` counts as absent. " +
			"Whether a reStructuredText description renders is checked only with `--deep`, by `description-render`.",
		Fix:   "correct the field in the project's metadata, and build again",
		check: eachArchive(checkFieldForms),
	}, {
		ID: "field-policy", Severity: Error,
		Summary: "Metadata fields are within PyPI's own limits",
		Doc: "PyPI refuses a `Summary` above 512 characters, an invalid e-mail address, a link that is not http or https, a `Project-URL` label that is empty " +
			"or above 32 characters, and `License` together with `License-Expression`.",
		Fix:   "correct the field in the project's metadata and build again, or set index: private if this is not for PyPI",
		check: eachArchive(checkFieldPolicy), skip: onPrivateIndex,
	}, {
		ID: "version-local", Severity: Error,
		Summary: "The version has no local part",
		Doc:     "PyPI refuses a version such as `1.2.3+g1a2b3c`. Tools that take the version from Git add that part when the commit has no tag or the tree has changes.",
		Fix:     "build from a clean checkout of the tag; use --trial if nothing will be published, as on a pull request, or set index: private if this is not for PyPI",
		check:   eachArchive(checkLocalVersion), skip: skipLocalVersion,
	}, {
		ID: "field-classifier", Severity: Error,
		Summary: "PyPI knows every classifier",
		Doc: "A classifier blocks if it is deprecated, starts with `Private ::`, or is a near miss of a known one. So does an unknown development status, or licence outside `OSI Approved`, " +
			"since those lists are closed. Any other unknown classifier, such as a later Python, warns: PyPI may have added it.",
		Fix:   "use a classifier from https://pypi.org/classifiers/, and build again",
		check: eachArchive(checkClassifiers), skip: onPrivateIndex,
	}, {
		ID: "license-expression", Severity: Error,
		Summary: "License-Expression is valid SPDX",
		Doc:     "A malformed expression blocks, and so does a near miss of a known identifier, such as `Apache2` or `BSD`. Any other unknown identifier warns: SPDX may have added it.",
		Fix:     "use identifiers from https://spdx.org/licenses/, or LicenseRef-NAME for a licence of your own",
		check:   eachArchive(checkLicenseExpression),
	}, {
		ID: "license-file", Severity: Error,
		Summary: "Every License-File is in the archive",
		Doc: "From Metadata-Version 2.4, each `License-File` must be a plain relative path to a file below `.dist-info/licenses/` in a wheel, " +
			"or below the top folder in an sdist.",
		Fix:   "include the file in the build, or correct license-files in pyproject.toml",
		check: eachArchive(checkLicenseFiles),
	}}
}

// A coreField is a field that the core metadata standard defines.
type coreField struct {
	name, since string
	repeats     bool
}

var coreFields = []coreField{
	{"Metadata-Version", "1.0", false}, {"Name", "1.0", false}, {"Version", "1.0", false}, {"Platform", "1.0", true},
	{"Summary", "1.0", false}, {"Description", "1.0", false}, {"Keywords", "1.0", false}, {"Home-page", "1.0", false},
	{"Author", "1.0", false}, {"Author-email", "1.0", false}, {"License", "1.0", false},
	{"Supported-Platform", "1.1", true}, {"Download-URL", "1.1", false}, {"Classifier", "1.1", true},
	{"Requires", "1.1", true}, {"Provides", "1.1", true}, {"Obsoletes", "1.1", true},
	{"Maintainer", "1.2", false}, {"Maintainer-email", "1.2", false}, {"Requires-Dist", "1.2", true}, {"Requires-Python", "1.2", false},
	{"Requires-External", "1.2", true}, {"Project-URL", "1.2", true}, {"Provides-Dist", "1.2", true}, {"Obsoletes-Dist", "1.2", true},
	{"Description-Content-Type", "2.1", false}, {"Provides-Extra", "2.1", true}, {"Dynamic", "2.2", true},
	{"License-Expression", "2.4", false}, {"License-File", "2.4", true}, {"Import-Name", "2.5", true}, {"Import-Namespace", "2.5", true},
}

func coreFieldNamed(name string) (coreField, bool) {
	if i := slices.IndexFunc(coreFields, func(c coreField) bool { return strings.EqualFold(c.name, name) }); i >= 0 {
		return coreFields[i], true
	}
	return coreField{}, false
}

// fieldsReadable is false where metadata-missing or metadata-invalid has a finding.
func fieldsReadable(a *dist.Archive) bool { return a.Metadata != nil && len(a.Metadata.Problems) == 0 }

// statedFields returns the fields with these names, or all of them, less those
// that PyPI takes to be absent. Known names get their standard spelling.
func statedFields(a *dist.Archive, names ...string) []dist.Field {
	if !fieldsReadable(a) {
		return nil
	}
	var fields []dist.Field
	for _, f := range a.Metadata.Fields {
		if len(names) > 0 && !slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, f.Name) }) {
			continue
		}
		if value := strings.TrimSpace(f.Value); value == "" || value == "UNKNOWN" {
			continue
		}
		if core, ok := coreFieldNamed(f.Name); ok {
			f.Name = core.name
		}
		fields = append(fields, f)
	}
	return fields
}

func (f Finding) atField(a *dist.Archive, field dist.Field) Finding {
	return f.inMember(a.Metadata.Member, field.Line)
}

// fieldExpected gives a finding, unless expected is empty.
func fieldExpected(a *dist.Archive, f dist.Field, expected string) []Finding {
	if expected == "" {
		return nil
	}
	return []Finding{found("%s is %s; expected %s", f.Name, text.Quote(f.Value), expected).atField(a, f)}
}

const newestMetadataVersion = "2.5"

func metadataVersionFrom(a *dist.Archive, version string) bool {
	return pep440.Compare(header(a, "Metadata-Version"), version) >= 0
}

func isFutureMetadataVersion(s string) bool {
	v, ok := pep440.Parse(s)
	return ok && len(v.Release) == 2 && s == string(v.Release[0]+"."+v.Release[1]) && pep440.Compare(s, newestMetadataVersion) > 0
}

func checkMetadataVersion(r *release, a *dist.Archive) []Finding {
	if !fieldsReadable(a) {
		return nil
	}
	fields := statedFields(a, "Metadata-Version")
	if len(fields) == 0 {
		return []Finding{found("the metadata has no Metadata-Version").inMember(a.Metadata.Member, 0)}
	}
	declared := fields[0]
	switch {
	case declared.Value == "2.0" && r.PrivateIndex:
		return nil
	case isFutureMetadataVersion(declared.Value):
		return []Finding{found("Metadata-Version is %s, and the newest that PyPI is known to take is %s", text.Word(declared.Value), newestMetadataVersion).
			atField(a, declared).asWarning().withHint("check that the index takes this version, or have the build backend write an earlier one")}
	case !slices.Contains([]string{"1.0", "1.1", "1.2", "2.1", "2.2", "2.3", "2.4", newestMetadataVersion}, declared.Value):
		return fieldExpected(a, declared, "1.0 to 1.2, or 2.1 to "+newestMetadataVersion)
	}
	var findings []Finding
	reported := map[string]bool{"License-File": r.PrivateIndex}
	for _, f := range statedFields(a) {
		if core, _ := coreFieldNamed(f.Name); core.since > declared.Value && !reported[f.Name] {
			reported[f.Name] = true
			finding := found("%s needs Metadata-Version %s, but the file declares %s", f.Name, core.since, declared.Value).atField(a, f)
			if f.Name == "License-File" {
				finding = finding.asWarning().withHint("build with setuptools 77 or later, or upload with twine: it leaves the field out, but uv publish sends it and PyPI refuses the file")
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

func checkFieldForms(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	uses, labels := map[string]int{}, map[string]bool{}
	for _, f := range statedFields(a) {
		core, known := coreFieldNamed(f.Name)
		uses[f.Name]++
		switch {
		case f.Name == "Name" || f.Name == "Version": // metadata-invalid has these
		case !known && uses[f.Name] == 1:
			findings = append(findings, unknownField(a, "the field", f.Name).atField(a, f))
		case known && !core.repeats && uses[f.Name] == 2:
			findings = append(findings, found("%s is given more than once; expected once", f.Name).atField(a, f))
		case f.Name == "Description" && strings.TrimSpace(a.Metadata.Body) != "":
			findings = append(findings, found("the description is given both as a field and after the fields; expected once").atField(a, f))
		case f.Name == "Project-URL":
			label, _ := projectURLParts(f.Value)
			if labels[label] {
				findings = append(findings, found("two Project-URLs have the label %s; expected each label once", text.Quote(label)).atField(a, f))
			}
			labels[label] = true
		default:
			findings = append(findings, checkFieldForm(a, f)...)
		}
	}
	return findings
}

func checkFieldForm(a *dist.Archive, f dist.Field) []Finding {
	switch f.Name {
	case "Summary":
		return fieldExpected(a, f, fieldvalue.Line(f.Value))
	case "Description-Content-Type":
		return fieldExpected(a, f, fieldvalue.ContentType(f.Value))
	case "Import-Name", "Import-Namespace":
		return fieldExpected(a, f, fieldvalue.ImportName(f.Value))
	case "Dynamic":
		core, known := coreFieldNamed(f.Value)
		if !known {
			// Only a later standard can have a field that is not known here.
			finding := unknownField(a, "the Dynamic field", f.Value).atField(a, f)
			if !isFutureMetadataVersion(header(a, "Metadata-Version")) {
				finding.Severity, finding.Hint = Error, ""
			}
			return []Finding{finding}
		}
		if core.name == "Name" || core.name == "Version" || core.name == "Metadata-Version" {
			return fieldExpected(a, f, "a field that a build may change, which is any but Name, Version and Metadata-Version")
		}
	}
	return nil
}

// unknownField blocks on a near miss, unless a later standard may define it.
func unknownField(a *dist.Archive, what, name string) Finding {
	names := each.Map(coreFields, func(core coreField) string { return core.name })
	if near, ok := suggest.Nearest(name, names); ok && !isFutureMetadataVersion(header(a, "Metadata-Version")) {
		return found("%s %s is not in the standard; did you mean %s?", what, text.Quote(name), near)
	}
	return found("%s %s is not in Metadata-Version %s or before", what, text.Quote(name), newestMetadataVersion).
		asWarning().withHint("remove it unless a later standard has it: twine refuses a field that it does not know")
}

func projectURLParts(value string) (label, url string) {
	label, url, _ = strings.Cut(value, ",")
	return strings.TrimSpace(label), strings.TrimSpace(url)
}

func checkFieldPolicy(_ *release, a *dist.Archive) []Finding {
	const maxSummary = 512
	hasExpression := len(statedFields(a, "License-Expression")) > 0
	return each.FlatMap(statedFields(a), func(f dist.Field) []Finding {
		switch n := utf8.RuneCountInString(f.Value); {
		case f.Name == "Summary" && n > maxSummary:
			return []Finding{found("Summary has %d characters; PyPI takes %d at most", n, maxSummary).atField(a, f)}
		case f.Name == "Author-email", f.Name == "Maintainer-email":
			return fieldExpected(a, f, fieldvalue.Email(f.Value))
		case f.Name == "Home-page", f.Name == "Download-URL":
			return fieldExpected(a, f, fieldvalue.URL(f.Value))
		case f.Name == "Project-URL":
			return fieldExpected(a, f, projectURLFault(f.Value))
		case f.Name == "License" && hasExpression:
			return []Finding{found("License and License-Expression are both given; PyPI takes only one").atField(a, f).
				withHint("keep the SPDX expression, remove the other licence text, and build again")}
		}
		return nil
	})
}

func projectURLFault(value string) string {
	label, url := projectURLParts(value)
	switch {
	case label == "" || url == "":
		return "a label, a comma and a URL"
	case utf8.RuneCountInString(label) > 32:
		return "a label of 32 characters at most"
	}
	return fieldvalue.URL(url)
}

func checkLocalVersion(_ *release, a *dist.Archive) []Finding {
	for _, f := range statedFields(a, "Version") {
		if v, ok := pep440.Parse(f.Value); ok && len(v.Local) > 0 {
			return []Finding{found("version %s has a local part, which PyPI refuses; expected one such as %s", text.Word(f.Value), text.Word(v.Public().String())).atField(a, f)}
		}
	}
	return nil
}

var classifierFaults = map[classifier.Verdict]Finding{
	classifier.Mistaken:   found("is not one of PyPI's"),
	classifier.Deprecated: found("is deprecated, and PyPI refuses it"),
	classifier.New:        found("is not known here; PyPI refuses it unless it was added lately").asWarning(),
	classifier.Private: found("is there to make PyPI refuse the upload").
		withHint("set index: private if this is not for PyPI; otherwise remove the classifier"),
}

func checkClassifiers(_ *release, a *dist.Archive) []Finding {
	return each.FlatMap(statedFields(a, "Classifier"), func(f dist.Field) []Finding {
		verdict, instead := classifier.Judge(f.Value)
		if verdict == classifier.Known {
			return nil
		}
		finding := classifierFaults[verdict].atField(a, f)
		finding.Message = "the classifier " + text.Quote(f.Value) + " " + finding.Message
		if instead != "" {
			finding.Message += "; did you mean " + text.Quote(instead) + "?"
		}
		return []Finding{finding}
	})
}

func checkLicenseExpression(_ *release, a *dist.Archive) []Finding {
	fields := statedFields(a, "License-Expression")
	if len(fields) == 0 {
		return nil
	}
	f := fields[0] // field-invalid refuses any more
	unknown, err := spdx.Check(f.Value)
	if err != nil {
		return []Finding{found("License-Expression is %s: %v", text.Quote(f.Value), err).atField(a, f)}
	}
	const format = "License-Expression has %s, not known here; PyPI refuses that unless SPDX added it lately"
	return findingIf(len(unknown) > 0, found(format, listOf(unknown, text.Quote)).atField(a, f).asWarning())
}

func checkLicenseFiles(_ *release, a *dist.Archive) []Finding {
	if !metadataVersionFrom(a, "2.4") {
		return nil
	}
	folder := a.Root + "/"
	if a.Kind == dist.Wheel {
		folder += "licenses/"
	}
	var findings []Finding
	for _, f := range statedFields(a, "License-File") {
		if expected := fieldvalue.LicensePath(f.Value); expected != "" {
			findings = append(findings, fieldExpected(a, f, expected)...)
		} else if !a.Partial && !hasLicenseMember(a, folder+f.Value) {
			findings = append(findings, found("License-File is %s, but the %s has no %s", text.Quote(f.Value), a.Kind, text.Quote(folder+f.Value)).atField(a, f))
		}
	}
	return findings
}

// hasLicenseMember takes any kind of tar member, a folder too, as PyPI does.
func hasLicenseMember(a *dist.Archive, name string) bool {
	return a.Member(name) != nil || a.Kind == dist.Sdist && a.Member(name+"/") != nil
}
