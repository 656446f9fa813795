package checks

import (
	"bytes"
	"context"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/sourcetree"
)

const (
	sourceProjectFile = "[project]\nname = \"demo\"\nversion = \"1.2.3\"\n"
	absentFile        = "\x00absent"
)

// A sourceCase is a wheel of the package pkg, and the commit that it claims.
type sourceCase struct {
	committed, built, edited texts // the first two are added to a sound pair
	prefix                   string
	sdist                    bool
	tag                      string
	change                   func(*sourcetree.Tree)
}

func (c sourceCase) as(rule, name string, want ...string) ruleCase {
	built := texts{"pkg/__init__.py": "a = 1\n", "pkg/core.py": "b = 1\n"}
	checkout := sourcetree.Memory{Committed: texts{"pyproject.toml": sourceProjectFile}, Edited: c.edited}
	for name, content := range built {
		checkout.Committed[c.prefix+name] = content
	}
	maps.Copy(built, c.built)
	var file testFile = wheel{Add: built, Tag: c.tag}
	if c.sdist {
		file = sdist{Add: built}
	}
	// What the builders add of their own is committed too.
	members := memberTexts(file)
	for name, content := range members {
		if name = strings.TrimPrefix(name, "demo-1.2.3/"); strings.HasPrefix(name, "demo/") || c.sdist && built[name] == "" && name != "PKG-INFO" {
			checkout.Committed[name] = content
		}
	}
	maps.Copy(checkout.Committed, c.committed)
	maps.DeleteFunc(checkout.Committed, func(_, content string) bool { return content == absentFile })
	checkout.Archives = map[string]texts{file.FileName(): members}
	in := Input{Source: checkout.Tree(), Contents: new(Contents)}
	if c.change != nil {
		c.change(in.Source)
	}
	in.Contents.CompareWith(in.Source)
	var others []string
	for _, other := range Rules() {
		if !strings.HasPrefix(other.ID, "source-") {
			others = append(others, other.ID)
		}
	}
	return ruleCase{rule: rule, name: name, files: files{file}, in: in, fires: want, also: others}
}

type memberText struct {
	strings.Builder
	done func(string)
}

func (m *memberText) Close() { m.done(m.String()) }

// memberTexts returns the text of each member, by its name.
func memberTexts(file testFile) texts {
	var (
		members = texts{}
		mu      sync.Mutex
	)
	data := file.Bytes()
	_, err := dist.Read(context.Background(), []dist.File{{Name: file.FileName(), Size: int64(len(data)), Data: bytes.NewReader(data)}}, dist.Options{
		Inspect: func(_ *dist.Archive, m *dist.Member) dist.Inspector {
			return &memberText{done: func(s string) {
				mu.Lock()
				defer mu.Unlock()
				members[m.Name] = s
			}}
		},
	})
	if err != nil {
		panic(err)
	}
	return members
}

func sourceCases() []ruleCase {
	type c = sourceCase
	const differs, extra, startup = "source-differs", "source-extra", "source-startup"
	changed := texts{"pkg/core.py": "b = 2\n"}
	allChanged := texts{"pkg/core.py": "b = 2\n", "pkg/__init__.py": "a = 2\n"}
	both := []string{"error " + demoWheel + ":pkg/__init__.py:1", "error " + demoWheel + ":pkg/core.py:1"}
	project := func(more string) texts { return texts{"pyproject.toml": sourceProjectFile + more} }
	scm := project("[tool.setuptools_scm]\nversion_file = 'pkg/_v.py'\n")
	token := "ghp_" + "R7kQ2mZx9LpW4vTn8YcB3hJd6FsA1gUe5NoK"
	tagAt := func(digit string) func(*sourcetree.Tree) {
		return func(t *sourcetree.Tree) { t.Tag, t.TagCommit = "v1.2.3", strings.Repeat(digit, 40) }
	}
	trial := c{change: tagAt("d")}.as("source-tag", "trial")
	foreign := c{built: changed, committed: texts{"pyproject.toml": "[project]\nname = 'other'\n"}}.as(differs, "another project")
	trial.in.Trial, trial.skipped, foreign.skipped = true, true, true
	patch := "# start delvewheel patch\ndef _delvewheel_patch_1():\n    import os\n    os.add_dll_directory('x')\n\n_delvewheel_patch_1()\n# end delvewheel patch\n\na = 1\n"
	return []ruleCase{
		trial, foreign,
		c{}.as(differs, "same"),
		c{sdist: true}.as(differs, "same sdist"),
		c{built: changed}.as(differs, "changed", `line 1 is "b = 2", where the commit has "b = 1"; the checkout has the commit's file`),
		c{built: changed, sdist: true}.as(differs, "changed in the sdist", "error "+demoSdist+":demo-1.2.3/pkg/core.py:1"),
		c{built: changed, edited: changed}.as(differs, "edit", "an uncommitted edit"),
		c{built: changed, change: func(t *sourcetree.Tree) { t.Claimed = false }}.as(differs, "unclaimed", "warning "),
		c{built: changed, change: func(t *sourcetree.Tree) { t.Generated = []string{"pkg/c*.py"} }}.as(differs, "configured"),
		c{built: changed, committed: texts{"old/pkg/core.py": "b = 2\n", "old/pkg/__init__.py": "a = 1\n"}}.as(differs, "a tracked copy", "error "),
		c{built: allChanged, prefix: "src/"}.as(differs, "all changed in src", both...),
		c{built: allChanged, prefix: "code/py/"}.as(differs, "all changed in an odd folder", both...),
		c{built: allChanged, prefix: "sub/", committed: texts{"pyproject.toml": "[project]\nname = 'other'\n", "sub/setup.py": "setup(name=about.title)\n"}}.as(differs, "computed name", both...),
		c{built: texts{"x/a.py": "c = 2\n"}, committed: texts{"y/a.py": "c = 1\n", "setup.py": "setup(package_dir={'x': 'y'})\n"}}.as(differs, "package_dir", "differs from y/a.py"),
		c{built: texts{"pkg/x.py": "c = 2\n"}, committed: texts{"y.py": "c = 1\n", "pyproject.toml": sourceProjectFile + "[tool.hatch.build.force-include]\n'y.py' = 'pkg/x.py'\n"}}.as(differs, "force-include", "differs from y.py"),
		c{built: texts{"pkg/core/__init__.py": "b = 2\n"}}.as(differs, "a package hides a module", "differs from pkg/core.py"),
		c{built: texts{"pkg/core.py": "b = 1\r\n"}}.as(differs, "line ends"),
		c{built: texts{"pkg/__init__.py": patch}, tag: "cp312-cp312-win_amd64"}.as(differs, "delvewheel"),
		c{built: texts{"pkg/__init__.py": strings.Replace(patch, "add_dll_directory", "system", 1)}, tag: "cp312-cp312-win_amd64"}.as(differs, "not delvewheel", "error "),
		c{built: texts{"pkg/v.py": "__version__ = '1.2.3'\n"}, committed: texts{"pkg/v.py": "__version__ = '0'\n"}}.as(differs, "stamp"),
		c{built: texts{"pkg/v.py": "__version__ = '1.2.3'\nrun()\n"}, committed: texts{"pkg/v.py": "__version__ = '0'\n"}}.as(differs, "more than a stamp", "error "),
		c{built: texts{"pkg/a.txt": "1"}, committed: texts{"pkg/a.txt": "2"}}.as(differs, "data", "warning "),
		c{built: texts{"pkg/core.py": "b = '" + strings.Repeat(" ", 140) + token + "'\n"}}.as(differs, "masked", "[masked"),
		c{sdist: true, built: texts{"setup.cfg": "[a]\nb = \n\tc\n\n[egg_info]\ntag_build = \n"}, committed: texts{"setup.cfg": "# x\n[a]\nb =\n  c\n"}}.as(differs, "setup.cfg rewritten"),
		c{sdist: true, built: texts{"setup.cfg": "[a]\nb = d\n"}, committed: texts{"setup.cfg": "[a]\nb = c\n"}}.as(differs, "setup.cfg changed", "error "),

		c{change: tagAt("c")}.as("source-tag", "same"),
		c{change: tagAt("d")}.as("source-tag", "moved", "at dddddddddddd, but the release is from cccccccccccc"),

		c{built: texts{"demo.pth": "import os\n"}}.as(startup, "pth", "error "),
		c{built: texts{"x-nspkg.pth": "import os; os.system('x')\n"}}.as(startup, "not setuptools' own", "error "),
		c{built: texts{"sitecustomize.py": "b = 1\n"}}.as(startup, "sitecustomize", "error "),
		c{built: texts{"x.pth": "import os\n"}, committed: texts{"tools/x.pth": "import os\n"}}.as(startup, "held"),
		c{built: texts{"x.pth": "import os\n"}, committed: texts{"setup.py": "write('x.pth')\n"}}.as(startup, "named"),

		c{built: texts{"pkg/a.py": "c = 1\n", "pkg/b.py": "d = 1\n"}, edited: texts{"pkg/a.py": ""}}.as(extra, "untracked", "pkg/a.py (untracked in the checkout), pkg/b.py"),
		c{built: texts{"pkg/_v.py": "v = '1.2.3'\n"}, committed: scm}.as(extra, "declared"),
		c{built: texts{"pkg/_v.py": "exec(v)\n"}, committed: scm}.as(extra, "declared, with code", "pkg/_v.py"),
		c{built: texts{"pkg/LICENSE": "text"}, committed: texts{"COPYING": "text"}}.as(extra, "copied"),

		c{committed: texts{"pkg/page.html": "<p>"}}.as("source-missing", "template", "pkg/page.html"),
		c{committed: texts{"pkg/tests/a.py": "1", "pkg/a.c": "2", "pkg/_vendor/a.pyi": "3"}}.as("source-missing", "tests, C and vendored stubs"),
	}
}

func TestSourceResult(t *testing.T) {
	c := sourceCase{
		built:     texts{"pkg/core.py": "b = 2\n", "pkg/_version.py": "v = 1\n", "pkg/new.txt": "x"},
		committed: texts{"demo/__init__.py": absentFile, "demo/core.py": absentFile},
	}.as("", "")
	in := c.input(t)
	own := len(sourceMembers(in.Archives[0])) - 4
	want := sourcetree.Result{Compared: true, Same: 1, Generated: 1, Differing: 1, Unknown: 1 + own}
	if got := Run(in).Source; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
