package scaffold

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// This file works out what a workflow releases: which commit, which version, and whether all files at once.

// ownCheckout returns the last step that checks out this repository.
func ownCheckout(steps []*step) *step {
	for _, s := range slices.Backward(steps) {
		if s.is("actions/checkout") && cmp.Or(s.With.get("repository"), "${{ github.repository }}") == "${{ github.repository }}" {
			return s
		}
	}
	return &step{}
}

// otherRef returns what a checkout names in place of the run's commit.
func otherRef(checkout *step) string {
	ref := checkout.With.get("ref")
	return onlyIf(!slices.Contains([]string{"github.sha", "github.ref", "github.ref_name"}, condition(ref)), ref)
}

func (s *step) uploadsArtifact() bool {
	return s.is("upload-artifact", "build-and-inspect-python-package")
}

// fitCommit makes the gate compare the files with the commit that was built.
func (p *plan) fitCommit(builders []*workflowJob) error {
	g := p.gate
	g.sourceSHA = otherRef(ownCheckout(p.job.Steps)) != ""
	for _, s := range p.job.Steps[:p.first] {
		if run := s.With.get("run-id"); s.downloads() && (p.fills(s) || p.build != nil) && run != "" && condition(run) != "github.run_id" {
			if p.build != nil || g.run != nil && g.run.get("run-id") != run {
				return errors.New("it mixes the artifacts of another run with other files, so they may not be of one commit")
			}
			g.run = s.With
		}
	}
	var refs, builds []string
	for _, j := range builders {
		if checkout := ownCheckout(j.Steps); checkout.Uses != "" && slices.ContainsFunc(j.Steps, func(s *step) bool { return s.uploadsArtifact() || j.id == p.buildID }) {
			refs, g.submodules = append(refs, otherRef(checkout)), cmp.Or(g.submodules, checkout.With.get("submodules"))
			if ref := otherRef(checkout); ref != "" {
				builds = append(builds, "the job "+j.id+" checks out "+ref)
			}
		}
	}
	switch refs = slices.Compact(refs); {
	case g.run != nil || len(refs) == 0:
	case len(refs) > 1 || containsAny(refs[0], "steps.", "matrix.", "env."):
		p.notef("The gate compares the files with the run's commit, but %s. "+
			"Before you apply the change, give every build the same `ref`, from an input or a job's output, and init gives it to the gate.", strings.Join(builds, " and "))
	default:
		g.ref = refs[0]
	}
	return nil
}

// startsOnTag reports whether some event gives the run a tag.
func startsOnTag(w *workflowFile) bool {
	events := w.events()
	_, release := events["release"]
	_, create := events["create"]
	push, onPush := events["push"]
	return release || create || onPush && (push["tags"] != nil || push["tags-ignore"] != nil || push["branches"] == nil && push["branches-ignore"] == nil)
}

var (
	tagName     = regexp.MustCompile(`(?i)^((release|git|new)[-_]?)?tag([-_]?name)?$`)
	versionName = regexp.MustCompile(`(?i)^((release|package|new|next|target)[-_]?)?version([-_]?number)?$`)
	bumpWords   = regexp.MustCompile(`(?i)\b(major|minor|patch)\b`)
)

// fitVersion tells the gate which version to expect where no tag does: an input's, or an earlier job's output.
func (p *plan) fitVersion(matters bool) {
	g, w := p.gate, p.job.file
	take := func(name, value string) {
		switch {
		case g.tag+g.version != "":
		case versionName.MatchString(name):
			g.version = "${{ " + value + " }}"
		case tagName.MatchString(name):
			g.tag = "${{ " + value + " }}"
		}
	}
	for _, event := range []string{"workflow_dispatch", "workflow_call"} {
		declared := w.events()[event]["inputs"]
		for _, name := range names(declared) {
			input := mapping(mapping(declared)[name])
			if cmp.Or(input.get("type"), "string") == "string" && !bumpWords.MatchString(input.get("description")+" "+input.get("default")) {
				take(name, "inputs."+name)
			}
		}
	}
	if startsOnTag(w) || slices.ContainsFunc(callers(p.workflows, w), func(j *workflowJob) bool { return startsOnTag(j.file) }) ||
		containsAny(condition(p.job.If)+p.when, "refs/tags", "ref_type") {
		return
	}
	for _, j := range p.job.ancestors() {
		for _, name := range names(map[string]any(j.Outputs)) {
			take(name, "needs."+j.id+".outputs."+name)
		}
	}
	if g.askForVersion = matters && g.tag+g.version == ""; g.askForVersion {
		p.notef("%s runs with no tag, so no version will be checked. Give the gate the input `release-version`, as from a workflow_dispatch input: `${{ inputs.version }}`.", w.path)
	}
}

// inParts says why one check may see only some of a release's files, or returns "".
func inParts(publishers []*Publisher) string {
	var first *Publisher
	for _, p := range publishers {
		if p.job == nil {
			continue
		}
		if public, test := p.job.destinations(); !public && test || !slices.ContainsFunc(p.job.Steps, (*step).uploads) {
			continue
		}
		switch {
		case p.job.Strategy["matrix"] != nil && p.Gated:
			return "each leg of the job " + p.Job + " uploads a part of the release"
		case first != nil && first.job.files() != p.job.files():
			return "the jobs " + first.Job + " and " + p.Job + " each upload a part of the release"
		}
		first = cmp.Or(first, p)
		for _, j := range append(p.job.ancestors(), p.job) {
			if j.buildsSometimes(p.job) {
				return "some runs of " + p.Workflow + " build only a part of the release"
			}
		}
	}
	return ""
}

// files names the artifacts that a job takes, or else the commands with which it builds.
func (j *workflowJob) files() string {
	var sources []string
	for _, s := range j.Steps {
		if s.downloads() || s.With.get("command") == "verify" {
			sources = append(sources, s.With.get("name")+s.With.get("pattern")+s.With.get("artifact-ids")+s.With.get("artifacts"))
		}
		for _, c := range s.commands {
			if c.builds() {
				sources = append(sources, c.dir+" "+strings.Join(c.words, " "))
			}
		}
	}
	slices.Sort(sources)
	return strings.Join(slices.Compact(sources), "\n")
}

var chosenWheels = regexp.MustCompile(`(?i)(cibw_(build|skip|archs\w*)|--only|only):? .*\binputs\.`)

// buildsSometimes reports whether a run that publishes may lack some of this job's files: a person picks
// the wheels, or the event decides on a build and not on the upload.
func (j *workflowJob) buildsSometimes(publisher *workflowJob) bool {
	if !slices.ContainsFunc(j.Steps, (*step).builds) {
		return false
	}
	byEvent := func(when any) bool {
		return containsAny(condition(when), "event_name", "inputs.") && !strings.Contains(condition(when), "pull_request")
	}
	always := !containsAny(condition(publisher.If), "event_name", "github.ref", "event.action", "inputs.")
	return chosenWheels.MatchString(j.lines().String()+j.file.lines.entry("env").String()) ||
		always && (j != publisher && byEvent(j.If) && overridesFailure(condition(publisher.If)) ||
			slices.ContainsFunc(j.Steps, func(s *step) bool { return (s.uploadsArtifact() || s.builds()) && byEvent(s.If) }))
}
