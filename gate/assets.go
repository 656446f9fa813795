package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// planForAssets adapts a plan to a candidate of assets alone. No rule knows what
// such a release should be like, so a step of the config must judge it.
func planForAssets(p *plan.Plan, c *candidate.Candidate) (_ *plan.Plan, findings []checks.Finding) {
	if len(c.Files) > 0 || c.Empty() {
		return p, nil
	}
	steps := slices.DeleteFunc(slices.Clone(p.Steps), func(s plan.Step) bool { return s.Skill == "builtin:release-manifest" && !s.Pinned })
	if len(steps) == 0 {
		f := finding.Newf(ruleid.CandidateEmpty, "", "DIST holds assets and no distribution, and the config has no step of its own to check them")
		f.Hint = "build the distributions too, or add a step that reads {assets}"
		findings = append(findings, f)
	}
	for _, s := range steps {
		if s.ReadsCandidate() && !s.ReadsAssets() {
			f := finding.Newf(ruleid.HelperInput, "", "step %s reads the distributions, but DIST holds only assets", s.Name)
			f.Hint = "build the distributions too, or give the step {assets} and lock again"
			findings = append(findings, f)
		}
	}
	return p.With(steps), findings
}

// addAssets adds the assets of DIST and of the steps to the examination.
func (e *examination) addAssets(inDist []asset.File, steps step.Results, contents *checks.Contents) {
	e.Assets = slices.Concat(inDist, steps.Assets)
	e.Findings = slices.Concat(e.Findings, steps.AssetFindings, nameCollisions(e.Archives, e.Assets))
	if len(steps.Assets) > 0 {
		e.Findings = append(e.Findings, checks.Run(checks.Input{Assets: steps.Assets, Contents: contents}).Findings...)
	}
}

// nameCollisions compares names as GitHub does, whatever their letter case.
func nameCollisions(archives []*dist.Archive, assets []asset.File) (findings []checks.Finding) {
	taken := map[string]string{}
	for _, a := range archives {
		taken[strings.ToLower(a.Name)] = a.Name
	}
	for _, a := range assets {
		key, place := strings.ToLower(a.Name), a.Name
		if a.From != "" {
			place = a.From
		}
		f := finding.Newf(ruleid.CandidateDuplicate, a.Name, "the assets of a release need distinct names, but %.200q collides with %.200q", place, taken[key])
		switch {
		case asset.Reserved(a.Name):
			f.Message = "publish gives this name to a file of the evidence, so no asset can have it"
		case strings.ContainsAny(a.Name, "\\\r\n"):
			f = finding.Newf(ruleid.CandidateUnsupported, a.Name, "an asset's name cannot have a backslash or a line break")
		case taken[key] == "":
			taken[key] = place
			continue
		}
		f.Hint = "rename the file, or narrow the glob in `assets`"
		findings = append(findings, f)
	}
	return findings
}

// recordedAssets returns globs for the assets that a record says were in DIST,
// and with ofSteps for its steps' assets too.
func recordedAssets(record *evidence.Record, ofSteps bool) (globs []string) {
	for _, file := range record.Predicate.Files {
		if file.Asset && (ofSteps || file.From == "") {
			globs = append(globs, candidate.Literal(file.Name))
		}
	}
	return globs
}

// stepAssets finds, in the evidence folder, the assets that a record's steps made.
func stepAssets(record *evidence.Record, evidenceDir string) (files candidate.Files, err error) {
	for _, file := range record.Predicate.Files {
		if file.From == "" {
			continue
		}
		opened, err := candidate.OpenEntry(candidate.Entry{Rel: file.Name, Path: filepath.Join(evidenceDir, filepath.FromSlash(file.From))})
		if err != nil {
			return nil, err
		}
		files = append(files, opened)
	}
	return files, nil
}
