// Package skill reads a skill's files, and pins them and their step in the lock.
//
// A skill is read into memory once. Its digest, and the copy that a helper runs
// from, both come from those bytes, so nothing can change in between.
package skill

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/skilltree"
	"github.com/skillgate/skillgate/skills"
)

// A Tree is the files of a skill, with links followed, and without __pycache__,
// .DS_Store and .git. Its methods are Files, Digest, Write and Warnings.
type Tree = skilltree.Tree

// A File is one file of a skill: its Path, SHA256 and Data.
type File = skilltree.File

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
	files := map[string][]byte{}
	err := fs.WalkDir(skills.FS, name, func(p string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		files[strings.TrimPrefix(p, name+"/")], err = skills.FS.ReadFile(p)
		return err
	})
	if err != nil {
		return nil, config.Step{}, err
	}
	step.Name, step.Skill = name, "builtin:"+name
	return skilltree.New(name, files), step, nil
}
