package action

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/githubtest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const demoTag = "demo/7/skillgate-demo-v0.1.0"

// demoTree returns what the demonstration needs of this repository.
func demoTree(t *testing.T) files {
	t.Helper()
	tree := source(t)
	tree[demoWorkflow] = string(must(os.ReadFile("../" + demoWorkflow)))
	for _, folder := range []string{"testdata/demo/", "testdata/release-demo/"} {
		for name, content := range read("../" + folder) {
			tree[folder+name] = content
		}
	}
	return tree
}

// A demo is one run of the demonstration, and the GitHub that it published to.
type demo struct {
	workflowRun
	github *githubtest.Server
}

// runDemo lets the action build its binary, from Go's caches.
func runDemo(t *testing.T, r repository, scenario string) demo {
	t.Helper()
	caches := lines(string(must(exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output())))
	github := githubtest.Start(t, githubtest.Options{})
	github.AddCommit(r.commit)
	return demo{github: github, workflowRun: r.run(t, trigger{
		event: "workflow_dispatch", api: github.URL,
		payload: map[string]any{"ref": "refs/heads/main", "inputs": inputs{"scenario": scenario}},
		env: []string{
			"GITHUB_RUN_ID=7", "PYTHON_BIN=" + filepath.Dir(need.Tool(t, "python")), "PIP_NO_INDEX=1",
			"GOCACHE=" + caches[0], "GOMODCACHE=" + caches[1], "GOPROXY=off",
		},
	})}
}

// audit runs the action as a third party would, in a job of another repository.
func (d demo) audit(t *testing.T, binary string, with inputs) result {
	t.Helper()
	j := newJob(t)
	maps.Copy(j.env, map[string]string{
		"GITHUB_API_URL": d.github.URL,
		"PATH":           filepath.Dir(need.Tool(t, "python")) + ":" + j.env["PATH"],
	})
	maps.Copy(with, inputs{"command": "audit", "binary": binary, "repo": githubtest.Repo, "tag": demoTag})
	r := j.use(with)
	t.Log(r.log)
	return r
}

func TestReleaseDemoUnderAct(t *testing.T) {
	tree := demoTree(t)
	isolated(t, func(binary string) {
		repository := newRepository(t, tree)

		t.Run("valid", func(t *testing.T) {
			d := runDemo(t, repository, "valid")
			equal(t, "jobs", d.jobs, map[string]string{"build": "success", "check": "success", "publish": "success"})
			digest, record := d.record(t)
			equal(t, "decision", record.Predicate.Decision, "accepted")
			releases := d.github.Releases()
			if len(releases) != 1 || releases[0].Tag != demoTag || !releases[0].Prerelease || releases[0].Draft {
				t.Fatalf("want one public prerelease of %s, got %d", demoTag, len(releases))
			}
			equal(t, "the commit of the tag", d.github.Tag(demoTag), repository.commit)
			published := files{}
			for _, asset := range releases[0].Assets {
				published[asset.Name] = string(asset.Data)
			}
			for _, name := range []string{"skillgate_demo-0.1.0-py3-none-any.whl", "skillgate_demo-0.1.0.tar.gz"} {
				equal(t, name+" is as built", published[name] == string(must(os.ReadFile(d.store+"/build-demo/"+name))), true)
			}
			equal(t, "audit proves it authentic", strings.Contains(d.audit(t, binary, inputs{"digest": digest}).passed(t).log, "authentic"), true)
			equal(t, "exit of audit --absent", d.audit(t, binary, inputs{"absent": "true"}).exit, 1)
		})

		for scenario, rule := range map[string]string{"missing-version": "manifest-invalid", "wrong-report": "report-mismatch"} {
			t.Run(scenario, func(t *testing.T) {
				d := runDemo(t, repository, scenario)
				equal(t, "jobs", d.jobs, map[string]string{"build": "success", "check": "failure"})
				_, record := d.record(t)
				equal(t, "decision", record.Predicate.Decision, "blocked")
				found := map[string]bool{}
				for _, finding := range record.Predicate.Findings {
					found[finding.Rule] = true
				}
				if !found[rule] || found["skill-unreviewed"] {
					t.Errorf("blocked by %v, want %s", found, rule)
				}
				equal(t, "releases, drafts too", len(d.github.Releases()), 0)
				d.audit(t, binary, inputs{"absent": "true"}).passed(t)
			})
		}
	})
}
