package main

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/scratch"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

const maxExecStream = 64 << 20

// An execJob is exec's flags, checked and turned into a sandbox's terms.
type execJob struct {
	backends []sandbox.Backend
	spec     sandbox.Spec
	temp     string
}

func (c *execCommand) plan() (*execJob, error) {
	file, err := c.load()
	if err != nil {
		return nil, err
	}
	job := &execJob{spec: sandbox.Spec{Env: map[string]string{}, Limits: sandbox.Limits{
		Time: time.Duration(c.Timeout), Memory: int64(c.Memory), Output: maxExecStream, Processes: 256, Disk: 4 << 30,
	}}}
	if c.Timeout <= 0 || c.Memory <= 0 {
		return nil, fault.Usagef("--timeout and --memory must be more than zero")
	}
	if c.Stdin && c.Python == "-" {
		return nil, fault.Usagef("standard input cannot be both the program and its input; give --python a file")
	}
	if job.backends, err = c.backends(file); err != nil {
		return nil, err
	}
	if job.spec.Python, job.spec.Image, err = environmentOf(file, c.Environment); err != nil {
		return nil, err
	}
	if job.spec.Python == "" && job.spec.Image != "" { // the others would run this machine's Python in its place
		job.backends = slices.DeleteFunc(job.backends, func(b sandbox.Backend) bool { return !runsImage(b.Name()) })
	}
	if len(job.backends) == 0 {
		return nil, fault.Usagef("the environment %s has only an image, which %s does not use; give it a python, or use --sandbox docker", c.Environment, c.Sandbox)
	}
	if job.spec.Host.Volumes, err = c.volumes(); err != nil {
		return nil, err
	}
	for _, variable := range c.Env {
		name, value, set := strings.Cut(variable, "=")
		if !set {
			value, set = os.LookupEnv(name)
		}
		if !set || name == "" {
			return nil, fault.Usagef("--env %s: there is no such variable here", name)
		}
		job.spec.Env[name] = value
	}
	return job, c.checkWork(job.spec.Host.Volumes)
}

func environmentOf(file *config.File, name string) (python, image string, err error) {
	if name == "" {
		return "", "", nil
	}
	var known map[string]config.Environment
	if file != nil {
		known = file.Environments
	}
	environment, ok := known[name]
	if len(known) == 0 {
		return "", "", fault.Usagef("there is no environment %q: skillgate.yml names none", name)
	} else if !ok {
		return "", "", fault.Usagef("there is no environment %q; skillgate.yml has %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return file.Locate(environment.Python), environment.Image, nil
}

// checkWork refuses a scratch folder through which a command could write to
// the user's own files.
func (c *execCommand) checkWork(volumes map[string]string) error {
	if c.Work == "" {
		return nil
	}
	home, _ := os.UserHomeDir() // with none, there is none to protect
	for _, kept := range slices.Concat([]string{".", home, c.Python}, c.File) {
		if _, inside := fsx.Within(c.Work, kept); inside && kept != "" && kept != "-" {
			return fault.Usagef("--work %s holds %s, which the command could then change; give it a folder of its own", c.Work, fsx.Resolve(kept))
		}
	}
	for name, dir := range volumes {
		if fsx.Overlap(c.Work, dir) {
			return fault.Usagef("--work %s overlaps the volume %s, which must stay read-only", c.Work, name)
		}
	}
	if scratch.InGit(fsx.Resolve(c.Work)) {
		return fault.Usagef("--work %s is in .git, which the command could then change; give it a folder of its own", c.Work)
	}
	if fsx.Exists(filepath.Join(c.Work, ".git", "HEAD")) && !fsx.Exists(filepath.Join(c.Work, sandbox.HomeDir)) {
		return fault.Usagef("--work %s is a checkout, which the command could then change; give it a folder of its own", c.Work)
	}
	return nil
}

// fill makes the scratch folder, copies the files in, and settles the command.
func (j *execJob) fill(ctx context.Context, c *execCommand) (folder *scratch.Folder, err error) {
	if j.temp, err = os.MkdirTemp("", "skillgate-exec-"); err != nil {
		return nil, err
	}
	j.spec.Host.Work = fsx.Resolve(filepath.Join(j.temp, "work"))
	if c.Work != "" {
		j.spec.Host.Work = fsx.Resolve(c.Work)
	}
	if folder, err = scratch.Open(j.spec.Host.Work); err != nil {
		return nil, fault.Usagef("--work cannot be used: %w", err)
	}
	if err = j.copyAndCommand(ctx, c, folder); err != nil {
		folder.Close()
		return nil, &gate.UsageError{Err: err}
	}
	return folder, nil
}

func (j *execJob) copyAndCommand(ctx context.Context, c *execCommand, folder *scratch.Folder) (err error) {
	for _, given := range c.File {
		if _, err := folder.CopyIn(ctx, given); err != nil {
			return err
		}
	}
	if c.Stdin || c.Python == "-" {
		if j.spec.Stdin, err = readStdin(ctx); err != nil {
			return err
		}
	}

	args := c.Command
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	switch {
	case c.Shell != "":
		j.spec.Argv = []string{"sh", "-c", c.Shell}
		if len(args) > 0 {
			j.spec.Argv = append(j.spec.Argv, "sh")
		}
	case c.Python == "-":
		j.spec.Argv = []string{"python3", "-"}
	case c.Python != "":
		name, err := folder.CopyIn(ctx, c.Python)
		if err != nil {
			return err
		}
		j.spec.Argv = []string{"python3", "./" + name}
	case len(args) == 0:
		return fault.Usagef("there is no command; give one after --, or use --shell or --python")
	}
	j.spec.Argv = append(j.spec.Argv, args...)
	return nil
}

func readStdin(ctx context.Context) (data []byte, err error) {
	done := make(chan struct{})
	var read []byte
	var failed error
	go func() {
		defer close(done)
		read, failed = io.ReadAll(io.LimitReader(os.Stdin, maxExecStream+1))
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-done:
	}
	if len(read) > maxExecStream {
		return nil, fault.Usagef("standard input is longer than the limit of %s; use --file", config.Size(maxExecStream))
	}
	return read, failed
}

// specFor tells the command where its volumes are. Without mounts they keep
// their host paths, so the command's words are translated too.
func (j *execJob) specFor(inside sandbox.Dirs) sandbox.Spec {
	spec := j.spec
	spec.Argv, spec.Env = slices.Clone(spec.Argv), maps.Clone(spec.Env)
	for name, dir := range inside.Volumes {
		spec.Env[volumeVariable(name)] = dir
	}
	for i, word := range spec.Argv {
		spec.Argv[i] = placeVolumes(word, inside.Volumes)
	}
	return spec
}

func (j *execJob) close() {
	if j.temp != "" {
		_ = sandbox.RemoveAll(j.temp) // the command's own result matters more than this
	}
}
