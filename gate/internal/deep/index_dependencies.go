package deep

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/pep508"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/text"
	"github.com/skillgate/skillgate/internal/words"
)

const maxDependencies = 2000

// A dependency is a project that the candidate requires, on any platform or for any extra.
type dependency struct {
	name     string // normalized
	demands  []demand
	findings []checks.Finding
}

// A demand is one range of versions, and the first file that asks for it.
type demand struct {
	versions pep508.Specifiers
	archive  *dist.Archive
}

// judgeDependencies warns of each requirement that no release satisfies.
func (s *Stage) judgeDependencies(ctx context.Context, answers *indexAnswers, archives []*dist.Archive) Results {
	const name = "dependencies"
	all := dependenciesOf(archives, answers.projects)
	switch {
	case len(all) == 0:
		return Results{}
	case len(all) > maxDependencies:
		return s.indexFault("index", name, fmt.Errorf("the release has %d dependencies, which is more than the limit of %d", len(all), maxDependencies))
	}
	local := wheelhouseFiles(s.opts.Wheelhouse)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	eachRequest(all, func(d *dependency) {
		if d.demands = unmet(d.demands, local[d.name]); len(d.demands) == 0 {
			return
		}
		listed, err := listFiles(ctx, answers.client, d.name)
		if err != nil {
			cancel(err)
		}
		for _, want := range unmet(d.demands, listed) {
			f := finding.Newf(ruleid.IndexDependency, want.archive.Name, "it requires %s, but %s", text.Quote(d.name+want.versions.String()), whatIsListed(listed))
			f.Member = want.archive.Metadata.Member
			d.findings = append(d.findings, f)
		}
	})
	if err := context.Cause(ctx); err != nil {
		return s.indexFault("index", name, err)
	}
	var findings []checks.Finding
	for _, d := range all {
		findings = append(findings, d.findings...)
	}
	return judged(name, evidence.StepPassed, words.Count(len(all), "project")+" looked up", findings)
}

// dependenciesOf leaves to other rules what is invalid, given by URL, or part of this release.
func dependenciesOf(archives []*dist.Archive, released []*indexProject) (all []*dependency) {
	byName, seen := map[string]*dependency{}, map[string]bool{}
	for _, a := range archives {
		for _, line := range a.Metadata.All("Requires-Dist") {
			required, err := pep508.ParseRequirement(line)
			name := pep440.NormalName(required.Name)
			key := name + " " + required.Specifiers.Key()
			if err != nil || required.URL != "" || seen[key] || slices.ContainsFunc(released, func(p *indexProject) bool { return p.name == name }) {
				continue
			}
			if seen[key] = true; byName[name] == nil {
				byName[name] = &dependency{name: name}
				all = append(all, byName[name])
			}
			byName[name].demands = append(byName[name].demands, demand{required.Specifiers, a})
		}
	}
	return all
}

func wheelhouseFiles(dir string) map[string][]listedFile {
	files := map[string][]listedFile{}
	entries, _ := os.ReadDir(dir) // there may be none, and pip reports one that cannot be read
	for _, entry := range entries {
		if kind, name, version := dist.ParseName(entry.Name()); kind == dist.Wheel {
			name = pep440.NormalName(name)
			files[name] = append(files[name], listedFile{kind: kind, version: version})
		}
	}
	return files
}

// unmet returns the demands that no file fits. Installers take a yanked file only for an exact pin.
func unmet(demands []demand, files []listedFile) []demand {
	return slices.DeleteFunc(slices.Clone(demands), func(d demand) bool {
		pinned := slices.ContainsFunc(d.versions, func(s pep508.Specifier) bool {
			return strings.HasPrefix(s.Op, "==") && !strings.HasSuffix(s.Version, "*")
		})
		return slices.ContainsFunc(files, func(f listedFile) bool {
			version, ok := pep440.Parse(f.version)
			return ok && (pinned || !f.Yanked) && d.versions.Contains(version)
		})
	})
}

func whatIsListed(files []listedFile) string {
	switch newest := highestVersion(files); {
	case len(files) == 0:
		return "the index has no release of that project"
	case newest == "":
		return "every release on the index is yanked"
	default:
		return "no release on the index fits; the highest is " + text.Word(newest)
	}
}

// highestVersion returns "" if every file is yanked.
func highestVersion(files []listedFile) (highest string) {
	for _, f := range files {
		if !f.Yanked && pep440.Compare(f.version, highest) > 0 {
			highest = f.version
		}
	}
	return highest
}
