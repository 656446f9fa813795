package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

const maxBlob = 1 << 30

// moduleOf returns the innermost repository that has path, and the path within it.
func (c *Checkout) moduleOf(path string) (*module, string) {
	for _, m := range slices.Backward(c.modules) {
		if rest, ok := strings.CutPrefix(path, m.prefix); ok {
			return m, rest
		}
	}
	return nil, ""
}

// byModule calls do with each run of files that one repository has, and keeps its first error.
func byModule[F interface{ Origin() string }](c *Checkout, files []F, do func(*module, []F) error) error {
	for len(files) > 0 {
		m, _ := c.moduleOf(files[0].Origin())
		n := 1
		for ; n < len(files); n++ {
			if next, _ := c.moduleOf(files[n].Origin()); next != m {
				break
			}
		}
		if err := do(m, files[:n]); err != nil {
			return c.fail(err)
		}
		files = files[n:]
	}
	return nil
}

// Measure implements sourcetree.Reader.
func (c *Checkout) Measure(files []sourcetree.File) (all []sourcetree.Blob, err error) {
	err = byModule(c, files, func(m *module, files []sourcetree.File) error {
		blobs, err := m.measure(c.ctx, files)
		all = append(all, blobs...)
		return err
	})
	return all, err
}

const idAndSize = "--batch-check=%(objectname) %(objectsize)"

func (m *module) measure(ctx context.Context, files []sourcetree.File) ([]sourcetree.Blob, error) {
	var ids strings.Builder
	for _, f := range files {
		if f.Unknown == "" {
			ids.WriteString(f.ID + "\n")
		}
	}
	var sizes string
	var err error
	if ids.Len() > 0 {
		sizes, err = m.output(ctx, ids.String(), "cat-file", "--buffer", idAndSize)
	}
	if blobs, whole := withSizes(files, sizes); whole && err == nil {
		return blobs, nil
	}
	// In a partial clone, git may give up at the first object that it cannot fetch.
	if promisor, _ := m.git(ctx, "config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`); promisor == "" {
		return nil, cmp.Or(err, errors.New("the repository lacks a file of the commit; `git fsck` says which"))
	}
	sizes, err = m.allSizes()
	blobs, _ := withSizes(files, sizes)
	return blobs, err
}

// withSizes finds each file among git's lines of an ID and a size.
func withSizes(files []sourcetree.File, lines string) (blobs []sourcetree.Blob, whole bool) {
	sizes := map[string]string{}
	for line := range strings.SplitSeq(lines, "\n") {
		id, size, _ := strings.Cut(line, " ")
		sizes[id] = size
	}
	whole = true
	for _, f := range files {
		size, err := strconv.ParseUint(sizes[f.ID], 10, 63)
		if err != nil && f.Unknown == "" {
			f.Unknown, whole = "this partial clone lacks its content", false
		}
		blobs = append(blobs, sourcetree.Blob{File: f, Size: int64(size)})
	}
	return blobs, whole
}

// Blobs implements sourcetree.Reader.
func (c *Checkout) Blobs(files []sourcetree.Blob, each func(sourcetree.Blob, []byte)) error {
	return byModule(c, files, func(m *module, files []sourcetree.Blob) error { return m.readBlobs(c.ctx, files, each) })
}

func (m *module) readBlobs(ctx context.Context, files []sourcetree.Blob, each func(sourcetree.Blob, []byte)) error {
	if len(files) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, f := range files {
		if f.Unknown != "" {
			return fmt.Errorf("%.200q is needed, but %s; check out the whole commit", f.Path, f.Unknown)
		} else if f.Size > maxBlob {
			return fmt.Errorf("%q is past the limit of %s", f.Path, config.Size(maxBlob))
		}
		ids.WriteString(f.ID + "\n")
	}
	return m.stream(ctx, ids.String(), []string{"cat-file", "--batch", "--buffer"}, func(pipe io.Reader) error {
		var data []byte
		out := bufio.NewReaderSize(pipe, 64<<10)
		for _, f := range files {
			header, _ := out.ReadString('\n')
			if header != fmt.Sprintf("%s blob %d\n", f.ID, f.Size) {
				return fmt.Errorf("it did not give the content of %q", f.Path)
			}
			data = slices.Grow(data[:0], int(f.Size)+1)[:f.Size+1] // and a line end
			// git does not check a stored object against its ID when it prints it.
			if _, err := io.ReadFull(out, data); err != nil || sourcetree.FormatOf(f.ID).ID(data[:f.Size]) != f.ID {
				return fmt.Errorf("the content of %q is damaged or cut short", f.Path)
			}
			each(f, data[:f.Size])
		}
		return nil
	})
}

// Working implements sourcetree.Reader. It follows no link out of the checkout.
func (c *Checkout) Working(path string) ([]byte, bool) {
	if len(c.modules) == 0 {
		return nil, false
	}
	root, err := os.OpenRoot(c.modules[0].Top)
	if err != nil {
		return nil, false
	}
	defer root.Close()
	data, err := fsx.ReadIn(root, path, sourcetree.MaxRead)
	return data, err == nil
}

// Status implements sourcetree.Reader.
func (c *Checkout) Status(paths []string) map[string]sourcetree.Status {
	status, untracked := map[string]sourcetree.Status{}, map[*module][]string{}
	for _, path := range paths {
		if m, name := c.moduleOf(path); m != nil && m.hasWorkingFile(name) {
			if index, err := m.index(); err == nil && !index[name] {
				// The "./" keeps a name from being read as a pathspec's magic.
				status[path], untracked[m] = sourcetree.Untracked, append(untracked[m], "./"+name+"\x00")
			}
		}
	}
	for m, names := range untracked {
		// It exits with 1 if none is ignored.
		ignored, _ := m.output(c.ctx, strings.Join(names, ""), "--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
		for name := range strings.SplitSeq(ignored, "\x00") {
			if name, ok := strings.CutPrefix(name, "./"); ok {
				status[m.prefix+name] = sourcetree.Ignored
			}
		}
	}
	return status
}

// hasWorkingFile reports whether name is a file that no linked folder leads to, as git refuses those.
func (m *module) hasWorkingFile(name string) bool {
	full := filepath.Join(m.Top, name)
	if info, err := os.Lstat(full); !filepath.IsLocal(name) || err != nil || info.IsDir() {
		return false
	}
	return fsx.Resolve(filepath.Dir(full)) == filepath.Dir(full)
}

func (m *module) readIndex(ctx context.Context) (map[string]bool, error) {
	out, err := m.output(ctx, "", "ls-files", "-z")
	index := map[string]bool{}
	for name := range strings.SplitSeq(out, "\x00") {
		index[name] = true
	}
	return index, err
}

// CommitWith implements sourcetree.Reader.
func (c *Checkout) CommitWith(path, id string) string {
	if f, ok := c.Tree.File(path); ok {
		path = f.Origin()
	}
	m, name := c.moduleOf(path)
	if m == nil || strings.ContainsAny(name, "\r\n") || len(m.nearby()) == 0 {
		return ""
	}
	var names []string
	for _, commit := range m.nearby() {
		names = append(names, commit+":"+name)
	}
	ids, _ := m.objectIDs(c.ctx, names) // none, on an error
	if i := slices.Index(ids, id); i >= 0 && id != "" {
		return m.nearby()[i]
	}
	return ""
}

// nearbyCommits lists the latest commits of HEAD, of the module's own commit and of the branches.
func (m *module) nearbyCommits(ctx context.Context) (commits []string) {
	for _, from := range [][]string{{"HEAD"}, {m.commit}, {"--branches", "--remotes"}} {
		out, _ := m.git(ctx, slices.Concat([]string{"rev-list", "--max-count=50"}, from, []string{"--"})...) // there may be no HEAD
		for commit := range strings.FieldsSeq(out) {
			if commit != m.commit && !slices.Contains(commits, commit) {
				commits = append(commits, commit)
			}
		}
	}
	return commits
}
