package candidate

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/internal/asset"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// Matches reports whether an asset's glob matches a file, by its name or by its whole path.
func Matches(glob, rel string) bool {
	glob = strings.TrimPrefix(glob, "./")
	return doublestar.MatchUnvalidated(glob, path.Base(rel)) || doublestar.MatchUnvalidated(glob, rel)
}

// Literal returns the glob that matches only this name.
func Literal(name string) string { return escapeGlob.Replace(name) }

var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// Empty reports whether there is neither a distribution nor an asset.
func (c *Candidate) Empty() bool { return len(c.Files)+len(c.Assets) == 0 }

// isAsset reports whether a glob names the file, and it is no distribution.
func (c *Candidate) isAsset(ctx context.Context, e Entry) bool {
	matching := slices.DeleteFunc(slices.Clone(c.globs), func(glob string) bool { return !Matches(glob, e.Rel) })
	if len(matching) == 0 || e.Name() == ".gitignore" || strings.EqualFold(e.Name(), evidence.ManifestName) {
		return false
	}
	// A file that cannot be opened is reported when the assets are.
	if file, info, err := fsx.Open(e.Path); err == nil {
		defer file.Close()
		if asset.IsDistribution(ctx, e.Name(), file, info.Size()) {
			return false
		}
	}
	for _, glob := range matching {
		c.matched[glob] = true
	}
	return true
}

func (c *Candidate) reportUnmatchedGlobs() {
	for _, glob := range c.globs {
		if !c.matched[glob] && !c.Empty() {
			f := finding.Newf(ruleid.CandidateEmpty, "", "the glob %.200q in assets matches no file in DIST; a wheel or an sdist is never an asset", glob)
			f.Hint = "check that the build made the file and put it there, or correct the glob"
			c.Findings = append(c.Findings, f)
		}
	}
}

// ReadAssets hashes the assets, and searches them for secrets.
func (c *Candidate) ReadAssets(ctx context.Context) (read []asset.File, changes []checks.Finding, err error) {
	for _, f := range c.Assets {
		file, err := asset.Read(ctx, f.Name(), f, f.info.Size())
		switch {
		case errors.As(err, new(replacedError)):
			changes = append(changes, finding.Changed(f.Name()))
		case err != nil:
			return nil, nil, err
		default:
			read, f.sum = append(read, file), file.SHA256
		}
	}
	return read, changes, nil
}

// OpenEntry finds a file that lies outside DIST. It is not kept open.
func OpenEntry(e Entry) (*File, error) {
	file, info, err := fsx.Open(e.Path)
	if err != nil {
		return nil, err
	}
	return &File{Entry: e, info: info}, file.Close()
}
