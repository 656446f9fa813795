// Package layout_test compares the imports with docs/contributing.md.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/skillgate/skillgate/"

// allowed says what each part may import of ours, beside itself. A part is a
// folder and all below it, and the longest match counts.
var allowed = map[string][]string{
	"internal":             {},
	"skills":               {},
	"checks":               {"internal"},
	"gate/config":          {"internal"},
	"gate/sandbox":         {"gate/internal/host", "internal"},
	"internal/auto":        {"gate/sandbox"},
	"gate/internal/host":   {"gate/sandbox", "internal"},
	"gate/internal/trace":  {"gate/internal/host", "gate/sandbox", "internal"},
	"gate/internal/git":    {"gate/config", "internal"},
	"gate/skill":           {"gate/config", "gate/internal/git", "skills", "internal"},
	"gate/internal/outdir": {"internal"},
	"gate/internal/report": {"checks", "gate/config", "internal"},
	"gate/evidence":        {"checks", "gate/config", "gate/internal/outdir", "gate/internal/report", "gate/internal/waiver", "internal"},
	"gate/internal/waiver": {"gate/config"},
	"gate":                 {"checks", "gate/config", "gate/evidence", "gate/internal/git", "gate/internal/outdir", "gate/internal/report", "gate/internal/trace", "gate/internal/waiver", "gate/sandbox", "gate/skill", "internal", "internal/auto"},
	"gate/release":         {"checks", "gate", "gate/config", "gate/evidence", "gate/sandbox", "gate/skill", "internal"},
	"cmd":                  {"checks", "gate", "gate/config", "gate/evidence", "gate/release", "gate/sandbox", "gate/skill", "internal", "internal/auto"},
}

// forTests are the folders that only tests, benchmarks and releases use.
var forTests = regexp.MustCompile(`^(action|release|schemas|internal/testkit|gate/sandbox/sandboxtest)(/|$)`)

func partOf(dir string) string {
	for ; dir != "."; dir = path.Dir(dir) {
		if _, ok := allowed[dir]; ok || forTests.MatchString(dir) {
			return dir
		}
	}
	return ""
}

// eachSource visits the product's Go files, for every operating system.
func eachSource(t *testing.T, visit func(name, part, text string)) {
	t.Helper()
	root, seen := os.DirFS("../../.."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || forTests.MatchString(name) {
			return err
		}
		text, err := fs.ReadFile(root, name)
		visit(name, partOf(path.Dir(name)), string(text))
		seen++
		return err
	})
	if err != nil || seen == 0 {
		t.Fatalf("read %d files: %v", seen, err)
	}
}

func TestImportsPointOneWay(t *testing.T) {
	eachSource(t, func(name, part, text string) {
		if part == "" {
			t.Errorf("%s is in no part of the layout", name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if dir, ours := strings.CutPrefix(imported, module); ours && partOf(dir) != part && !slices.Contains(allowed[part], partOf(dir)) {
				t.Errorf("%s imports %s", name, dir)
			}
			outside := imported == "net" || imported == "net/http" || imported == "os/exec" || strings.Contains(imported, "go-github")
			if outside && (part == "checks" || part == "gate" || part == "gate/config" || part == "gate/evidence") {
				t.Errorf("%s imports %s, but %s starts no program and knows no network", name, imported, part)
			}
		}
	})
}

func TestOnlyCommandsMeetTheProcess(t *testing.T) {
	process := regexp.MustCompile(`\b(os\.(Getenv|LookupEnv|Environ|Args|Exit|Stdout|Stderr)|fmt\.Print\w*|log\.\w+\(|time\.Now)`)
	eachSource(t, func(name, part, text string) {
		switch part {
		case "cmd", "gate/sandbox", "gate/internal/host", "gate/internal/trace": // a sandbox has timers, and a child process of its own
		default:
			if part == "gate/release" || path.Dir(name) == "internal/httpx" { // they wait for rate limits
				text = strings.ReplaceAll(text, "time.Now", "")
			}
			if name == "gate/internal/git/repository.go" { // git needs the environment that it was installed for
				text = strings.ReplaceAll(text, "os.Environ", "")
			}
			if use := process.FindString(text); use != "" {
				t.Errorf("%s uses %s", name, use)
			}
		}
	})
}
