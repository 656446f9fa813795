package checks

import (
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/fieldvalue"
	"github.com/skillgate/skillgate/checks/internal/spdx"
	"github.com/skillgate/skillgate/internal/text"
)

func checkLicenseExpression(_ *release, a *dist.Archive) []Finding {
	fields := statedFields(a, "License-Expression")
	if len(fields) == 0 {
		return nil
	}
	f := fields[0] // field-invalid refuses any more
	unknown, err := spdx.Check(f.Value)
	switch {
	case err != nil:
		return []Finding{found("License-Expression is %s: %v", text.Quote(f.Value), err).atField(a, f)}
	case len(unknown) > 0:
		return []Finding{found("License-Expression has %s, not known here; PyPI refuses that unless SPDX added it lately", listOf(unknown, text.Quote)).atField(a, f).asWarning()}
	}
	return nil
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
