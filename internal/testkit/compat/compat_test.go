package main

import (
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPromisesAreKept(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the baseline describes the API on Linux")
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
