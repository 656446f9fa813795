// Package program finds the real program behind a command's first word, and
// the host files that it needs in order to start inside a sandbox.
//
// It runs nothing from the sandbox's folders, and a file there never decides
// which host path is exposed.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// A Query names a program and says where to look for it.
type Query struct {
	// Name is the command's first word.
	Name string
	// Python is a prepared interpreter, or empty. It answers to python and
	// python3, and its folder is searched before PATH.
	Python string
	// Environ is the user's environment.
	Environ []string
	// Dirs are the sandbox's folders on the host, and Inside are the same
	// folders as the command sees them.
	Dirs, Inside sandbox.Dirs
}

// A Program is all that a back end needs to start a command.
type Program struct {
	// Path is the file to execute, as the command sees it. Pass it as argv[0]
	// too: Python finds its library from there.
	Path string
	// Bin lists the folders to put first in PATH.
	Bin []string
	// Expose lists the host files and folders, beyond those that every
	// sandbox has, to show read-only in their own place. None is inside another.
	// An entry that is a symbolic link should be shown as a link; what it
	// leads to is listed too, so following it reveals nothing more.
	Expose []string
	// Private lists the real paths of the user's own folders, which the system's
	// folders must not show.
	Private []string
	// Env holds the variables without which the interpreter cannot start.
	Env map[string]string
	// Version is such as "Python 3.11.2", "Node.js v20.1.0" or "bash 5.2", and
	// empty for any other program.
	Version string
}

// A resolver gathers one Program.
type resolver struct {
	Query
	program   Program
	home, cwd string   // free of links; empty if unknown
	own       []string // the sandbox's host folders, as given and free of links
	hasPython bool
}

// Resolve finds the program that q names.
func Resolve(ctx context.Context, q Query) (Program, error) {
	if q.Name == "" {
		return Program{}, errors.New("the command is empty")
	}
	r := newResolver(q)
	if q.Python != "" {
		if err := r.addPrepared(ctx); err != nil {
			return Program{}, err
		}
	}
	if err := r.addCommand(ctx); err != nil {
		return Program{}, err
	}
	if !r.hasPython {
		// Shell and Node helpers often call python3, but need not have one.
		r.addOptional(ctx, "python3")
	}
	r.program.Expose = outermost(r.program.Expose)
	return r.program, ctx.Err()
}

func newResolver(q Query) *resolver {
	r := &resolver{Query: q}
	home := system.Getenv(r.Environ, "HOME")
	if !filepath.IsAbs(home) {
		home, _ = os.UserHomeDir()
	}
	cwd, _ := os.Getwd()
	r.home, r.cwd = realPath(home), realPath(cwd)
	for _, dir := range folders(q.Dirs) {
		r.own = append(r.own, dir, realPath(dir))
	}
	r.program.Private = append([]string{r.home, r.cwd, realPath(system.Getenv(r.Environ, "GITHUB_WORKSPACE"))}, r.own...)
	return r
}

func (r *resolver) addPrepared(ctx context.Context) error {
	path := r.Python
	if !filepath.IsAbs(path) {
		// Not filepath.Abs: it starts from $PWD, where ".." can undo a link.
		path = filepath.Join(r.cwd, path)
	}
	path, err := r.resolveAbsolute(ctx, path)
	if err == nil {
		r.Python, err = r.add(ctx, path, 0)
	}
	if err != nil {
		return fmt.Errorf("the prepared Python cannot be used: %w", err)
	}
	r.program.Bin = []string{filepath.Dir(r.Python)}
	return nil
}

func (r *resolver) addCommand(ctx context.Context) error {
	name := r.Name
	bare, absolute := !strings.Contains(filepath.ToSlash(name), "/"), filepath.IsAbs(name)
	if !bare && (!absolute || fsx.BelowAny(name, folders(r.Inside)) || fsx.BelowAny(name, r.own)) {
		r.program.Path = name
		if r.wantsNode(name) {
			r.addOptional(ctx, "node")
		}
		return nil
	}
	var path string
	var err error
	if bare {
		path, err = r.lookup(ctx, name, true)
	} else {
		path, err = r.resolveAbsolute(ctx, name)
	}
	if absolute && errors.Is(err, os.ErrNotExist) {
		return notFoundError{err}
	} else if err != nil {
		return err
	}
	if r.program.Path, err = r.add(ctx, path, 0); err != nil {
		return err
	}
	r.program.Version = r.version(ctx, r.program.Path, bare)
	return nil
}

// addOptional exposes a program if it can be found without running anything.
func (r *resolver) addOptional(ctx context.Context, name string) {
	if path, err := r.lookup(ctx, name, false); err == nil {
		_, _ = r.add(ctx, path, 0) // the command may never call it
	}
}

// wantsNode reports whether a script in a volume asks for node from PATH.
func (r *resolver) wantsNode(inside string) bool {
	for name, dir := range r.Inside.Volumes {
		if rel, err := filepath.Rel(dir, inside); err == nil && filepath.IsLocal(rel) {
			return interpreterOf(filepath.Join(r.Dirs.Volumes[name], rel)) == "node"
		}
	}
	return false
}
