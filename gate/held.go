package gate

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A held file is a distribution that stays open for the whole run, so that
// every reading of it is of the same file.
type held struct {
	entry
	file *os.File
	info fs.FileInfo
}

type heldFiles []*held

// hold opens the distributions. One that cannot be opened is a finding.
func (c *candidate) hold() (heldFiles, error) {
	var files heldFiles
	for _, e := range c.distributions {
		file, info, err := fsx.Open(e.path)
		if err != nil {
			c.unreadable(e.name(), err)
			continue
		}
		files = append(files, &held{entry: e, file: file, info: info})
	}
	if c.exhausted != nil {
		files.close()
		return nil, c.exhausted
	}
	return files, nil
}

// holdFolder opens the distributions in dir, and passes over all else.
func holdFolder(ctx context.Context, dir string) (heldFiles, error) {
	found, err := findCandidate(ctx, dir)
	if err != nil {
		return nil, err
	}
	return found.hold()
}

func (files heldFiles) close() {
	for _, h := range files {
		h.file.Close()
	}
}

func (files heldFiles) size() (total int64) {
	for _, h := range files {
		total += h.info.Size()
	}
	return total
}

func (files heldFiles) sources() []dist.File {
	sources := make([]dist.File, len(files))
	for i, h := range files {
		sources[i] = dist.File{Name: h.name(), Size: h.info.Size(), Data: h.file}
	}
	return sources
}

// flatten shows the files side by side in dir, which is how a helper sees them.
func (files heldFiles) flatten(ctx context.Context, dir string) error {
	for _, h := range files {
		target := filepath.Join(dir, h.name())
		if !h.link(target) {
			if _, err := copyTo(ctx, target, h.reader()); err != nil {
				return err
			}
			if err := os.Chmod(target, 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// link spares the copy where it can. A sandbox may run as another user, so a
// private file is not linked.
func (h *held) link(target string) bool {
	if h.info.Mode()&0o004 == 0 || os.Link(fsx.Resolve(h.path), target) != nil {
		return false
	}
	info, err := os.Lstat(target)
	if err != nil || !h.same(info) {
		_ = os.Remove(target) // if this fails, so does the copy
		return false
	}
	h.info = info // the new link changed the inode's change time
	return true
}

func (h *held) same(info fs.FileInfo) bool {
	return os.SameFile(h.info, info) && info.Size() == h.info.Size() && info.ModTime().Equal(h.info.ModTime())
}

// reader reads the whole file as it is now, even if it has grown.
func (h *held) reader() io.Reader { return io.NewSectionReader(h.file, 0, h.info.Size()+1) }

// copyTo makes a new file, and returns the checksum of what it wrote.
func copyTo(ctx context.Context, target string, content io.Reader) (string, error) {
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	_, sum, err := fsx.Copy(ctx, out, content)
	return sum, errors.Join(err, out.Close())
}

// changed reports whether the file differs from the one that hashed to sum.
func (h *held) changed(ctx context.Context, sum string) (bool, error) {
	if info, err := os.Stat(h.path); err == nil && h.same(info) {
		if sameChangeTime(h.info, info) {
			return false, nil
		}
		// A chmod or another link, or else a write that hid its time.
		_, now, err := fsx.Copy(ctx, io.Discard, h.reader())
		return now != sum, err
	}
	return true, nil
}

// changes compares DIST with what the run read: archives[i] is of files[i].
func (c *candidate) changes(ctx context.Context, files heldFiles, archives []*dist.Archive) ([]checks.Finding, error) {
	var findings []checks.Finding
	for i, h := range files {
		changed, err := h.changed(ctx, archives[i].SHA256)
		if err != nil {
			return nil, err
		}
		if changed {
			findings = append(findings, changedMeanwhile(h.name()))
		}
	}

	now, err := findCandidate(ctx, c.dir)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, e := range c.distributions {
		known[e.name()] = true
	}
	for _, e := range now.distributions {
		if !known[e.name()] {
			findings = append(findings, findingf(ruleid.CandidateChanged, e.name(), "it appeared while the gate was running, and was not checked"))
		}
	}
	// Faults that were there at the start come again, and are merged with those.
	return append(findings, now.findings...), nil
}

func changedMeanwhile(name string) checks.Finding {
	return findingf(ruleid.CandidateChanged, name, "it changed while the gate was running")
}
