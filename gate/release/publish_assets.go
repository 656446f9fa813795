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
	"github.com/skillgate/skillgate/internal/tempdir"
)

// An assetSet is the files that a release must have, in the order of upload. The record is
// last, so that a release that has it has everything.
type assetSet struct {
	record *evidence.Record
	assets []*localAsset
	// report is the one of assets that a release can do without, or nil. It names the record by its digest.
	report *localAsset
	digest string
	// dir is a temporary folder for the assets that are not distributions.
	dir *tempdir.Dir
}

// A localAsset is a file that becomes an asset.
type localAsset struct {
	name, path string
	size       int64
	sha256     string
	// indexOnly marks a distribution that is published elsewhere.
	indexOnly bool
	// isAsset marks a subject that is no distribution, and so has no index to go to.
	isAsset bool
}

func (s *assetSet) collect(ctx context.Context, v *gate.Verification, opts PublishOptions) (err error) {
	for i, subject := range s.record.Subject {
		file, staged := s.record.Predicate.Files[i], v.Staged
		if file.Asset {
			staged = v.StagedAssets
		}
		local := &localAsset{
			name: subject.Name, path: v.Paths[subject.Name], size: file.Size,
			sha256: subject.Digest.SHA256, indexOnly: opts.EvidenceOnly && !file.Asset, isAsset: file.Asset,
		}
		if staged != "" {
			local.path = filepath.Join(staged, local.name)
		}
		s.assets = append(s.assets, local)
	}
	if s.dir, err = tempdir.New("publish"); err != nil {
		return err
	}
	err = errors.Join(
		s.add(ctx, checksumsName, func(w io.Writer) error {
			_, err := w.Write(s.record.Checksums())
			return err
		}),
		s.add(ctx, archiveName, func(w io.Writer) error { return packEvidence(ctx, w, opts.Verify.Evidence, s.record) }),
		s.add(ctx, evidence.RecordName, func(w io.Writer) error {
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
	return s.check()
}

// add adds an asset whose content write produces.
func (s *assetSet) add(ctx context.Context, name string, write func(io.Writer) error) error {
	local := &localAsset{name: name, path: filepath.Join(s.dir.Path, name)}
	file, err := os.Create(local.path)
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		local.size, local.sha256, err = fsx.Copy(ctx, io.Discard, io.NewSectionReader(file, 0, maxAssetSize+1))
	}
	s.assets = append(s.assets, local)
	return errors.Join(err, file.Close())
}

// check finds what GitHub would not take as it is, before anything is made.
func (s *assetSet) check() error {
	const instead = "publish the distributions to an index, and use --evidence-only"
	var problems refusalError
	names, count := map[string]string{}, 0
	for _, local := range s.assets {
		if local.indexOnly {
			continue
		}
		instead := instead
		if local.isAsset {
			instead = "change the file or leave it out of `assets`, and check again"
		}
		if stored := assetName(local.name); stored != local.name {
			problems.addf("%s: GitHub would rename it to %s, which is not the name that was accepted; %s", local.name, stored, instead)
		}
		if local.size > maxAssetSize {
			problems.addf("%s: it has %d bytes, but an asset must be under 2 GiB; %s", local.name, local.size, instead)
		}
		if other, taken := names[strings.ToLower(local.name)]; taken {
			problems.addf("%s: GitHub cannot tell its name from %s; %s", local.name, other, instead)
		}
		names[strings.ToLower(local.name)] = local.name
		count++
	}
	if count > maxAssets {
		problems.addf("there are %d assets, but a release takes %d; %s", count, maxAssets, instead)
	}
	return problems.orNil()
}

func (s *assetSet) close() {
	_ = s.dir.Remove() // a leftover must not fail a finished release
}
