package scaffold

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	checkout    = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"
	setupPython = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0"
	upload      = "actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0"
	pypiPublish = "pypa/gh-action-pypi-publish@dc37677b2e1c63e2034f94d8a5b11f265b73ba33 # v1.14.2"

	// UnknownAction is the placeholder for when the action's commit is not known.
	UnknownAction = "OWNER/skillgate@COMMIT"

	oldestPython, newestPython = 10, 14
)

const workflowHead = `# A tag builds, gates and publishes. A manual run on a branch stops after the gate.
name: release

on:
  push:
    tags: ["v*", "[0-9]*"]
  workflow_dispatch:

permissions: {}

jobs:
`

const gateJobs = `  # Once, when every leg of the build has succeeded.
  check:
    needs: [%[1]s]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      digest: ${{ steps.gate.outputs.digest }}
    steps:
      - uses: ` + checkout + `
        with:
          persist-credentials: false
      - id: gate
        uses: %[2]s
        with:
          artifacts: build-*

  publish:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: %[2]s
        with:
          command: verify
          artifacts: build-*
          digest: ${{ needs.check.outputs.digest }}
          stage: staged
      - uses: ` + pypiPublish + `
        with:
          packages-dir: staged
`

const gateSteps = `      # First in the job, unless it has a checkout:
      - uses: ` + checkout + `
        with:
          persist-credentials: false
      # Once all built files are in dist/, and before the upload:
      - uses: %s
        with:
          dist: dist
          stage: staged
`

const buildJobHead = `    permissions:
      contents: read
    steps:
      - uses: ` + checkout + `
        with:
          persist-credentials: false
%s      - uses: ` + setupPython + `
        with:
          python-version: %s
      - run: python -m pip install %s
`

// The folder reaches the command as a variable, so that it stays text.
const buildStep = `      - run: %s
        shell: bash
        env:
          PROJECT: %s
`

const buildJobTail = `      - uses: ` + upload + `
        with:
          name: build-%s
          path: dist/
          if-no-files-found: error

`

// A job builds some of the files, on one machine or on each of a matrix.
type job struct {
	name      string
	matrix    bool
	pythons   []string
	needsTags bool
	tools     []string
	steps     string
}

func (j *job) add(p Project, tool, command string) {
	j.needsTags = j.needsTags || p.needsTags
	if !slices.Contains(j.tools, tool) {
		j.tools = append(j.tools, tool)
	}
	dir := p.Dir
	if dir != "." {
		dir = "./" + dir // never an option
	}
	j.steps += fmt.Sprintf(buildStep, command, strconv.QuoteToASCII(strings.ReplaceAll(dir, "${{", "${{ '${{' }}")))
}

func (j *job) String() string {
	text, python, artifact := "  "+j.name+":\n", `"3.x"`, j.name
	if j.matrix {
		text += "    strategy:\n      matrix:\n        os: [ubuntu-24.04, macos-latest, windows-latest]\n"
		artifact += "-${{ matrix.os }}"
		if len(j.pythons) > 0 {
			text += "        python: [" + strings.Join(j.pythons, ", ") + "]\n"
			python = "${{ matrix.python }}"
			artifact += "-" + python
		}
		text += "    runs-on: ${{ matrix.os }}\n"
	} else {
		text += "    runs-on: ubuntu-24.04\n"
	}
	var depth string
	if j.needsTags {
		depth = "          fetch-depth: 0 # the version comes from the tags\n"
	}
	return text + fmt.Sprintf(buildJobHead, depth, python, strings.Join(j.tools, " ")) + j.steps + fmt.Sprintf(buildJobTail, artifact)
}

// buildJobs makes each file in exactly one place, since two builds of one
// name would differ.
func buildJobs(projects []Project) []*job {
	const maturin = `maturin build --release --out "$GITHUB_WORKSPACE/dist" --interpreter python ` +
		`${{ runner.os == 'Linux' && '--zig --compatibility manylinux2014' || '' }}`
	build, wheels := &job{name: "build"}, &job{name: "wheels", matrix: true}
	jobs := []*job{build, wheels}
	for _, p := range projects {
		switch p.Tool {
		case "build":
			build.add(p, "build", `python -m build --outdir dist "$PROJECT"`)
		case "uv":
			build.add(p, "uv", `uv build --no-sources --out-dir "$GITHUB_WORKSPACE/dist" "$PROJECT"`)
		default:
			build.add(p, "build", `python -m build --sdist --outdir dist "$PROJECT"`)
		}
		switch p.Tool {
		case "cibuildwheel":
			wheels.add(p, "cibuildwheel", `python -m cibuildwheel --output-dir dist "$PROJECT"`)
		case "maturin":
			j := wheels
			if p.perPython {
				j = &job{name: "maturin-" + strconv.Itoa(len(jobs)-1), matrix: true, pythons: pythonsFrom(p.minPython)}
				jobs = append(jobs, j)
			}
			j.add(p, `"maturin[zig]"`, `cd "$PROJECT" && `+maturin)
		}
	}
	return slices.DeleteFunc(jobs, func(j *job) bool { return j.steps == "" })
}

func pythonsFrom(minPython int) (versions []string) {
	for minor := max(minPython, oldestPython); minor <= newestPython || len(versions) == 0; minor++ {
		versions = append(versions, fmt.Sprintf(`"3.%d"`, minor))
	}
	return versions
}

func workflow(projects []Project, action string) string {
	text := workflowHead
	var names []string
	for _, j := range buildJobs(projects) {
		text += j.String()
		names = append(names, j.name)
	}
	return text + fmt.Sprintf(gateJobs, strings.Join(names, ", "), uses(action))
}

func uses(action string) string {
	if action == "" {
		return UnknownAction + " # FILL IN: the action's repository and full commit"
	}
	return action
}
