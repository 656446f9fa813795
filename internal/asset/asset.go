// Package asset reads the files of a release that are not Python distributions,
// such as a plug-in's zip, an SBOM or a binary. Archives are unpacked one level
// deep, in memory, within the limits of package archivelimit.
package asset

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/secrets"
)

// A File is an asset that has been read.
type File struct {
	Name   string
	Size   int64
	SHA256 string
	// From is its path in the evidence folder, if a step made it.
	From string
	// Secrets has the members with a secret. The file's own bytes count as a
	// member with the file's name.
	Secrets []Member
	// Fault says why an archive was not searched to its end. It may be ErrLimit.
	Fault error
}

// A Member is a part of an asset, and the secrets in it.
type Member struct {
	Name string
	Hits []secrets.Hit
}

// Read hashes a file and searches it for secrets. It fails only if ctx ends or
// the file cannot be read.
func Read(ctx context.Context, name string, data io.ReaderAt, size int64) (File, error) {
	f, raw := File{Name: name}, secrets.NewScanner(name)
	var err error
	if f.Size, f.SHA256, err = fsx.Copy(ctx, raw, io.NewSectionReader(data, 0, size)); err != nil {
		return f, err
	}
	buffer, kinds := make([]byte, 64<<10), map[string]bool{}
	f.Fault = unpack(ctx, name, data, size, func(member string, content io.Reader) error {
		scanner := secrets.NewScanner(member)
		_, err := io.CopyBuffer(scanner, content, buffer)
		if hits := scanner.Finish(); len(hits) > 0 {
			f.Secrets = append(f.Secrets, Member{member, hits})
			for _, hit := range hits {
				kinds[hit.Kind] = true
			}
		}
		return err
	})
	// A member that is stored without compression shows in the raw bytes too.
	if hits := slices.DeleteFunc(raw.Finish(), func(hit secrets.Hit) bool { return kinds[hit.Kind] }); len(hits) > 0 {
		f.Secrets = append(f.Secrets, Member{name, hits})
	}
	return f, ctx.Err()
}

// ReportName is that of the report which publish attaches. It is not Reserved: a user's asset may take it.
const ReportName = "skillgate-report.md"

// Reserved reports whether publish gives this name to a file of the evidence.
func Reserved(name string) bool {
	return slices.Contains([]string{"gate.json", "gate.dsse.json", "sha256sums", "skillgate-evidence.tar.gz"}, strings.ToLower(name))
}

// NamedAsBuilt reports whether a name is that of a wheel or an egg.
func NamedAsBuilt(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".whl" || ext == ".egg"
}

var errSdist = errors.New("it is an sdist")

// IsDistribution reports whether a file is a Python distribution, and so cannot
// be an asset. A plug-in may bundle installed packages, so only the top of an
// archive counts. A file with an sdist's name must be shown to be something else.
func IsDistribution(ctx context.Context, name string, data io.ReaderAt, size int64) bool {
	name = strings.ToLower(name)
	if !slices.Contains([]string{".gz", ".tgz", ".bz2", ".tbz", ".tar", ".zip"}, path.Ext(name)) {
		return NamedAsBuilt(name)
	}
	stem, isTarGz := strings.CutSuffix(name, ".tar.gz")
	dash := strings.LastIndexByte(stem, '-')
	named, members := isTarGz && dash > 0 && pep440.Valid(stem[dash+1:]), 0
	err := unpack(ctx, name, data, size, func(member string, _ io.Reader) error {
		members++
		member = path.Clean(strings.ToLower(strings.ReplaceAll(member, `\`, "/")))
		if base := path.Base(member); strings.Count(member, "/") <= 1 && !strings.Contains(member, ".egg-info/") &&
			(base == "pkg-info" || named && (base == "setup.py" || base == "pyproject.toml")) {
			return errSdist
		}
		return nil
	})
	return errors.Is(err, errSdist) || named && (err != nil || members == 0)
}

// AnyMember reports whether has is true of some part of an archive's members.
// The parts overlap, so that a text of up to 64 KiB lies whole in one of them.
// What cannot be unpacked is for Read to report.
func AnyMember(ctx context.Context, name string, data []byte, has func(part string) bool) (found bool) {
	const overlap = 64 << 10
	_ = unpack(ctx, name, bytes.NewReader(data), int64(len(data)), func(_ string, content io.Reader) error {
		for part := []byte(nil); !found; {
			more, err := io.ReadAll(io.LimitReader(content, 16*overlap))
			if len(more) == 0 {
				return err
			}
			part = append(part[max(0, len(part)-overlap):], more...)
			found = has(string(part))
		}
		return nil
	})
	return found
}
