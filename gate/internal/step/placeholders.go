package step

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

const maxStdin = 64 << 20

// An inputError says that something a step asks for is not there to be given.
type inputError struct{ error }

// volumeOf names the volume that serves a read-only placeholder.
func volumeOf(placeholder string) string {
	if placeholder == "files" {
		return "dist"
	}
	return strings.Replace(placeholder, "out.", "out-", 1)
}

// place returns a placeholder's path among dirs.
func place(dirs sandbox.Dirs, placeholder string) string {
	switch placeholder {
	case "work":
		return dirs.Work
	case "out":
		return dirs.Out
	case "manifest":
		return path.Join(dirs.Volumes["manifest"], evidence.ManifestName)
	}
	return dirs.Volumes[volumeOf(placeholder)]
}

// folders makes a job's fresh folders. A helper sees its skill, and beyond that
// only the inputs that its step names.
func (r *Runner) folders(ctx context.Context, j job) (dirs sandbox.Dirs, err error) {
	dirs.Volumes = map[string]string{}
	if dirs.Work, err = r.workspace.folder("work"); err != nil {
		return dirs, err
	}
	if dirs.Out, err = r.workspace.folder("out"); err != nil {
		return dirs, err
	}
	for _, name := range append([]string{"skill"}, j.step.Placeholders()...) {
		volume := volumeOf(name)
		if _, isText := textOf(evidence.Given{}, name); isText || name == "work" || name == "out" || dirs.Volumes[volume] != "" {
			continue
		}
		if dirs.Volumes[volume], err = r.volume(ctx, j, name); err != nil {
			return dirs, err
		}
	}
	return dirs, nil
}

func (r *Runner) volume(ctx context.Context, j job, placeholder string) (dir string, err error) {
	switch placeholder {
	case "skill":
		if dir, err = r.workspace.folder("skill"); err != nil {
			return "", err
		}
		return dir, j.step.Tree.Write(dir)
	case "dist", "files":
		return j.inputs.distDir, nil
	case "manifest":
		return j.inputs.manifestDir, nil
	case "assets":
		return j.inputs.assetsDir, nil
	case "wheelhouse":
		return r.wheelhouse(ctx, j.step.Wheelhouse)
	case "source":
		s, err := r.source()
		if err != nil {
			return "", err
		}
		return s.dir, nil
	case "unpacked":
		return j.inputs.unpack(ctx, r.workspace)
	}
	if dir = r.outputs[strings.TrimPrefix(placeholder, "out.")]; dir == "" {
		return "", inputError{fmt.Errorf("{%s} has no value", placeholder)}
	}
	return dir, nil
}

// command fills in the placeholders, as the helper will see them.
func (j job) command(inside sandbox.Dirs, given evidence.Given, environ []string) (argv []string, dir string, env map[string]string) {
	expand := func(text string) string {
		return config.Expand(text, func(name string) string {
			if text, isText := textOf(given, name); isText {
				return text
			}
			return place(inside, name)
		})
	}
	for _, word := range j.step.Run {
		if word != "{files}" {
			argv = append(argv, expand(word))
			continue
		}
		for _, file := range j.inputs.files {
			argv = append(argv, path.Join(place(inside, "dist"), file.Name()))
		}
	}
	env = map[string]string{}
	for name, value := range j.step.Env {
		env[name] = expand(value)
	}
	maps.Copy(env, Granted(j.step.Permissions.Env, environ))
	return argv, path.Join(locate(inside, j.step.Cwd)), env
}

// locate splits a path of the config, such as {out}/report.json, into its
// folder and the rest. One with no placeholder lies in {work}.
func locate(dirs sandbox.Dirs, text string) (dir, rest string) {
	dir = dirs.Work
	rest = config.Expand(text, func(name string) string {
		if name == "manifest" {
			dir = dirs.Volumes[name]
			return evidence.ManifestName
		}
		dir = place(dirs, name)
		return "."
	})
	return dir, path.Clean(rest)
}

// readPlaced reads a file that the config names. A helper may have left a link
// there, which must not lead the gate out of the helper's folder.
func readPlaced(host sandbox.Dirs, text string, limit int64) ([]byte, error) {
	dir, rest := locate(host, text)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return fsx.ReadIn(root, rest, limit)
}

// prepare makes the working directory, and returns standard input.
func (r *Runner) prepare(j job, host sandbox.Dirs, grants placer) (stdin []byte, err error) {
	dir, rest := locate(host, j.step.Cwd)
	if dir == host.Work || dir == host.Out {
		if err := os.MkdirAll(filepath.Join(dir, rest), 0o755); err != nil {
			return nil, err
		}
	} else if info, err := os.Stat(filepath.Join(dir, rest)); err != nil || !info.IsDir() {
		return nil, inputError{fmt.Errorf("its cwd %s is not a folder", j.step.Cwd)}
	}
	// Only now, so that the gate itself makes no folder through a link.
	if err := r.placeGrants(j.step, host.Work, grants); err != nil || j.step.Stdin == "" {
		return nil, err
	}
	if stdin, err = readPlaced(host, j.step.Stdin, maxStdin); err != nil {
		return nil, inputError{fmt.Errorf("its stdin %s cannot be read: %w", j.step.Stdin, fsx.Cause(err))}
	}
	return stdin, nil
}

// longestFirst makes a replacer of old, new pairs in which a path wins over its
// own prefix.
func longestFirst(pairs []string) *strings.Replacer {
	sorted := slices.SortedFunc(slices.Chunk(pairs, 2), func(a, b []string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	return strings.NewReplacer(slices.Concat(sorted...)...)
}
