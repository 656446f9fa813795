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
	"github.com/skillgate/skillgate/internal/fsx"
)

// A survey is a release's assets, held against the parcel.
type survey struct {
	missing []*item
	// leftovers are failed uploads under our names.
	leftovers   []asset
	differences refusalError
	// total counts all assets, and matched those that are ours already.
	total, matched int
}

// survey changes nothing.
func (p *publisher) survey(ctx context.Context, releaseID int64) (*survey, error) {
	assets, err := p.assets(ctx, releaseID)
	if err != nil {
		return nil, err
	}
	s := &survey{total: len(assets)}
	present := map[*item]bool{}
	for _, a := range assets {
		switch it := p.parcel.itemFor(a.Name); {
		case it == nil && isDistribution(a.Name, p.parcel.record):
			s.differences.addf("%.200s: the release holds this distribution, but the record does not list it", a.Name)
		case it == nil:
		case !a.complete():
			s.leftovers = append(s.leftovers, a)
		default:
			present[it] = true
			if difference, err := p.compare(ctx, a, it); err != nil {
				return nil, err
			} else if difference != "" {
				s.differences.addf("%s: %s", it.name, difference)
			} else {
				s.matched++
			}
		}
	}
	someWithheld := slices.ContainsFunc(p.parcel.items, func(it *item) bool { return it.withheld && present[it] })
	for _, it := range p.parcel.items {
		switch {
		case present[it]:
		case !it.withheld:
			s.missing = append(s.missing, it)
		case someWithheld:
			s.differences.addf("%s: the release lacks it, but holds other distributions; remove those, or leave out --evidence-only", it.name)
		}
	}
	return s, nil
}

// itemFor returns the item that an asset's name stands in the way of, or nil.
func (p *parcel) itemFor(name string) *item {
	i := slices.IndexFunc(p.items, func(it *item) bool { return it.name == name })
	if i < 0 {
		i = slices.IndexFunc(p.items, func(it *item) bool { return strings.EqualFold(it.name, name) })
	}
	if i < 0 {
		return nil
	}
	return p.items[i]
}

// compare says how a complete asset differs from an item, or returns "".
func (p *publisher) compare(ctx context.Context, a asset, it *item) (difference string, err error) {
	a.DownloadURL = "" // it changes when a draft is published
	if known, ok := p.verdicts[a]; ok {
		return known, nil
	}
	if difference, err = p.compareBytes(ctx, a, it); err == nil && difference != "" && a.Name == it.name {
		switch it.name {
		case archiveName:
			difference, err = p.compareArchive(ctx, a, it)
		case checksumsName:
			difference, err = p.compareChecksums(ctx, a)
		}
	}
	if errors.Is(err, fsx.ErrTooLarge) || errors.Is(err, errBadArchive) {
		difference, err = err.Error(), nil
	}
	if err == nil {
		p.verdicts[a] = difference
	}
	return difference, err
}

func (p *publisher) compareBytes(ctx context.Context, a asset, it *item) (difference string, err error) {
	sum, known := strings.CutPrefix(strings.ToLower(a.Digest), "sha256:")
	switch {
	case a.Name != it.name:
		return fmt.Sprintf("the release has it under the name %.200s", a.Name), nil
	case !known && a.Size == it.size:
		if sum, err = p.download(ctx, a, it.size, ""); err != nil {
			return "", err
		}
	case !known || sum == it.sha256 && a.Size != it.size:
		return fmt.Sprintf("the release's copy has %d bytes, but ours has %d", a.Size, it.size), nil
	}
	if sum != it.sha256 {
		return fmt.Sprintf("the release's copy has the SHA-256 %.64s, but ours has %s", sum, it.sha256), nil
	}
	return "", nil
}

// compareArchive goes by content, since another build of skillgate may
// compress the same files to other bytes.
func (p *publisher) compareArchive(ctx context.Context, a asset, it *item) (string, error) {
	path := filepath.Join(p.parcel.dir, "theirs")
	if _, err := p.download(ctx, a, maxAssetSize, path); err != nil {
		return "", err
	}
	var sums [2]map[string]string
	for i, path := range []string{path, it.path} {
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
		return "the release's copy holds other evidence than ours", nil
	}
	return "", nil
}

// compareChecksums lets a person's own list stand, which may cover other assets
// too, if it is right about the distributions.
func (p *publisher) compareChecksums(ctx context.Context, a asset) (string, error) {
	const limit = 4 << 20
	path := filepath.Join(p.parcel.dir, "theirs")
	if _, err := p.download(ctx, a, limit, path); err != nil {
		return "", err
	}
	list, err := fsx.Read(path, limit)
	if err != nil {
		return "", err
	}
	return checksumsDifference(list, p.parcel.record), nil
}

// checksumsDifference says how a list in sha256sum's format fails to give
// exactly the record's distributions, or returns "". It may list other files.
func checksumsDifference(list []byte, record *evidence.Record) string {
	want, listed := map[string]string{}, map[string]bool{}
	for _, subject := range record.Subject {
		want[subject.Name] = subject.Digest.SHA256
	}
	for line := range strings.Lines(string(list)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		name = strings.TrimLeft(name[strings.LastIndexByte(name, '/')+1:], " *")
		if recorded, ok := want[name]; ok && !strings.EqualFold(sum, recorded) || !ok && isDistribution(name, record) {
			return fmt.Sprintf("the release's copy disagrees with the record about %.200s", name)
		}
		listed[name] = true
	}
	for _, subject := range record.Subject {
		if !listed[subject.Name] {
			return fmt.Sprintf("the release's copy does not list %s; rename or remove it", subject.Name)
		}
	}
	return ""
}

// obstacles says why the release cannot be given what it lacks.
func (p *publisher) obstacles(s *survey) (faults refusalError) {
	switch total := s.total - len(s.leftovers) + len(s.missing); {
	case len(s.missing) == 0:
	case !p.release.Draft && p.release.Immutable:
		faults.addf("the release is public and immutable, so %s cannot be added; release under a new tag, and let skillgate publish the draft", s.missing[0].name)
	case !p.release.Draft && p.opts.Draft:
		faults.addf("the release is public already, so what it lacks would be public at once; leave out --draft to add it")
	case total > maxAssets:
		faults.addf("the release would have %d assets, but GitHub takes %d", total, maxAssets)
	}
	return faults
}
