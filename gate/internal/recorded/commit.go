package recorded

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/locate"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

// maxConfigs is how many of a commit's configurations are compared with a record.
const maxConfigs = 200

// A Commit is one commit of a checkout, seen from one of its folders.
type Commit struct {
	ID   string
	tree *sourcetree.Tree
	dir  string
}

// OpenCommit lists the commit with this ID, or else the tag's, and never HEAD.
// dir is relative to top, with slashes.
func OpenCommit(ctx context.Context, top, dir, id, tag string) (*Commit, error) {
	checkout := git.Open(ctx, top, id, tag)
	switch t := checkout.Tree; {
	case t.NotCompared != "":
		return nil, errors.New(t.NotCompared)
	case !t.Claimed:
		return nil, fmt.Errorf("the checkout has no tag %.200s", tag)
	}
	if err := checkout.Load().Err(); err != nil {
		return nil, err
	}
	return &Commit{checkout.Tree.Commit, checkout.Tree, dir}, nil
}

// MissingSubmodule returns the path of a submodule whose files are not at hand, or "".
func (c *Commit) MissingSubmodule() string {
	if i := slices.IndexFunc(c.tree.Files, func(f sourcetree.File) bool { return f.Mode == sourcetree.Submodule }); i >= 0 {
		return c.tree.Files[i].Path
	}
	return ""
}

func (c *Commit) has(name string) bool {
	_, ok := c.tree.File(name)
	return ok
}

func (c *Commit) read(name string) (data []byte, err error) {
	file, ok := c.tree.File(name)
	if !ok {
		return nil, nil
	}
	blobs, err := c.tree.Measure([]sourcetree.File{file})
	switch {
	case err != nil:
		return nil, err
	case blobs[0].Unknown != "":
		return nil, fmt.Errorf("the commit's %.200s cannot be read: %s", name, blobs[0].Unknown)
	case blobs[0].Size > sourcetree.MaxRead:
		return nil, fmt.Errorf("the commit's %.200s is larger than the limit of %s", name, config.Size(sourcetree.MaxRead))
	}
	err = c.tree.Blobs(blobs, func(_ sourcetree.Blob, blob []byte) { data = append([]byte{}, blob...) })
	return data, err
}

// nearest returns the configuration that a check in the folder would find, or "".
// named, if the commit has it, takes its place.
func (c *Commit) nearest(named string) string {
	names := []string{named}
	for _, dir := range locate.ConfigDirs(c.dir) {
		names = append(names, locate.ConfigNames(dir)...)
	}
	if i := slices.IndexFunc(names, c.has); i >= 0 {
		return names[i]
	}
	return ""
}

// below lists the configurations in the folder's subfolders.
func (c *Commit) below() (names []string) {
	for _, f := range c.tree.Below(c.dir) {
		if base := path.Base(f.Path); slices.Contains(locate.ConfigNames("."), base) && len(names) < maxConfigs {
			names = append(names, f.Path)
		}
	}
	return names
}

func (c *Commit) config(name string) (*config.File, error) {
	data, err := c.read(name)
	if err != nil {
		return nil, err
	}
	return config.Parse(name, data)
}

// Config returns the configuration that a check in the folder would find, or else the default one.
func (c *Commit) Config() (*config.File, error) {
	if name := c.nearest(""); name != "" {
		return c.config(name)
	}
	return &config.File{}, nil
}

// A ConfigMatch is what came of comparing a record's configuration with a commit's.
type ConfigMatch struct {
	// Path is the file that it was compared with, or "" if the commit has none.
	Path        string
	Differences []string
	// Elsewhere is another file of the commit, which it equals.
	Elsewhere string
	// Others counts the other files in subfolders, if Path is only one of those.
	Others int
}

// CompareConfig compares the repository's part of a record's configuration with
// the nearest of the commit's or, if there is none, with those in subfolders.
func (c *Commit) CompareConfig(r *evidence.Predicate, named string) (m ConfigMatch, err error) {
	nearest, below := c.nearest(named), c.below()
	if r.Policy != nil { // a copy of the policy is not the repository's configuration
		below = slices.DeleteFunc(below, func(name string) bool {
			file, err := c.config(name)
			return err == nil && len(differences(r.Policy.Config, file.Config, "", "")) == 0
		})
	}
	if m.Path = nearest; nearest == "" && len(below) == 0 {
		m.Differences = differences(r.Config, config.Config{Version: r.Config.Version}, "", "the commit")
		return m, nil
	} else if nearest == "" {
		m.Path, m.Others = below[0], len(below)-1
	}
	if m.Differences, err = c.differences(r, m.Path); err == nil && len(m.Differences) == 0 {
		return m, nil
	}
	for _, name := range below {
		if found, err := c.differences(r, name); err == nil && len(found) == 0 {
			if m.Elsewhere = name; nearest == "" {
				return ConfigMatch{Path: name, Others: m.Others}, nil
			}
			break
		}
	}
	return m, err
}

// differences covers the settings, and the code that the lock beside them pins.
func (c *Commit) differences(r *evidence.Predicate, name string) ([]string, error) {
	file, err := c.config(name)
	if err != nil {
		return nil, err
	}
	if all := differences(r.Config, file.Config, "", "the commit"); len(all) > 0 {
		return all, nil
	}
	lock, lockName := skill.NewLock(nil), path.Join(path.Dir(name), locate.LockName)
	data, err := c.read(lockName)
	if data != nil {
		lock, err = skill.ParseLock(lockName, data)
	}
	if err != nil {
		return nil, err
	}
	var all []string
	for _, step := range file.Steps {
		ran := slices.IndexFunc(r.Steps, func(s evidence.Step) bool { return s.Name == step.Name && !s.Policy })
		pinned := slices.IndexFunc(lock.Entries, func(e skill.Entry) bool { return e.Step.Name == step.Name })
		switch _, bundled := step.Builtin(); {
		case ran < 0:
			all = append(all, fmt.Sprintf("the record has no run of the step %s", step.Name))
		case !step.NeedsLock():
		case pinned < 0:
			all = append(all, fmt.Sprintf("the commit's %s does not pin the step %s", lockName, step.Name))
		case !bundled && lock.Entries[pinned].Digest != r.Steps[ran].Skill.Digest:
			all = append(all, fmt.Sprintf("the step %s ran the code %.22s, but the commit's %s pins %.22s", step.Name, r.Steps[ran].Skill.Digest, lockName, lock.Entries[pinned].Digest))
		}
	}
	return all, nil
}
