package deep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
	"github.com/skillgate/skillgate/internal/words"
)

// MaxBaselineSize limits the bytes that are downloaded for all packages together.
const MaxBaselineSize = 4 << 30

// downloadBaseline returns a folder with each project's last release, or "" if
// there is none. It returns none after a fault, as half a baseline would mislead.
func (s *Stage) downloadBaseline(ctx context.Context, answers *indexAnswers) (baseline string, results Results) {
	dir, err := s.folder("baseline")
	if err != nil {
		return "", Results{Err: err}
	}
	room := int64(MaxBaselineSize)
	for _, p := range answers.projects {
		if p.err != nil {
			continue // judgeUpload reports it
		}
		version, release, needed := p.lastRelease()
		if version == "" {
			results.add(indexCheck("baseline", p.name, evidence.StepSkipped, "the index has no earlier release that is not yanked"))
			continue
		}
		if len(needed) == 0 {
			results.add(indexCheck("baseline", p.name, evidence.StepSkipped, text.Word(version)+" has no wheel and no .tar.gz sdist"))
			continue
		}
		if s.opts.Progress != nil {
			s.opts.Progress("downloading " + p.name + " " + text.Word(version))
		}
		if room, err = answers.client.DownloadAll(ctx, needed, dir, room); errors.Is(err, fsx.ErrTooLarge) {
			err = fmt.Errorf("the last release is larger than the limit of %d GiB; download the files to compare with, and give --baseline", MaxBaselineSize>>30)
		}
		if err != nil {
			return "", s.indexFault("baseline", p.name, err)
		}
		detail := fmt.Sprintf("%s, %d of %s downloaded", text.Word(version), len(needed), words.Count(len(release), "file"))
		if slices.ContainsFunc(needed, func(f index.File) bool { return f.SHA256 == "" }) {
			detail += "; the index gives no SHA-256 to check"
		}
		results.add(indexCheck("baseline", p.name, evidence.StepPassed, detail))
		baseline = dir
	}
	return baseline, results
}

// lastRelease returns the highest earlier version that is not yanked, or "", its
// files, and those of them that a comparison needs.
func (p *indexProject) lastRelease() (version string, release []listedFile, needed []index.File) {
	version = highestVersion(each.Filter(p.listed, func(f listedFile) bool { return pep440.Compare(f.version, p.version) < 0 }))
	release = each.Filter(p.release(version), func(f listedFile) bool { return !f.Yanked })
	return version, release, each.Map(neededForComparison(release, p.files), func(f listedFile) index.File { return f.File })
}

// LastRelease picks from a project's page the release that a deep check would
// compare with pkg, whose files have these names. The version is "" if there is none.
func LastRelease(page []index.File, pkg checks.Package, names []string) (version string, needed []index.File) {
	name := pep440.NormalName(pkg.Name)
	p := &indexProject{name: name, version: pkg.Version, files: names, listed: distributionsOf(name, page)}
	version, _, needed = p.lastRelease()
	return version, needed
}

// neededForComparison picks the sdist, every wheel whose tags the candidate
// lacks, and enough of the rest to have each platform and each Python once. What
// is then said of lost and new tags is what the whole release would give.
func neededForComparison(release []listedFile, candidate []string) (needed []listedFile) {
	ours, covered := map[[2]string]bool{}, map[string]bool{}
	for _, name := range candidate {
		ours[wheelTags(name)] = true
	}
	// A wheel with two new tags is taken before one with one, so that fewer are needed.
	for _, enough := range []int{2, 1} {
		for _, f := range release {
			tags := wheelTags(f.Name)
			if !f.Readable() || covered[tags[0]+"-"+tags[1]] {
				continue
			}
			if f.kind == dist.Sdist || !ours[tags] || len(each.Filter(tags[:], func(tag string) bool { return !covered[tag] })) >= enough {
				needed = append(needed, f)
				covered[tags[0]], covered[tags[1]], covered[tags[0]+"-"+tags[1]] = true, true, true
			}
		}
	}
	return needed
}

// wheelTags returns a wheel's Python with its ABI, and its platform. An sdist has neither.
func wheelTags(name string) [2]string {
	stem, isWheel := strings.CutSuffix(name, ".whl")
	parts := strings.Split(stem, "-")
	if n := len(parts); isWheel && n >= 5 {
		return [2]string{parts[n-3] + "-" + parts[n-2], parts[n-1]}
	}
	return [2]string{}
}
