//go:build linux

// These tests measure the README's table of what each tool catches, and fail if
// it says otherwise. docs/contributing.md has the method.
package compare_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/indextest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

var others = flag.String("others", "", "measure the other tools too: the absolute path of a folder with twine, check-wheel-contents and pydistcheck")

// A verdict is what a tool said of a release.
type verdict struct {
	fails bool
	says  []string // skillgate's rules
}

// A tool judges the release in a checkout.
type tool func(t *testing.T, dir, tag string) verdict

func TestSkillgate(t *testing.T) {
	measure(t, "skillgate", skillgate(t, func(*testing.T, *exec.Cmd) {}))
}

func TestSkillgateDeep(t *testing.T) {
	wheelhouse, python := need.Wheelhouse(t), need.Tool(t, "python3")
	measure(t, "with `--deep`", skillgate(t, func(t *testing.T, check *exec.Cmd) {
		index := indextest.Start(indextest.Options{Dir: filepath.Join(check.Dir, "index")})
		t.Cleanup(index.Close)
		check.Args = append(check.Args, "--deep", "--index-url", index.URL, "--wheelhouse", wheelhouse)
		check.Env = append(check.Env, "PATH="+filepath.Dir(python)+":"+os.Getenv("PATH"))
	}))
}

func TestOthers(t *testing.T) {
	if *others == "" {
		t.Skip("-others does not name the folder of the other tools")
	}
	t.Run("twine", func(t *testing.T) { measure(t, "twine", other(t, "*", "twine", "check", "--strict")) })
	t.Run("check-wheel-contents", func(t *testing.T) { measure(t, "check-wheel-contents", other(t, "*.whl", "check-wheel-contents")) })
	t.Run("pydistcheck", func(t *testing.T) { measure(t, "pydistcheck", other(t, "*", "pydistcheck")) })
}

// skillgate builds the command. Before each check, adjust may change it.
func skillgate(t *testing.T, adjust func(*testing.T, *exec.Cmd)) tool {
	need.Program(t, "python3")
	binary := filepath.Join(t.TempDir(), "skillgate")
	build := exec.CommandContext(t.Context(), need.Program(t, "go"), "build", "-ldflags=-w -X main.defaultIndex=", "-o", binary, "../../../cmd/skillgate")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, out)
	}
	return func(t *testing.T, dir, tag string) verdict {
		check := command(t, dir, binary, "check", "dist", "--tag", tag, "--format", "json")
		adjust(t, check)
		out, code := run(t, check)
		var record evidence.Record
		if err := json.Unmarshal(out, &record); err != nil || code > 1 {
			need.Missing(t, "the gate could not decide here: exit %d, %v\n%s", code, err, out)
		}
		v := verdict{fails: code == 1}
		for _, finding := range record.Predicate.Findings {
			v.says = append(v.says, finding.Rule)
		}
		return v
	}
}

// other runs a tool on the files that match. Any failure counts, even a crash.
func other(t *testing.T, pattern, name string, args ...string) tool {
	program := filepath.Join(*others, name)
	version, _ := run(t, command(t, t.TempDir(), program, "--version"))
	t.Logf("%s", version)
	return func(t *testing.T, dir, _ string) verdict {
		paths, err := filepath.Glob(filepath.Join(dir, "dist", pattern))
		must(t, err)
		_, code := run(t, command(t, dir, program, slices.Concat(args, paths)...))
		return verdict{fails: code != 0}
	}
}

func command(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8"}
	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) (stdout []byte, code int) {
	stdout, err := cmd.Output()
	if exit := new(exec.ExitError); err != nil && (!errors.As(err, &exit) || !exit.Exited()) {
		t.Fatalf("%s: %v", cmd, err)
	}
	return stdout, cmd.ProcessState.ExitCode()
}

// measure compares a tool's column of the README with what the tool does.
func measure(t *testing.T, column string, judge tool) {
	after := func(t *testing.T, changes ...func(*release)) verdict {
		r := soundRelease(t)
		for _, change := range changes {
			if change != nil {
				change(r)
			}
		}
		return judge(t, r.write(), r.tag)
	}
	plain := after(t)
	for _, kind := range kinds {
		t.Run(strings.Split(kind.title, ":")[0], func(t *testing.T) {
			t.Parallel()
			caught, warned := 0, 0
			for _, f := range kind.faults {
				sound, broken, result := plain, after(t, f.twin, f.breaks), "misses"
				if f.twin != nil {
					sound = after(t, f.twin)
				}
				news := slices.DeleteFunc(broken.says, func(rule string) bool { return slices.Contains(sound.says, rule) })
				switch {
				case sound.fails:
					t.Errorf("%s: %s fails the sound twin, so the case shows nothing: %v", f.name, column, sound.says)
				case broken.fails:
					caught, result = caught+1, "catches"
				case len(news) > 0:
					warned, result = warned+1, "warns of"
				}
				t.Logf("%s %s %s %s", column, result, f.name, strings.Join(slices.Compact(news), ", "))
			}
			cell := fmt.Sprint(caught)
			if warned > 0 {
				cell += fmt.Sprintf(" (+%d)", warned)
			}
			for column, want := range map[string]string{"Cases": fmt.Sprint(len(kind.faults)), column: cell} {
				if shown := readmeCell(t, kind.title, column); shown != want {
					t.Errorf("README.md has %q for %q under %q; measured %q", shown, kind.title, column, want)
				}
			}
		})
	}
}

func readmeCell(t *testing.T, row, column string) string {
	text, err := os.ReadFile("../../../README.md")
	must(t, err)
	at := -1
	for line := range strings.Lines(string(text)) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		if cells[0] == "Mistake" {
			at = slices.Index(cells, column)
		} else if cells[0] == row && at > 0 && at < len(cells) {
			return cells[at]
		}
	}
	return ""
}
