package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Change is the new text of a file that the repository has.
type Change struct{ Path, Old, New string }

// An editor puts the gate before each publisher.
type editor struct {
	*Proposal
	repository fs.FS
	action     string
	workflows  []*workflowFile
	files      map[string]block // as changed so far
	gates      []*gateJob
}

// A plan is the change for one publisher.
type plan struct {
	*editor
	job   *workflowJob
	body  block   // the job's lines, as changed so far
	items []block // one for each of its steps

	first  int    // the first step that uploads
	folder string // what it uploads
	when   string // the condition of the uploads, if they have one of their own

	gate    *gateJob
	build   block            // the new job that builds, if the publisher did
	buildID string           // its name
	scripts map[string]block // the scripts that change
	notes   []string
}

func (p *Proposal) proposeChanges(repository fs.FS, workflows []*workflowFile, action string) error {
	e := &editor{Proposal: p, repository: repository, action: action, workflows: workflows, files: map[string]block{}}
	for _, publisher := range p.Publishers {
		if publisher.Gated {
			continue
		}
		if publisher.Obstacle == "" {
			if err := e.addGate(publisher); err != nil {
				publisher.Obstacle = err.Error()
			}
		}
		if publisher.Obstacle != "" {
			publisher.Advice = advice(cmp.Or(publisher.Job, "publish"), action)
		}
	}
	for _, g := range e.gates {
		e.noteOtherJobs(g.file)
	}
	if p.InParts != "" && len(e.gates) > 0 {
		p.notef("A run with only a part of the release may warn of missing platforms (baseline-platforms). " +
			"With `deep` it is blocked if it comes over 14 days after the first upload, which PyPI refuses (index-release-old).")
	}
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		old, err := fs.ReadFile(repository, name)
		if err != nil {
			return err
		}
		p.Changes = append(p.Changes, Change{name, string(old), likeOld(string(old), e.files[name].String())})
	}
	return nil
}

// noteOtherJobs points out the jobs that the gate does not hold back, or whose files it adds to.
func (e *editor) noteOtherJobs(w *workflowFile) {
	publishes := func(j *workflowJob) bool {
		return slices.ContainsFunc(e.Publishers, func(p *Publisher) bool { return p.job == j })
	}
	for _, j := range w.jobs() {
		later := publishes(j) || slices.ContainsFunc(j.ancestors(), publishes)
		earlier := slices.ContainsFunc(e.Publishers, func(p *Publisher) bool { return p.job != nil && slices.Contains(p.job.ancestors(), j) })
		if !later && slices.ContainsFunc(j.Steps, (*step).downloads) && slices.ContainsFunc(j.Steps, (*step).changesRepository) {
			var gates []string
			for _, g := range e.gates {
				if g.file == w && !slices.Contains(gates, g.id) {
					gates = append(gates, g.id)
				}
			}
			fix := "Add " + strings.Join(gates, " and ") + " to its `needs`."
			if earlier { // the gate waits for it, so it cannot wait for the gate
				fix = "Take it out of what the gate waits for, and make it wait for the gate."
			}
			e.notef("The job %s seems to make a GitHub release, even of files that the gate blocks. %s", j.id, fix)
		}
		if !publishes(j) && !earlier && slices.ContainsFunc(j.Steps, func(s *step) bool {
			return s.downloads() && strings.Trim(s.With.get("name")+s.With.get("pattern")+s.With.get("artifact-ids"), "*") == ""
		}) {
			e.notef("The job %s downloads every artifact, so it may get the gate's evidence too. Give it a `pattern`.", j.id)
		}
	}
}

// likeOld gives a new text the line ends and the byte order mark of the old one.
func likeOld(old, text string) string {
	if !strings.HasSuffix(old, "\n") {
		text = strings.TrimSuffix(text, "\n")
	}
	if strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if strings.HasPrefix(old, "\ufeff") {
		text = "\ufeff" + text
	}
	return text
}

func (e *editor) current(w *workflowFile) block {
	if changed := e.files[w.path]; changed != nil {
		return changed
	}
	return w.lines
}

// newJobName prefers the plain name, and else says which publisher the job is for.
func (p *plan) newJobName(name string) string {
	jobs := lines(strings.ToLower(p.current(p.job.file).body("jobs").String())) // GitHub ignores the case of a job's name
	taken := func(name string) bool { return len(jobs.entry(strings.ToLower(name))) > 0 }
	if taken(name) {
		name += "-" + p.job.id
	}
	return unusedName(name, taken)
}

// addGate changes nothing if it fails.
func (e *editor) addGate(publisher *Publisher) error {
	j := publisher.job
	p := &plan{editor: e, job: j, body: j.lines(), items: j.lines().body("steps").items(), scripts: map[string]block{}}
	if len(p.items) != len(j.Steps) {
		return errors.New("its steps are not written as a plain list, one below the other")
	}
	if j.Strategy["matrix"] != nil {
		return errors.New("each leg of its matrix uploads, and a matrix cannot pass on a digest for each; let the legs upload artifacts, and publish from one job")
	}
	if err := p.findUpload(); err != nil {
		return err
	}
	p.gate = &gateJob{id: p.newJobName("gate"), file: j.file, needs: names(j.Needs), when: condition(j.If), deep: true}
	steps, err := p.fitSteps()
	if err != nil {
		return err
	}
	p.body = p.body.setBody("steps", steps)
	p.body = withNeeds(p.body, append(names(j.Needs), p.gate.id))
	if when := condition(j.If); overridesFailure(when) {
		p.body = p.body.set("if", ifEntry(afterSuccess(when, p.gate.id)))
	}

	all := e.current(j.file).body("jobs").setBody(j.id, p.body)
	at, _ := all.find(j.id)
	var added block
	if p.build != nil {
		added = append(p.build.at(all.indent()), "")
		publisher.Added = append(publisher.Added, p.buildID)
	}
	if !slices.Contains(e.gates, p.gate) {
		added = slices.Concat(added, p.gate.lines(e.action).at(all.indent()), block{""})
		publisher.Added = append(publisher.Added, p.gate.id)
	}
	changed := e.current(j.file).setBody("jobs", slices.Concat(all[:at.lead], added, all[at.lead:]))
	if w, err := parseWorkflow(j.file.path, changed.String()); err != nil || w.Jobs[p.gate.id] == nil || w.Jobs[j.id] == nil {
		publisher.Added = nil
		return errors.New("its layout or its anchors do not allow a change line by line")
	}
	e.files[j.file.path], e.gates = changed, append(e.gates, p.gate)
	maps.Copy(e.files, p.scripts)
	e.letCallersRead(j.file, p.gate)
	for _, note := range p.notes {
		e.notef("%s", note)
	}
	return nil
}

func (p *plan) notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// findUpload finds what the job uploads, and when.
func (p *plan) findUpload() error {
	var folders, conditions []string
	for _, s := range p.job.Steps {
		for _, c := range s.commands {
			if c.uploads() {
				folders, conditions = append(folders, c.uploadFolders()...), append(conditions, condition(s.If))
			}
		}
	}
	p.first, p.folder = slices.IndexFunc(p.job.Steps, (*step).uploads), folders[0]
	slices.Sort(folders)
	if folders = slices.Compact(folders); len(folders) > 1 || !fs.ValidPath(p.folder) || p.folder == "." || strings.ContainsAny(p.folder, "${~") {
		return fmt.Errorf("it does not upload one folder of the workspace with a plain name, but %s", strings.Join(folders, " and "))
	}
	if conditions = slices.Compact(conditions); !slices.Contains(conditions, "") {
		if p.when = conditions[0]; len(conditions) > 1 {
			p.when = "(" + strings.Join(conditions, ") || (") + ")"
		}
	}
	return nil
}

// downloadPath returns the folder into which a step downloads artifacts.
func downloadPath(s *step) string {
	return path.Clean(strings.TrimPrefix(s.With.get("path"), "${{ github.workspace }}/"))
}

// fills reports whether a step makes or changes the files that are uploaded.
func (p *plan) fills(s *step) bool {
	if s.is("download-artifact") {
		// Into the top folder, a named artifact may as well be release notes.
		to := downloadPath(s)
		return inside(to, p.folder) || inside(p.folder, to) || to == "." && s.With.get("name") == ""
	}
	return s.builds() || slices.ContainsFunc(s.commands, func(c command) bool { return c.changes(p.folder) })
}

// fitSteps returns the publisher's new steps. verify takes the place of those that filled the folder,
// and stages into it, so the upload itself stays as it is.
func (p *plan) fitSteps() (block, error) {
	steps := p.job.Steps
	var fillers []int
	for i, s := range steps {
		switch {
		case i <= p.first && p.fills(s):
			fillers = append(fillers, i)
		case p.fills(s) && slices.ContainsFunc(steps[i:], (*step).uploads):
			return nil, errors.New("it changes the files between one upload and the next")
		}
	}
	if fillers == nil {
		if i := slices.IndexFunc(steps[:p.first], func(s *step) bool { return s.downloads() && downloadPath(s) == "." }); i >= 0 {
			return p.split([]int{i}) // the artifact has the folder in it
		}
		return nil, fmt.Errorf("no step was found that builds or downloads %s/", p.folder)
	}
	for _, i := range fillers {
		s := steps[i]
		if tool, _ := (command{words: strings.Fields(s.Run)}).verb("run download", "release download"); tool != "" || s.is("download-artifact") && !s.downloads() {
			return nil, errors.New(`its files come from elsewhere, so their commit is not known; see "Artifacts from another run" in docs/action.md`)
		}
	}
	if !slices.ContainsFunc(fillers, func(i int) bool { return !steps[i].downloads() }) {
		if stage := p.fitDownloads(fillers); stage != "" {
			return p.replaceDownloads(fillers, stage)
		}
	}
	return p.split(fillers)
}

// unverified is where the publisher gets the files before verify has staged them.
const unverified = "unverified"

// fitDownloads gives the gate the same artifacts, and returns the folder to stage into.
// It returns "" if the uploaded folder is only a part of an artifact.
func (p *plan) fitDownloads(downloads []int) (stage string) {
	s := p.job.Steps[downloads[0]]
	simple := len(downloads) == 1 && s.With.get("artifact-ids")+s.With.get("run-id") == ""
	// Unless they are merged, each artifact has a folder of its name, which the upload may pick by a pattern.
	if simple && s.With.get("name") == "" && s.With.get("merge-multiple") != "true" && path.Dir(p.folder) == downloadPath(s) {
		picked := path.Base(p.folder)
		if p.gate.artifacts = picked; strings.Trim(picked, "*") == "" {
			p.gate.artifacts = cmp.Or(s.With.get("pattern"), "*")
		}
		return path.Join(path.Dir(p.folder), regexp.MustCompile(`\*+`).ReplaceAllString(picked, "verified"))
	}
	if slices.ContainsFunc(downloads, func(i int) bool { return !inside(downloadPath(p.job.Steps[i]), p.folder) }) {
		return ""
	}
	if simple {
		p.gate.artifacts = cmp.Or(s.With.get("name"), s.With.get("pattern"), "*")
		return p.folder
	}
	for _, i := range downloads {
		p.items[i] = p.items[i].edit(func(b block) block { return b.setIn("with", p.job.Steps[i].With, "path", unverified) })
		p.gate.downloads = append(p.gate.downloads, trimBlank(p.items[i])...)
	}
	return p.folder
}

var ofThisJob = regexp.MustCompile(`\bsteps[.\[]`)

func (p *plan) replaceDownloads(downloads []int, stage string) (block, error) {
	last := downloads[len(downloads)-1]
	if ofThisJob.MatchString(p.gate.artifacts + p.gate.downloads.String()) {
		return nil, errors.New("an earlier step of it picks the artifacts; move that step to a job of its own, with an output")
	}
	if err := p.fitGate(p.job.ancestors(), last); err != nil {
		return nil, err
	}
	verify := p.gate.verifyStep(p.action, stage, p.verifyWhen(last))
	if p.gate.downloads == nil {
		p.items[last] = inPlaceOf(p.items[last], verify)
	} else {
		p.items[last] = slices.Concat(p.items[last], inPlaceOf(p.items[last], verify))
	}
	return slices.Concat(p.items...), nil
}

// verifyWhen is the condition of a verify that follows this step.
func (p *plan) verifyWhen(step int) string {
	if p.gate.trial != "" {
		return p.when
	}
	return condition(p.job.Steps[step].If)
}

// inPlaceOf gives a new step the indentation of an old one, and its blank line above.
func inPlaceOf(old, step block) block {
	if step = step.at(old.indent()); strings.TrimSpace(old[0]) == "" {
		return append(block{""}, step...)
	}
	return step
}

func trimBlank(b block) block {
	for len(b) > 0 && strings.TrimSpace(b[0]) == "" {
		b = b[1:]
	}
	return b
}

func withNeeds(job block, needs []string) block {
	if list := job.body("needs"); list.first() == "-" {
		return job.setBody("needs", append(list, block{"- " + needs[len(needs)-1]}.at(list.indent())...))
	}
	return job.set("needs", needsEntry(needs), "if", "runs-on", "steps")
}

func needsEntry(needs []string) block {
	if len(needs) == 0 {
		return nil
	}
	return block{"needs: [" + strings.Join(needs, ", ") + "]"}
}

func ifEntry(when string) block {
	switch {
	case when == "":
		return nil
	case scalar(when) != when && !strings.Contains(when, "${{"):
		when = "${{ " + when + " }}"
	}
	return block{"if: " + scalar(when)}
}

// overridesFailure reports whether a job with this condition may run though one that it needs has failed.
func overridesFailure(when string) bool {
	return containsAny(strings.ToLower(when), "always()", "cancelled()", "failure()")
}

func afterSuccess(when, job string) string {
	return "(" + when + ") && needs." + job + ".result == 'success'"
}

// callers returns the jobs that run a reusable workflow of this repository.
func callers(workflows []*workflowFile, w *workflowFile) (jobs []*workflowJob) {
	for _, other := range workflows {
		jobs = append(jobs, slices.DeleteFunc(other.jobs(), func(j *workflowJob) bool { return j.Uses != "./"+w.path })...)
	}
	return jobs
}

// letCallersRead grants what the gate needs, since a reusable workflow that asks for more than its caller has does not start.
func (e *editor) letCallersRead(w *workflowFile, gate *gateJob) {
	for _, j := range callers(e.workflows, w) {
		granted := j.Permissions
		if granted == nil {
			granted = j.file.Permissions
		}
		now, limited := granted.(map[string]any)
		for _, scope := range gate.scopes() {
			if level := values(now).get(scope); !limited || level == "read" || level == "write" {
				continue
			}
			all := e.current(j.file).body("jobs")
			if body := all.body(j.id); body != nil {
				e.files[j.file.path] = e.current(j.file).setBody("jobs", all.setBody(j.id, body.setIn("permissions", now, scope, "read")))
				now = values(now).with(scope, "read")
			} else {
				e.notef("In %s, give the job %s the permission `%s: read`.", j.file.path, j.id, scope)
			}
		}
	}
}
