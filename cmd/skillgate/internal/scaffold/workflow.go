package scaffold

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

const (
	checkout       = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"
	uploadArtifact = "actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0"

	// UnknownAction is the placeholder for when the action's commit is not known.
	UnknownAction = "OWNER/skillgate@COMMIT"

	oldestPython, newestPython = 10, 14
)

const workflowTemplate = `# A tag builds, gates and publishes. A pull request, or a manual run on a branch, is a trial that stops after the gate.
name: release

on:
  push:
    tags: ["v*", "[0-9]*"]
  pull_request:
  workflow_dispatch:

permissions: {}

jobs:
<<range .Jobs>>  <<.Name>>:
<<- if .Matrix>>
    strategy:
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
<<- with .Pythons>>
        python: [<<join . ", ">>]<<end>><<end>>
    runs-on: <<if .Matrix>>${{ matrix.os }}<<else>>ubuntu-24.04<<end>>
    permissions:
      contents: read
    steps:
      - uses: ` + checkout + `
        with:
          persist-credentials: false
<<- if .NeedsTags>>
          fetch-depth: 0 # the version comes from the tags<<end>>
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: <<if .Pythons>>${{ matrix.python }}<<else>>"3.x"<<end>>
      - run: python -m pip install <<join .Tools " ">>
<<.Steps>>      - uses: ` + uploadArtifact + `
        with:
          name: build-<<.Name>><<if .Matrix>>-${{ matrix.os }}<<end>><<if .Pythons>>-${{ matrix.python }}<<end>>
          path: dist/
          if-no-files-found: error

<<end>>  # Once, when every leg of the build has succeeded.
  check:
    needs: [<<range $i, $job := .Jobs>><<if $i>>, <<end>><<$job.Name>><<end>>]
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
        uses: <<.Action>>
        with:
          artifacts: build-*
          deep: true # ask PyPI, build the sdist, install the package
          trial: ${{ github.ref_type != 'tag' }} # only a tag is published

  publish:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: <<.Action>>
        with:
          command: verify
          artifacts: build-*
          digest: ${{ needs.check.outputs.digest }}
          stage: staged
      - uses: pypa/gh-action-pypi-publish@dc37677b2e1c63e2034f94d8a5b11f265b73ba33 # v1.14.2
        with:
          packages-dir: staged
`

// The folder reaches the command as a variable, so that it stays text.
const buildStep = `      - run: %s
        shell: bash
        env:
          PROJECT: %s
`

// A job builds some of the files, on one machine or on each of a matrix.
type job struct {
	Name      string
	Matrix    bool
	Pythons   []string
	NeedsTags bool
	Tools     []string
	Steps     string
}

func (j *job) add(p Project, tool, command string) {
	j.NeedsTags = j.NeedsTags || p.needsTags
	if !slices.Contains(j.Tools, tool) {
		j.Tools = append(j.Tools, tool)
	}
	dir := p.Dir
	if dir != "." {
		dir = "./" + dir // never an option
	}
	j.Steps += fmt.Sprintf(buildStep, command, strconv.QuoteToASCII(strings.ReplaceAll(dir, "${{", "${{ '${{' }}")))
}

// buildJobs makes each file in exactly one place, since two builds of one
// name would differ.
func buildJobs(projects []Project) []*job {
	const maturin = `maturin build --release --out "$GITHUB_WORKSPACE/dist" --interpreter python ` +
		`${{ runner.os == 'Linux' && '--zig --compatibility manylinux2014' || '' }}`
	build, wheels := &job{Name: "build"}, &job{Name: "wheels", Matrix: true}
	jobs := []*job{build, wheels}
	for _, p := range projects {
		switch {
		case p.Tool == "build", p.pureToo:
			build.add(p, "build", `python -m build --outdir dist "$PROJECT"`)
		case p.Tool == "uv":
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
				j = &job{Name: "maturin-" + strconv.Itoa(len(jobs)-1), Matrix: true, Pythons: pythonsFrom(p.minPython)}
				jobs = append(jobs, j)
			}
			j.add(p, `"maturin[zig]"`, `cd "$PROJECT" && `+maturin)
		}
	}
	return slices.DeleteFunc(jobs, func(j *job) bool { return j.Steps == "" })
}

func pythonsFrom(minPython int) (versions []string) {
	for minor := max(minPython, oldestPython); minor <= newestPython || len(versions) == 0; minor++ {
		versions = append(versions, fmt.Sprintf(`"3.%d"`, minor))
	}
	return versions
}

func workflow(projects []Project, action string) (string, error) {
	var text strings.Builder
	page := template.New("").Delims("<<", ">>").Funcs(template.FuncMap{"join": strings.Join})
	err := template.Must(page.Parse(workflowTemplate)).Execute(&text, map[string]any{"Jobs": buildJobs(projects), "Action": action})
	return text.String(), err
}
