package release

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
)

// A parcel is what a release is to hold, in the order of upload. The record is
// last, so that a release that has it has everything.
type parcel struct {
	record *evidence.Record
	items  []*item
	// dir is a temporary folder for the items that are not distributions.
	dir string
}

// An item is a file that becomes an asset.
type item struct {
	name, path string
	size       int64
	sha256     string
	// withheld marks a distribution that is published elsewhere.
	withheld bool
}

func (p *parcel) fill(ctx context.Context, v *gate.Verification, opts PublishOptions) (err error) {
	for i, subject := range p.record.Subject {
		it := &item{
			name: subject.Name, path: v.Paths[subject.Name], size: p.record.Predicate.Files[i].Size,
			sha256: subject.Digest.SHA256, withheld: opts.EvidenceOnly,
		}
		if v.Staged != "" {
			it.path = filepath.Join(v.Staged, it.name)
		}
		p.items = append(p.items, it)
	}
	if p.dir, err = os.MkdirTemp("", "skillgate-publish-"); err != nil {
		return err
	}
	err = errors.Join(
		p.add(ctx, checksumsName, func(w io.Writer) error {
			_, err := w.Write(p.record.Checksums())
			return err
		}),
		p.add(ctx, archiveName, func(w io.Writer) error { return packEvidence(ctx, w, opts.Verify.Evidence, p.record) }),
		p.add(ctx, evidence.RecordName, func(w io.Writer) error {
			record, err := fsx.Read(v.Paths[evidence.RecordName], evidence.MaxRecordSize)
			if err != nil || evidence.DigestOf(record) != v.Digest {
				return refusef("%s %v", evidence.RecordName, errChanged)
			}
			_, err = w.Write(record)
			return err
		}))
	if errors.Is(err, errChanged) || errors.Is(err, fsx.ErrTooLarge) {
		return refusef("%v", err)
	}
	if err != nil {
		return err
	}
	return p.check()
}

// add makes an item of what write writes.
func (p *parcel) add(ctx context.Context, name string, write func(io.Writer) error) error {
	it := &item{name: name, path: filepath.Join(p.dir, name)}
	file, err := os.Create(it.path)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		it.size, it.sha256, err = fsx.Copy(ctx, io.Discard, io.NewSectionReader(file, 0, maxAssetSize+1))
	}
	p.items = append(p.items, it)
	return errors.Join(err, file.Close())
}

// check finds what GitHub would not take as it is, before anything is made.
func (p *parcel) check() error {
	const instead = "publish the distributions to an index, and use --evidence-only"
	var faults refusalError
	names, count := map[string]string{}, 0
	for _, it := range p.items {
		if it.withheld {
			continue
		}
		if stored := assetName(it.name); stored != it.name {
			faults.addf("%s: GitHub would rename it to %s, which is not the name that was accepted; %s", it.name, stored, instead)
		}
		if it.size > maxAssetSize {
			faults.addf("%s: it has %d bytes, but an asset must be under 2 GiB; %s", it.name, it.size, instead)
		}
		if other, taken := names[strings.ToLower(it.name)]; taken {
			faults.addf("%s: GitHub cannot tell its name from %s; %s", it.name, other, instead)
		}
		names[strings.ToLower(it.name)] = it.name
		count++
	}
	if count > maxAssets {
		faults.addf("there are %d assets, but a release takes %d; %s", count, maxAssets, instead)
	}
	return faults.orNil()
}

func (p *parcel) close() {
	if p.dir != "" {
		_ = os.RemoveAll(p.dir) // a leftover must not fail a finished release
	}
}
