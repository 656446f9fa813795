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

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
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

// checkApproval holds what the gate loaded against what was approved. The
// config defines every step, so one doubt withholds them all.
func (c *check) checkApproval(ctx context.Context) {
	a, p := c.opts.Approval, &c.result.Record.Predicate
	if a == nil {
		return
	}
	p.Approval = &evidence.Approval{Repository: a.Repository, Files: []evidence.ApprovedFile{}}
	findings := a.gaps(c.opts.Config)
	for _, file := range a.Files {
		if objection := c.objectionTo(file); objection != "" {
			findings = append(findings, findingf(ruleid.SkillUnapproved, file.Path, "%s", objection))
		} else if file.PullRequest != 0 {
			p.Approval.Files = append(p.Approval.Files, file.ApprovedFile)
		}
	}
	c.add(findings...)
	if a.Err != nil {
		c.incomplete(ctx, "the search for approvals", a.Err)
	}
	if c.unapproved = len(findings) > 0 || a.Err != nil; !c.unapproved {
		return
	}
	for _, step := range c.steps {
		objections, _ := step.objections()
		c.add(objections...)
		p.Steps = append(p.Steps, step.skipped("the config and the lock were not shown to be approved"))
	}
}

// gaps finds what the answer does not cover.
func (a *Approval) gaps(file *config.File) []checks.Finding {
	covers := func(path string) bool {
		return path != "" && slices.ContainsFunc(a.Files, func(f FileHistory) bool { return f.Path == path })
	}
	loaded := file.Path != "" || !reflect.DeepEqual(file.Config, config.Config{Version: 1})
	switch {
	case loaded && a.Config == "":
		finding := findingf(ruleid.SkillUnapproved, "", "the config lies outside the checkout, or behind a link, so no pull request vouches for it")
		finding.Hint = "keep the config in the repository as an ordinary file, and run the gate inside the checkout"
		return []checks.Finding{finding}
	case a.Err == nil && (len(a.Files) == 0 || loaded && (!covers(a.Config) || !covers(a.Lock))):
		return []checks.Finding{findingf(ruleid.SkillUnapproved, "", "the history of the config and the lock was not looked up")}
	}
	return nil
}

func (c *check) objectionTo(file FileHistory) string {
	data, present, err := c.loadedAs(file.Path)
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

// loadedAs returns the bytes that govern this run in the place of a path of
// the repository. They are read again, so they are held against the first reading.
func (c *check) loadedAs(path string) (data []byte, present bool, err error) {
	file := c.opts.Config
	switch {
	case file.Path == "":
		return nil, false, nil
	case path == c.opts.Approval.Config:
		if data, err = fsx.Read(file.Path, maxApprovedBytes); err == nil && fsx.Sum(data) != file.SHA256 {
			err = errChangedSinceLoaded
		}
		return data, true, err
	case path != c.opts.Approval.Lock:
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
	for _, step := range c.steps {
		if step.pinned && step.tree != nil && len(step.unreviewed) == 0 && len(lock.Check(step.Step, step.environment, step.tree)) > 0 {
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
