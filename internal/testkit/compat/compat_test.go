// Package compat tests that the tree still has all that the last release
// promised: its exported Go API, and its commands, flags, rule IDs, action
// inputs and action outputs. Two text files in testdata describe the release,
// so the test needs no git history and no network.
package compat

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var release = flag.String("update", "", "write the baseline from this checkout of a release")

func update(baseline, root string) error {
	api, apiErr := describeAPI(root)
	names, namesErr := listNames(root)
	if err := errors.Join(apiErr, namesErr); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(baseline, apiFile), []byte(api.source), 0o666),
		os.WriteFile(filepath.Join(baseline, namesFile), []byte(strings.Join(names, "\n")+"\n"), 0o666))
}

func check(baseline, root string) error {
	oldAPI, apiErr := os.ReadFile(filepath.Join(baseline, apiFile))
	oldNames, namesErr := os.ReadFile(filepath.Join(baseline, namesFile))
	if err := errors.Join(apiErr, namesErr); err != nil {
		return err
	}
	api, err := describeAPI(root)
	if err != nil {
		return err
	}
	broken, err := api.breaks(string(oldAPI))
	if err != nil {
		return err
	}
	names, err := listNames(root)
	if err != nil {
		return err
	}
	if broken = append(broken, removedNames(string(oldNames), names)...); len(broken) > 0 {
		return fmt.Errorf("these changes break users of the last release:\n  %s", strings.Join(broken, "\n  "))
	}
	return nil
}

const (
	apiFile   = "api.txt"
	namesFile = "names.txt"
)

func TestPromisesAreKept(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the baseline describes the API on Linux")
	}
	if *release != "" {
		if err := update("testdata", *release); err != nil {
			t.Fatal(err)
		}
	}
	// go test reuses a result unless a folder that the test itself listed has changed.
	const root = "../../.."
	err := fs.WalkDir(os.DirFS(root), ".", func(_ string, _ fs.DirEntry, err error) error { return err })
	if err == nil {
		err = check("testdata", root)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// moduleAPI describes a module with a public and an internal package.
func moduleAPI(t *testing.T, public, internal string) *api {
	t.Helper()
	root := t.TempDir()
	err := os.CopyFS(root, fstest.MapFS{
		"go.mod":          {Data: []byte("module example.com/m\ngo 1.26\n")},
		"p/p.go":          {Data: []byte("package p\nimport \"example.com/m/internal/q\"\nconst _ = q.Used\n" + public)},
		"internal/q/q.go": {Data: []byte("package q\nconst Used = 0\n" + internal)},
	})
	if err != nil {
		t.Fatal(err)
	}
	described, err := describeAPI(root)
	if err != nil {
		t.Fatal(err)
	}
	return described
}

func TestAPIChanges(t *testing.T) {
	const (
		typ    = "type T struct{ A, B int }\n"
		method = "func (*T) M() {}\n"
		alias  = "type T = q.T\n"
		outer  = "type Outer struct{ T }\n"
		fn     = "func F(T) []*T { return nil }\n"
	)
	baseline := moduleAPI(t, typ+method+outer+fn, "").source
	for _, c := range []struct{ name, public, internal, want string }{
		{"moved behind an alias", alias + outer + fn, typ + method, ""},
		{"added", typ + method + outer + fn + "const Half = 0.5", "", ""},
		{"name removed", typ + method + outer, "", "P_F: removed"},
		{"field removed behind an alias", alias + outer + fn, "type T struct{ A int }\n" + method, "P_T.B: removed"},
		{"method removed behind an alias", alias + outer + fn, typ, "M: removed"},
		{"no longer embedded", typ + method + fn + "type Outer struct{ T T }", "", "P_Outer.A: removed"},
		{"no longer comparable", "type T struct{ A, B int; c []int }\n" + method + outer + fn, "", "comparable"},
		{"parameter changed", typ + method + outer + "func F(*T) []*T { return nil }", "", "P_F: changed"},
	} {
		broken, err := moduleAPI(t, c.public, c.internal).breaks(baseline)
		if got := strings.Join(broken, "\n"); err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRemovedFlags(t *testing.T) {
	before := flagNames("lock", "  -y, --yes     Approve.\n      --[no-]color\n      --old=X   Old.\n")
	after := flagNames("lock", "      --yes     Approve. It replaces\n                --old.\n      --color\n")
	want := []string{"flag lock -y for --yes: removed", "flag lock --no-color: removed", "flag lock --old: removed"}
	if got := removedNames(strings.Join(before, "\n"), after); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
