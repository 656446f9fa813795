package candidate

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/manifest"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

// A Manifest is a manifest that the user wrote.
type Manifest struct {
	*manifest.Manifest
	Original evidence.Original
	path     string
}

// ReadManifest reads one byte past the limit at most, which the parser refuses.
func ReadManifest(path string, original evidence.Original) (*Manifest, error) {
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
	return &Manifest{Manifest: manifest.Parse(original.Path, data), path: path, Original: original}, nil
}

// ReadNamedManifest reads the file of --manifest. It returns nil for no path.
func ReadNamedManifest(path, distDir string) (*Manifest, error) {
	if path == "" {
		return nil, nil
	}
	original := evidence.Original{Path: filepath.Base(path)}
	if rel, ok := fsx.Within(distDir, path); ok {
		original = evidence.Original{Path: rel, In: evidence.InDist}
	} else if rel, ok := fsx.Within(".", path); ok {
		original = evidence.Original{Path: rel, In: evidence.InWorkdir}
	} else if !filepath.IsAbs(path) {
		original = evidence.Original{Path: filepath.ToSlash(path), In: evidence.InWorkdir}
	}
	given, err := ReadManifest(path, original)
	if err != nil {
		return nil, fault.Usagef("the manifest %s cannot be read: %w", path, fsx.Cause(err))
	}
	return given, nil
}

// ManifestCSV returns the two-column manifest that helpers get.
func (c *Candidate) ManifestCSV() []byte {
	if c.Manifest != nil {
		return c.Manifest.CSV()
	}
	return c.Files.ManifestCSV()
}

// ManifestCSV makes a manifest from the file names.
func (files Files) ManifestCSV() []byte {
	named := make([]*dist.Archive, len(files))
	for i, f := range files {
		named[i] = &dist.Archive{Name: f.Name()}
		named[i].Kind, named[i].Project, named[i].Version = dist.ParseName(f.Name())
	}
	rows := each.Map(checks.Packages(named), func(p checks.Package) manifest.Row { return manifest.Row{Package: p.Name, Version: p.Version} })
	return manifest.Of(rows).CSV()
}

// FindOriginal returns the user's manifest where it is still to be found. It may be
// gone, as from a staged folder: the evidence has its copy.
func (c *Candidate) FindOriginal(original evidence.Original) []Entry {
	e := c.entry(original.Path)
	if original.In == evidence.InWorkdir {
		e.Path = filepath.FromSlash(original.Path)
	}
	switch {
	case original.In == evidence.InDist && !filepath.IsLocal(original.Path), filepath.IsAbs(original.Path):
		// No check records such a place.
	case original.In != "" && fsx.Exists(e.Path):
		return []Entry{e}
	case original.In == evidence.InDist && strings.EqualFold(e.Name(), evidence.ManifestName):
		return c.Manifests // artifacts can be unpacked into other folders than before
	}
	return nil
}
