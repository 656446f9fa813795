// Package skill reads a skill's files, and pins them and their step in the lock.
//
// A skill is read into memory once. Its digest, and the copy that a helper runs
// from, both come from those bytes, so nothing can change in between.
package skill

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/skills"
)

// A Tree is the files of a skill, without litter and with links followed.
type Tree struct {
	folder string // the name that SKILL.md should give
	files  []File
}

// A File is one file of a skill.
type File struct {
	// Path is relative to the skill, with / between folders.
	Path string
	// SHA256 is the digest of Data, in hex.
	SHA256 string
	// Data is shared with the Tree, and must not be changed.
	Data []byte
}

// Builtin returns a bundled skill, and the step that runs it by default.
func Builtin(name string) (*Tree, config.Step, error) {
	steps := map[string]config.Step{
		"release-manifest": {
			Run:    []string{"python3", "-I", "-S", "{skill}/scripts/validate.py", "{manifest}", "{dist}"},
			Report: config.ReportPackages,
		},
		"install": {
			Run:     []string{"python3", "-I", "{skill}/scripts/install.py", "{dist}", "{wheelhouse}"},
			Report:  config.ReportJSON,
			Timeout: config.Duration(10 * time.Minute),
			Memory:  2 << 30,
		},
	}
	step, ok := steps[name]
	if !ok {
		known := strings.Join(slices.Sorted(maps.Keys(steps)), ", ")
		return nil, config.Step{}, fmt.Errorf("no bundled skill is named %q; known: %s", name, known)
	}
	t := &Tree{folder: name}
	err := fs.WalkDir(skills.FS, name, func(p string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := skills.FS.ReadFile(p)
		t.add(strings.TrimPrefix(p, name+"/"), data)
		return err
	})
	if err != nil {
		return nil, config.Step{}, err
	}
	t.sort()
	step.Name, step.Skill = name, "builtin:"+name
	return t, step, nil
}

func (t *Tree) add(name string, data []byte) {
	t.files = append(t.files, File{Path: name, SHA256: fsx.Sum(data), Data: data})
}

func (t *Tree) sort() {
	slices.SortFunc(t.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Files returns the skill's files, sorted by path.
func (t *Tree) Files() []File { return slices.Clone(t.files) }

// Digest returns "tree1:" and the SHA-256 of what sha256sum prints for the
// skill's files, each named ./PATH, in byte order. docs/skills.md has the command.
func (t *Tree) Digest() string {
	sums := make(map[string]PinnedFile, len(t.files))
	for _, f := range t.files {
		sums[f.Path] = PinnedFile{SHA256: f.SHA256}
	}
	return digest(sums)
}

func digest(files map[string]PinnedFile) string {
	var list []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		list = fmt.Appendf(list, "%s  ./%s\n", files[name].SHA256, name)
	}
	return "tree1:" + fsx.Sum(list)
}

// Write copies the skill into dir, which it creates if need be. It replaces no
// file. Modes are not in the digest, so they must not depend on the source or
// on the umask: everyone may read and run every file.
func (t *Tree) Write(dir string) error {
	made := map[string]bool{}
	for _, f := range t.files {
		for folder := path.Dir(f.Path); !made[folder]; folder = path.Dir(folder) {
			made[folder] = true
			full := filepath.Join(dir, filepath.FromSlash(folder))
			if err := os.MkdirAll(full, 0o755); err != nil {
				return err
			}
			if err := os.Chmod(full, 0o755); err != nil {
				return err
			}
		}
		file, err := os.OpenFile(filepath.Join(dir, filepath.FromSlash(f.Path)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
		if err != nil {
			return err
		}
		if err := finish(file, f.Data, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// finish gives a new file its content and mode, and closes it.
func finish(file *os.File, data []byte, mode fs.FileMode) error {
	defer file.Close()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	return file.Close()
}
