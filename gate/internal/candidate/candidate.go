// Package candidate finds, opens and reads the files in DIST, and notices if
// they change during a run. It never writes there.
package candidate

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A Candidate is the content of DIST, sorted by role.
type Candidate struct {
	// Files are the distributions, sorted by name, with no name twice.
	Files Files
	// Assets are the other files that a glob names, in the same order.
	Assets Files
	// Manifests are the manifests in DIST. Manifest is the one in use, or nil.
	Manifests []Entry
	Manifest  *Manifest
	Checksums []checks.ChecksumFile
	// Findings are the faults of the folder itself, such as an unreadable file.
	Findings []checks.Finding
	// Err is set if the machine, such as its limit on open files, or an
	// interruption kept DIST from being read. There are then no Files.
	Err error

	dir                              string
	distributions, checksums, strays []Entry
	assets                           []Entry
	globs                            []string
	matched                          map[string]bool // the globs that name an asset
	entries                          int
	looked                           int64    // bytes, of maxLookTotal
	evidenceLooked                   int64    // bytes, of maxEvidenceLook
	published                        []string // the folders that have an evidence archive
}

// OpenFiles opens the distributions in dir, and the assets that the globs name.
// The error is the candidate's Err.
func OpenFiles(ctx context.Context, dir string, assets ...string) (*Candidate, error) {
	c, err := find(ctx, dir, assets)
	if err != nil {
		return &Candidate{Err: err}, err
	}
	c.Files = c.open(c.distributions, maxKeptOpen)
	c.Assets = c.open(c.assets, maxKeptOpen-len(c.Files))
	return c.emptyIfFailed(), c.Err
}

func (c *Candidate) open(entries []Entry, keepOpen int) (files Files) {
	for _, e := range entries {
		if file, info, err := fsx.Open(e.Path); err != nil {
			c.unreadable(e.Name(), err)
		} else if len(files) < keepOpen {
			files = append(files, &File{Entry: e, file: file, info: info})
		} else {
			file.Close()
			files = append(files, &File{Entry: e, info: info})
		}
	}
	return files
}

// Open is OpenFiles, and also reads the manifest and the checksum files. A
// manifest that the user named replaces the one in dir.
func Open(ctx context.Context, dir string, named *Manifest, assets ...string) *Candidate {
	c, err := OpenFiles(ctx, dir, assets...)
	if err != nil {
		return c
	}
	c.reportUnmatchedGlobs()
	if c.Manifest = named; named == nil && len(c.Manifests) > 0 {
		first := c.Manifests[0]
		for _, other := range c.Manifests[1:] {
			c.mustEqual(ctx, first, other)
		}
		if c.Manifest, err = ReadManifest(first.Path, evidence.Original{Path: first.Rel, In: evidence.InDist}); err != nil {
			c.unreadable(first.Rel, err)
		}
	}
	for _, e := range c.checksums {
		if data, err := fsx.Read(e.Path, checks.MaxChecksumSize); err != nil {
			c.unreadable(e.Rel, err)
		} else {
			c.Checksums = append(c.Checksums, checks.ChecksumFile{Name: e.Rel, Data: data})
		}
	}
	for _, e := range c.strays {
		if m := c.Manifest; m == nil || m.Original.In != evidence.InDist || m.Original.Path != e.Rel {
			c.report(ruleid.StrayFile, e.Rel, "it is not a distribution, so it is neither checked nor staged")
		}
	}
	return c.emptyIfFailed()
}

func (c *Candidate) emptyIfFailed() *Candidate {
	if c.Err != nil {
		c.Close()
		return &Candidate{Err: c.Err}
	}
	return c
}

// Close closes the files.
func (c *Candidate) Close() {
	for _, f := range slices.Concat(c.Files, c.Assets) {
		if f.file != nil {
			f.file.Close()
		}
	}
}

// Paths maps the names that findings use to paths on this machine.
func (c *Candidate) Paths() map[string]string {
	paths := map[string]string{}
	for _, f := range c.Findings {
		if f.File != "" {
			paths[f.File] = c.entry(f.File).Path
		}
	}
	for _, e := range slices.Concat(c.Manifests, c.checksums, c.strays) {
		paths[e.Rel] = e.Path
	}
	for _, e := range slices.Concat(c.distributions, c.assets) {
		paths[e.Name()] = e.Path
	}
	if c.Manifest != nil {
		paths[c.Manifest.Name] = c.Manifest.path
	}
	return paths
}

// Confirm waits for the scan of c.Files, and then reports each way in which
// DIST differs from what the scan read.
func (c *Candidate) Confirm(ctx context.Context, scan *Scan) ([]*dist.Archive, []checks.Finding, error) {
	archives, err := scan.Wait()
	if replaced, ok := errors.AsType[replacedError](err); ok {
		return nil, []checks.Finding{finding.Changed(replaced.name)}, nil
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, []checks.Finding{finding.Newf(ruleid.CandidateChanged, "", "a distribution was cut short while the gate was reading it")}, nil
	} else if err != nil {
		return nil, nil, err
	}
	var findings []checks.Finding
	for i, f := range slices.Concat(c.Files, c.Assets) {
		sum := f.sum
		if i < len(archives) {
			sum = archives[i].SHA256
		}
		if changed, err := f.changed(ctx, sum); err != nil {
			return archives, nil, err
		} else if changed {
			findings = append(findings, finding.Changed(f.Name()))
		}
	}
	now, err := find(ctx, c.dir, c.globs)
	if err != nil {
		return archives, nil, err
	}
	before := slices.SortedFunc(slices.Values(slices.Concat(c.distributions, c.assets)), byName)
	for _, e := range slices.Concat(now.distributions, now.assets) {
		if _, known := slices.BinarySearchFunc(before, e, byName); !known {
			findings = append(findings, finding.Newf(ruleid.CandidateChanged, e.Name(), "it appeared while the gate was running, and was not checked"))
		}
	}
	// Faults that were there at the start come again, and are merged with those.
	findings = append(findings, now.Findings...)
	if m := c.Manifest; m != nil {
		if again, err := ReadManifest(m.path, m.Original); err != nil || again.Original != m.Original {
			findings = append(findings, finding.Changed(m.Original.Path))
		}
	}
	return archives, findings, nil
}

// ValidateReference refuses a folder that the candidate cannot be compared with.
func ValidateReference(role, dir, distDir string) error {
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fault.Usagef("the %s %s is not a folder", role, dir)
	}
	if fsx.Overlap(dir, distDir) {
		return fault.Usagef("the %s %s overlaps %s, so the files would be compared with themselves", role, dir, distDir)
	}
	return nil
}

// ReadReference reads the baseline or the rebuild in dir, if there is one. Its
// own faults are not this release's, but a file that cannot be read is a
// finding, since it leaves the comparison incomplete.
func ReadReference(ctx context.Context, role, dir string, opts dist.Options) (_ *checks.Reference, unread []checks.Finding, err error) {
	if dir == "" {
		return nil, nil, nil
	}
	c, err := OpenFiles(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	defer c.Close()
	for _, f := range c.Findings {
		if f.Rule != ruleid.CandidateEmpty && f.Rule != ruleid.CandidateUnsupported {
			unread = append(unread, finding.Newf(f.Rule, "", "in the %s, %q: %s", role, f.File, f.Message))
		}
	}
	archives, err := dist.Read(ctx, c.Files.Sources(), opts)
	return &checks.Reference{Archives: archives, Inspected: opts.Inspect != nil}, unread, err
}
