package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/skilltree"
)

// A Commit is the files of one commit. Their names are relative to the top of
// the repository, and links are followed as in a checkout.
type Commit struct {
	repository *Repository
	objects    map[string]object
	folders    map[string][]string // the names in each
}

type object struct{ mode, id string }

const (
	modeFolder    = "040000"
	modeLink      = "120000"
	modeSubmodule = "160000"
	maxLinks      = 40
)

// Commit lists the commit with that full ID.
func (r *Repository) Commit(ctx context.Context, id string) (*Commit, error) {
	list, err := r.git(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", "--end-of-options", id)
	if err != nil {
		return nil, err
	}
	return r.parseCommit(list), nil
}

// parseCommit reads the output of `git ls-tree -z`.
func (r *Repository) parseCommit(list string) *Commit {
	c := &Commit{repository: r, objects: map[string]object{".": {mode: modeFolder}}, folders: map[string][]string{}}
	for line := range strings.SplitSeq(list, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			c.objects[name] = object{mode: fields[0], id: fields[2]}
			c.folders[path.Dir(name)] = append(c.folders[path.Dir(name)], path.Base(name))
		}
	}
	return c
}

// Has reports whether the commit has anything at name, even a broken link.
func (c *Commit) Has(name string) bool {
	_, ok := c.objects[name]
	return ok
}

// ReadFile returns the content of a file.
func (c *Commit) ReadFile(ctx context.Context, name string) ([]byte, error) {
	name, err := c.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	if c.objects[name].mode == modeFolder {
		return nil, fmt.Errorf("%s is a folder", name)
	}
	data, err := c.read(ctx, c.objects[name].id)
	if err != nil {
		return nil, err
	}
	return data[0], nil
}

func (c *Commit) read(ctx context.Context, ids ...string) ([][]byte, error) {
	data, err := c.repository.blobs(ctx, ids)
	if err == nil && slices.ContainsFunc(data, func(d []byte) bool { return d == nil }) {
		err = errIncomplete
	}
	return data, err
}

// resolve follows every link on the way to name.
func (c *Commit) resolve(ctx context.Context, name string) (string, error) {
	at, rest, links := ".", strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		switch o, ok := c.objects[next]; {
		case !ok:
			return "", fmt.Errorf("%s: %w", next, fs.ErrNotExist)
		case o.mode == modeSubmodule:
			return "", fmt.Errorf("%s is a submodule, whose files are in another repository", next)
		case o.mode == modeLink:
			target, err := c.read(ctx, o.id)
			if err != nil {
				return "", err
			}
			if links++; links > maxLinks || path.IsAbs(string(target[0])) {
				return "", fmt.Errorf("%s is a link in a loop, or out of the repository", next)
			}
			rest = append(strings.Split(string(target[0]), "/"), rest...)
		default:
			at = next
		}
	}
	return at, nil
}

// ReadFolder returns the files below dir, by names relative to it. It skips
// each file or folder whose own name skip accepts.
func (c *Commit) ReadFolder(ctx context.Context, dir string, maxEntries int, skip func(string) bool) (names []string, data [][]byte, err error) {
	var ids []string
	queue := []string{"."}
	for i := 0; i < len(queue); i++ {
		if len(queue) > maxEntries {
			return nil, nil, fmt.Errorf("it has more than the limit of %d files and folders", maxEntries)
		}
		name, err := c.resolve(ctx, dir+"/"+queue[i])
		if err != nil {
			return nil, nil, err
		}
		if o := c.objects[name]; o.mode != modeFolder {
			names, ids = append(names, queue[i]), append(ids, o.id)
		}
		for _, child := range c.folders[name] {
			if !skip(child) {
				queue = append(queue, path.Join(queue[i], child))
			}
		}
	}
	if len(names) == 0 || names[0] == "." {
		return nil, nil, errors.New("it is not a folder with files")
	}
	data, err = c.read(ctx, ids...)
	return names, data, err
}

// ReadSkill returns the skill that a commit has in dir, within a skill's limits.
func ReadSkill(ctx context.Context, commit *Commit, dir string) (*skilltree.Tree, error) {
	names, data, err := commit.ReadFolder(ctx, dir, skilltree.MaxEntries, skilltree.Excluded)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for i, name := range names {
		files[name] = data[i]
	}
	return skilltree.New(path.Base(dir), files), nil
}
