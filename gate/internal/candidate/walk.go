package candidate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// Limits on DIST, well above the 120 files of the largest real releases.
const (
	maxDistributions = 5000
	maxEntries       = 50000
)

// An Entry is a file below DIST.
type Entry struct {
	Rel  string // below DIST, with slashes
	Path string // on this machine
}

// Name is the file name, without its folder.
func (e Entry) Name() string { return path.Base(e.Rel) }

func byName(a, b Entry) int { return cmp.Compare(a.Name(), b.Name()) }

// find walks DIST. Whatever is wrong with it is a finding; the error
// is ctx's or the machine's.
func find(ctx context.Context, dir string, globs []string) (*Candidate, error) {
	c := &Candidate{dir: dir, globs: globs, matched: map[string]bool{}}
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		c.report(ruleid.CandidateEmpty, "", "the folder %q does not exist", filepath.Base(dir))
		return c, nil
	case err == nil && !info.IsDir():
		c.report(ruleid.CandidateEmpty, "", "%q is a file, but DIST must be the folder that holds the distributions", filepath.Base(dir))
		return c, nil
	}

	c.walk(ctx, ".")
	c.dropPublishedRecords()
	switch {
	case c.entries > maxEntries:
		c.refuse("DIST holds more than %d files and folders, which is the limit", maxEntries)
	case len(c.distributions) > maxDistributions:
		c.refuse("DIST holds %d distributions; the limit is %d", len(c.distributions), maxDistributions)
	case len(c.distributions)+len(c.assets) > maxDistributions:
		c.refuse("DIST holds %d distributions and assets; the limit is %d", len(c.distributions)+len(c.assets), maxDistributions)
	case len(c.distributions)+len(c.assets) == 0 && len(c.Findings) == 0 && c.Err == nil && len(globs) > 0:
		c.report(ruleid.CandidateEmpty, "", "the folder %q holds no *.whl or *.tar.gz file, and no asset that matches %.200q", filepath.Base(dir), globs[0])
	case len(c.distributions)+len(c.assets) == 0 && len(c.Findings) == 0 && c.Err == nil:
		c.report(ruleid.CandidateEmpty, "", "the folder %q holds no *.whl or *.tar.gz file", filepath.Base(dir))
	}
	c.distributions, c.assets = c.distinct(ctx, c.distributions), c.distinct(ctx, c.assets)
	return c, cmp.Or(ctx.Err(), c.Err)
}

func (c *Candidate) report(rule, file, format string, args ...any) {
	c.Findings = append(c.Findings, finding.Newf(rule, file, format, args...))
}

func isMachineFault(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}

func (c *Candidate) unreadable(file string, err error) {
	if isMachineFault(err) {
		c.Err = fsx.Cause(err)
	} else {
		c.report(ruleid.CandidateUnreadable, file, "it cannot be read: %v", fsx.Cause(err))
	}
}

func (c *Candidate) refuse(format string, args ...any) {
	*c = Candidate{dir: c.dir, globs: c.globs}
	c.report(ruleid.CandidateLimit, "", format, args...)
}

func (c *Candidate) entry(rel string) Entry {
	return Entry{Rel: rel, Path: filepath.Join(c.dir, filepath.FromSlash(rel))}
}

func (c *Candidate) walk(ctx context.Context, rel string) {
	children, err := os.ReadDir(c.entry(rel).Path)
	if err != nil {
		c.unreadable(rel, err)
	}
	for _, child := range children {
		if c.entries++; c.entries > maxEntries {
			return
		}
		if e := c.entry(path.Join(rel, child.Name())); child.IsDir() {
			c.walk(ctx, e.Rel)
		} else {
			c.add(ctx, e)
		}
	}
}

func (c *Candidate) add(ctx context.Context, e Entry) {
	info, err := os.Stat(e.Path)
	name := e.Name()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.report(ruleid.CandidateUnreadable, e.Rel, "it is a link to a file that does not exist")
	case err != nil:
		c.unreadable(e.Rel, err)
	case info.IsDir():
		c.report(ruleid.CandidateUnreadable, e.Rel, "it is a link to a folder, which the gate does not follow")
	case c.isEvidenceArchive(e):
		c.published = append(c.published, path.Dir(e.Rel))
	case c.isAsset(ctx, e):
		if c.assets = append(c.assets, e); isChecksumFile(name) {
			c.checksums = append(c.checksums, e)
		}
	case hasSuffix(name, ".whl"), hasSuffix(name, ".tar.gz") && distributionName.MatchString(strings.ToLower(name)):
		c.distributions = append(c.distributions, e)
	case hasSuffix(strings.ToLower(name), ".whl", ".tar.gz", ".zip", ".egg", ".tgz", ".tar.bz2", ".tar.xz"):
		c.addArchive(e)
	case strings.EqualFold(name, evidence.ManifestName):
		c.Manifests = append(c.Manifests, e)
	case isChecksumFile(name):
		c.checksums = append(c.checksums, e)
	case name != ".gitignore" && !hasSuffix(name, ".asc", ".sigstore.json", ".sigstore", ".publish.attestation"):
		c.strays = append(c.strays, e)
	}
}

func isChecksumFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".sha256") || name == "sha256sums" || name == "sha256sums.txt"
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// distinct keeps one file of each name. Several jobs of a build may deliver
// the same file, but they must deliver the same bytes.
func (c *Candidate) distinct(ctx context.Context, entries []Entry) []Entry {
	slices.SortStableFunc(entries, byName)
	var kept []Entry
	for _, e := range entries {
		if len(kept) == 0 || kept[len(kept)-1].Name() != e.Name() {
			kept = append(kept, e)
		} else {
			c.mustEqual(ctx, kept[len(kept)-1], e)
		}
	}
	return kept
}

func (c *Candidate) mustEqual(ctx context.Context, first, second Entry) {
	var sums [2]string
	for i, e := range []Entry{first, second} {
		var err error
		if sums[i], err = fsx.SumFile(ctx, e.Path); err != nil {
			if ctx.Err() == nil {
				c.unreadable(e.Rel, err)
			}
			return
		}
	}
	if sums[0] != sums[1] {
		c.report(ruleid.CandidateDuplicate, second.Name(), "%q and %q have one name but different bytes", first.Rel, second.Rel)
	}
}
