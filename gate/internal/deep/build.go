package deep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/text"
)

// build builds a wheel from each sdist, side by side.
func (s *Stage) build(ctx context.Context, archives []*dist.Archive) (built []builtWheel, results Results) {
	var builds []*sdistBuild
	var tasks []func() Results
	for _, a := range archives {
		if a.Kind == dist.Sdist {
			b := &sdistBuild{stage: s, archives: archives, sdist: a}
			builds, tasks = append(builds, b), append(tasks, func() Results { return b.results(ctx) })
		}
	}
	results = together(tasks...)
	for _, b := range builds {
		if b.wheel != "" {
			built = append(built, builtWheel{b.sdist, b.wheel})
		}
	}
	return built, results
}

// An sdistBuild is the build of one sdist.
type sdistBuild struct {
	stage    *Stage
	archives []*dist.Archive
	sdist    *dist.Archive

	// log is the end of what the backend printed.
	log string
	// wheel is the path of what was built, if that is a wheel of this release.
	wheel string
}

func (b *sdistBuild) results(ctx context.Context) Results {
	check := evidence.DeepCheck{Kind: "build", Name: b.sdist.Name}
	if a := b.sdist; a.Partial || a.Metadata == nil || slices.ContainsFunc(a.Faults, func(f dist.Fault) bool { return f.Kind != dist.Policy }) {
		check.Status, check.Detail = evidence.StepSkipped, "the sdist cannot be read" // the rules block on that
		return Results{Checks: []evidence.DeepCheck{check}}
	}
	var r Results
	r.Findings, r.Err = b.run(ctx)
	switch {
	case r.Err != nil:
		check.Status = evidence.StepUnverified
	case len(r.Findings) == 0:
		check.Status = evidence.StepPassed
	case finding.AnyBlocks(r.Findings):
		check.Status = evidence.StepFailed
	case b.wheel == "":
		check.Status, check.Detail = evidence.StepSkipped, r.Findings[0].Message
	default:
		check.Status = evidence.StepWarned
	}
	if b.wheel != "" {
		check.Detail = "built " + filepath.Base(b.wheel)
	} else if b.log != "" {
		r.Output = map[string]string{"building " + b.sdist.Name: lastLines(b.log, 40)}
	}
	r.Checks = []evidence.DeepCheck{check}
	return r
}

// A buildAnswer is what scripts/build.py printed: one of Requires, Wheel and Error.
type buildAnswer struct {
	Requires []string
	Wheel    string
	Log      string

	Error string
	// Member and Line are where the sdist's own code failed.
	Member string
	Line   int
	// Needs is what the machine lacks, if the exception shows it. Certain says that the code is at fault.
	Needs   string
	Certain bool
	// Python is the interpreter's version, if Requires-Python excludes it.
	Python string
}

func (b *sdistBuild) run(ctx context.Context) ([]checks.Finding, error) {
	s := b.stage
	system, err := b.buildSystem(ctx)
	if err != nil {
		return b.failed("%s", printable(err.Error())), ctx.Err()
	}
	// The build sees a copy of its sdist, and no other file of the release.
	sdist, err := s.copyAlone(ctx, s.dist, b.sdist.Name)
	if err != nil {
		return nil, err
	}
	requires, limit := *system.Requires, s.opts.Config.BuildTimeLimit()
	for ask := true; ; ask = false {
		wheels, err := s.fetch(ctx, "the build requirements of "+b.sdist.Name, requires, "")
		switch {
		case err != nil:
			return nil, err
		case strings.HasPrefix(wheels.missing, "Invalid requirement"):
			return b.failed("%s", printable(wheels.missing)), nil
		case wheels.missing != "":
			f := b.skipped("a build requirement has no wheel here: %s", printable(wheels.missing))
			f[0].Hint = "put a wheel of it in a folder, and name that with --wheelhouse"
			return f, nil
		}
		r, err := s.run(ctx, job{
			task: "building " + b.sdist.Name, script: "build.py", timeout: time.Duration(limit),
			volumes: map[string]string{"sdist": filepath.Dir(sdist), "wheels": wheels.dir},
			request: func(inside sandbox.Dirs) any {
				return map[string]any{
					"sdist": path.Join(inside.Volumes["sdist"], b.sdist.Name), "root": b.sdist.Root, "wheels": inside.Volumes["wheels"], "out": inside.Out,
					"backend": system.Backend, "backend_path": system.Path, "ask": ask, "requires_python": b.sdist.Metadata.Get("Requires-Python"),
				}
			},
		})
		switch {
		case err != nil:
			return nil, err
		case r.Exceeded == sandbox.LimitTime:
			f := b.skipped("it took longer than %s", time.Duration(limit))
			f[0].Hint = "raise build_timeout in skillgate.yml"
			return f, nil
		case r.Exceeded != "":
			return b.skipped("it went past the sandbox's limit on %s", r.Exceeded), nil
		}
		var answer buildAnswer
		if err := r.answer(&answer); err != nil {
			return nil, fmt.Errorf("building %s: %w", b.sdist.Name, err)
		}
		b.log, answer.Error, answer.Needs = r.portable(answer.Log), r.portable(answer.Error), r.portable(answer.Needs)
		switch {
		case answer.Error != "":
			return b.explain(ctx, answer), nil
		case !ask || len(answer.Requires) == 0:
			return b.judge(ctx, r.host.Out, answer.Wheel)
		}
		requires, b.log = slices.Concat(requires, answer.Requires), ""
	}
}

func (b *sdistBuild) failed(format string, args ...any) []checks.Finding {
	return []checks.Finding{finding.Newf(ruleid.SdistBuild, b.sdist.Name, "the sdist does not build: "+format, args...)}
}

func (b *sdistBuild) skipped(format string, args ...any) []checks.Finding {
	return []checks.Finding{finding.Newf(ruleid.SdistBuildSkipped, b.sdist.Name, "the sdist could not be built on this machine: "+format, args...)}
}

// A buildSystem is the table of that name in pyproject.toml.
type buildSystem struct {
	Requires *[]string `toml:"requires"`
	Backend  string    `toml:"build-backend"`
	Path     []string  `toml:"backend-path"`
}

func (b *sdistBuild) buildSystem(ctx context.Context) (buildSystem, error) {
	if b.sdist.Member(b.sdist.Root+"/pyproject.toml") == nil && b.sdist.Member(b.sdist.Root+"/setup.py") == nil {
		return buildSystem{}, errors.New("it has neither pyproject.toml nor setup.py")
	}
	return parseBuildSystem(b.read(ctx, "pyproject.toml"))
}

// parseBuildSystem fills in the defaults that pip uses.
func parseBuildSystem(pyproject []byte) (buildSystem, error) {
	var file struct {
		System *buildSystem `toml:"build-system"`
	}
	if err := toml.Unmarshal(pyproject, &file); err != nil {
		return buildSystem{}, fmt.Errorf("pyproject.toml is invalid: %w", err)
	}
	system := *cmp.Or(file.System, &buildSystem{Requires: &[]string{"setuptools>=40.8.0"}})
	system.Backend = cmp.Or(system.Backend, "setuptools.build_meta:__legacy__")
	if system.Requires == nil {
		return system, errors.New("[build-system] in pyproject.toml has no requires")
	}
	for _, folder := range system.Path {
		if !filepath.IsLocal(cmp.Or(folder, ".")) {
			return system, fmt.Errorf("the backend-path %s is outside the sdist", text.Quote(folder))
		}
	}
	return system, nil
}

// read returns a file of the sdist, through a link if it is one, or nil.
func (b *sdistBuild) read(ctx context.Context, name string) []byte {
	name = b.sdist.Root + "/" + name
	if m := b.sdist.Member(name); m == nil {
		return nil
	} else if m.Type == dist.Symlink {
		name = path.Join(path.Dir(name), m.Link)
	} else if m.Type == dist.Hardlink {
		name = path.Clean(m.Link)
	}
	return b.stage.files.ReadMembers(ctx, b.archives, b.sdist.Name, []string{name})[name]
}

// errNoFile says that a folder has no regular file of some name.
var errNoFile = errors.New("no such file")

// copyAlone copies a file into a new folder. It follows no link out of dir.
func (s *Stage) copyAlone(ctx context.Context, dir, name string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, _, err := fsx.OpenIn(root, name)
	if err != nil {
		return "", fmt.Errorf("%w: %s", errNoFile, name)
	}
	defer file.Close()
	folder, err := s.folder("alone")
	if err != nil {
		return "", err
	}
	copied := filepath.Join(folder, name)
	if _, err := fsx.Save(ctx, file, math.MaxInt64-1, copied); err != nil {
		return "", err
	}
	return copied, os.Chmod(copied, 0o644)
}
