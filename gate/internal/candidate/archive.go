package candidate

import (
	"archive/tar"
	"archive/zip"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// Limits on the bytes that are read and unpacked to tell data from a
// distribution, for one archive and for all of DIST. Of a zip only the list of
// members is read.
const (
	maxLook      = 32 << 20
	maxLookTotal = 256 << 20
)

var (
	errLookLimit = errors.New("it is too large to search")
	// distributionName matches, in lower case, a name with a version, a wheel and an egg.
	distributionName = regexp.MustCompile(`.-v?[0-9]|\.(whl|egg)$`)
)

// addArchive sorts an archive that is not named as a wheel or an sdist must be.
func (c *Candidate) addArchive(e Entry) {
	const only = "only *.whl and *.tar.gz can be checked"
	found, err := c.holdsMetadata(e)
	switch {
	case isMachineFault(err):
		c.unreadable(e.Rel, err)
	case (found || err != nil) && strings.HasSuffix(e.Name(), ".tar.gz"):
		c.distributions = append(c.distributions, e) // the rules say what is wrong with it
	case found:
		c.report(ruleid.CandidateUnsupported, e.Rel, "it holds a distribution's metadata, but %s", only)
	case err != nil && distributionName.MatchString(strings.ToLower(e.Name())):
		c.report(ruleid.CandidateUnsupported, e.Rel, "it is named like a distribution and cannot be read (%v); %s", fsx.Cause(err), only)
	default:
		c.strays = append(c.strays, e)
	}
}

func (c *Candidate) holdsMetadata(e Entry) (bool, error) {
	file, info, err := fsx.Open(e.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	limit := min(maxLook, maxLookTotal-c.looked)
	left := budget(limit)
	defer func() { c.looked += limit - int64(left) }()

	packed := limitedReaderAt{file, &left}
	var stream io.Reader = io.NewSectionReader(packed, 0, info.Size())
	switch name := strings.ToLower(e.Name()); {
	case hasSuffix(name, ".tar.xz"):
		return false, errors.New("the gate does not read xz")
	case hasSuffix(name, ".tar.bz2"):
		stream = bzip2.NewReader(stream)
	case hasSuffix(name, ".tar.gz", ".tgz"):
		if stream, err = gzip.NewReader(stream); err != nil {
			return false, err
		}
	default:
		archive, err := zip.NewReader(packed, info.Size())
		if archive == nil {
			return false, err
		}
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return isMetadata(f.Name) }), nil
	}
	for archive := tar.NewReader(io.TeeReader(stream, &left)); ; {
		switch header, err := archive.Next(); {
		case errors.Is(err, io.EOF):
			return false, nil
		case header == nil:
			return false, err
		case isMetadata(header.Name):
			return true, nil
		}
	}
}

func isMetadata(member string) bool {
	parts := strings.FieldsFunc(strings.ToLower(member), func(r rune) bool { return r == '/' || r == '\\' })
	return slices.ContainsFunc(parts, func(part string) bool {
		return part == "pkg-info" || part == "egg-info" || strings.HasSuffix(part, ".dist-info")
	})
}

// A budget is a number of bytes that may still be written to it.
type budget int64

func (b *budget) Write(p []byte) (int, error) {
	if *b -= budget(len(p)); *b < 0 {
		return 0, errLookLimit
	}
	return len(p), nil
}

type limitedReaderAt struct {
	r    io.ReaderAt
	left *budget
}

func (l limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if _, err := l.left.Write(p); err != nil {
		return 0, err
	}
	return l.r.ReadAt(p, offset)
}
