package deep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/report"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
)

const installTimeout = 20 * time.Minute

// An installReport is the install skill's report on one package.
type installReport struct {
	Passed, Failed, Skipped []report.InstallEntry
	// Requirements, if there are any, must be fetched before the package is tried.
	Requirements []string
}

// An installer runs the install skill on the packages of one release.
type installer struct {
	*Stage
	skill string // the folder of the skill's files
	// folders have the release's wheels, which supply each other. One that is not s.dist comes last.
	folders []string
	// label follows a package's name in a task.
	label string
}

// install installs and imports each package. It waits for built only if one has no wheel.
func (s *Stage) install(ctx context.Context, archives []*dist.Archive, built func() []builtWheel) Results {
	// A package's wheel, or else its sdist.
	packages := map[string]*dist.Archive{}
	for _, a := range archives {
		if name := pep440.NormalName(a.Project); a.Metadata != nil && (packages[name] == nil || a.Kind == dist.Wheel) {
			packages[name] = a
		}
	}
	in, err := s.newInstaller(packages, built)
	if err != nil {
		return Results{Err: err}
	}
	earlier := sync.OnceValues(func() (installer, error) { return in.ofLastRelease(packages) })
	skipped := make([][]report.InstallEntry, len(packages))
	var tasks []func() Results
	for i, name := range slices.Sorted(maps.Keys(packages)) {
		tasks = append(tasks, func() (results Results) {
			results, skipped[i] = in.check(ctx, name, packages[name], earlier)
			return results
		})
	}
	results := together(tasks...)
	for _, skip := range report.InstallSkips(slices.Concat(skipped...)) {
		f := finding.Newf(ruleid.InstallSkipped, skip.File, "%s", skip.Message)
		f.Hint = "run the check on a platform and Python that the package supports, or put the missing wheels in a folder and name it with --wheelhouse"
		results.Findings = append(results.Findings, f)
	}
	return results
}

func (s *Stage) newInstaller(packages map[string]*dist.Archive, built func() []builtWheel) (in installer, err error) {
	in = installer{Stage: s, folders: []string{s.dist}}
	tree, _, err := skill.Builtin("install")
	if err != nil {
		return in, err
	}
	if in.skill, err = s.folder("skill"); err != nil {
		return in, err
	}
	if err := tree.Write(in.skill); err != nil {
		return in, err
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(packages)), func(a *dist.Archive) bool { return a.Kind != dist.Wheel }) {
		return in, nil
	}
	var paths []string
	for _, wheel := range built() {
		if packages[pep440.NormalName(wheel.sdist.Project)] == wheel.sdist {
			paths = append(paths, wheel.path)
		}
	}
	dir, err := s.copyWheels(paths)
	in.folders = append(in.folders, dir)
	return in, err
}

// copyWheels puts files in a new folder, so that a sandbox sees nothing that lay beside them.
func (s *Stage) copyWheels(paths []string) (string, error) {
	dir, err := s.folder("wheels")
	if err != nil {
		return "", err
	}
	for _, path := range paths {
		file, _, err := fsx.Open(path)
		if err != nil {
			return "", err
		}
		if err := errors.Join(fsx.Create(os.OpenFile, filepath.Join(dir, filepath.Base(path)), 0o644, file), file.Close()); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// check tries one package. It leaves the skips to its caller, since packages may share their cause.
func (in installer) check(ctx context.Context, name string, a *dist.Archive, earlier func() (installer, error)) (results Results, skipped []report.InstallEntry) {
	got, err := in.try(ctx, name)
	var known []report.InstallEntry
	if err == nil && slices.ContainsFunc(got.Failed, mayNeedHost) {
		known, err = failuresOf(ctx, name, earlier)
	}
	results.Err = err
	if a.Kind != dist.Wheel { // the built wheel is no file of the release
		for _, entries := range [][]report.InstallEntry{got.Passed, got.Failed, got.Skipped} {
			for i := range entries {
				entries[i].File = a.Name
			}
		}
	}
	results.Findings = installFailures(got.Failed, known)

	check := evidence.DeepCheck{
		Kind: "install", Name: a.Name, Status: evidence.StepPassed,
		Detail: fmt.Sprintf("of the installs, imports and commands, %d passed, %d failed and %d were not tried", len(got.Passed), len(got.Failed), len(got.Skipped)),
	}
	entries := slices.Concat(got.Passed, got.Failed, got.Skipped)
	if len(entries) > 0 {
		check.Name = entries[0].File
	}
	switch {
	case finding.AnyBlocks(results.Findings):
		check.Status = evidence.StepFailed
	case err != nil:
		check.Status = evidence.StepUnverified
	case len(got.Failed) > 0:
		check.Status = evidence.StepWarned
	case len(got.Skipped) > 0:
		check.Status = evidence.StepSkipped
	case len(entries) == 0 && a.Kind != dist.Wheel: // the build has said why
		check.Status, check.Detail = evidence.StepSkipped, "no wheel was built"
	case len(entries) == 0:
		check.Status, results.Err = evidence.StepUnverified, fmt.Errorf("installing %s: nothing was tried", name)
	}
	results.Checks = []evidence.DeepCheck{check}
	return results, got.Skipped
}

// try installs a package and imports it, after fetching its dependencies if it has any.
func (in installer) try(ctx context.Context, name string) (installReport, error) {
	got, err := in.runSkill(ctx, name, nil, false)
	if err != nil || len(got.Requirements) == 0 {
		return got, err
	}
	dirs, err := in.dependencies(ctx, name, got.Requirements)
	if err != nil {
		return installReport{}, err
	}
	return in.runSkill(ctx, name, dirs, true)
}

// dependencies returns folders with the wheels that can be had.
func (in installer) dependencies(ctx context.Context, name string, requirements []string) ([]string, error) {
	local := in.folders[len(in.folders)-1]
	if local == in.dist {
		local = ""
	}
	all, err := in.fetch(ctx, "the dependencies of "+name+in.label, requirements, local)
	if err != nil || all.missing == "" || len(requirements) == 1 {
		return []string{all.dir}, err
	}
	// pip gives up all of them for one that has no wheel, and the rest may be enough.
	dirs := make([]string, len(requirements))
	var tasks []func() Results
	for i, requirement := range requirements {
		tasks = append(tasks, func() Results {
			one, err := in.fetch(ctx, fmt.Sprintf("dependency %d of %s%s", i+1, name, in.label), []string{requirement}, local)
			dirs[i] = one.dir
			return Results{Err: err}
		})
	}
	return dirs, together(tasks...).Err
}

func (in installer) runSkill(ctx context.Context, name string, wheelhouses []string, fetched bool) (got installReport, err error) {
	j := job{task: "installing " + name + in.label, script: "install_package.py", volumes: map[string]string{"skill": in.skill}, timeout: installTimeout}
	if fetched {
		j.task += " with its dependencies"
	}
	all := slices.Concat(in.folders, wheelhouses)
	for i, dir := range all {
		j.volumes["wheels"+strconv.Itoa(i)] = dir
	}
	j.request = func(inside sandbox.Dirs) any {
		dirs := make([]string, len(all))
		for i := range all {
			dirs[i] = inside.Volumes["wheels"+strconv.Itoa(i)]
		}
		return map[string]any{
			"skill": inside.Volumes["skill"], "package": name, "fetched": fetched,
			"ours": dirs[:len(in.folders)], "theirs": dirs[len(in.folders):],
		}
	}
	r, err := in.run(ctx, j)
	if err != nil {
		return got, err
	}
	if err := r.answer(&got); err != nil {
		return installReport{}, fmt.Errorf("%s: %w", j.task, err)
	}
	for _, entries := range [][]report.InstallEntry{got.Failed, got.Skipped} {
		for i, e := range entries {
			if e.Cause == "disk" {
				return installReport{}, fmt.Errorf("%s: the disk is full", j.task)
			}
			entries[i].Reason, entries[i].Hint = r.portable(e.Reason), r.portable(e.Hint)
		}
	}
	// Every job reads all of the release's wheels, but a malformed one is its own package's fault.
	got.Failed = slices.DeleteFunc(got.Failed, func(e report.InstallEntry) bool {
		project, _, _ := strings.Cut(e.File, "-")
		return pep440.NormalName(project) != name
	})
	return got, nil
}
