package exec

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/scratch"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

const maxStream = 64 << 20

// plan checks the options, and fills in all of the spec that needs no scratch folder.
func (j *job) plan() (err error) {
	j.spec.Env, j.spec.Loopback = map[string]string{}, j.Network == "loopback"
	j.spec.Limits = sandbox.Limits{Time: time.Duration(j.Timeout), Memory: int64(j.Memory), Output: maxStream, Processes: 256, Disk: 4 << 30}
	if j.Timeout <= 0 || j.Memory <= 0 {
		return fault.Usagef("--timeout and --memory must be more than zero")
	}
	if j.Stdin && j.Python == "-" {
		return fault.Usagef("standard input cannot be both the program and its input; give --python a file")
	}
	if j.candidates, err = j.Sandbox.Candidates(); err != nil {
		return err
	}
	if err := j.useEnvironment(); err != nil {
		return err
	}
	if j.spec.Host.Volumes, err = ParseVolumes(j.Volume); err != nil {
		return err
	}
	for _, variable := range j.Env {
		name, value, set := strings.Cut(variable, "=")
		if !set {
			value, set = os.LookupEnv(name)
		}
		if !set || name == "" {
			return fault.Usagef("--env %s: there is no such variable here", name)
		}
		j.spec.Env[name] = value
	}
	return j.checkWork()
}

// useEnvironment sets the spec's interpreter and image, and drops the back ends that can use neither.
func (j *job) useEnvironment() error {
	file := &j.Sandbox.Config
	environment, ok := file.Environments[j.Environment]
	switch {
	case j.Environment == "":
		return nil
	case len(file.Environments) == 0:
		return fault.Usagef("there is no environment %q: skillgate.yml names none", j.Environment)
	case !ok:
		return fault.Usagef("there is no environment %q; skillgate.yml has %s", j.Environment, strings.Join(slices.Sorted(maps.Keys(file.Environments)), ", "))
	}
	j.spec.Python, j.spec.Image = file.Locate(environment.Python), environment.Image
	if j.spec.Python == "" && j.spec.Image != "" { // the others would run this machine's Python in its place
		j.candidates = slices.DeleteFunc(j.candidates, func(b sandbox.Backend) bool { return !backends.RunsImage(b) })
	}
	if len(j.candidates) == 0 {
		return fault.Usagef("the environment %s has only an image, which %s does not use; give it a python, or use --sandbox docker", j.Environment, j.Sandbox.Name)
	}
	return nil
}

// checkWork refuses a scratch folder through which a command could write to
// the user's own files.
func (j *job) checkWork() error {
	if j.Work == "" {
		return nil
	}
	home, _ := os.UserHomeDir() // with none, there is none to protect
	for _, path := range slices.Concat([]string{".", home, j.Python}, j.Files) {
		if _, inside := fsx.Within(j.Work, path); inside && path != "" && path != "-" {
			return fault.Usagef("--work %s holds %s, which the command could then change; give it a folder of its own", j.Work, fsx.Resolve(path))
		}
	}
	for name, dir := range j.spec.Host.Volumes {
		if fsx.Overlap(j.Work, dir) {
			return fault.Usagef("--work %s overlaps the volume %s, which must stay read-only", j.Work, name)
		}
	}
	if scratch.InGit(fsx.Resolve(j.Work)) {
		return fault.Usagef("--work %s is in .git, which the command could then change; give it a folder of its own", j.Work)
	}
	if fsx.Exists(filepath.Join(j.Work, ".git", "HEAD")) && !fsx.Exists(filepath.Join(j.Work, sandbox.HomeDir)) {
		return fault.Usagef("--work %s is a checkout, which the command could then change; give it a folder of its own", j.Work)
	}
	return nil
}

// prepare copies the files in, reads standard input, and sets the command's words.
func (j *job) prepare(ctx context.Context, folder *scratch.Folder) (err error) {
	for _, given := range j.Files {
		if _, err := folder.CopyIn(ctx, given); err != nil {
			return err
		}
	}
	if j.Stdin || j.Python == "-" {
		if j.spec.Stdin, err = readStdin(ctx); err != nil {
			return err
		}
	}

	args := j.Command
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	switch {
	case j.Shell != "":
		j.spec.Argv = []string{"sh", "-c", j.Shell}
		if len(args) > 0 {
			j.spec.Argv = append(j.spec.Argv, "sh")
		}
	case j.Python == "-":
		j.spec.Argv = []string{"python3", "-"}
	case j.Python != "":
		name, err := folder.CopyIn(ctx, j.Python)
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

func readStdin(ctx context.Context) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if data, err = io.ReadAll(io.LimitReader(os.Stdin, maxStream+1)); len(data) > maxStream {
			err = fault.Usagef("standard input is longer than the limit of %s; use --file", config.Size(maxStream))
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		return data, err
	}
}

// specFor tells the command where its volumes are. Without mounts they keep
// their host paths, so the command's words are translated too.
func (j *job) specFor(inside sandbox.Dirs) sandbox.Spec {
	spec := j.spec
	spec.Argv, spec.Env = slices.Clone(spec.Argv), maps.Clone(spec.Env)
	for name, dir := range inside.Volumes {
		spec.Env[volumeVariable(name)] = dir
	}
	for i, word := range spec.Argv {
		spec.Argv[i] = replaceVolumePaths(word, inside.Volumes)
	}
	return spec
}

const (
	// Commands name a volume by this path in every back end.
	volumesDir    = "/sandbox/volumes/"
	volumeLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
)

// VolumeFlag is --volume, which doctor takes too.
type VolumeFlag struct {
	Volume []string `sep:"none" placeholder:"NAME=DIR" help:"Show a folder read-only, at /sandbox/volumes/NAME and in the variable VOLUME_NAME."`
}

// ParseVolumes reads the values of --volume, and returns each folder by name.
func ParseVolumes(flags []string) (map[string]string, error) {
	volumes, named := map[string]string{}, map[string]string{}
	for _, given := range flags {
		name, dir, _ := strings.Cut(given, "=")
		switch info, err := os.Stat(dir); {
		case name == "" || dir == "" || strings.Trim(name, volumeLetters) != "":
			return nil, fault.Usagef("--volume %s is not NAME=DIR, with a name of letters, digits, - and _", given)
		case volumes[name] != "":
			return nil, fault.Usagef("there are two volumes named %s", name)
		case named[volumeVariable(name)] != "":
			return nil, fault.Usagef("the volumes %s and %s would share the variable %s", named[volumeVariable(name)], name, volumeVariable(name))
		case err != nil || !info.IsDir():
			return nil, fault.Usagef("--volume %s: %s is not a folder", name, dir)
		}
		volumes[name], named[volumeVariable(name)] = fsx.Resolve(dir), name
	}
	return volumes, nil
}

func volumeVariable(name string) string {
	return "VOLUME_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// replaceVolumePaths replaces each /sandbox/volumes/NAME in word with places[NAME].
func replaceVolumePaths(word string, places map[string]string) string {
	parts := strings.Split(word, volumesDir)
	for i, part := range parts[1:] {
		rest := strings.TrimLeft(part, volumeLetters)
		name := strings.TrimSuffix(part, rest)
		parts[i+1] = cmp.Or(places[name], volumesDir+name) + rest
	}
	return strings.Join(parts, "")
}
