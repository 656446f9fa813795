package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

const (
	maxListing        = 256 << 20 // bytes, which is about two million paths
	maxSubmoduleDepth = 8
)

// A Checkout is the commit that a candidate is compared with.
type Checkout struct {
	Tree *sourcetree.Tree

	top       string
	hasCommit bool
	ctx       context.Context // of the check, since the rules have none to give
	// modules are the repository and its submodules, each after its parent.
	modules []*module

	mu  sync.Mutex
	err error
}

// A module is a repository at one commit.
type module struct {
	Repository
	prefix string // its path in the top repository: "", or ending in a slash
	commit string
	index  func() (map[string]bool, error)
	nearby func() []string
	// allSizes lists every object that a partial clone has.
	allSizes func() (string, error)
}

// Open chooses the claimed commit, or else the one under the tag, or else HEAD,
// of the checkout whose top is given. Each of the three strings may be empty.
// The tree has no files until Load.
func Open(ctx context.Context, top, claimed, tag string) *Checkout {
	c := &Checkout{ctx: ctx}
	t := &sourcetree.Tree{Commit: claimed, Claimed: claimed != "", Tag: tag, Reader: c}
	c.Tree = t
	if top != "" {
		top = fsx.Resolve(top)
	}
	c.top, t.NotCompared = top, c.chooseCommit(top)
	t.Format, c.hasCommit = sourcetree.FormatOf(t.Commit), t.NotCompared == ""
	return c
}

// Format returns the hash of the commit that Open chose, if it chose one. It may be called during Load.
func (c *Checkout) Format() (sourcetree.Format, bool) { return c.Tree.Format, c.hasCommit }

// Lazy returns a function that opens and loads a checkout when it is first called.
func Lazy(ctx context.Context, top, claimed, tag string) func() *Checkout {
	return sync.OnceValue(func() *Checkout { return Open(ctx, top, claimed, tag).Load() })
}

// Load lists the commit's files, and returns c.
func (c *Checkout) Load() *Checkout {
	t := c.Tree
	if t.NotCompared != "" {
		return c
	}
	files, links, err := c.list(c.top, "", t.Commit, 0)
	if c.fail(err) != nil {
		t.NotCompared = "git failed while reading the commit"
		return c
	}
	t.Files = sourcetree.FollowLinks(files, links)
	return c
}

// Err returns the first failure to read a commit that the checkout has.
func (c *Checkout) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

func (c *Checkout) fail(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = cmp.Or(c.err, err)
	return err
}

// chooseCommit sets the tree's commits, or says why there is none to compare
// with. A reason goes into the record, so it names no path of this machine.
func (c *Checkout) chooseCommit(top string) (reason string) {
	t := c.Tree
	if top == "" {
		return "there is no checkout to compare with"
	} else if !locate.HasGit(top) {
		return "the checkout was made without git, so it has no commits"
	}
	names := []string{"HEAD^{commit}", "", ""}
	if t.Claimed {
		names[1] = t.Commit + "^{commit}"
	}
	// No tag has these in its name, and git would read them as operators.
	if t.Tag != "" && !strings.ContainsAny(t.Tag, "~^:\r\n\x00") && !strings.Contains(t.Tag, "@{") && !strings.Contains(t.Tag, "..") {
		names[2] = "refs/tags/" + t.Tag + "^{commit}"
	}
	ids, err := (&Repository{Top: top}).objectIDs(c.ctx, names)
	if errors.Is(err, exec.ErrNotFound) {
		return "git is not installed"
	} else if err != nil {
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !exit.Exited() {
			_ = c.fail(err) // git was killed or never started, which says nothing about the checkout
		}
		return "git cannot read the checkout"
	}
	head, claimed := ids[0], ids[1]
	t.TagCommit = ids[2]
	switch {
	case t.Claimed && claimed == "":
		return fmt.Sprintf("the checkout lacks the commit %.12s", t.Commit)
	case claimed == "" && t.TagCommit == "" && head == "":
		return "the checkout has no commit yet"
	}
	t.Commit, t.Claimed = cmp.Or(claimed, t.TagCommit, head), claimed != "" || t.TagCommit != ""
	return ""
}

// objectIDs returns the ID of each named object, or "" for one that git lacks.
func (r *Repository) objectIDs(ctx context.Context, names []string) ([]string, error) {
	out, err := r.output(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	ids := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(ids) != len(names) {
		return nil, fmt.Errorf("git cat-file gave %d answers to %d questions", len(ids), len(names))
	}
	for i, id := range ids {
		if !ascii.IsObjectID(id) { // "NAME missing"
			ids[i] = ""
		}
	}
	return ids, nil
}

// output runs git with an input, and returns at most maxListing bytes.
func (r *Repository) output(ctx context.Context, input string, args ...string) (string, error) {
	var out strings.Builder
	err := r.stream(ctx, input, args, func(pipe io.Reader) error {
		n, err := io.Copy(&out, io.LimitReader(pipe, maxListing+1))
		if n > maxListing {
			return fmt.Errorf("its output is past the limit of %s", config.Size(maxListing))
		}
		return err
	})
	return out.String(), err
}

// stream gives git's output to read, and fails unless both succeed.
func (r *Repository) stream(ctx context.Context, input string, args []string, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	if err = read(pipe); err != nil {
		cancel()
	}
	if err = cmp.Or(err, cmd.Wait()); err == nil {
		return nil
	}
	said, _, _ := strings.Cut(strings.ReplaceAll(stderr.String(), r.Top, "."), "\n")
	if said != "" {
		err = fmt.Errorf("%w (%.200s)", err, said)
	}
	return fmt.Errorf("git %s: %w", args[0], err)
}

// list returns the files of a commit and of its submodules, and the target of each link.
func (c *Checkout) list(top, prefix, commit string, depth int) (files []sourcetree.File, links map[string]string, err error) {
	m := &module{Repository: Repository{Top: top}, prefix: prefix, commit: commit}
	m.index = sync.OnceValues(func() (map[string]bool, error) { return m.readIndex(c.ctx) })
	m.nearby = sync.OnceValue(func() []string { return m.nearbyCommits(c.ctx) })
	m.allSizes = sync.OnceValues(func() (string, error) { return m.output(c.ctx, "", "cat-file", "--batch-all-objects", idAndSize) })
	c.modules = append(c.modules, m)
	if files, err = m.files(c.ctx); err != nil {
		return nil, nil, err
	}
	var linked, below []sourcetree.File
	links, own := map[string]string{}, files[:0]
	for _, f := range files {
		if f.Mode == sourcetree.Link {
			linked = append(linked, f)
			continue
		}
		if f.Mode == sourcetree.Submodule {
			dir := filepath.Join(top, strings.TrimPrefix(f.Path, prefix))
			if f.Unknown = c.submoduleFault(dir, f, depth); f.Unknown == "" {
				inner, innerLinks, err := c.list(dir, f.Path+"/", f.ID, depth+1)
				if err != nil {
					return nil, nil, err
				}
				below = append(below, inner...)
				maps.Copy(links, innerLinks)
				continue
			}
		}
		own = append(own, f)
	}
	measured, err := m.measure(c.ctx, linked)
	if err != nil {
		return nil, nil, err
	}
	for _, link := range measured {
		own = append(own, link.File)
	}
	measured = slices.DeleteFunc(measured, func(link sourcetree.Blob) bool { return link.Unknown != "" })
	err = m.readBlobs(c.ctx, measured, func(f sourcetree.Blob, target []byte) { links[f.Path] = string(target) })
	return append(own, below...), links, err
}

// submoduleFault says why a submodule's files cannot be listed, or returns "".
func (c *Checkout) submoduleFault(dir string, f sourcetree.File, depth int) string {
	if depth >= maxSubmoduleDepth {
		return fmt.Sprintf("it is in a submodule that is nested deeper than %d levels", maxSubmoduleDepth)
	}
	if !filepath.IsLocal(f.Path) || !locate.HasGit(dir) {
		return "it is in a submodule that is not checked out"
	}
	if ids, err := (&Repository{Top: dir}).objectIDs(c.ctx, []string{f.ID + "^{commit}"}); err != nil || ids[0] == "" {
		return fmt.Sprintf("it is in a submodule whose checkout lacks the commit %.12s", f.ID)
	}
	return ""
}

// files lists the commit, with links and submodules as git stores them.
func (m *module) files(ctx context.Context) ([]sourcetree.File, error) {
	listing, err := m.output(ctx, "", "ls-tree", "-r", "-z", "--full-tree", m.commit)
	if err != nil {
		return nil, err
	}
	return parseListing(listing, m.prefix)
}

// parseListing reads the output of `git ls-tree -r -z`.
func parseListing(listing, prefix string) ([]sourcetree.File, error) {
	files := make([]sourcetree.File, 0, strings.Count(listing, "\x00"))
	for listing != "" {
		line, rest, ended := strings.Cut(listing, "\x00")
		about, name, _ := strings.Cut(line, "\t")
		mode, about, _ := strings.Cut(about, " ")
		_, id, _ := strings.Cut(about, " ")
		if !ended || name == "" || len(id) != 40 && len(id) != 64 {
			return nil, fmt.Errorf("git ls-tree printed %.80q, which is no entry of a tree", line)
		}
		files, listing = append(files, sourcetree.File{Path: prefix + name, Mode: sourcetree.Mode(mode), ID: id}), rest
	}
	return files, nil
}
