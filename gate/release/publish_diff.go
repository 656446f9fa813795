package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/checksums"
	"github.com/skillgate/skillgate/internal/fsx"
)

// An assetDiff is how a release's assets differ from the assetSet.
type assetDiff struct {
	missing []*localAsset
	// incomplete are failed uploads under our names.
	incomplete  []asset
	differences refusalError
	// total counts all assets, and matched those that are ours already.
	total, matched int
	// hasReport says that one of those is a report of this record.
	hasReport bool
}

// diffAssets compares a release's assets with ours. It changes nothing.
func (p *publisher) diffAssets(ctx context.Context, releaseID int64) (*assetDiff, error) {
	assets, err := p.assets(ctx, releaseID)
	if err != nil {
		return nil, err
	}
	s := &assetDiff{total: len(assets)}
	present := map[*localAsset]bool{}
	for _, a := range assets {
		switch local := p.want.find(a.Name); {
		case local == nil && isDistribution(a.Name, p.want.record):
			s.differences.addf("%.200s: the release contains this distribution, but the record does not list it", a.Name)
		case local == nil:
		case !a.complete():
			s.incomplete = append(s.incomplete, a)
		case local == p.want.report:
			present[local] = true
			if err := p.diffReport(ctx, a, s); err != nil {
				return nil, err
			}
		default:
			present[local] = true
			if difference, err := p.compare(ctx, a, local); err != nil {
				return nil, err
			} else if difference != "" {
				s.differences.addf("%s: %s", local.name, difference)
			} else {
				s.matched++
			}
		}
	}
	someAttached := slices.ContainsFunc(p.want.assets, func(local *localAsset) bool { return local.indexOnly && present[local] })
	for _, local := range p.want.assets {
		switch {
		case present[local]:
		case !local.indexOnly:
			s.missing = append(s.missing, local)
		case someAttached:
			s.differences.addf("%s: the release lacks it, but contains other distributions; remove those, or leave out --evidence-only", local.name)
		}
	}
	s.spareReport(p.want.report)
	return s, nil
}

// find returns our asset with that name, preferring the same letter case, or nil.
func (s *assetSet) find(name string) *localAsset {
	i := slices.IndexFunc(s.assets, func(local *localAsset) bool { return local.name == name })
	if i < 0 {
		i = slices.IndexFunc(s.assets, func(local *localAsset) bool { return strings.EqualFold(local.name, name) })
	}
	if i < 0 {
		return nil
	}
	return s.assets[i]
}

// compare says how a complete asset differs from ours, or returns "".
func (p *publisher) compare(ctx context.Context, a asset, local *localAsset) (difference string, err error) {
	a.DownloadURL = "" // local changes when a draft is published
	if known, ok := p.compared[a]; ok {
		return known, nil
	}
	if difference, err = p.compareBytes(ctx, a, local); err == nil && difference != "" && a.Name == local.name {
		switch local.name {
		case archiveName:
			difference, err = p.compareArchive(ctx, a, local)
		case checksumsName:
			difference, err = p.compareChecksums(ctx, a)
		}
	}
	if errors.Is(err, fsx.ErrTooLarge) || errors.Is(err, errBadArchive) {
		difference, err = err.Error(), nil
	}
	if err == nil {
		p.compared[a] = difference
	}
	return difference, err
}

func (p *publisher) compareBytes(ctx context.Context, a asset, local *localAsset) (difference string, err error) {
	sum, known := strings.CutPrefix(strings.ToLower(a.Digest), "sha256:")
	switch {
	case a.Name != local.name:
		return fmt.Sprintf("the release has it under the name %.200s", a.Name), nil
	case !known && a.Size == local.size:
		if sum, err = p.download(ctx, a, local.size, ""); err != nil {
			return "", err
		}
	case !known || sum == local.sha256 && a.Size != local.size:
		return fmt.Sprintf("the release's copy has %d bytes, but ours has %d", a.Size, local.size), nil
	}
	if sum != local.sha256 {
		return fmt.Sprintf("the release's copy has the SHA-256 %.64s, but ours has %s", sum, local.sha256), nil
	}
	return "", nil
}

// compareArchive compares the content, since another build of skillgate may
// compress the same files to other bytes.
func (p *publisher) compareArchive(ctx context.Context, a asset, local *localAsset) (string, error) {
	path := filepath.Join(p.want.dir.Path, "downloaded")
	if _, err := p.download(ctx, a, maxAssetSize, path); err != nil {
		return "", err
	}
	var sums [2]map[string]string
	for i, path := range []string{path, local.path} {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		sums[i], err = archiveSums(ctx, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	if !maps.Equal(sums[0], sums[1]) {
		return "the release's copy contains different evidence from ours", nil
	}
	return "", nil
}

// compareChecksums accepts a user's own list, which may cover other assets
// too, if it is right about the distributions.
func (p *publisher) compareChecksums(ctx context.Context, a asset) (string, error) {
	const limit = 4 << 20
	path := filepath.Join(p.want.dir.Path, "downloaded")
	if _, err := p.download(ctx, a, limit, path); err != nil {
		return "", err
	}
	list, err := fsx.Read(path, limit)
	if err != nil {
		return "", err
	}
	return checksumsDifference(list, p.want.record), nil
}

// checksumsDifference says how a list in sha256sum's format fails to give
// exactly the record's distributions, or returns "". It may list other files.
func checksumsDifference(list []byte, record *evidence.Record) string {
	want, listed := map[string]string{}, map[string]bool{}
	for _, subject := range record.Subject {
		want[subject.Name] = subject.Digest.SHA256
	}
	entries, malformed := checksums.Parse(list)
	for _, line := range malformed {
		// A malformed line that names a distribution is a wrong checksum for it.
		name := line.Text[strings.LastIndexAny(line.Text, " */")+1:]
		entries = append(entries, checksums.Entry{Name: name, SHA256: "malformed"})
	}
	for _, entry := range entries {
		if recorded, ok := want[entry.Name]; ok && !strings.EqualFold(entry.SHA256, recorded) || !ok && isDistribution(entry.Name, record) {
			return fmt.Sprintf("the release's copy disagrees with the record about %.200s", entry.Name)
		}
		listed[entry.Name] = true
	}
	for _, subject := range record.Subject {
		if !listed[subject.Name] {
			return fmt.Sprintf("the release's copy does not list %s; rename or remove it", subject.Name)
		}
	}
	return ""
}

// uploadBlockers says why the release cannot be given what it lacks.
func (p *publisher) uploadBlockers(s *assetDiff) (problems refusalError) {
	switch total := s.total - len(s.incomplete) + len(s.missing); {
	case len(s.missing) == 0:
	case !p.release.Draft && p.release.Immutable:
		problems.addf("the release is public and immutable, so %s cannot be added; release under a new tag, and let skillgate publish the draft", s.missing[0].name)
	case !p.release.Draft && p.opts.Draft:
		problems.addf("the release is public already, so what it lacks would be public at once; leave out --draft to add it")
	case total > maxAssets:
		problems.addf("the release would have %d assets, but GitHub takes %d", total, maxAssets)
	}
	return problems
}
