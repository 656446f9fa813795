package gate

import (
	"cmp"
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
	"syscall"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// Limits on DIST, well above the 120 files of the largest real releases.
const (
	maxDistributions = 5000
	maxEntries       = 50000
)

// A candidate is what lies in DIST, sorted by role.
type candidate struct {
	dir           string
	distributions []entry // sorted by name, with no name twice
	manifests     []entry
	checksums     []entry
	strays        []entry
	findings      []checks.Finding
	entries       int
	// exhausted is the error if the machine, not a file, kept one from being read.
	exhausted error
}

// An entry is a file below DIST.
type entry struct {
	rel  string // below DIST, with slashes
	path string // on this machine
}

func (e entry) name() string { return path.Base(e.rel) }

// findCandidate walks DIST. Whatever is wrong with it is a finding; the error
// is ctx's or the machine's.
func findCandidate(ctx context.Context, dir string) (*candidate, error) {
	c := &candidate{dir: dir}
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		c.report(ruleid.CandidateEmpty, "", "the folder %q does not exist", filepath.Base(dir))
		return c, nil
	case err == nil && !info.IsDir():
		c.report(ruleid.CandidateEmpty, "", "%q is a file, but DIST must be the folder that holds the distributions", filepath.Base(dir))
		return c, nil
	}

	c.walk(".")
	switch {
	case c.entries > maxEntries:
		c.refuse("DIST holds more than %d files and folders, which is the limit", maxEntries)
	case len(c.distributions) > maxDistributions:
		c.refuse("DIST holds %d distributions; the limit is %d", len(c.distributions), maxDistributions)
	case len(c.distributions) == 0 && len(c.findings) == 0 && c.exhausted == nil:
		c.report(ruleid.CandidateEmpty, "", "the folder %q holds no *.whl or *.tar.gz file", filepath.Base(dir))
	}
	c.distributions = c.distinct(ctx, c.distributions)
	return c, cmp.Or(ctx.Err(), c.exhausted)
}

func (c *candidate) report(rule, file, format string, args ...any) {
	c.findings = append(c.findings, findingf(rule, file, format, args...))
}

func (c *candidate) unreadable(file string, err error) {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM) {
		c.exhausted = fsx.Cause(err)
	} else {
		c.report(ruleid.CandidateUnreadable, file, "it cannot be read: %v", fsx.Cause(err))
	}
}

func (c *candidate) refuse(format string, args ...any) {
	*c = candidate{dir: c.dir}
	c.report(ruleid.CandidateLimit, "", format, args...)
}

func (c *candidate) entry(rel string) entry {
	return entry{rel: rel, path: filepath.Join(c.dir, filepath.FromSlash(rel))}
}

func (c *candidate) walk(rel string) {
	children, err := os.ReadDir(c.entry(rel).path)
	if err != nil {
		c.unreadable(rel, err)
	}
	for _, child := range children {
		if c.entries++; c.entries > maxEntries {
			return
		}
		if e := c.entry(path.Join(rel, child.Name())); child.IsDir() {
			c.walk(e.rel)
		} else {
			c.add(e)
		}
	}
}

func (c *candidate) add(e entry) {
	info, err := os.Stat(e.path)
	name := e.name()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.report(ruleid.CandidateUnreadable, e.rel, "it is a link to a file that does not exist")
	case err != nil:
		c.unreadable(e.rel, err)
	case info.IsDir():
		c.report(ruleid.CandidateUnreadable, e.rel, "it is a link to a folder, which the gate does not follow")
	case hasSuffix(name, ".whl", ".tar.gz"):
		c.distributions = append(c.distributions, e)
	case hasSuffix(strings.ToLower(name), ".whl", ".tar.gz", ".zip", ".egg", ".tgz", ".tar.bz2", ".tar.xz"):
		c.report(ruleid.CandidateUnsupported, e.rel, "it looks like a distribution, but only *.whl and *.tar.gz can be checked")
	case strings.EqualFold(name, evidence.ManifestName):
		c.manifests = append(c.manifests, e)
	case hasSuffix(strings.ToLower(name), ".sha256") || slices.Contains([]string{"sha256sums", "sha256sums.txt"}, strings.ToLower(name)):
		c.checksums = append(c.checksums, e)
	case name != ".gitignore" && !hasSuffix(name, ".asc", ".sigstore.json", ".sigstore", ".publish.attestation"):
		c.strays = append(c.strays, e)
	}
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// distinct keeps one file of each name. Several legs of a build may deliver
// the same file, but they must deliver the same bytes.
func (c *candidate) distinct(ctx context.Context, entries []entry) []entry {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.name(), b.name()) })
	var kept []entry
	for _, e := range entries {
		if len(kept) == 0 || kept[len(kept)-1].name() != e.name() {
			kept = append(kept, e)
		} else {
			c.mustEqual(ctx, kept[len(kept)-1], e)
		}
	}
	return kept
}

func (c *candidate) mustEqual(ctx context.Context, first, second entry) {
	var sums [2]string
	for i, e := range []entry{first, second} {
		var err error
		if sums[i], err = hashFile(ctx, e.path); err != nil {
			if ctx.Err() == nil {
				c.unreadable(e.rel, err)
			}
			return
		}
	}
	if sums[0] != sums[1] {
		c.report(ruleid.CandidateDuplicate, second.name(), "%q and %q have one name but different bytes", first.rel, second.rel)
	}
}

// paths maps the names that findings use to paths on this machine.
func (c *candidate) paths() map[string]string {
	paths := map[string]string{}
	for _, finding := range c.findings {
		if finding.File != "" {
			paths[finding.File] = c.entry(finding.File).path
		}
	}
	for _, e := range slices.Concat(c.manifests, c.checksums, c.strays) {
		paths[e.rel] = e.path
	}
	for _, e := range c.distributions {
		paths[e.name()] = e.path
	}
	return paths
}

func hashFile(ctx context.Context, path string) (string, error) {
	file, _, err := fsx.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, sum, err := fsx.Copy(ctx, io.Discard, file)
	return sum, err
}

func findingf(rule, file, format string, args ...any) checks.Finding {
	finding := checks.New(rule, fmt.Sprintf(format, args...))
	finding.File = file
	return finding
}
