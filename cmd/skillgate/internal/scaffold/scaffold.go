// Package scaffold proposes a first configuration and release workflow for a
// repository, or a change to the workflow that it has. It only reads: writing the files is up to the caller.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/text"
)

const maxFileSize = 4 << 20

// Options say what to make a proposal for.
type Options struct {
	Repository fs.FS
	// Action is OWNER/REPO@SHA. If it is empty, marked placeholders are written.
	Action string
	// Built names the distributions of one complete build, if there is one.
	Built []string
}

// A Proposal is what a repository lacks.
type Proposal struct {
	// Config is the text of a skillgate.yml, and Require its `require` key alone.
	Config, Require string
	// Workflow is the text for WorkflowPath. It is empty if a workflow publishes already.
	Workflow, WorkflowPath string
	// Publishers are the jobs that do, and Changes put the gate before them.
	Publishers []*Publisher
	Changes    []Change
	// InParts says why a check may see only a part of a release, so that no file can be required.
	InParts string
	// Projects are those that Workflow builds.
	Projects []Project
	// EvidenceIgnored says that .gitignore names the folder that check writes.
	EvidenceIgnored bool
	// Notes are what a person should look at.
	Notes []string
}

// Propose looks at a repository.
func Propose(opts Options) (p *Proposal, err error) {
	p = &Proposal{}
	action := cmp.Or(opts.Action, UnknownAction+" # FILL IN: the action's repository and full commit")
	workflows, err := p.readWorkflows(opts.Repository)
	if err != nil {
		return nil, err
	}
	p.findPublishers(opts.Repository, workflows, action)
	p.InParts = inParts(p.Publishers)
	p.proposeConfig(opts.Built)
	// An unreadable .gitignore only costs a needless note.
	ignored, _ := read(opts.Repository, ".gitignore")
	p.EvidenceIgnored = strings.Contains(normalize(ignored), "skillgate-evidence")
	if len(p.Publishers) > 0 {
		return p, p.proposeChanges(opts.Repository, workflows, action)
	}
	if err := p.findProjects(opts.Repository); err != nil {
		return nil, err
	}
	p.keepPureWheels(opts.Built)
	p.Workflow, err = workflow(p.Projects, action)
	return p, err
}

func (p *Proposal) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

// normalize returns YAML, TOML or Python in lower case, with single spaces, and
// without comments and quotes.
func normalize(source string) string {
	var words []string
	for line := range strings.Lines(strings.NewReplacer(`"`, "", `'`, "").Replace(strings.ToLower(source))) {
		for word := range strings.FieldsSeq(line) {
			if strings.HasPrefix(word, "#") {
				break
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// read returns a file's text, or nothing if there is no such file.
func read(repository fs.FS, name string) (string, error) {
	info, err := fs.Stat(repository, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return "", fmt.Errorf("%s is not a regular file of at most %d MiB", name, maxFileSize>>20)
	}
	data, err := fs.ReadFile(repository, name)
	return text.Decode(data), err
}
