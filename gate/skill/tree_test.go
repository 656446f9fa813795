//go:build unix

package skill_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// sh runs a script in dir, and returns what it prints.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command(need.Program(t, "sh"), "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

// folder returns a folder named demo, filled by a script.
func folder(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	sh(t, dir, "mkdir demo; cd demo; "+script)
	return filepath.Join(dir, "demo")
}

func read(t *testing.T, dir string) *skill.Tree {
	t.Helper()
	tree, err := skill.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

const awkward = `mkdir -p a/__pycache__ .git empty; echo 1 >a/b; echo 2 >a.b; echo 3 >'é "x'; echo 4 >./-; : >B
	echo 5 >a/__pycache__/b.pyc; echo 6 >.DS_Store; echo 7 >.git/x; ln -s a alias; ln -s ../a.b a/link; chmod 600 a/b`

func TestDigestAgreesWithTheDocumentedCommand(t *testing.T) {
	need.Program(t, "sha256sum")
	doc, err := os.ReadFile("../../docs/helpers.md")
	if err != nil {
		t.Fatal(err)
	}
	_, command, _ := strings.Cut(string(doc), "\nfind -L")
	command, _, _ = strings.Cut(command, "```")
	dir := folder(t, awkward)
	if got, want := read(t, dir).Digest(), "tree1:"+sh(t, dir, "find -L"+command)[:64]; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWriteGivesTheBytesThatWereHashed(t *testing.T) {
	dir, out := folder(t, awkward), filepath.Join(t.TempDir(), "copy")
	tree := read(t, dir)
	sh(t, dir, "echo later >a/b")
	if err := tree.Write(out); err != nil {
		t.Fatal(err)
	}
	if read(t, out).Digest() != tree.Digest() || len(tree.Files()) != 8 {
		t.Errorf("the copy differs, or the files are wrong: %v", tree.Files())
	}
	if odd := sh(t, out, "find . ! -perm 755 -o -type l -o -name __pycache__ -o -name '.?*'"); odd != "" {
		t.Errorf("excluded files, links or wrong modes: %s", odd)
	}
	if tree.Write(out) == nil {
		t.Error("Write replaced a file")
	}
}

func TestReadRefuses(t *testing.T) {
	for script, want := range map[string]string{
		"echo >../x; ln -s ../x a":                  "a is a link out of the skill",
		"echo >../x; ln -s ../x b; ln -s b a":       "a is a link out of the skill",
		`echo >x; ln -s "$PWD/x" a`:                 "absolute path",
		"ln -s x a":                                 "a is a broken link",
		"ln -s a a":                                 "loop",
		"mkdir d; ln -s .. d/a":                     "loop",
		"mkdir .git; echo >.git/x; ln -s .git/x a":  "excluded",
		"mkfifo a":                                  "a is a pipe",
		"echo >'a\nb'":                              "rename it",
		"dd if=/dev/null of=a bs=1 seek=2000000000": "limit of 128MiB",
		"seq 10001 | xargs touch":                   "limit of 10000",
		"echo >.DS_Store":                           "no files",
		"cd ..; rmdir demo":                         "no such folder",
	} {
		if _, err := skill.Read(folder(t, script)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	dir := folder(t, "echo >x")
	if got := read(t, dir).Warnings(); len(got) != 1 || !strings.Contains(got[0], "no SKILL.md") {
		t.Errorf("got %q", got)
	}
	for text, want := range map[string]string{
		"\ufeff---\r\nname: demo\r\ndescription: d\r\nmetadata: {a: b}\r\n---\r\n": "",
		"---\na: " + strings.Repeat("[", 9000) + "\n---":                           "too many",
		"# Demo":                                           "does not start",
		"---\nname: demo":                                  "no closing",
		"---\nname: demo\n---":                             "description is required",
		"---\nname: [\n---":                                "not a valid YAML",
		"---\nname: Demo\ndescription: d\n---":             "lower-case",
		"---\nname: other\ndescription: d\n---":            `the folder is "demo"`,
		"---\nname: demo\ndescription: d\nversion: 1\n---": "not a field",
		"---\nname: demo\ndescription: " + strings.Repeat("é", 1025) + "\n---": "longer than 1024",
	} {
		if err := os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := read(t, dir).Warnings(); len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%.60q: got %q, want %q", text, got, want)
		}
	}
}

func TestBuiltin(t *testing.T) {
	tree, step, err := skill.Builtin("release-manifest")
	if err != nil {
		t.Fatal(err)
	}
	if tree.Digest() != read(t, "../../skills/release-manifest").Digest() {
		t.Error("the embedded skill differs from its folder")
	}
	if len(tree.Warnings()) > 0 || !slices.Equal(step.Placeholders(), []string{"dist", "manifest", "skill"}) {
		t.Errorf("got %q, %+v", tree.Warnings(), step)
	}
	if _, _, err := skill.Builtin("."); err == nil || !strings.Contains(err.Error(), "known: install, release-manifest") {
		t.Errorf("got %v", err)
	}
}

func TestIgnored(t *testing.T) {
	need.Program(t, "git")
	dir := folder(t, "mkdir lib __pycache__; touch a.log kept.log new.py lib/é __pycache__/x.log; ln -s lib link.log")
	check := func(want ...string) {
		t.Helper()
		if got, err := skill.Ignored(t.Context(), dir, read(t, dir)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	check()
	sh(t, dir, `cd ..; git init -q; printf '*.log\nlib/\n' >.gitignore; git add -f demo/kept.log`)
	check("a.log", "lib/é", "link.log/é")
	sh(t, dir, "git rm -qf kept.log; echo demo/ >../.gitignore")
	check("a.log", "lib/é", "link.log/é", "new.py")
}

func TestRelativeSkillFromALinkedFolder(t *testing.T) {
	need.Program(t, "git")
	dir := folder(t, "git init -q; mkdir here sk; echo x >sk/a; echo a >.gitignore; ln -s demo/here ../link")
	t.Chdir(filepath.Join(dir, "..", "link"))
	ignored, err := skill.Ignored(t.Context(), "../sk", read(t, "../sk"))
	if err != nil || !slices.Equal(ignored, []string{"a"}) {
		t.Errorf("ignored are %q, %v", ignored, err)
	}
}
