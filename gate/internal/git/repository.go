// Package git reads commits and earlier versions of files from git. It uses only
// commands that print what is stored, so no hook, filter or text conversion runs, and
// nothing is checked out or fetched.
package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

// maxBytes is the most that one reading returns: as much as a skill may hold.
const maxBytes = 128 << 20

// A Repository is a working tree and its commits.
type Repository struct {
	// Top is the absolute path of the working tree, with links followed.
	Top string
}

// Find returns the repository whose working tree contains dir, or nil.
func Find(dir string) *Repository {
	for dir = fsx.Resolve(dir); ; dir = filepath.Dir(dir) {
		// .git is a file in a worktree or a submodule, and else a folder with a HEAD.
		info, err := os.Stat(filepath.Join(dir, ".git"))
		if err == nil && info.IsDir() {
			_, err = os.Stat(filepath.Join(dir, ".git", "HEAD"))
		}
		if err == nil {
			return &Repository{Top: dir}
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
}

func (r *Repository) command(ctx context.Context, args ...string) *exec.Cmd {
	options := []string{
		// Naming .git keeps git from looking further up, and from distrusting a
		// container job's checkout, which belongs to another user.
		"--git-dir=" + filepath.Join(r.Top, ".git"), "--work-tree=" + r.Top, "--literal-pathspecs",
		// Before git 2.42 the repository's setting wins over the flag.
		"--no-replace-objects", "-c", "core.useReplaceRefs=false",
		"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull,
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir = r.Top
	// A partial clone would fetch what it lacks, through programs that its config names.
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	return cmd
}

// errNotFound is git's exit code 1: it worked, and found nothing.
var errNotFound = errors.New("git found nothing")

func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	out, err := r.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if exit.ExitCode() == 1 {
			err = errNotFound
		}
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// ErrNoBase is wrapped by the errors of Base that another ref, or more history, would fix.
var ErrNoBase = errors.New("nothing to compare with")

// Base returns the commit at which HEAD left ref. If the two share no history,
// it returns ref's own, and shared is false.
func (r *Repository) Base(ctx context.Context, ref string) (commit string, shared bool, err error) {
	if ref == "" || ref[0] == '-' {
		return "", false, fmt.Errorf("%w: the base %.80q is empty or begins with a dash; name a branch, tag or commit", ErrNoBase, ref)
	}
	shallow, err := r.git(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", false, err
	}
	errShallow := fmt.Errorf("%w: this clone is shallow, and lacks the commit at which it left %.80q; run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`", ErrNoBase, ref)
	tip, err := r.git(ctx, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	switch {
	case err != nil && shallow == "true":
		return "", false, errShallow
	case err != nil || !ascii.IsObjectID(tip):
		return "", false, fmt.Errorf("%w: this clone has no commit named %.80q; check the name, or fetch it", ErrNoBase, ref)
	}
	args := []string{"merge-base", tip}
	// During a merge, the working tree contains the work of both parents.
	for _, name := range []string{"HEAD", "MERGE_HEAD"} {
		if head, err := r.git(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}"); err == nil {
			args = append(args, head)
		}
	}
	if len(args) == 2 {
		return tip, false, ctx.Err()
	}
	commit, err = r.git(ctx, args...)
	switch {
	case !errors.Is(err, errNotFound):
		return commit, true, err
	case shallow == "true":
		return "", false, errShallow
	}
	return tip, false, nil
}

// Recall returns the content that the file at name, relative to Top, had when
// its SHA-256 was sum. It looks in the index and in the file's last 50 commits.
func (r *Repository) Recall(ctx context.Context, name, sum string) (data []byte, found bool) {
	if strings.ContainsAny(name, "\r\n") {
		return nil, false
	}
	commits, _ := r.git(ctx, "rev-list", "--max-count=50", "HEAD", "--", name) // there may be no HEAD yet
	objects := []string{":0:" + name}
	for commit := range strings.FieldsSeq(commits) {
		objects = append(objects, commit+":"+name)
	}
	versions, _ := r.blobs(ctx, objects) // those read before an error are still usable
	for _, data := range versions {
		if data != nil && fsx.Sum(data) == sum {
			return data, true
		}
	}
	return nil, false
}

// blobs returns the content of each object, or nil for one that git lacks.
func (r *Repository) blobs(ctx context.Context, objects []string) ([][]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := r.command(ctx, "cat-file", "--batch")
	cmd.Stdin = strings.NewReader(strings.Join(objects, "\n") + "\n")
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	defer func() {
		cancel()
		_ = cmd.Wait() // the answers say whether it worked
	}()

	return parseBlobs(pipe, len(objects), maxBytes)
}

// parseBlobs reads n answers of `git cat-file --batch`, of at most limit bytes in all.
func parseBlobs(answers io.Reader, n, limit int) (all [][]byte, err error) {
	out, left := bufio.NewReader(answers), limit
	for range n {
		header, err := out.ReadString('\n')
		if err != nil {
			return all, errIncomplete
		}
		size, err := strconv.Atoi(strings.TrimSpace(header[strings.LastIndex(header, " ")+1:]))
		if err != nil { // "NAME missing"
			all = append(all, nil)
			continue
		}
		if size < 0 {
			return all, errIncomplete
		}
		if left -= size; left < 0 {
			return all, fmt.Errorf("it is past the limit of %s", config.Size(limit))
		}
		data := make([]byte, size+1) // and a line end
		if _, err := io.ReadFull(out, data); err != nil {
			return all, errIncomplete
		}
		all = append(all, data[:size])
	}
	return all, nil
}

var errIncomplete = errors.New("git does not have its content; is this a partial clone?")

// CleanCommit returns a full commit ID in lower case, or nothing for nothing.
func CleanCommit(commit string) (string, error) {
	if commit != "" && !ascii.IsObjectID(strings.ToLower(commit)) {
		return "", fault.Usagef("the source commit %.80q is not a full commit ID; `git rev-parse HEAD` prints one", commit)
	}
	return strings.ToLower(commit), nil
}
