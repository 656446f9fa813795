//go:build unix

package action

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

const demoWorkflow = ".github/workflows/release-demo.yml"

// People copy the demonstration, and act enforces none of this.
func TestReleaseDemoIsSafeToCopy(t *testing.T) {
	type permissions = map[string]string
	var workflow struct {
		Permissions permissions
		Jobs        map[string]struct {
			If          string
			Permissions permissions
			Steps       []step
		}
	}
	text := must(os.ReadFile("../" + demoWorkflow))
	if err := yaml.Unmarshal(text, &workflow); err != nil {
		t.Fatal(err)
	}
	equal(t, "the workflow's permissions", workflow.Permissions, permissions{})
	equal(t, "continue-on-error", strings.Contains(string(text), "continue-on-error"), false)
	equal(t, "jobs", len(workflow.Jobs), 3)
	for name, contents := range map[string]string{"build": "read", "check": "read", "publish": "write"} {
		job := workflow.Jobs[name]
		equal(t, name+": permissions", job.Permissions, permissions{"contents": contents})
		equal(t, name+": if", job.If, "")
		equal(t, name+": names a token", regexp.MustCompile(`(?i)token|secrets`).MatchString(fmt.Sprint(job)), name == "publish")
		for _, s := range job.Steps {
			if !regexp.MustCompile(`^$|^\./$|@[0-9a-f]{40}$`).MatchString(s.Uses) || strings.Contains(s.Run, "${{") {
				t.Errorf("%s: %q is not pinned, or has an expression in its script", name, s.Uses+s.Run)
			}
			if strings.HasPrefix(s.Uses, "actions/checkout@") {
				equal[any](t, name+": persist-credentials", s.With["persist-credentials"], false)
			}
		}
	}
}
