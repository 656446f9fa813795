package candidate

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/fsx"
)

const (
	// evidenceArchive is the asset in which publish packs the evidence folder.
	evidenceArchive = "skillgate-evidence.tar.gz"
	// maxEvidenceLook is the most bytes of such archives that are unpacked in all
	// of DIST. It is above what publish packs into one.
	maxEvidenceLook = 3 << 30
)

// isEvidenceArchive reports whether a file has the name of the evidence archive and
// nothing but evidence in it. It then has a manifest at its top and no build
// script there, so it is no sdist. Any other file is sorted as usual.
func (c *Candidate) isEvidenceArchive(e Entry) bool {
	if e.Name() != evidenceArchive {
		return false
	}
	file, _, err := fsx.Open(e.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	left := budget(maxEvidenceLook - c.evidenceLooked)
	defer func() { c.evidenceLooked = maxEvidenceLook - int64(left) }()
	inflated, err := gzip.NewReader(io.TeeReader(file, &left))
	if err != nil {
		return false
	}
	stream := io.TeeReader(inflated, &left)
	for archive, hasManifest := tar.NewReader(stream), false; ; {
		switch header, err := archive.Next(); {
		case errors.Is(err, io.EOF):
			return hasManifest && onlyPadding(stream)
		case err != nil || header.Typeflag != tar.TypeReg || !isEvidencePath(header.Name):
			return false
		case header.Name == evidence.ManifestName:
			hasManifest = true
		}
	}
}

func isEvidencePath(name string) bool {
	inStep := strings.HasPrefix(name, evidence.StepsDir+"/") && strings.Count(name, "/") >= 2 && fs.ValidPath(name) && !strings.Contains(name, `\`)
	return inStep || name == evidence.ManifestName || name == evidence.EnvelopeName
}

func onlyPadding(r io.Reader) bool {
	const maxPadding = 1 << 20
	rest, err := io.ReadAll(io.LimitReader(r, maxPadding))
	return err == nil && len(rest) < maxPadding && len(bytes.Trim(rest, "\x00")) == 0
}

// dropPublishedRecords takes out of the stray files a record that lies beside its
// evidence archive, as in a downloaded release.
func (c *Candidate) dropPublishedRecords() {
	c.strays = slices.DeleteFunc(c.strays, func(e Entry) bool {
		return (e.Name() == evidence.RecordName || e.Name() == evidence.EnvelopeName || e.Name() == asset.ReportName) && slices.Contains(c.published, path.Dir(e.Rel))
	})
}
