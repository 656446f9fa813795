package step

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/pep440"
)

// textOf returns the value of a placeholder that is text, and not a path.
func textOf(given evidence.Given, placeholder string) (text string, isText bool) {
	text, isText = map[string]string{"tag": given.Tag, "commit": given.Commit, "version": given.Version}[placeholder]
	return text, isText
}

// give finds the values of {source}, {tag}, {commit} and {version}, of those
// that a job names. In a replay they must be the recorded ones.
func (r *Runner) give(j job) (given evidence.Given, err error) {
	for _, name := range j.step.Placeholders() {
		switch name {
		case "tag":
			given.Tag, err = r.tag()
		case "commit":
			given.Commit, err = r.commit()
		case "version":
			given.Version, err = r.version(j.inputs)
		case "source":
			var s *source
			if s, err = r.source(); err == nil {
				given.Source = s.SourceTree
				given.Commit, err = r.commit()
			}
		}
		if recorded := j.step.Recorded; err != nil && recorded != nil && *recorded != (evidence.Given{}) {
			return given, r.blame(j, err)
		} else if err != nil {
			return given, err
		}
	}
	if recorded := j.step.Recorded; recorded != nil && given.Source != recorded.Source {
		return given, r.blame(j, inputError{errors.New("{source} is not as recorded; check out the same submodules as the release did")})
	} else if recorded != nil && given != *recorded {
		return given, r.blame(j, inputError{errors.New("{tag}, {commit} or {version} is not as recorded")})
	}
	if j.inputs == r.inputs {
		r.given[j.step.Name] = given
	}
	return given, nil
}

// blame keeps an input that a replay lacks from counting against the release.
func (r *Runner) blame(j job, err error) error {
	if cause, ok := errors.AsType[inputError](err); ok && j.step.Recorded != nil {
		return fmt.Errorf("step %s cannot be replayed here: %w", j.step.Name, cause.error)
	}
	return err
}

func (r *Runner) tag() (string, error) {
	tag := r.opts.Tag
	if tag == "" {
		return "", inputError{errors.New("{tag} has no value: this run has no tag; name one with --tag")}
	} else if tag[0] == '-' || strings.ContainsRune(tag, 0) {
		return "", inputError{fmt.Errorf("{tag} would be %.80q, which a program could not take as plain text", tag)}
	}
	return tag, nil
}

func (r *Runner) commit() (string, error) {
	if r.opts.Checkout == nil || r.opts.Checkout().Tree.Commit == "" {
		return "", inputError{errors.New("{commit} has no value: no commit was named, and no checkout has one")}
	}
	return r.opts.Checkout().Tree.Commit, nil
}

// version is that of the distributions, so a control has its own. With no
// distribution it is the one that the release is expected to have.
func (r *Runner) version(in *inputs) (string, error) {
	archives, err := in.wait()
	if errors.Is(err, io.ErrUnexpectedEOF) && in == r.inputs {
		return "", errCutShort
	} else if err != nil {
		return "", err
	}
	versions := each.Map(checks.Packages(archives), func(p checks.Package) string { return p.Version })
	if i := slices.IndexFunc(versions, func(v string) bool { return !pep440.Valid(v) }); i >= 0 {
		return "", inputError{fmt.Errorf("{version} has no value: %.80q is not a version", versions[i])}
	}
	slices.SortStableFunc(versions, pep440.Compare)
	versions = slices.CompactFunc(versions, func(a, b string) bool { return pep440.Compare(a, b) == 0 })
	switch expected := checks.ExpectedVersion(r.opts.Tag, r.opts.ReleaseVersion, nil); {
	case len(versions) == 1:
		return versions[0], nil
	case len(versions) > 1:
		return "", inputError{fmt.Errorf("{version} has no single value: the files have the versions %.200s; read {manifest} instead", strings.Join(versions, ", "))}
	case expected != "":
		return expected, nil
	case in != r.inputs && len(in.files) == 0:
		return exampleVersion, nil
	}
	return "", inputError{errors.New("{version} has no value: no distribution and no tag gives one")}
}

// exampleVersion stands in where controls are tested with no candidate.
const exampleVersion = "1.0.0"
