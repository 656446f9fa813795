package checks

import (
	"slices"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/manifest"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func manifestRules() []Rule {
	noManifest := func(r *release) string { return skipIf(r.Manifest == nil, "no manifest was given") }
	return []Rule{{
		ID: "manifest-invalid", Severity: Error,
		Summary: "The manifest gives each package once, with its version",
		Doc:     "The manifest is a CSV file with the columns `package` and `version`. Every row needs both, and no package may be listed twice, however it is spelled.",
		Fix:     "under the header package,version, write one row for each package, such as demo,1.2.3",
		check:   checkManifestRows,
		skip:    noManifest,
	}, {
		ID: "manifest-mismatch", Severity: Error,
		Summary: "The manifest lists exactly the packages that were built",
		Doc:     "A listed package was not built or has another version, or a package was built that is not listed. Names compare as PEP 503 says, and versions as PEP 440 says.",
		Fix:     "correct the manifest, or build what it lists",
		check:   checkManifestPackages,
		skip: func(r *release) string {
			if r.Manifest != nil && len(r.Manifest.Rows) == 0 {
				return "the manifest has no readable rows"
			}
			return noManifest(r)
		},
	}}
}

func checkManifestRows(r *release) []Finding {
	m := r.Manifest
	if len(m.Rows) == 0 && len(m.Faults) == 0 {
		return []Finding{found("the manifest lists no package").inFile(m.Name, 0)}
	}
	return each.Map(m.Faults, func(f manifest.Fault) Finding { return Finding{File: m.Name, Line: f.Line, Message: f.Message} })
}

func checkManifestPackages(r *release) []Finding {
	if len(r.projects) == 0 {
		return nil
	}
	built := make(map[string]*project, len(r.projects))
	for _, p := range r.projects {
		built[p.key] = p
	}
	var findings []Finding
	add := func(line int, f Finding) { findings = append(findings, f.inFile(r.Manifest.Name, line)) }
	listed := map[string]bool{}
	for _, row := range r.Manifest.Rows {
		name := pep440.NormalName(row.Package)
		p := built[name]
		switch {
		case listed[name] || !pep440.ValidName(row.Package): // manifest-invalid says so
		case p == nil:
			add(row.Line, found("%s is listed, but the release has no file for it", text.Word(row.Package)))
		case pep440.Valid(row.Version) && !slices.ContainsFunc(p.builds, func(b build) bool { return pep440.Equal(b.Version, row.Version) }):
			add(row.Line, found("%s is listed as %s, but was built as %s", text.Word(row.Package), text.Word(row.Version),
				listOf(p.builds, func(b build) string { return text.Word(b.Version) })))
		}
		listed[name] = true
	}
	for _, p := range r.projects {
		if !listed[p.key] {
			add(0, found("%s was built, but is not listed", showPackage(p.builds[0].Package)))
		}
	}
	return findings
}
