package scaffold

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Publisher is a job that uploads to a package index.
type Publisher struct {
	// Job is empty if the Workflow could not be parsed.
	Workflow, Job string
	// Through is the script or the reusable workflow that has the upload, if the job itself does not.
	Through string
	// Gated says that it has the gate already.
	Gated bool
	// Added are the jobs that the Changes add for it.
	Added []string
	// Obstacle says why no change could be made, and Advice is then the YAML to start from.
	Obstacle, Advice string

	job *workflowJob
}

// readWorkflows also picks a name that no workflow has.
func (p *Proposal) readWorkflows(repository fs.FS) (all []*workflowFile, err error) {
	const dir = ".github/workflows"
	entries, err := fs.ReadDir(repository, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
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
			return nil, err
		}
		w, err := parseWorkflow(name, text)
		switch {
		case err == nil && len(w.Jobs) > 0:
			all = append(all, w)
		case credentials.MatchString(normalize(text)) || slices.ContainsFunc(lines(text), hasUpload):
			p.Publishers = append(p.Publishers, &Publisher{Workflow: name, Obstacle: "it is not a valid workflow: " + cmp.Or(err, errors.New("it has no jobs")).Error()})
		case err != nil:
			p.notef("%s is not a valid workflow (%v). If it publishes, correct it and keep only one that does.", name, err)
		}
	}
	p.WorkflowPath = path.Join(dir, unusedName("release", func(name string) bool { return slices.Contains(taken, name) })+".yml")
	return all, nil
}

func hasUpload(line string) bool {
	return command{words: strings.Fields(punctuation.Replace(normalize(line)))}.uploads()
}

func unusedName(base string, taken func(string) bool) string {
	name := base
	for i := 2; taken(name); i++ {
		name = base + "-" + strconv.Itoa(i)
	}
	return name
}

var (
	// credentials give away an upload that cannot be seen.
	credentials = regexp.MustCompile(`pypi-publish|secrets\.\w*(pypi|twine)|twine_password|uv_publish_(token|password)|pypi_token|environment: (name: )?[\w-]*pypi|url: https://pypi\.org/p`)
	releasing   = regexp.MustCompile(`(?i)/[^/]*(publish|release|deploy|upload)[^/]*\.ya?ml@`)
	unrelated   = regexp.MustCompile(`(?i)/[^/]*(docs?\b|pages|docker|image|container|npm|helm|drafter|notes|please|coverage|slsa)[^/]*\.ya?ml@`)
)

func (p *Proposal) findPublishers(repository fs.FS, workflows []*workflowFile, action string) {
	for _, w := range workflows {
		for _, j := range w.jobs() {
			if found := j.publisher(repository, action); found != nil {
				p.Publishers = append(p.Publishers, found)
			}
		}
	}
}

// publisher returns nil for a job that uploads nothing.
func (j *workflowJob) publisher(repository fs.FS, action string) *Publisher {
	found, uploads := &Publisher{Workflow: j.file.path, Job: j.id, job: j}, false
	ours, _, _ := strings.Cut(strings.ToLower(action), "@")
	for _, s := range j.Steps {
		s.commands = tracer{repository, map[string]bool{}}.step(s, cmp.Or(j.Defaults.Run.Dir, j.file.Defaults.Run.Dir))
		if command := s.With.get("command"); s.is("skillgate", ours) || command == "verify" && s.With["digest"] != nil {
			found.Gated = found.Gated || command != "audit" && command != "review" && s.With.get("report-only") != "true"
			uploads = uploads || command == "publish"
		}
		for _, c := range s.commands {
			if tool, _ := c.verb("skillgate check", "skillgate verify", "skillgate publish"); tool != "" && !c.has("--report-only") {
				found.Gated, uploads = true, uploads || c.has("publish")
			}
			if c.uploads() && c.file != s.Uses {
				found.Through = c.file
			}
			uploads = uploads || c.uploads()
		}
	}
	switch text := normalize(j.lines().String()); {
	case uploads:
	case strings.HasPrefix(j.Uses, "./"): // that workflow is read for itself
		return nil
	case j.Uses != "" && (strings.Contains(text, "pypi") || releasing.MatchString(j.Uses) && !unrelated.MatchString(j.Uses)):
		found.Through, found.Obstacle = j.Uses, "that workflow is in another repository, where the gate belongs too"
	case credentials.MatchString(text):
		found.Obstacle = "it has an index's credentials or environment, but the command that uploads was not found"
	default:
		return nil
	}
	return found
}

func (s *step) uploads() bool { return slices.ContainsFunc(s.commands, command.uploads) }

func (s *step) builds() bool { return slices.ContainsFunc(s.commands, command.builds) }
