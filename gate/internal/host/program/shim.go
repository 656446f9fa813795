package program

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/system"
)

// resolveShim returns the program that a version manager's shim would start, or
// path if it is no shim. It returns "" if the search should go on in PATH.
func (r *resolver) resolveShim(ctx context.Context, path string, mayRunShim bool) (string, error) {
	if !isShim(path) {
		return path, nil
	}
	if root := prefixOf(path); exists(root, "versions") && strings.Contains(readHead(path), "PYENV_ROOT") {
		if found, known := r.pyenv(root, filepath.Base(path)); known {
			return found, nil
		}
	}
	if !mayRunShim {
		return "", nil
	}
	if kind := kindOf(path); kind == python || kind == node {
		return r.askShim(ctx, path)
	}
	// A console script is beside the interpreter that installed it.
	for _, name := range []string{"python3", "node"} {
		shim := filepath.Join(filepath.Dir(path), name)
		if r.checkRunnable(shim) != nil {
			continue
		}
		interpreter, err := r.askShim(ctx, shim)
		if found := filepath.Join(filepath.Dir(interpreter), filepath.Base(path)); err == nil && r.checkRunnable(found) == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s is a version manager's shim: put the real program's folder first in PATH", path)
}

func isShim(path string) bool {
	if filepath.Base(filepath.Dir(path)) == "shims" {
		return true
	}
	target := filepath.Base(realPath(path))
	return target != filepath.Base(path) && (target == "mise" || target == "volta-shim")
}

// pyenv chooses as pyenv does, without the quarter second that its shim takes.
// known is false if a selected version is not installed under that name.
func (r *resolver) pyenv(root, name string) (path string, known bool) {
	for _, version := range r.pyenvVersions(root) {
		if version == "system" {
			break
		}
		prefix := pyenvPrefix(filepath.Join(root, "versions"), version)
		if prefix == "" {
			return "", false
		}
		if path := filepath.Join(prefix, "bin", name); r.checkRunnable(path) == nil {
			return path, true
		}
	}
	return "", true
}

func (r *resolver) pyenvVersions(root string) []string {
	if list := system.Getenv(r.Environ, "PYENV_VERSION"); list != "" {
		return strings.Split(list, ":")
	}
	file := filepath.Join(root, "version")
	for _, start := range []string{r.cwd, system.Getenv(r.Environ, "PYENV_DIR")} { // the later one wins
		if found := findUp(start, ".python-version"); found != "" {
			file = found
		}
	}
	var versions []string
	for line := range strings.Lines(strings.TrimPrefix(readHead(file), "\ufeff")) {
		// As in pyenv, a checkout's file cannot name a folder outside versions.
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' && filepath.IsLocal(words[0]) {
			versions = append(versions, words[0])
		}
	}
	return versions
}

func findUp(dir, name string) string {
	for previous := ""; filepath.IsAbs(dir) && dir != previous; previous, dir = dir, filepath.Dir(dir) {
		if exists(dir, name) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// pyenvPrefix returns the folder of a version; 3.12 means the newest 3.12.N.
func pyenvPrefix(versions, version string) string {
	version = strings.TrimPrefix(version, "python-")
	if exists(versions, version) {
		return filepath.Join(versions, version)
	}
	var best string
	var newest []int
	for _, dir := range globDir(versions, "*") {
		if rest, ok := strings.CutPrefix(filepath.Base(dir), version+"."); ok {
			if n := numbers(rest); slices.Compare(n, newest) > 0 {
				best, newest = dir, n
			}
		}
	}
	return best
}

// numbers parses dotted numbers, and returns nil for anything else.
func numbers(s string) []int {
	var all []int
	for part := range strings.SplitSeq(s, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		all = append(all, n)
	}
	return all
}

// askShim runs a shim to learn its interpreter, which is kept from loading any
// code from the working directory or the environment.
func (r *resolver) askShim(ctx context.Context, shim string) (string, error) {
	args := []string{"-I", "-S", "-c", "import sys; print(sys.executable)"}
	if kindOf(shim) == node {
		args = []string{"-p", "process.execPath"}
	}
	path, err := output(ctx, append(slices.Clone(r.Environ), "NODE_OPTIONS="), shim, args...)
	if err == nil && (!filepath.IsAbs(path) || isShim(path)) {
		err = fmt.Errorf("it answered %q", path)
	}
	if err == nil {
		err = r.checkRunnable(path)
	}
	if err != nil {
		return "", fmt.Errorf("the shim %s leads to no interpreter (%w): install the version that it selects, or select another", shim, err)
	}
	return path, nil
}

// output runs a host program briefly, and returns the first line it prints.
func output(ctx context.Context, env []string, path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = env, &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %.200q", err, firstLine(stderr.String()))
	}
	return firstLine(string(out)), nil
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return strings.TrimSpace(line)
}
