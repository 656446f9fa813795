package review

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/git"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
)

// Branch compares the working tree's gate with the one at its merge base with
// ref. configPath may be empty, to look for each side's config.
func Branch(ctx context.Context, ref, configPath string) (*Result, error) {
	repository := git.Find(filepath.Dir(configPath))
	if repository == nil {
		return nil, fault.Usagef("%s is not in a git repository, so there is nothing to compare it with", fsx.Resolve(filepath.Dir(configPath)))
	}
	id, shared, err := repository.Base(ctx, ref)
	if errors.Is(err, git.ErrNoBase) && ctx.Err() == nil {
		return nil, &fault.UsageError{Err: err}
	} else if err != nil {
		return nil, err
	}
	commit, err := repository.Commit(ctx, id)
	if err != nil {
		return nil, err
	}

	places := configPlaces(repository, configPath)
	was := firstConfigs(places, commit.Has)
	is := firstConfigs(places, func(name string) bool { return fsx.Exists(filepath.Join(repository.Top, name)) })
	if configPath != "" && len(was)+len(is) == 0 {
		return nil, fault.Usagef("%s is neither in the working tree nor at the base", configPath)
	}
	file, err := workingConfig(repository, is)
	if err != nil {
		return nil, &fault.UsageError{Err: err}
	}
	steps, err := plan.LoadSteps(file)
	if err != nil {
		return nil, err
	}

	r := &reviewer{file: file, top: repository.Top}
	review := &Result{Version: 1, Base: ReviewBase{Ref: maskText(ref), Commit: id, MergeBase: shared}, Risk: RiskNone}
	review.Config = maskText(strings.Join(is, ""))
	r.configFile(strings.Join(was, " and "), strings.Join(is, ""))
	base := r.baseConfig(ctx, commit, was)
	before, after := baseSteps(ctx, commit, base), workingSteps(steps)
	r.steps(before, after)
	r.order(before, after)
	r.controlInputs(ctx, commit, base)
	r.config(base.Config, file.Config)
	if review.Changes = r.finish(); len(review.Changes) > 0 {
		review.Risk = review.Changes[0].Risk
	}
	review.Lock = lockState(filepath.Join(repository.Top, path.Dir(slices.Concat(is, was, places[0])[0]), locate.LockName), file, steps)
	return review, ctx.Err()
}

// configPlaces lists where a config may be, relative to the repository and
// nearest first. The names of one place exclude each other.
func configPlaces(repository *git.Repository, named string) (places [][]string) {
	dir, _ := fsx.Within(repository.Top, fsx.Resolve(filepath.Dir(named)))
	dir = path.Clean(dir)
	if named != "" {
		name := path.Join(dir, filepath.Base(named))
		places = [][]string{{name}}
		if other, ok := map[string]string{".yml": ".yaml", ".yaml": ".yml"}[path.Ext(name)]; ok {
			places = append(places, []string{strings.TrimSuffix(name, path.Ext(name)) + other})
		}
		return places
	}
	for _, dir := range locate.ConfigDirs(dir) {
		places = append(places, locate.ConfigNames(dir))
	}
	return places
}

func firstConfigs(places [][]string, exists func(name string) bool) []string {
	for _, names := range places {
		if found := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !exists(name) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func workingConfig(repository *git.Repository, names []string) (*config.File, error) {
	switch len(names) {
	case 0:
		return &config.File{}, nil
	case 1:
		name := filepath.Join(repository.Top, names[0])
		if near, err := filepath.Rel(fsx.Resolve("."), name); err == nil {
			name = near
		}
		return config.Load(name)
	}
	return nil, fmt.Errorf("both %s and %s exist; keep one", names[0], names[1])
}

func (r *reviewer) configFile(was, is string) {
	switch {
	case was == is:
	case was == "":
		r.add(Change{Kind: "config", Name: is, Action: actionAdded}, RiskLow, "the base has no config, so this one is compared with the defaults")
	case is == "":
		r.add(Change{Kind: "config", Name: was, Action: actionRemoved}, RiskHigh, "the gate falls back to its defaults")
	case path.Dir(was) == path.Dir(is):
		r.add(Change{Kind: "config", Name: is, Action: actionMoved, Old: was, New: is}, RiskLow, "the config has another name in the same folder")
	default:
		r.add(Change{Kind: "config", Name: is, Action: actionMoved, Old: was, New: is}, RiskHigh, "the config is in another folder, so its relative paths mean other files")
	}
}

// baseConfig returns the config at the base, or the default one if it has none that works.
func (r *reviewer) baseConfig(ctx context.Context, commit *git.Commit, names []string) *config.File {
	if len(names) == 0 {
		return &config.File{}
	}
	data, err := commit.ReadFile(ctx, names[0])
	if len(names) > 1 {
		err = fmt.Errorf("both %s and %s exist", names[0], names[1])
	}
	if err == nil {
		var file *config.File
		if file, err = config.Parse(names[0], data); err == nil {
			return file
		}
	}
	first, _, _ := strings.Cut(maskText(err.Error()), "\n")
	r.add(Change{Kind: "config", Name: names[0], Action: actionUnreadable, Note: first}, RiskHigh,
		"the config at the base is broken, so this one is compared with the defaults, and what it drops cannot be shown")
	return &config.File{}
}

func baseSteps(ctx context.Context, commit *git.Commit, base *config.File) []reviewedStep {
	var steps []plan.Step
	read := map[string]plan.Step{} // by folder, which steps often share
	for _, written := range base.AllSteps() {
		step := plan.Step{Step: written, Runtime: base.Environments[written.Environment], Pinned: written.NeedsLock()}
		if name, bundled := written.Builtin(); bundled {
			step.TreeErr = step.LoadBuiltin(name)
		} else if same, ok := read[step.Skill]; ok {
			step.Tree, step.TreeErr = same.Tree, same.TreeErr
		} else {
			step.Tree, step.TreeErr = git.ReadSkill(ctx, commit, path.Join(path.Dir(base.Path), step.Skill))
			read[step.Skill] = step
		}
		steps = append(steps, step)
	}
	return workingSteps(steps)
}

func lockState(lockPath string, file *config.File, steps []plan.Step) ReviewLock {
	var differences []string
	var entries []skill.Entry
	for _, step := range steps {
		if step.TreeErr != nil {
			differences = append(differences, step.Name+": its skill cannot be read")
		} else if step.Pinned {
			entries = append(entries, skill.Pin(step.Step, step.Runtime, step.Tree))
		}
	}
	lock, err := skill.ReadLock(lockPath)
	switch {
	case file.Path == "" && fsx.Exists(lockPath):
		differences = append(differences, "there is a lock, but no config")
	case err != nil:
		differences = append(differences, strings.ReplaceAll(err.Error(), lockPath, locate.LockName))
	default:
		unlocked := map[string]bool{}
		for _, change := range skill.Diff(lock, skill.NewLock(entries)) {
			unread := slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Name == change.Step && s.TreeErr != nil })
			if !unlocked[change.Step] && !unread {
				differences = append(differences, change.Step+": "+change.String())
			}
			unlocked[change.Step] = unlocked[change.Step] || change.Kind == skill.StepAdded
		}
	}
	for i, text := range differences {
		differences[i] = maskText(text)
	}
	return ReviewLock{Matches: len(differences) == 0, Differences: differences}
}
