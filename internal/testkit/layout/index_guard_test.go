package layout_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// The binaries that tests build have no default index, but one that the action
// builds has. So whatever a test or CI runs must name its index too.
func TestNothingThatRunsUsesTheDefaultIndex(t *testing.T) {
	run := regexp.MustCompile(`\.txtar$|^(action|\.github|\.ci|testdata)/.*\.(ya?ml|sh)$|^action/.*_test\.go$|^internal/testkit/bench/`)
	flag := regexp.MustCompile(`(?m)^[^#\n]*(skillgate|"check"|"audit").*--(deep|package)\b.*$`)
	input := regexp.MustCompile(`\bdeep"?: *["']?true`)
	root, seen := os.DirFS("../../.."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !run.MatchString(name) {
			return err
		}
		text, err := fs.ReadFile(root, name)
		seen++
		for _, line := range flag.FindAllString(string(text), -1) {
			if !strings.Contains(line, "--index-url") {
				t.Errorf("%s names no index in: %s", name, line)
			}
		}
		if len(input.FindAll(text, -1)) > strings.Count(string(text), "index-url") {
			t.Errorf("%s sets deep without index-url", name)
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Fatalf("read %d files: %v", seen, err)
	}
}
