package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// program makes one that links the module lib everywhere, and the module win on Windows.
func program(t *testing.T) {
	t.Helper()
	need.Program(t, "go")
	tree := fstest.MapFS{}
	for name, content := range map[string]string{
		"go.mod": "module example.com/app\ngo 1.22\nrequire example.com/lib v1.0.0\nrequire example.com/win v1.0.0\n" +
			"replace example.com/lib => ./lib\nreplace example.com/win => ./win\n",
		"LICENSE":         "<ours>",
		"main.go":         "package main\nimport _ \"example.com/lib\"\nfunc main() {}\n",
		"main_windows.go": "package main\nimport _ \"example.com/win\"\n",

		"lib/go.mod":                 "module example.com/lib\ngo 1.22\n",
		"lib/license.go":             "package lib // <code>\nimport (_ \"embed\"; _ \"example.com/lib/third/deep\")\n//go:embed data/table\nvar table string\n",
		"lib/LICENSE.md":             "<licence>",
		"lib/NOTICE":                 "<notice>",
		"lib/data/table":             "",
		"lib/data/MIT-LICENSE":       "<embedded>",
		"lib/third/COPYING":          "<nested>",
		"lib/third/deep/deep.go":     "package deep\n",
		"lib/third/unused/LICENSE":   "<unused>",
		"lib/third/unused/unused.go": "package unused\n",

		"win/go.mod":           "module example.com/win\ngo 1.22\n",
		"win/win.go":           "package win\n",
		"win/LICENSES/MIT.txt": "<windows>",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", tree); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOWORK", "off")
	t.Setenv("GOFLAGS", "")
	t.Setenv("GOARCH", "amd64")
}

func notices(t *testing.T, system string) (string, error) {
	t.Helper()
	t.Setenv("GOOS", system)
	var out strings.Builder
	err := writeNotices(&out, ".")
	if err != nil && strings.HasPrefix(err.Error(), "Go ") {
		need.Missing(t, "this Go was packaged without its licence: %v", err)
	}
	return out.String(), err
}

func TestOnlyWhatIsLinkedIsListed(t *testing.T) {
	const everywhere = "<licence><notice><embedded><nested>"
	for system, want := range map[string]string{"linux": everywhere, "windows": everywhere + "<windows>"} {
		program(t)
		text, err := notices(t, system)
		if got := strings.Join(regexp.MustCompile(`<\w+>`).FindAllString(text, -1), ""); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", system, got, err, want)
		}
		if !regexp.MustCompile(`\nGo 1.*: LICENSE\n=+\n\nCopyright`).MatchString(text) {
			t.Errorf("%s: Go's licence is missing from:\n%s", system, text)
		}
		program(t)
		if again, _ := notices(t, system); again != text {
			t.Errorf("%s: the text depends on the folder", system)
		}
	}
}

// Neither a notice, nor a nested licence, nor code named like one gives a module's terms.
func TestAModuleNeedsALicence(t *testing.T) {
	for name, remove := range map[string]func(string) error{"missing": os.Remove, "empty": func(name string) error { return os.Truncate(name, 0) }} {
		program(t)
		if err := remove(filepath.Join("lib", "LICENSE.md")); err != nil {
			t.Fatal(err)
		}
		if text, err := notices(t, "linux"); err == nil || !strings.Contains(err.Error(), "lib has no licence file") || text != "" {
			t.Errorf("%s: got %v, and %d bytes", name, err, len(text))
		}
	}
}

func TestOurDependenciesHaveLicences(t *testing.T) {
	need.Program(t, "go")
	t.Chdir("../../../cmd/skillgate")
	for _, system := range []string{"linux", "darwin", "windows"} {
		if text, err := notices(t, system); err != nil || !strings.Contains(text, "\ngithub.com/google/go-github/v62 v62.") {
			t.Errorf("%s: got %v, and %d bytes", system, err, len(text))
		}
	}
}
