package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A gateJob is the job that is added before a publisher. It can only read.
type gateJob struct {
	id    string
	file  *workflowFile
	needs []string
	when  string
	env   values

	artifacts string // the action downloads these,
	downloads block  // or else these steps do

	run        values // the download's inputs, if the artifacts are another run's
	ref        string // what the build checked out, if not the run's commit
	submodules string
	sourceSHA  bool // verify must be told the commit, though it is the run's

	deep                bool
	tag, version, trial string
	askForVersion       bool
}

// A run of a pull request builds a merge commit that the run does not name, and may be a stranger's.
const commitOfRun = `- id: built
  name: Find the commit that the other run built
  run: |
    commit=$(gh api "repos/$REPOSITORY/actions/runs/$RUN_ID" --jq \
      'select(.head_repository.id == .repository.id and (.event | startswith("pull_request") | not)) | .head_sha')
    echo "commit=${commit:?that run is of a fork or a pull request}" >>"$GITHUB_OUTPUT"
  env:
    GH_TOKEN: %s
    REPOSITORY: %s
    RUN_ID: %s`

const builtCommit = "${{ steps.built.outputs.commit }}"

func (g *gateJob) scopes() []string {
	if g.run != nil {
		return []string{"actions", "contents"}
	}
	return []string{"contents"}
}

func (g *gateJob) ownCommit() bool { return g.run != nil || g.ref != "" }

// inputs writes pairs of a name and a value, and leaves out those with no value.
func inputs(pairs ...string) (b block) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			b = append(b, "    "+pair[0]+": "+scalar(pair[1]))
		}
	}
	return b
}

func onlyIf(holds bool, value string) string {
	if holds {
		return value
	}
	return ""
}

func (g *gateJob) steps(action string) (b block) {
	ref := g.ref
	if g.run != nil {
		b, ref = lines(fmt.Sprintf(commitOfRun, scalar(cmp.Or(g.run.get("github-token"), "${{ github.token }}")),
			scalar(cmp.Or(g.run.get("repository"), "${{ github.repository }}")), scalar(g.run.get("run-id")))), builtCommit
	}
	b = slices.Concat(b, block{"- uses: " + checkout, "  with:"}, inputs("ref", ref, "submodules", g.submodules, "persist-credentials", "false"))
	if g.run == nil && g.ref != "" {
		b = append(b, "- id: built", `  run: echo "commit=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"`)
	}
	b = slices.Concat(b, g.downloads.at(0), block{"- id: gate", "  uses: " + action, "  with:"}, inputs(
		"artifacts", g.artifacts, "dist", onlyIf(g.artifacts == "", unverified), "source-sha", onlyIf(g.ownCommit(), builtCommit),
		"tag", g.tag, "release-version", g.version, "trial", g.trial, "deep", onlyIf(g.deep, "true")))
	if g.askForVersion {
		b = append(b, "    # release-version: the version to expect, since this run has no tag")
	}
	return b
}

var neededJob = regexp.MustCompile(`\bneeds\.([\w-]+)`)

func (g *gateJob) lines(action string) block {
	steps, needs := g.steps(action), slices.Clone(g.needs)
	for _, m := range neededJob.FindAllStringSubmatch(steps.String(), -1) {
		if !slices.Contains(needs, m[1]) {
			needs = append(needs, m[1])
		}
	}
	body := slices.Concat(needsEntry(needs), ifEntry(g.when), block{"runs-on: ubuntu-24.04", "permissions:"})
	for _, scope := range g.scopes() {
		body = append(body, "  "+scope+": read")
	}
	body = slices.Concat(body, g.env.block("env"), block{"outputs:", "  digest: ${{ steps.gate.outputs.digest }}"})
	if g.ownCommit() {
		body = append(body, "  commit: "+builtCommit)
	}
	return slices.Concat(block{g.id + ":"}, append(body, "steps:").at(2), steps.at(4))
}

func (g *gateJob) verifyStep(action, stage, when string) block {
	commit := onlyIf(g.sourceSHA, "${{ github.sha }}")
	if g.ownCommit() {
		commit = "${{ needs." + g.id + ".outputs.commit }}"
	}
	return slices.Concat(block{"- name: Verify the files that the gate accepted"}, ifEntry(when).at(2), block{"  uses: " + action, "  with:"},
		inputs("command", "verify", "digest", "${{ needs."+g.id+".outputs.digest }}", "source-sha", commit,
			"artifacts", g.artifacts, "dist", unverified, "stage", stage))
}

// advice is the change in general, for a publisher to which none could be fitted.
func advice(publisher, action string) string {
	g := &gateJob{id: "gate", needs: []string{"build"}, artifacts: "dist", deep: true}
	return slices.Concat(g.lines(action), block{"", publisher + ":", "  needs: [gate]", "  steps:"},
		g.verifyStep(action, "dist", "").at(4), block{"    # Then upload dist/*, with a command that does not build."}).at(2).String()
}

var (
	envName      = regexp.MustCompile(`\benv\.([\w-]+)`)
	otherIndex   = regexp.MustCompile(`repository[-_]url|--repository|--publish-url|--index[ =]|(upload|publish) -r |twine_repository|uv_publish_(url|index)`)
	testIndex    = regexp.MustCompile(`test[._-]?pypi`)
	publicUpload = regexp.MustCompile(`upload\.pypi\.org|(--repository|-r|repository:) pypi\b`)
)

// destinations says where the job's uploads go, other than to a private index.
func (j *workflowJob) destinations() (public, test bool) {
	items := j.lines().body("steps").items()
	for i, s := range j.Steps {
		if !s.uploads() || i >= len(items) {
			continue
		}
		text := items[i].String() + j.lines().entry("env").String()
		for _, c := range s.commands {
			text += onlyIf(c.uploads(), strings.Join(c.words, " ")+"\n")
		}
		text = normalize(text)
		other := otherIndex.MatchString(text) && !publicUpload.MatchString(text)
		public, test = public || !other, test || other && testIndex.MatchString(text)
	}
	return public, test
}

// fitGate fits the gate to the jobs that build, and to the publisher, whose files are there after the step last.
func (p *plan) fitGate(builders []*workflowJob, last int) error {
	g, j := p.gate, p.job
	public, test := j.destinations()
	if !public && !test {
		g.deep = false
		p.notef("The job %s does not seem to upload to PyPI. Set `index: private` in skillgate.yml, and give the gate `deep: true` with an `index-url`.", j.id)
	}
	switch {
	case p.when == "":
	case ofThisJob.MatchString(p.when) || envName.MatchString(p.when) || overridesFailure(p.when) || strings.Contains(p.when, "${{"):
		g.deep = false // the index may have the files already
		p.notef("The job %s decides for itself whether to upload, but the gate always runs. Give it the same condition, and then `deep: true`.", j.id)
	case last < p.first && j.Steps[last].If != nil:
		return errors.New("it has the files only in some runs; move the upload to a job of its own, with that condition")
	default:
		g.trial = "${{ !(" + p.when + ") }}"
		p.notef("The job %s is skipped if the gate fails, which GitHub counts as passed. If it is a required check, require the new jobs too.", j.id)
		for i, s := range j.Steps[last+1:] {
			if item := p.items[last+1+i]; item != nil && s.If == nil && strings.Contains(item.String(), p.folder) {
				return errors.New("it uses the files in runs that upload nothing; move the upload to a job of its own")
			}
		}
	}
	if err := p.fitCommit(builders); err != nil {
		return err
	}
	p.fitVersion(public || !test)
	for _, m := range envName.FindAllStringSubmatch(g.steps(p.action).String(), -1) {
		if env := mapping(j.Env); env[m[1]] != nil {
			g.env = g.env.with(m[1], env.get(m[1]))
		} else if !strings.Contains(j.file.lines.entry("env").String(), m[1]) {
			return fmt.Errorf("the gate would need the variable %s, which one of its steps sets", m[1])
		}
	}
	p.shareGate()
	return nil
}

// shareGate takes an earlier publisher's gate, if that checks the same files whenever this one runs.
func (p *plan) shareGate() {
	for _, other := range p.gates {
		same := *p.gate
		same.askForVersion = other.askForVersion
		waits := !slices.ContainsFunc(other.needs, func(id string) bool {
			return !slices.ContainsFunc(p.job.ancestors(), func(j *workflowJob) bool { return j.id == id })
		})
		if other.file == same.file && waits && (other.when == "" || other.when == same.when) && slices.Equal(other.steps(""), same.steps("")) {
			other.sourceSHA, p.gate = same.sourceSHA, other
			return
		}
	}
}
