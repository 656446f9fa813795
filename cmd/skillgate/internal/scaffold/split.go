package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// split moves the steps that make the files into a job of their own, which hands them on as an artifact.
// It returns the steps that the publisher keeps.
func (p *plan) split(fillers []int) (block, error) {
	steps, last := p.job.Steps, fillers[len(fillers)-1]
	if strings.ContainsAny(p.folder, "*?[") {
		return nil, fmt.Errorf("it makes the files itself, in several folders: %s", p.folder)
	}
	if slices.ContainsFunc(steps[:last+1], (*step).changesRepository) {
		return nil, errors.New("it commits, tags or makes a release before it builds; move those steps to an earlier job")
	}
	builds := slices.ContainsFunc(steps[:last+1], (*step).builds)
	moved := slices.Clone(p.items[:min(last+1, p.first)])
	if last == p.first {
		build, err := p.takeBuildFromUpload(len(fillers) > 1)
		if err != nil {
			return nil, err
		}
		moved = append(moved, build)
	}
	kept, lean := p.leanSteps(last)
	for i, s := range steps[:p.first] {
		switch {
		case lean && i > last && s.Uses == "":
			moved = append(moved, p.items[i]) // such as a test of the built files
			fallthrough
		case lean && !kept[i], !lean && i <= last && s.is("upload-artifact"):
			p.items[i] = nil
		case slices.Contains(fillers, i) && slices.ContainsFunc(s.commands, ownInstall):
			if slices.ContainsFunc(s.commands, func(c command) bool { return ownInstall(c) && !c.alone }) {
				return nil, errors.New("one line of it both installs tools and builds; make those two steps")
			}
			p.items[i] = p.withRun(i, setupLines(s, s.commands))
		case slices.Contains(fillers, i):
			p.items[i] = nil
		}
	}
	if ownCheckout(steps[:p.first]).Uses != "" && !lean {
		p.notef("The job %s keeps its checkout and setup, which its other steps may need. Remove what they do not, since it holds the credentials.", p.job.id)
	}
	for _, i := range fillers {
		at := slices.IndexFunc(steps[i].commands, func(c command) bool { return c.file != "" && c.builds() })
		if at >= 0 && i < p.first && !lean {
			p.notef("%s now runs in another job, and only %s/ comes back. Check that the job %s needs nothing else that it makes.", steps[i].commands[at].file, p.folder, p.job.id)
		}
	}
	for i, s := range steps {
		if s.ID != "" && p.items[i] == nil && strings.Contains(slices.Concat(p.items...).String()+p.body.setBody("steps", nil).String(), "steps."+s.ID+".") {
			return nil, fmt.Errorf("it uses the outputs of its step %s, which must move to the job that builds", s.ID)
		}
	}

	p.buildID = p.newJobName(cmp.Or(onlyIf(builds, "build"), "collect"))
	builders := []*workflowJob{{id: p.buildID, Steps: steps[:last+1]}}
	if slices.ContainsFunc(steps[:last+1], (*step).downloads) {
		builders = append(builders, p.job.ancestors()...)
	}
	p.gate.artifacts = unusedName(p.buildID+"-dist", func(name string) bool { return strings.Contains(p.current(p.job.file).String(), name) })
	p.build = p.buildJob(slices.Concat(moved...))
	if p.gate.needs = append(p.gate.needs, p.buildID); overridesFailure(p.gate.when) {
		p.gate.when = afterSuccess(p.gate.when, p.buildID)
	}
	if err := p.fitGate(builders, last); err != nil {
		return nil, err
	}
	at := min(last+1, p.first)
	verify := p.gate.verifyStep(p.action, p.folder, onlyIf(p.gate.trial != "", p.when))
	return trimBlank(slices.Concat(slices.Concat(p.items[:at]...), inPlaceOf(p.items[p.first], verify), slices.Concat(p.items[at:]...))), nil
}

func ownInstall(c command) bool { return c.file == "" && c.installs() }

func (s *step) changesRepository() bool {
	return s.is("release-please", "semantic-release", "-tag", "bump", "auto-commit", "create-release", "gh-release", "commitizen") ||
		slices.ContainsFunc(s.commands, func(c command) bool {
			tool, _ := c.verb("git push", "git commit", "release create", "semantic-release version", "cz bump")
			return tool != ""
		})
}

var readsCheckout = regexp.MustCompile(`version-file|cache:|cache-dependency| -[rec] | \.(\[|\s)|--group|--requirement`)

// leanSteps picks the few steps that the upload needs, if it can do without the checkout.
func (p *plan) leanSteps(last int) (kept map[int]bool, ok bool) {
	steps, kept, tools := p.job.Steps, map[int]bool{}, map[string]bool{}
	for _, s := range steps[p.first:] {
		if !s.uploads() || strings.HasPrefix(s.Uses, "./") {
			return nil, false
		}
		for _, c := range s.commands {
			if tool, _ := c.uploader(); s.Uses == "" {
				tools[tool] = true
				if tool != "uv" && tool != "twine" || c.file != "" || c.dir != "." || c.has("--index", "--config-file") || c.words[0] != tool && !c.has("-m") {
					return nil, false
				}
			}
		}
	}
	before, uploads := slices.Concat(p.items[:p.first]...).String(), slices.Concat(p.items[p.first:]...).String()
	if strings.Contains(before, "pypirc") || ofThisJob.MatchString(uploads) ||
		strings.Contains(before, "GITHUB_ENV") && (len(tools) > 0 || strings.Contains(uploads, "env.")) {
		return nil, false
	}
	missing := len(tools)
	for i, s := range steps[:p.first] {
		installs := func(tool string) bool {
			return tools[tool] && !p.fills(s) && len(s.commands) > 0 && !slices.ContainsFunc(s.commands, func(c command) bool { return !ownInstall(c) }) &&
				slices.ContainsFunc(s.commands, func(c command) bool { return c.has(tool) && c.has("install") })
		}
		switch {
		case tools["uv"] && s.is("setup-uv"), installs("uv"), installs("twine"):
			missing--
		case s.is("setup-python") && (tools["twine"] || tools["uv"] && !strings.Contains(before, "setup-uv")):
		case i > last && s.Uses != "": // such as an attestation
			if !s.is("attest", "sigstore", "upload-artifact") {
				return nil, false
			}
		case i > last && (s.changesRepository() || containsAny(p.items[i].String(), "secrets.", "TOKEN")):
			return nil, false
		default:
			continue
		}
		if kept[i] = true; readsCheckout.MatchString(strings.ReplaceAll(p.items[i].String(), "enable-cache", "")) {
			return nil, false
		}
	}
	return kept, missing <= 0
}

func (p *plan) buildJob(steps block) block {
	var body block
	for _, key := range []string{"needs", "if", "runs-on", "container", "services", "defaults", "timeout-minutes"} {
		body = append(body, p.body.entry(key)...)
	}
	env := values{}
	for name, value := range mapping(p.job.Env) {
		if !strings.Contains(scalarText(value), "secrets.") {
			env[name] = value
		}
	}
	if containsAny(steps.String(), "secrets.", "vars.", "attest") {
		p.notef("The new job %s has no environment and may only read. Check that its steps get the secrets, variables and permissions that they use.", p.buildID)
	}
	upload := slices.Concat(block{"- uses: " + uploadArtifact, "  with:"}, inputs("name", p.gate.artifacts, "path", p.folder+"/", "if-no-files-found", "error"))
	own := slices.Concat(block{"permissions:", "  contents: read"}, env.block("env"), block{"steps:"})
	header := p.job.file.lines.body("jobs").entry(p.job.id)[:1]
	return slices.Concat(block{p.buildID + ":"}.at(header.indent()), body, own.at(p.body.indent()), trimBlank(steps), inPlaceOf(p.items[p.first], upload))
}

// setupLines returns the lines of a step's own commands that the upload may need.
func setupLines(s *step, commands []command) (kept block) {
	for _, c := range commands {
		if c.file == "" && c.alone && (c.installs() || c.has("cd", "set", "export", "source", "config")) {
			kept = append(kept, lines(s.Run)[c.line])
		}
	}
	return kept
}

func (p *plan) withRun(i int, script block) block {
	if len(script) == 0 {
		return nil
	}
	return p.items[i].edit(func(b block) block {
		if len(script) == 1 {
			return b.set("run", block{"run: " + scalar(strings.TrimSpace(script[0]))})
		}
		return b.set("run", append(block{"run: |"}, script.at(2)...))
	})
}

// takeBuildFromUpload makes a step that builds and uploads only upload, or else it would replace the verified files.
// It returns the steps that build.
func (p *plan) takeBuildFromUpload(builtBefore bool) (build block, err error) {
	s := p.job.Steps[p.first]
	n := slices.IndexFunc(s.commands, command.uploads)
	upload := s.commands[n]
	fills := func(c command) bool { return c.builds() || c.changes(p.folder) }
	refusal := fmt.Errorf("%s builds as it uploads, which would replace the verified files; make those two steps", cmp.Or(upload.file, "`"+strings.Join(upload.words, " ")+"`"))
	tool, _ := upload.uploader()
	asStep := func(script block) block {
		step := block{"- run: |"}
		if s.Dir != "" {
			step = block{"- working-directory: " + scalar(s.Dir), "  run: |"}
		}
		return inPlaceOf(p.items[p.first], append(step, script.at(4)...))
	}
	switch {
	case s.Uses != "", upload.changes(p.folder), slices.ContainsFunc(s.commands[n+1:], command.builds),
		slices.ContainsFunc(s.commands[:n+1], func(c command) bool { return c.has("if", "for", "while", "case") }):
		return nil, refusal
	case upload.builds():
		if len(s.commands) > 1 || !upload.alone || containsAny(s.Run, " -C ", "--directory") || tool != "poetry" && tool != "pdm" {
			return nil, refusal
		}
		only := strings.NewReplacer(" --build", "", "pdm publish", "pdm publish --no-build").Replace(lines(s.Run)[upload.line])
		p.items[p.first] = p.withRun(p.first, block{only})
		return asStep(block{tool + " build"}), nil
	case upload.file == "":
		if slices.ContainsFunc(s.commands[:n], func(c command) bool { return c.file == "" && !c.alone }) {
			return nil, refusal
		}
		script := lines(s.Run)
		build = asStep(script[:upload.line])
		p.items[p.first] = p.withRun(p.first, slices.Concat(setupLines(s, s.commands[:n]), script[upload.line:]))
		s.commands = append(slices.DeleteFunc(slices.Clone(s.commands[:n]), fills), s.commands[n:]...)
		return build, nil
	}

	// The script loses the lines that build, and the new job runs them.
	text, _ := read(p.repository, upload.file)
	script, commands := lines(text), block{}
	for _, c := range slices.Backward(s.commands[:n]) {
		if !fills(c) {
			continue
		}
		if builtBefore || c.file != upload.file || !c.alone || c.dir != path.Clean(s.Dir) || indentOf(script[c.line]) != indentOf(lines(text)[upload.line]) {
			return nil, refusal
		}
		if program := strings.Join(c.program(), " "); c.builds() {
			rest, plain := strings.CutPrefix(program, "build")
			if strings.ContainsAny(program, "${=") || !plain && !strings.HasPrefix(program, "uv build") {
				return nil, refusal
			}
			commands = append(block{cmp.Or(onlyIf(plain, "python -m build"+rest), program)}, commands...)
		}
		script = slices.Delete(script, c.line, c.line+1)
	}
	if len(commands) == 0 || p.files[upload.file] != nil {
		return nil, refusal
	}
	p.scripts[upload.file] = script
	p.notef("%s no longer builds, or it would replace the verified files. Whatever else runs it must now build first.", upload.file)
	return asStep(append(block{"python -m pip install " + cmp.Or(onlyIf(strings.HasPrefix(commands[0], "uv"), "uv"), "build")}, commands...)), nil
}
