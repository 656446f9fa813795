package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// TestScripts runs the transcripts in testdata/script against the real binary.
func TestScripts(t *testing.T) {
	need.Program(t, "python3")
	need.Program(t, "git")
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("REPOSITORY", repository)
			for _, role := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+role+"_NAME", "test")
				env.Setenv("GIT_"+role+"_EMAIL", "test@example.org")
			}
			env.Defer(func() {
				if left, _ := filepath.Glob(filepath.Join(env.Getenv("TMPDIR"), "skillgate*")); len(left) > 0 {
					t.Errorf("skillgate left %v behind", left)
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exits,
			"wheel":   makeWheel,
			"sdist":   makeSdist,
			"corrupt": corrupt,
			"json":    jsonField,
			"digest":  digest,
			"replace": replace,
			"ls":      list,
			"index":   startIndex,
		},
	})
}

// exits CODE PROGRAM ARG... runs a program that must exit with CODE.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// archiveArgs splits KEY=VALUE arguments. A key with a dot or a slash is a
// member, and its value the file that holds its content.
func archiveArgs(ts *testscript.TestScript, args []string) (fields, members map[string]string) {
	fields, members = map[string]string{}, map[string]string{}
	for _, arg := range args {
		if key, value, _ := strings.Cut(arg, "="); strings.ContainsAny(key, "./") {
			members[key] = ts.ReadFile(value)
		} else {
			fields[key] = value
		}
	}
	if fields["meta"] != "" {
		fields["meta"] += "\n"
	}
	return fields, members
}

// wheel DIR [name=N] [version=V] [tag=T] [meta=HEADER] [MEMBER=FILE]...
func makeWheel(ts *testscript.TestScript, _ bool, args []string) {
	f, members := archiveArgs(ts, args[1:])
	_, err := disttest.Wheel{Name: f["name"], Version: f["version"], Tag: f["tag"], Meta: f["meta"], Add: members}.Write(ts.MkAbs(args[0]))
	ts.Check(err)
}

// sdist DIR [name=N] [version=V] [meta=HEADER] [MEMBER=FILE]...
func makeSdist(ts *testscript.TestScript, _ bool, args []string) {
	f, members := archiveArgs(ts, args[1:])
	_, err := disttest.Sdist{Name: f["name"], Version: f["version"], Meta: f["meta"], Add: members}.Write(ts.MkAbs(args[0]))
	ts.Check(err)
}

// corrupt FILE changes one byte of a member's packed data.
func corrupt(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), disttest.Corrupt([]byte(ts.ReadFile(args[0]))), 0o666))
}

// json FILE PATH VALUE compares a field, such as predicate.steps.0.name, or
// with a final "length" an array's length.
func jsonField(ts *testscript.TestScript, neg bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
	for key := range strings.SplitSeq(args[1], ".") {
		array, _ := value.([]any)
		object, _ := value.(map[string]any)
		if i, err := strconv.Atoi(key); err == nil && i < len(array) {
			value = array[i]
		} else if key == "length" {
			value = len(array)
		} else {
			value = object[key]
		}
	}
	if got := fmt.Sprint(value); (got == args[2]) == neg {
		ts.Fatalf("%s is %s", args[1], got)
	}
}

// digest FILE sets $DIGEST to a record's digest.
func digest(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("DIGEST", evidence.DigestOf([]byte(ts.ReadFile(args[0]))))
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o666))
}

// ls DIR NAME... requires a folder to hold exactly these names.
func list(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != strings.Join(args[1:], " ") {
		ts.Fatalf("%s holds: %s", args[0], got)
	}
}
