package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/text"
)

func fieldRules() []Rule {
	return []Rule{{
		ID: "field-version", Severity: Error,
		Summary: "The Metadata-Version exists, and has the fields that are used",
		Doc: "`Metadata-Version` must be 1.0 to 1.2, or 2.1 to 2.5, and no field may be newer than it. A later version warns, since PyPI may take it by now. " +
			"`License-File` is let through below 2.4, where twine leaves it out of the upload. A private index may take 2.0.",
		Fix:   "build again with a current build backend",
		check: eachArchive(checkMetadataVersion),
	}, {
		ID: "field-invalid", Severity: Error,
		Summary: "Metadata fields have the form that the standard gives them",
		Doc: "A single-use field or a `Project-URL` label must not be repeated. `Summary` is one line. `Description-Content-Type`, `Dynamic`, `Import-Name` and " +
			"`Import-Namespace` must be valid. A misspelt field blocks; one that is merely unknown warns. As on PyPI, an empty value or `UNKNOWN` counts as absent. " +
			"Whether a reStructuredText description renders is not checked, because that needs docutils: `twine check` does it.",
		Fix:   "correct the field in the project's metadata, and build again",
		check: eachArchive(checkFieldForms),
	}, {
		ID: "field-policy", Severity: Error,
		Summary: "Metadata fields keep to PyPI's own limits",
		Doc: "PyPI refuses a `Summary` above 512 characters, an invalid e-mail address, a link that is not http or https, a `Project-URL` label that is empty " +
			"or above 32 characters, and `License` together with `License-Expression`.",
		Fix:   "correct the field in the project's metadata and build again, or set index: private if this is not for PyPI",
		check: eachArchive(checkFieldPolicy), skip: onPrivateIndex,
	}, {
		ID: "version-local", Severity: Error,
		Summary: "The version has no local part",
		Doc:     "PyPI refuses a version such as `1.2.3+g1a2b3c`. Tools that take the version from Git add that part when the commit has no tag or the tree has changes.",
		Fix:     "build from a clean checkout of the tag, or set index: private if this is not for PyPI",
		check:   eachArchive(checkLocalVersion), skip: onPrivateIndex,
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
	i := slices.IndexFunc(coreFields, func(c coreField) bool { return strings.EqualFold(c.name, name) })
	if i < 0 {
		return coreField{}, false
	}
	return coreFields[i], true
}

// fieldsReadable is false where metadata-missing or metadata-invalid has spoken.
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
