package gate

import (
	"context"
	"io"
	"path/filepath"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/manifest"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A givenManifest is a manifest that the user wrote.
type givenManifest struct {
	*manifest.Manifest
	path     string
	original evidence.Original
}

// readManifest reads one byte past the limit at most, which the parser refuses.
func readManifest(path string, original evidence.Original) (*givenManifest, error) {
	file, _, err := fsx.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, manifest.MaxSize+1))
	if err != nil {
		return nil, err
	}
	original.SHA256 = fsx.Sum(data)
	return &givenManifest{Manifest: manifest.Parse(original.Path, data), path: path, original: original}, nil
}

// changes reads the manifest again. A nil manifest is none.
func (m *givenManifest) changes() []checks.Finding {
	if m == nil {
		return nil
	}
	if now, err := readManifest(m.path, m.original); err != nil || now.original != m.original {
		return []checks.Finding{changedMeanwhile(m.original.Path)}
	}
	return nil
}

func readNamedManifest(path, distDir string) (*givenManifest, error) {
	original := evidence.Original{Path: filepath.Base(path)}
	if rel, ok := fsx.Within(distDir, path); ok {
		original = evidence.Original{Path: rel, In: evidence.InDist}
	} else if rel, ok := fsx.Within(".", path); ok {
		original = evidence.Original{Path: rel, In: evidence.InWorkdir}
	} else if !filepath.IsAbs(path) {
		original = evidence.Original{Path: filepath.ToSlash(path), In: evidence.InWorkdir}
	}
	given, err := readManifest(path, original)
	if err != nil {
		return nil, fault.Usagef("the manifest %s cannot be read: %w", path, fsx.Cause(err))
	}
	return given, nil
}

// sideFiles reads what lies beside the distributions, for the rules.
func (c *check) sideFiles(ctx context.Context) checks.Input {
	found := c.candidate
	input := checks.Input{
		Tag:            c.opts.Source.Tag,
		ReleaseVersion: c.opts.ReleaseVersion,
		PrivateIndex:   c.opts.Config.Index == "private",
		RequireFiles:   c.opts.Config.Require.Files,
		RequireMembers: c.opts.Config.Require.Members,
	}
	if c.manifest == nil && len(found.manifests) > 0 {
		first := found.manifests[0]
		for _, other := range found.manifests[1:] {
			found.mustEqual(ctx, first, other)
		}
		var err error
		if c.manifest, err = readManifest(first.path, evidence.Original{Path: first.rel, In: evidence.InDist}); err != nil {
			found.unreadable(first.rel, err)
		}
	}
	var used evidence.Original
	if c.manifest != nil {
		input.Manifest, used = c.manifest.Manifest, c.manifest.original
	}

	for _, e := range found.checksums {
		data, err := fsx.Read(e.path, checks.MaxChecksumSize)
		if err != nil {
			found.unreadable(e.rel, err)
			continue
		}
		input.Checksums = append(input.Checksums, checks.ChecksumFile{Name: e.rel, Data: data})
	}
	for _, e := range found.strays {
		if used.In != evidence.InDist || used.Path != e.rel {
			found.report(ruleid.StrayFile, e.rel, "it is not a distribution, so it is neither checked nor staged")
		}
	}
	return input
}

// cleanManifest returns the two-column manifest that helpers get.
func (c *check) cleanManifest() []byte {
	if c.manifest != nil {
		return c.manifest.CSV()
	}
	return manifestOf(c.files)
}

// manifestOf makes a manifest from the file names.
func manifestOf(files heldFiles) []byte {
	named := make([]*dist.Archive, len(files))
	for i, h := range files {
		named[i] = &dist.Archive{Name: h.name()}
		named[i].Kind, named[i].Project, named[i].Version = dist.ParseName(h.name())
	}
	var rows []manifest.Row
	for _, pkg := range checks.Packages(named) {
		rows = append(rows, manifest.Row{Package: pkg.Name, Version: pkg.Version})
	}
	return manifest.Of(rows).CSV()
}

// paths maps the names that findings use to paths on this machine.
func (c *check) paths() map[string]string {
	paths := c.candidate.paths()
	if c.manifest != nil {
		paths[c.manifest.Name] = c.manifest.path
	}
	if name := c.policy.name(); name != "" {
		paths[name] = c.opts.Config.Path
	}
	for _, step := range c.steps {
		if step.dir != "" {
			paths[step.Skill] = step.dir
		}
	}
	return paths
}
