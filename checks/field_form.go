package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/fieldvalue"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/suggest"
	"github.com/skillgate/skillgate/internal/text"
)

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
	told := map[string]bool{"License-File": true}
	for _, f := range statedFields(a) {
		if core, _ := coreFieldNamed(f.Name); core.since > declared.Value && !told[f.Name] {
			told[f.Name] = true
			findings = append(findings, found("%s needs Metadata-Version %s, but the file declares %s", f.Name, core.since, declared.Value).atField(a, f))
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
	names := make([]string, len(coreFields))
	for i, core := range coreFields {
		names[i] = core.name
	}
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
