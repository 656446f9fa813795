package program

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// lookup finds a bare name as the user's shell would, and resolves shims. It skips
// any shim that would have to be run unless mayRunShim is set.
func (r *resolver) lookup(ctx context.Context, name string, mayRunShim bool) (string, error) {
	dirs := filepath.SplitList(system.Getenv(r.Environ, "PATH"))
	if len(dirs) == 0 {
		dirs = system.StandardPath()
	}
	if r.Python != "" {
		if name == "python" || name == "python3" {
			return r.Python, nil
		}
		dirs = append([]string{filepath.Dir(r.Python)}, dirs...)
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(dir) || r.checkRunnable(path) != nil {
			continue
		}
		path, err := r.resolveShim(ctx, path, mayRunShim)
		if err != nil || path != "" {
			return path, err
		}
	}
	what := "it"
	switch kindOf(name) {
	case python:
		what = "Python (in a workflow, with actions/setup-python)"
	case node:
		what = "Node.js (in a workflow, with actions/setup-node)"
	}
	return "", notFoundError{fmt.Errorf("%s is not in PATH: install %s, or add its folder to PATH", name, what)}
}

// A notFoundError is a sandbox.ErrNoProgram with its own message.
type notFoundError struct{ error }

func (m notFoundError) Unwrap() []error { return []error{m.error, sandbox.ErrNoProgram} }

// OnHost finds a program that is to run outside the sandbox. It is never one
// from the sandbox's folders, nor from a relative entry of PATH.
func OnHost(ctx context.Context, name string, environ []string, dirs sandbox.Dirs) (string, error) {
	return newResolver(Query{Environ: environ, Dirs: dirs}).lookup(ctx, name, false)
}

// resolveAbsolute checks a program that was named by its absolute path.
func (r *resolver) resolveAbsolute(ctx context.Context, path string) (string, error) {
	path = filepath.Clean(path)
	if err := r.checkRunnable(path); err != nil {
		return "", err
	}
	// Only a shim that the user has put in PATH is trusted to run on the host.
	inPath := fsx.BelowAny(path, filepath.SplitList(system.Getenv(r.Environ, "PATH")))
	found, err := r.resolveShim(ctx, path, inPath)
	if err == nil && found == "" {
		if inPath {
			return r.lookup(ctx, filepath.Base(path), true)
		}
		return path, nil
	}
	return found, err
}

// checkRunnable reports why path is not a host program that this user may run.
func (r *resolver) checkRunnable(path string) error {
	if _, err := exec.LookPath(path); err != nil {
		return fmt.Errorf("%w: name a program that is installed", err)
	}
	for _, hop := range linkChain(path) {
		if fsx.BelowAny(hop, r.own) || fsx.BelowAny(realPath(filepath.Dir(hop)), r.own) {
			return fmt.Errorf("%s leads into the sandbox's own folders: name a program outside them", path)
		}
	}
	return nil
}

// A kind is an interpreter that we know.
type kind int

const (
	other kind = iota
	python
	node
	bash
)

func kindOf(path string) kind {
	name := filepath.Base(path)
	switch stem, version := splitVersion(name); {
	case (stem == "python" || stem == "pypy") && strings.Trim(version, "0123456789.tdm") == "":
		return python
	case name == "node" || name == "nodejs":
		return node
	case name == "bash":
		return bash
	}
	return other
}

// splitVersion cuts a name such as python3.13t before its first digit.
func splitVersion(name string) (stem, version string) {
	if i := strings.IndexAny(name, "0123456789"); i >= 0 {
		return name[:i], name[i:]
	}
	return name, ""
}

// interpreterOf returns the program that runs a script: a path, or a bare name
// if the script leaves that to env. It is empty if path is not a script.
func interpreterOf(path string) string {
	text, ok := strings.CutPrefix(readHead(path), "#!")
	line, rest, _ := strings.Cut(text, "\n")
	words := strings.Fields(line)
	if !ok || len(words) == 0 {
		return ""
	}
	if filepath.Base(words[0]) == "env" {
		for _, word := range words[1:] {
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
				return word
			}
		}
	}
	// Installers go through sh when a path is long or has a space in it.
	if command, ok := strings.CutPrefix(rest, "'''exec' "); ok {
		target, _, _ := strings.Cut(command, ` "$0" "$@"`)
		if strings.Contains(target, "$(dirname") { // a relocatable environment
			return filepath.Join(filepath.Dir(realPath(path)), strings.Trim(filepath.Base(target), `"'`))
		}
		return strings.Trim(target, `"'`)
	}
	return words[0]
}
