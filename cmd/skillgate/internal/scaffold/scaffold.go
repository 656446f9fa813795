// Package scaffold proposes a first configuration and release workflow for a
// repository. It only reads: writing the files is up to the caller.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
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
	// Publisher is that workflow, and Gated says that it has the gate.
	Publisher string
	Gated     bool
	// Steps are the lines that an ungated Publisher needs.
	Steps string
	// Projects are those that Workflow builds.
	Projects []Project
	// Notes are what a person should look at.
	Notes []string
}

// Propose looks at a repository.
func Propose(opts Options) (p *Proposal, err error) {
	p = &Proposal{}
	action := cmp.Or(opts.Action, UnknownAction+" # FILL IN: the action's repository and full commit")
	if err := p.findPublisher(opts.Repository); err != nil {
		return nil, err
	}
	p.proposeConfig(opts.Built)
	if p.Publisher != "" {
		p.Steps = fmt.Sprintf(gateSteps, action)
		return p, nil
	}
	if err := p.findProjects(opts.Repository); err != nil {
		return nil, err
	}
	p.Workflow, err = workflow(p.Projects, action)
	return p, err
}

func (p *Proposal) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// findPublisher also picks a name that no workflow has.
func (p *Proposal) findPublisher(repository fs.FS) error {
	const dir = ".github/workflows"
	entries, err := fs.ReadDir(repository, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var taken []string
	for _, entry := range entries {
		name, ext := path.Join(dir, entry.Name()), path.Ext(entry.Name())
		if ext != ".yml" && ext != ".yaml" {
			continue
		}
		taken = append(taken, strings.ToLower(strings.TrimSuffix(entry.Name(), ext)))
		text, err := read(repository, name)
		if err != nil {
			return err
		}
		// Of several that publish, one without the gate matters most.
		if text = normalize(text); publishes(text) && (p.Publisher == "" || p.Gated) {
			p.Publisher, p.Gated = name, containsAny(text, "skillgate@", "skillgate check", "skillgate verify", "stage: staged")
		}
	}
	name := "release"
	for i := 2; slices.Contains(taken, name); i++ {
		name = "release-" + strconv.Itoa(i)
	}
	p.WorkflowPath = path.Join(dir, name+".yml")
	return nil
}

func publishes(text string) bool {
	return containsAny(text, "pypi-publish", "poetry-publish", "twine upload", "uv publish", "poetry publish", "flit publish",
		"hatch publish", "pdm publish", "rye publish", "maturin publish", "maturin upload", "skillgate publish") ||
		containsAny(text, "maturin-action", "skillgate@") && containsAny(text, "command: upload", "command: publish")
}

// normalize returns YAML, TOML or Python in lower case, with single spaces, and
// without comments and quotes.
func normalize(text string) string {
	var words []string
	for line := range strings.Lines(strings.NewReplacer(`"`, "", `'`, "").Replace(strings.ToLower(text))) {
		for word := range strings.FieldsSeq(line) {
			if strings.HasPrefix(word, "#") {
				break
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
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
	return strings.TrimPrefix(string(data), "\ufeff"), err
}
