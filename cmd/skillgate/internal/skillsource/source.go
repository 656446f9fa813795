// Package skillsource reads someone else's skill from a folder or a git
// repository, without running anything of it.
package skillsource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/skilldir"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
	"github.com/skillgate/skillgate/internal/text"
)

// OriginFile holds the Origin in the copy, where the lock pins it.
const OriginFile = ".skillgate-origin.json"

// An Origin says where a skill came from.
type Origin struct {
	Source string `json:"source"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
	Path   string `json:"path"`
	// Digest is that of the skill as it was there.
	Digest string `json:"digest"`
}

func (o Origin) String() string {
	s := o.Source
	if o.Path != "." {
		s = o.Path + " of " + s
	}
	if o.Commit != "" {
		s += " at " + o.Commit
	}
	return s
}

// A Skill is ready to be placed. Its Files include the OriginFile.
type Skill struct {
	Name   string
	Origin Origin
	Files  []skilldir.File
}

// Read returns the skill in the folder dir of source, which is a folder or a git URL.
func Read(ctx context.Context, source, ref, dir string) (*Skill, error) {
	origin := Origin{Source: source, Ref: ref, Path: path.Clean(filepath.ToSlash(dir))}
	if !filepath.IsLocal(origin.Path) {
		return nil, fault.Usagef("--path %q must be a folder within the source", dir)
	}
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		if origin.Source = withoutCredentials(source); !gitURL.MatchString(source) {
			return nil, fault.Usagef("%q is neither a folder nor a git URL (https, http, ssh, git, file or USER@HOST:PATH)", origin.Source)
		}
	} else if source = fsx.Resolve(source); ref == "" && !isBare(source) {
		folder := filepath.Join(source, filepath.FromSlash(origin.Path))
		if _, inside := fsx.Within(source, folder); !inside {
			return nil, fault.Usagef("--path %q is a link out of the source", dir)
		}
		return readFolder(folder, filepath.Base(folder), origin)
	}

	temp, err := tempdir.New("add")
	if err != nil {
		return nil, err
	}
	defer func() { _ = temp.Remove() }() // else a later run sweeps it
	repo, folder := repository{filepath.Join(temp.Path, "git")}, filepath.Join(temp.Path, "files")
	if origin.Commit, err = repo.fetch(ctx, source, ref); err != nil {
		return nil, err
	}
	if err := repo.extract(ctx, origin.Commit, origin.Path, folder); err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return readFolder(folder, strings.TrimSuffix(path.Base(path.Join(filepath.ToSlash(origin.Source), origin.Path)), ".git"), origin)
}

func isBare(dir string) bool {
	return fsx.Exists(filepath.Join(dir, "HEAD")) && fsx.Exists(filepath.Join(dir, "objects"))
}

var declaredName = regexp.MustCompile(`\A---[ \t]*\n(?:.*\n)*?(?:---|name:[ \t]*["']?([^\s"']+))`)

// readFolder names the skill as its SKILL.md does or, failing that, name.
func readFolder(dir, name string, origin Origin) (*Skill, error) {
	tree, err := skill.Read(dir)
	if err != nil {
		return nil, fault.Usagef("%s: %w", origin, errors.Unwrap(err))
	}
	origin.Digest = tree.Digest()
	s, described, hint := &Skill{Name: name, Origin: origin}, false, ""
	for _, f := range tree.Files() {
		switch {
		case strings.Contains(strings.ToLower("/"+f.Path+"/"), "/.git/"):
			return nil, fault.Usagef("%s: %q would be git's own folder on macOS and Windows", origin, f.Path)
		case f.Path == OriginFile:
			continue // it is about an earlier copy
		case f.Path == "SKILL.md":
			described = true
			if m := declaredName.FindStringSubmatch(text.Decode(f.Data)); m != nil && skilldir.CheckName(m[1]) == nil {
				s.Name = m[1]
			}
		case path.Base(f.Path) == "SKILL.md" && hint == "":
			hint = ", such as " + path.Join(origin.Path, path.Dir(f.Path))
		}
		info, err := os.Stat(filepath.Join(dir, filepath.FromSlash(f.Path)))
		s.Files = append(s.Files, skilldir.File{Path: f.Path, Data: f.Data, Executable: err == nil && info.Mode()&0o100 != 0})
	}
	if !described {
		return nil, fault.Usagef("%s has no SKILL.md; name a skill's folder with --path%s", origin, hint)
	}
	note, err := json.MarshalIndent(origin, "", "  ")
	s.Files = append(s.Files, skilldir.File{Path: OriginFile, Data: append(note, '\n')})
	return s, err
}
