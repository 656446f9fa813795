// Package trace runs a command with no isolation, and reports what it reached
// that a sandbox would have denied. It is not a sandbox.Backend, so that nothing
// can choose it in place of one.
//
// The command gets a sandbox's folders, PATH and HOME, so that it behaves as it
// would there, and beyond those all that the user has. A command that wants to
// hide from the trace can.
package trace

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/internal/host/program"
	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/internal/host/watch"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// A Kind is a way to reach something.
type Kind string

// The kinds of access.
const (
	Read     Kind = "read"
	List     Kind = "list"
	Stat     Kind = "stat" // only its existence or metadata
	Execute  Kind = "execute"
	Write    Kind = "write"
	Network  Kind = "network"
	Socket   Kind = "socket" // a unix socket
	Variable Kind = "variable"
)

// An Access names an absolute path, an address or a variable.
type Access struct {
	Kind Kind
	Name string
}

// A Process is one program's run, with its threads and forks.
type Process struct {
	// Parent started it, and is nil for the command itself.
	Parent *Process
	Argv   []string
	Dir    string
	// Accesses are the variables that it looked up, and whatever else a sandbox
	// with no grants would have denied. Paths that were not there are left out.
	Accesses []Access
	// Missing are the paths that it tried to read or run, that were not there,
	// and that it did not make itself.
	Missing []Access
	// Inputs are the files that it read in the volumes.
	Inputs []string
	// Ports are those that its own IP sockets had.
	Ports map[uint16]bool
	// Hooked says that it reported the variables that it looked up.
	Hooked bool

	events map[event]bool
}

// A Result is what a command did. Only its time and output were limited.
type Result struct {
	sandbox.Result
	// Work is its scratch folder.
	Work string
	// Processes come parents first.
	Processes []*Process
	// Inherited names the variables that it had and a sandbox would not give it.
	Inherited []string
}

//go:embed hooks/sitecustomize.py hooks/node.cjs
var hooks embed.FS

// Run runs the command as the user whose environment is environ. Every process
// that it starts ends with it. The spec's Read, Network and Loopback limit nothing.
func Run(ctx context.Context, spec sandbox.Spec, environ []string) (Result, error) {
	if err := Supported(); err != nil {
		return Result{}, err
	}
	if len(spec.Argv) == 0 {
		return Result{}, errors.New("the command is empty")
	}
	found, err := program.Resolve(ctx, program.Query{Name: spec.Argv[0], Python: spec.Python, Environ: environ, Dirs: spec.Host, Inside: spec.Host})
	if err != nil {
		return Result{}, err
	}
	hookDir := filepath.Join(spec.Host.Work, sandbox.HomeDir, ".skillgate")
	files, _ := fs.Sub(hooks, "hooks") // fails only for a malformed name
	if err := errors.Join(os.CopyFS(hookDir, files), os.MkdirAll(filepath.Join(spec.Host.Work, sandbox.TempDir), 0o700)); err != nil {
		return Result{}, err
	}
	env, inherited := environment(system.Environ(spec.Host.Work, found.Bin, found.Env, spec.Env), environ, hookDir)
	result, err := execute(ctx, spec, found.Path, env)
	result.Interpreter, result.Inherited, result.Work = found.Version, inherited, spec.Host.Work
	newView(spec, found, result.Processes).classify(result.Processes)
	return result, err
}

// environment adds the user's variables and the hooks to a sandbox's variables.
func environment(clean, user []string, hookDir string) (env, inherited []string) {
	for _, entry := range user {
		name, _, _ := strings.Cut(entry, "=")
		set := slices.ContainsFunc(clean, func(own string) bool { return strings.HasPrefix(own, name+"=") })
		if !set && !affectsStartup(name) {
			env, inherited = append(env, entry), append(inherited, name)
		}
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(hookDir, "node.cjs"))
	return slices.Concat(env, clean, []string{ // the last one of a name wins
		"PYTHONDONTWRITEBYTECODE=1",
		"PYTHONPATH=" + strings.TrimSuffix(hookDir+":"+system.Getenv(clean, "PYTHONPATH"), ":"),
		`NODE_OPTIONS=--require "` + quoted + `" ` + system.Getenv(clean, "NODE_OPTIONS"),
	}), inherited
}

// affectsStartup reports whether a variable would make an interpreter or a shell
// start differently than it does in a sandbox.
func affectsStartup(name string) bool {
	if strings.HasPrefix(name, "PYTHON_") { // more often a project's own than the interpreter's
		return false
	}
	return slices.ContainsFunc([]string{"PYTHON", "LD_", "LC_", "XDG_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.Contains([]string{"NODE_OPTIONS", "NODE_PATH", "BASH_ENV", "PWD", "OLDPWD", "SHLVL", "_"}, name)
}

func execute(ctx context.Context, spec sandbox.Spec, path string, env []string) (result Result, err error) {
	limited, stop := context.WithTimeout(ctx, spec.Limits.Time)
	defer stop()
	stdout := &watch.Output{Limit: spec.Limits.Output, Full: stop}
	stderr := &watch.Output{Limit: spec.Limits.Output, Full: stop}
	cmd := exec.CommandContext(limited, path, spec.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = cmp.Or(spec.Dir, spec.Host.Work), env, time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(spec.Stdin), stdout, stderr

	start := time.Now()
	if result.Processes, result.ExitCode, err = follow(cmd); err != nil {
		return result, fmt.Errorf("cannot trace %s: %w", spec.Argv[0], err)
	}
	result.Duration, result.Stdout, result.Stderr = time.Since(start), stdout.Bytes, stderr.Bytes
	result.Cleanup.Confirmed = true
	if stdout.Overflowed || stderr.Overflowed {
		result.Exceeded = sandbox.LimitOutput
	} else if errors.Is(limited.Err(), context.DeadlineExceeded) {
		result.Exceeded = sandbox.LimitTime
	}
	return result, ctx.Err()
}
