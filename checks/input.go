package checks

import (
	"slices"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/manifest"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// Input is everything that the rules look at.
type Input struct {
	// Archives is the candidate, sorted by name, with no name twice.
	Archives []*dist.Archive
	// Contents is what was seen in the members of Archives as they were read.
	// Without it, the rules that need it are skipped.
	Contents *Contents
	// Assets are the release's other files, which only the gate can supply.
	Assets []asset.File
	// Manifest is the user's manifest, or nil if there is none.
	Manifest *manifest.Manifest
	// Checksums are the checksum files that the build wrote.
	Checksums []ChecksumFile

	// Tag is the release's tag without refs/tags/, or empty.
	Tag string
	// ReleaseVersion is the expected version, which wins over the tag's.
	ReleaseVersion string

	// Trial says that nothing will be published, so local and placeholder
	// versions and the tag are not judged. ReleaseVersion still is.
	Trial bool

	// PrivateIndex lifts the rules that are only PyPI's policy.
	PrivateIndex bool

	// RequireFiles are globs that must each match a file of the candidate.
	RequireFiles []string
	// RequireMembers maps a glob of files to globs that must each match a
	// member, in every file that it matches.
	RequireMembers map[string][]string

	// Baseline is the previous release, and Rebuild a second build of this
	// one. Each is nil if it was not given.
	Baseline, Rebuild *Reference

	// Source is the commit to compare with, which only the gate can supply.
	// It is nil if no comparison was asked for.
	Source *sourcetree.Tree
}

// A Reference is another set of distributions, to compare the candidate with.
type Reference struct {
	// Archives are sorted by name, with no name twice. There may be none.
	// A baseline need not have every file of its release.
	Archives []*dist.Archive
	// Inspected says that a baseline was read with [Contents.InspectBaseline].
	// If not, the rules that need its members' bytes are skipped.
	Inspected bool
}

// A ChecksumFile is a SHA256SUMS or a FILE.sha256.
type ChecksumFile struct {
	Name string // its path below DIST, with slashes
	Data []byte
}

// A Package is a project that the candidate releases.
type Package struct {
	Name    string `json:"package"`
	Version string `json:"version"`
}

// Contents gathers what the rules need from members' bytes, during the one
// time that they are inflated. Give its Inspect method to [dist.Read]. The zero
// value gathers for every rule.
type Contents struct {
	off   []string
	once  sync.Once
	store *facts.Store
}

// NewContents returns a Contents that gathers only what is needed by the rules
// that are not named in off. [Run] reports the named rules as skipped. An
// [Integrity] rule cannot be turned off.
func NewContents(off ...string) *Contents { return &Contents{off: slices.Clone(off)} }

// Inspect is a [dist.Options] Inspect function.
func (c *Contents) Inspect(a *dist.Archive, m *dist.Member) dist.Inspector {
	return c.facts().Inspect(a, m)
}

func (c *Contents) isOff(id string) bool {
	return c != nil && slices.Contains(c.off, id) && !Integrity(id)
}

func (c *Contents) facts() *facts.Store {
	c.once.Do(func() {
		var needed []facts.Fact
		for _, rule := range table() {
			if !c.isOff(rule.ID) {
				needed = append(needed, rule.needs...)
			}
		}
		c.store = facts.NewStore(needed)
	})
	return c.store
}

// withoutContents is the skip function of a rule that needs members' bytes.
func withoutContents(r *release) string {
	return skipIf(r.Contents == nil, "the members' contents were not inspected")
}
