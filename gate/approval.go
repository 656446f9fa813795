package gate

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // git names files by it
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

const maxApprovedBytes = 64 << 20

// An Approval is what a repository says, as of the source commit, about the
// files that configure the gate. The zero value approves nothing.
type Approval struct {
	Repository string
	// Config and Lock are the paths in the repository of the config that was
	// loaded and of its lock. They are empty if it has no place there.
	Config, Lock string
	// Files has those two, and each place where a config would have been found.
	Files []FileHistory
	// Token is the credential with which the answer was fetched. No helper gets
	// a variable that contains it, not even one that its step is granted.
	Token string `json:"-"`
	// Err says why Files is not complete.
	Err error
}

// A FileHistory says how a file came to be as it is. One with nothing but a
// path has never existed.
type FileHistory struct {
	evidence.ApprovedFile
	// Objection says why the last change does not count as approved.
	Objection string
}

func (a *Approval) withoutToken(environ []string) []string {
	if a == nil || a.Token == "" {
		return environ
	}
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		return strings.Contains(value, a.Token)
	})
}

// checkApproval compares what the gate loaded with what was approved. The
// config defines every step, so any finding stops them all.
func checkApproval(ctx context.Context, a *Approval, p *plan.Plan) (toRun *plan.Plan, record *evidence.Approval, findings []checks.Finding) {
	if a == nil {
		return p, nil, nil
	}
	record, findings = &evidence.Approval{Repository: a.Repository, Files: []evidence.ApprovedFile{}}, a.gaps(p.Repository)
	for _, file := range a.Files {
		if problem := a.problemWith(file, p); problem != "" {
			findings = append(findings, finding.Newf(ruleid.SkillUnapproved, file.Path, "%s", problem))
		} else if file.PullRequest != 0 {
			record.Files = append(record.Files, file.ApprovedFile)
		}
	}
	findings = append(findings, finding.Incomplete(ctx, "the search for approvals", a.Err)...)
	toRun = p.With(slices.Clone(p.Steps))
	for i := range toRun.Steps {
		toRun.Steps[i].Unapproved = len(findings) > 0
	}
	return toRun, record, findings
}

// gaps finds what the answer does not cover.
func (a *Approval) gaps(file *config.File) []checks.Finding {
	covers := func(path string) bool {
		return path != "" && slices.ContainsFunc(a.Files, func(f FileHistory) bool { return f.Path == path })
	}
	loaded := file.Path != "" || !reflect.DeepEqual(file.Config, config.Config{Version: 1})
	switch {
	case loaded && a.Config == "":
		f := finding.Newf(ruleid.SkillUnapproved, "", "the config lies outside the checkout, or behind a link, so no pull request can have approved it")
		f.Hint = "keep the config in the repository as an ordinary file, and run the gate inside the checkout"
		return []checks.Finding{f}
	case a.Err == nil && (len(a.Files) == 0 || loaded && (!covers(a.Config) || !covers(a.Lock))):
		return []checks.Finding{finding.Newf(ruleid.SkillUnapproved, "", "the history of the config and the lock was not looked up")}
	}
	return nil
}

func (a *Approval) problemWith(file FileHistory, p *plan.Plan) string {
	data, present, err := a.loadedAs(file.Path, p)
	switch {
	case err != nil:
		return fmt.Sprintf("it cannot be compared with the source commit's: %v", fsx.Cause(err))
	case present && file.Blob == "":
		return "the gate loaded this file, but the source commit does not have it"
	case !present && file.Blob != "":
		return "the source commit has this file, but the gate did not load it"
	case present && !isBlob(data, file.Blob):
		return "the file that the gate loaded differs from the source commit's"
	case file.Objection != "":
		return file.Objection
	case (present || file.Commit != "") && (file.PullRequest == 0 || len(file.Approvers) == 0):
		return "no approved pull request made its last change"
	}
	return ""
}

var errChangedSinceLoaded = errors.New("it changed after it was loaded")

// loadedAs returns the bytes that this run loaded for a path of the
// repository. They are read again, so they are compared with the first reading.
func (a *Approval) loadedAs(path string, p *plan.Plan) (data []byte, present bool, err error) {
	file := p.Repository
	switch {
	case file.Path == "":
		return nil, false, nil
	case path == a.Config:
		if data, err = fsx.Read(file.Path, maxApprovedBytes); err == nil && fsx.Sum(data) != file.SHA256 {
			err = errChangedSinceLoaded
		}
		return data, true, err
	case path != a.Lock:
		return nil, false, nil
	}
	lock := skill.NewLock(nil)
	data, err = fsx.Read(file.LockPath(), maxApprovedBytes)
	if present = !errors.Is(err, fs.ErrNotExist); present {
		if err == nil {
			lock, err = skill.ParseLock(path, data)
		}
		if err != nil {
			return nil, true, err
		}
	}
	for _, step := range p.Steps {
		if step.Pinned && !step.FromPolicy && step.Tree != nil && len(step.Unreviewed) == 0 && len(lock.Check(step.Step, step.Runtime, step.Tree)) > 0 {
			return nil, present, errChangedSinceLoaded
		}
	}
	return data, present, nil
}

// isBlob reports whether git gives data this ID, as it is or with the line
// ends that a checkout on Windows changes put back.
func isBlob(data []byte, id string) bool {
	return slices.ContainsFunc([][]byte{data, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))}, func(content []byte) bool {
		object := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
		return id == fmt.Sprintf("%x", sha1.Sum(object)) || id == fmt.Sprintf("%x", sha256.Sum256(object)) //nolint:gosec // git's choice
	})
}
