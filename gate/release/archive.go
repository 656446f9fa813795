package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/evidence"
	assets "github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/fsx"
)

// The assets beside the distributions and the record.
const (
	checksumsName = "SHA256SUMS"
	// The archive contains regular files only, each once, under the paths that
	// they have in the evidence folder.
	archiveName = "skillgate-evidence.tar.gz"
	reportName  = assets.ReportName
)

// Limits on what an archive contains.
const (
	maxArchiveFiles = 100_000
	maxArchiveBytes = 2 << 30
)

// errBadArchive marks an error as the archive's fault, not the machine's.
var errBadArchive = errors.New("not a valid evidence archive")

// errChanged marks a file that no longer has the bytes that were verified.
var errChanged = errors.New("changed after it was verified")

// packEvidence writes the archive of the evidence folder dir: the record's attachments, and its
// signature if there is one. Its bytes depend on the files' paths and contents, and on Go's compressor.
func packEvidence(ctx context.Context, w io.Writer, dir string, record *evidence.Record) error {
	files := record.Attachments()
	envelope, err := fsx.Read(filepath.Join(dir, evidence.EnvelopeName), 2*evidence.MaxRecordSize)
	if err == nil {
		files = append(files, evidence.File{Path: evidence.EnvelopeName, Size: int64(len(envelope)), SHA256: fsx.Sum(envelope)})
	} else if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s cannot be read: %w", evidence.EnvelopeName, fsx.Cause(err))
	}
	slices.SortFunc(files, func(a, b evidence.File) int { return strings.Compare(a.Path, b.Path) })
	files = slices.Compact(files)

	var total int64
	for _, file := range files {
		total += file.Size
	}
	if len(files) > maxArchiveFiles || total > maxArchiveBytes {
		return fmt.Errorf("the evidence is %w of %d files and %d GiB", fsx.ErrTooLarge, maxArchiveFiles, maxArchiveBytes>>30)
	}
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, file := range files {
		if err := packFile(ctx, archive, dir, file); err != nil {
			return fmt.Errorf("evidence/%s: %w", file.Path, fsx.Cause(err))
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packFile(ctx context.Context, archive *tar.Writer, dir string, file evidence.File) error {
	src, _, err := fsx.Open(filepath.Join(dir, filepath.FromSlash(file.Path)))
	if err != nil {
		return err
	}
	defer src.Close()
	header := &tar.Header{Typeflag: tar.TypeReg, Name: file.Path, Size: file.Size, Mode: 0o644, ModTime: time.Unix(0, 0), Format: tar.FormatPAX}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, sum, err := fsx.Copy(ctx, archive, io.LimitReader(src, file.Size))
	if err == nil && sum != file.SHA256 {
		return errChanged
	}
	return err
}

// unpackEvidence extracts an archive into dir, which it makes if need be. It
// overwrites nothing. The error is errBadArchive if the archive is at fault.
func unpackEvidence(r io.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return walkArchive(r, func(name string, content io.Reader) error {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		return fsx.Create(root.OpenFile, name, 0o666, content)
	})
}

// archiveSums returns the SHA-256 of each file in an archive, by path.
func archiveSums(ctx context.Context, r io.Reader) (map[string]string, error) {
	sums := map[string]string{}
	return sums, walkArchive(r, func(name string, content io.Reader) (err error) {
		_, sums[name], err = fsx.Copy(ctx, io.Discard, content)
		return err
	})
}

func badArchivef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errBadArchive, fmt.Sprintf(format, args...))
}

func walkArchive(r io.Reader, visit func(name string, content io.Reader) error) error {
	inflated, err := gzip.NewReader(r)
	if err != nil {
		return badArchivef("%v", err)
	}
	// Headers count too, or an endless run of them would never end.
	bounded := io.LimitReader(inflated, maxArchiveBytes+maxArchiveFiles*8<<10)
	archive := tar.NewReader(bounded)
	content := fsx.WrapErrors(archive, func(err error) error { return badArchivef("%v", err) })
	names := map[string]bool{}
	for count, room := 1, int64(maxArchiveBytes); ; count++ {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return checkArchiveEnd(inflated)
		case err != nil:
			return badArchivef("%v", err)
		case header.Typeflag != tar.TypeReg:
			return badArchivef("%.200q is not a regular file", header.Name)
		case count > maxArchiveFiles || header.Size > room:
			return badArchivef("it contains more than the limit of %d files and %d GiB", maxArchiveFiles, maxArchiveBytes>>30)
		}
		room -= header.Size
		if err := addArchiveName(names, header.Name); err != nil {
			return err
		}
		if err := visit(header.Name, content); err != nil {
			return err
		}
	}
}

// checkArchiveEnd reads on to gzip's checksum, past nothing but tar's padding.
func checkArchiveEnd(r io.Reader) error {
	const maxPadding = 1 << 20
	rest, err := io.ReadAll(io.LimitReader(r, maxPadding))
	if err != nil {
		return badArchivef("%v", err)
	}
	if len(rest) == maxPadding || len(bytes.Trim(rest, "\x00")) > 0 {
		return badArchivef("there is data after its end")
	}
	return nil
}

// addArchiveName adds a file to the paths seen so far, which are true for a file and false for a folder.
func addArchiveName(seen map[string]bool, name string) error {
	inSteps := strings.HasPrefix(name, evidence.StepsDir+"/") && fs.ValidPath(name) && len(name) <= 4096 && !strings.Contains(name, `\`) &&
		!slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > 255 })
	if !inSteps && name != evidence.ManifestName && name != evidence.EnvelopeName {
		return badArchivef("it contains %.200q, which the gate never writes", name)
	}
	_, clash := seen[name]
	seen[name] = true
	for dir := path.Dir(name); dir != "." && !clash; dir = path.Dir(dir) {
		clash, seen[dir] = seen[dir], false
	}
	if clash {
		return badArchivef("%.200q clashes with an earlier file", name)
	}
	if len(seen) > 2*maxArchiveFiles {
		return badArchivef("it contains more than the limit of %d folders", maxArchiveFiles)
	}
	return nil
}
