package deep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
	"github.com/skillgate/skillgate/internal/words"
)

// maxBaselineSize limits the bytes that are downloaded for all packages together.
const maxBaselineSize = 4 << 30

// readableName matches the names that the gate can read, and that are safe as a path.
var readableName = regexp.MustCompile(`^[A-Za-z0-9][\w.!+-]{0,240}\.(whl|tar\.gz)$`)

// downloadBaseline returns a folder with each project's last release, or "" if
// there is none. It returns none after a fault, as half a baseline would mislead.
func (s *Stage) downloadBaseline(ctx context.Context, answers *indexAnswers) (baseline string, results Results) {
	dir, err := s.folder("baseline")
	if err != nil {
		return "", Results{Err: err}
	}
	room := int64(maxBaselineSize)
	for _, p := range answers.projects {
		if p.err != nil {
			continue // judgeUpload reports it
		}
		version := highestVersion(each.Filter(p.listed, func(f listedFile) bool { return pep440.Compare(f.version, p.version) < 0 }))
		if version == "" {
			results.add(indexCheck("baseline", p.name, evidence.StepSkipped, "the index has no earlier release that is not yanked"))
			continue
		}
		release := each.Filter(p.release(version), func(f listedFile) bool { return !f.Yanked })
		needed := neededForComparison(release, p.files)
		if len(needed) == 0 {
			results.add(indexCheck("baseline", p.name, evidence.StepSkipped, text.Word(version)+" has no wheel and no .tar.gz sdist"))
			continue
		}
		if s.opts.Progress != nil {
			s.opts.Progress("downloading " + p.name + " " + text.Word(version))
		}
		if room, err = downloadAll(ctx, answers.client, needed, dir, room); err != nil {
			return "", s.indexFault("baseline", p.name, err)
		}
		detail := fmt.Sprintf("%s, %d of %s downloaded", text.Word(version), len(needed), words.Count(len(release), "file"))
		if slices.ContainsFunc(needed, func(f listedFile) bool { return f.SHA256 == "" }) {
			detail += "; the index gives no SHA-256 to check"
		}
		results.add(indexCheck("baseline", p.name, evidence.StepPassed, detail))
		baseline = dir
	}
	return baseline, results
}

// downloadAll saves the files in dir, and returns how much of room is left.
func downloadAll(ctx context.Context, client *index.Client, files []listedFile, dir string, room int64) (int64, error) {
	tooLarge := fmt.Errorf("the last release is larger than the limit of %d GiB; download the files to compare with, and give --baseline", maxBaselineSize>>30)
	unsized := int64(0)
	for _, f := range files {
		if room -= f.Size; room < 0 {
			return 0, tooLarge
		}
		if f.Size == 0 {
			unsized++
		}
	}
	share := room / max(unsized, 1) // for each file whose size the index does not give
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	eachRequest(files, func(f listedFile) {
		if _, err := client.DownloadChecked(ctx, f.File, cmp.Or(f.Size, share), filepath.Join(dir, f.Name)); errors.Is(err, fsx.ErrTooLarge) {
			cancel(tooLarge)
		} else if err != nil {
			cancel(err)
		}
	})
	for _, f := range files {
		if info, err := os.Stat(filepath.Join(dir, f.Name)); err == nil && f.Size == 0 {
			room -= info.Size()
		}
	}
	return room, context.Cause(ctx)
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
			if !readableName.MatchString(f.Name) || covered[tags[0]+"-"+tags[1]] {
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
