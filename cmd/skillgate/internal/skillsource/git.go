package skillsource

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/skilltree"
)

const (
	fetchTimeout = 5 * time.Minute
	maxListing   = 16 << 20
)

// A repository is a temporary, bare one. Files are read from its objects and
// never checked out, so no hook, filter or attribute applies.
type repository struct{ dir string }

// git returns a command's output, of at most limit bytes.
func (r repository) git(ctx context.Context, stdin string, limit int, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--git-dir=" + r.dir, "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}, args...)...)
	// In a git hook, these would point at the user's own repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^GIT_(WORK_TREE|COMMON_DIR|OBJECT_DIRECTORY|QUARANTINE_PATH|SHALLOW_FILE)=`).MatchString)
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file", "GIT_NO_LAZY_FETCH=1")
	stdout, stderr := &limitedBuffer{limit: limit}, &limitedBuffer{limit: 1 << 20}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(stdin), stdout, stderr, time.Second
	switch err := cmd.Run(); {
	case stdout.full:
		return nil, errTooMany
	case err != nil:
		return nil, fmt.Errorf("git %s: %s", args[0], cmp.Or(string(bytes.TrimSpace(stderr.data)), err.Error()))
	}
	return stdout.data, nil
}

var errTooMany = fault.Usagef("it has more than the limit of %d files and folders", skilltree.MaxEntries)

type limitedBuffer struct {
	data  []byte
	limit int
	full  bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > b.limit; b.full {
		return 0, fsx.ErrTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// fetch gets one commit, without its history, and returns its ID.
func (r repository) fetch(ctx context.Context, url, ref string) (string, error) {
	if ref = cmp.Or(ref, "HEAD"); strings.ContainsAny(ref, ":*^~ ") || ref[0] == '-' || ref[0] == '+' {
		return "", fault.Usagef("--ref %q is not a branch, a tag or a full commit ID", ref)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	if _, err := r.git(ctx, "", maxListing, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	_, err := r.git(ctx, "", maxListing, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, ref)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "", fmt.Errorf("fetching %s took longer than the limit of %s", withoutCredentials(url), fetchTimeout)
	} else if err != nil {
		return "", fault.Usagef("cannot fetch %s from %s: %s", ref, withoutCredentials(url), redact(err.Error(), url))
	}
	id, err := r.git(ctx, "", maxListing, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	return string(bytes.TrimSpace(id)), err
}

// An entry is a file or a link of a commit.
type entry struct {
	mode, id, name string
	size           int
}

// list returns the entries below dir, having applied a skill's limits to them.
func (r repository) list(ctx context.Context, commit, dir string) (entries []entry, err error) {
	listing, err := r.git(ctx, "", maxListing, "ls-tree", "-r", "-l", "-z", "--full-tree", commit+":"+strings.TrimPrefix(dir+"/", "./"))
	if errors.Is(err, errTooMany) {
		return nil, err
	} else if err != nil {
		return nil, fault.Usagef("there is no such folder (%w)", err)
	}
	total := 0
	for line := range strings.SplitSeq(string(listing), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if line == "" || slices.ContainsFunc(strings.Split(name, "/"), skilltree.Excluded) {
			continue
		}
		e := entry{name: name}
		if _, err := fmt.Sscanf(about, "%s blob %s %d", &e.mode, &e.id, &e.size); err != nil {
			return nil, fault.Usagef("%q is a submodule, whose files are not fetched", name)
		}
		switch entries, total = append(entries, e), total+e.size; {
		case !fs.ValidPath(name):
			return nil, fault.Usagef("%q is not a path within the skill", name)
		case len(entries) > skilltree.MaxEntries:
			return nil, errTooMany
		case total > skilltree.MaxBytes:
			return nil, fault.Usagef("%s takes it past the limit of %s", name, config.Size(skilltree.MaxBytes))
		}
	}
	return entries, nil
}

// extract writes the commit's folder dir as the new folder to.
func (r repository) extract(ctx context.Context, commit, dir, to string) error {
	entries, err := r.list(ctx, commit, dir)
	if err != nil {
		return err
	}
	var ids strings.Builder
	for _, e := range entries {
		ids.WriteString(e.id + "\n")
	}
	blobs, err := r.git(ctx, ids.String(), skilltree.MaxBytes+maxListing, "cat-file", "--batch")
	if err := cmp.Or(err, os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	// Through a Root, no link of the commit leads a write elsewhere.
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, e := range entries {
		rest, ok := bytes.CutPrefix(blobs, fmt.Appendf(nil, "%s blob %d\n", e.id, e.size))
		if !ok || len(rest) <= e.size {
			return fmt.Errorf("git did not give the content of %q", e.name)
		}
		if err := e.write(root, rest[:e.size]); err != nil {
			return fault.Usagef("%q: %w", e.name, fsx.Cause(err))
		}
		blobs = rest[e.size+1:]
	}
	return nil
}

func (e entry) write(root *os.Root, data []byte) error {
	if err := root.MkdirAll(path.Dir(e.name), 0o700); err != nil {
		return err
	}
	switch e.mode {
	case "120000":
		return root.Symlink(string(data), e.name)
	case "100755":
		return fsx.Create(root.OpenFile, e.name, 0o700, bytes.NewReader(data))
	}
	return fsx.Create(root.OpenFile, e.name, 0o600, bytes.NewReader(data))
}
