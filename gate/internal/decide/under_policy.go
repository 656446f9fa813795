package decide

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/policy"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// Recorded returns the settings that were in force for a record.
func Recorded(p *evidence.Predicate) *config.File {
	file := &config.File{Config: p.Config}
	if p.Policy == nil {
		return file
	}
	return policy.Merge(p.Policy.Config, file)
}

func describePolicy(file *config.File) *evidence.Policy {
	name := filepath.Clean(file.Path)
	if !filepath.IsLocal(name) { // a record has no host path
		name = filepath.Base(name)
	}
	return &evidence.Policy{Name: filepath.ToSlash(name), SHA256: file.SHA256, Config: file.Config}
}

// applyWithPolicy is Apply for any input. A policy serves many repositories, so
// a waiver of its own that does nothing in this one is no finding.
func applyWithPolicy(in Input, notJudged []string) (kept, stale []checks.Finding) {
	if in.Policy == nil {
		return Apply(in.Config, in.Now, in.Findings, notJudged...)
	}
	findings := slices.Concat(in.Findings, overriddenTag(in), missingComparison(in), standIns(in))
	own := *in.Config
	own.Waivers = in.Repository.Waivers
	kept, _ = Apply(in.Config, in.Now, findings)
	_, stale = Apply(&own, in.Now, findings, notJudged...)
	// A waiver of what stopped the reading would also hide the members from the policy's rules.
	for _, archive := range in.Archives {
		if archive.Partial && !finding.AnyBlocks(kept) {
			f := finding.Newf(ruleid.GateIncomplete, archive.Name, "it could not be read to its end, so the policy could not be applied to its members")
			f.Hint = "build it again; under a policy, a fault that stops the reading cannot be waived"
			kept = append(kept, f)
		}
	}
	return kept, stale
}

// overriddenTag compares the tag with the packages after all, where
// --release-version took its place and the policy protects that rule.
func overriddenTag(in Input) (findings []checks.Finding) {
	why := policy.Protects(in.Policy.Config, "version-tag")
	if why == "" || in.ReleaseVersion == "" || in.Trial || in.Rules == nil {
		return nil
	}
	for _, f := range TagConflicts(in.Source.Tag, in.ReleaseVersion, checks.Packages(in.Archives)) {
		f.Hint = "make the tag and the version agree: " + why + ", so --release-version cannot override the tag"
		findings = append(findings, f)
	}
	return findings
}

// TagConflicts returns the errors that a tag would have raised without --release-version.
func TagConflicts(tag, releaseVersion string, packages []checks.Package) []checks.Finding {
	if len(packages) > 0 { // a tag with no version only warns, and is what the flag is for
		return each.Filter(checks.TagFindings(tag, packages), checks.Finding.Blocks)
	}
	// With assets alone, the flag is the {version} that the policy's steps get.
	if tagged := checks.ExpectedVersion(tag, "", nil); tagged != "" && pep440.Compare(tagged, releaseVersion) != 0 {
		return []checks.Finding{finding.Newf("version-tag", "", "--release-version is %s, but the tag %s says %s", releaseVersion, tag, tagged)}
	}
	return nil
}

// missingComparison keeps a check with no checkout, or the wrong one, from
// passing a source rule that the policy makes an error.
func missingComparison(in Input) []checks.Finding {
	c := comparison(in.Tree, in.Rules)
	if c.Compared || in.Rules == nil || in.Replay {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(in.Policy.Rules)) {
		level := in.Policy.Rules[id]
		blocks := level == string(checks.Error) || level == string(checks.Warning) && in.Policy.Strict
		if blocks && strings.HasPrefix(id, "source-") && !strings.Contains(id, "/") {
			f := finding.Newf(ruleid.GateIncomplete, "", "the policy sets %s to %s, but the files were not compared with the commit: %s", id, level, c.Reason)
			f.Hint = "run the gate in a checkout of the commit that was built, or name one with --checkout"
			return []checks.Finding{f}
		}
	}
	return nil
}

// standIns keeps a file that only the repository calls an asset from meeting the
// policy's require.files: any file named x.tar.gz would pass for an sdist.
func standIns(in Input) (findings []checks.Finding) {
	for _, glob := range in.Policy.Require.Files {
		matches := func(name string) bool { return doublestar.MatchUnvalidated(glob, name) }
		required := func(a asset.File) bool { return a.From == "" && matches(a.Name) }
		ofPolicy := func(a asset.File) bool {
			return required(a) && slices.ContainsFunc(in.Policy.Assets, func(own string) bool { return doublestar.MatchUnvalidated(path.Base(own), a.Name) })
		}
		i := slices.IndexFunc(in.Assets, required)
		if i < 0 || slices.ContainsFunc(in.Assets, ofPolicy) || slices.ContainsFunc(in.Archives, func(a *dist.Archive) bool { return matches(a.Name) }) {
			continue
		}
		f := finding.Newf("require-files", in.Assets[i].Name, "the policy requires %.200q, but this file is no distribution, and the policy's `assets` do not name it", glob)
		f.Hint = "build the distribution, or have the file's glob added to the policy's `assets`"
		findings = append(findings, f)
	}
	return findings
}
