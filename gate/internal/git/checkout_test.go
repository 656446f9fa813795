//go:build unix

package git

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/sourcetree"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// shell runs a script in dir, and returns what it printed.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	need.Program(t, "git")
	cmd := exec.Command("sh", "-ec", `save() { git add -A; git commit -qm x; }; `+script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.org", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.org")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func load(t *testing.T, top, claimed, tag string) *Checkout {
	return Open(t.Context(), top, claimed, tag).Load()
}

func readAll(c *Checkout, each func(sourcetree.Blob, []byte)) error {
	blobs, err := c.Measure(c.Tree.Files)
	if err != nil {
		return err
	}
	return c.Blobs(slices.DeleteFunc(blobs, func(f sourcetree.Blob) bool { return f.Unknown != "" }), each)
}

// wantFiles compares each path's content, or "?" where it is unknown.
func wantFiles(t *testing.T, c *Checkout, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, f := range c.Tree.Files {
		got[f.Path] = "?"
	}
	err := readAll(c, func(f sourcetree.Blob, data []byte) { got[f.Path] = strings.TrimSpace(string(data)) })
	if err != nil || c.Err() != nil || !maps.Equal(got, want) {
		t.Errorf("got %v (%q, %v), want %v", got, c.Tree.NotCompared, c.Err(), want)
	}
}

func TestLoadChoosesTheCommit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		dir := t.TempDir()
		ids := strings.Fields(shell(t, dir, `git init -q --object-format=`+format+`
			echo 1 >a; save; echo 2 >a; save; git tag -am v v2; echo 3 >a; save; git branch v3; echo dirty >a; git rev-list --reverse HEAD`))
		for _, c := range []struct {
			claimed, tag, content, tagCommit string
			isClaimed                        bool
		}{
			{ids[0], "v2", "1", ids[1], true},
			{"", "v2", "2", ids[1], true},
			{"", "v3", "3", "", false},
			{"", "v2~1", "3", "", false},
			{"", "", "3", "", false},
		} {
			got := load(t, dir, c.claimed, c.tag)
			wantFiles(t, got, map[string]string{"a": c.content})
			if tree := got.Tree; tree.Claimed != c.isClaimed || tree.TagCommit != c.tagCommit || tree.Format.ID([]byte(c.content+"\n")) != tree.Files[0].ID {
				t.Errorf("%s, %+v: got %+v", format, c, tree)
			}
		}
	}
}

func TestLinksAndSubmodules(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, `git init -q lib; cd lib; echo lib >l; ln -s l k; save; cd ..; git init -q top; cd top
		mkdir d; echo a >d/a; ln -s ../d/a d/b; ln -s d e; ln -s e/b f; ln -s sub/l g
		ln -s .. d/up; ln -s /etc/hostname abs; ln -s ../lib/l out; ln -s self self; ln -s nothing broken
		git submodule -q add ../lib sub; git submodule -q add ../lib gone; rm .gitmodules; save; rm -rf gone
		cd sub; echo later >l; save`)
	c := load(t, filepath.Join(dir, "top"), "", "")
	wantFiles(t, c, map[string]string{
		"d/a": "a", "d/b": "a", "e/a": "a", "e/b": "a", "f": "a", "g": "lib", "sub/l": "lib", "sub/k": "lib",
		"d/up": "?", "e/up": "?", "abs": "?", "out": "?", "self": "?", "broken": "?", "gone": "?",
	})
	if why := c.Tree.UnknownAt("gone/l"); !strings.Contains(why, "not checked out") {
		t.Errorf("gone/l: %q", why)
	}
	if got, want := c.CommitWith("g", sourcetree.SHA1.ID([]byte("later\n"))), shell(t, dir, "git -C top/sub rev-parse HEAD"); got != want {
		t.Errorf("the later content is in %q, want %q", got, want)
	}
	if data, ok := c.Working("out"); ok {
		t.Errorf("read %q from outside the checkout", data)
	}
}

func TestClones(t *testing.T) {
	dir := t.TempDir()
	first := shell(t, dir, `git init -q o; cd o; git config uploadpack.allowFilter true; mkdir d; echo 1 >a; echo b >d/b; save
		git rev-parse HEAD; echo 2 >a; save; git worktree add -q ../worktree; cd ..
		git clone -q --depth 1 "file://$PWD/o" shallow; git clone -q --filter=blob:none --sparse "file://$PWD/o" partial`)
	for clone, b := range map[string]string{"worktree": "b", "shallow": "b", "partial": "?"} {
		wantFiles(t, load(t, filepath.Join(dir, clone), "", ""), map[string]string{"a": "2", "d/b": b})
	}
	if c := load(t, filepath.Join(dir, "shallow"), first, ""); !strings.Contains(c.Tree.NotCompared, "lacks the commit") || c.Err() != nil {
		t.Errorf("got %+v, %v", c.Tree, c.Err())
	}
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	wantFiles(t, load(t, filepath.Join(dir, "shallow"), "", ""), map[string]string{"a": "2", "d/b": "b"})
}

func TestEvidenceRunsNothingOfTheRepository(t *testing.T) {
	dir := t.TempDir()
	head := shell(t, dir, `git init -q; echo 1 >a; echo '*.log' >.gitignore; echo '* filter=x diff=x' >.gitattributes; save; git tag v1
		echo 2 >a; save; git rev-parse HEAD; git replace $(git rev-parse v1:a HEAD:a); git config core.useReplaceRefs true
		echo dirty >a; touch new ':(odd' x.log; mkdir d; touch d/f; ln -s d linked
		printf '#!/bin/sh\ntouch "%s/marker"\n' "$PWD" >.git/run; chmod +x .git/run
		for hook in post-index-change reference-transaction; do mkdir -p .git/hooks; cp .git/run .git/hooks/$hook; done
		for key in core.fsmonitor core.pager filter.x.clean filter.x.smudge diff.x.textconv; do git config $key "$PWD/.git/run"; done`)
	c := load(t, dir, "", "v1")
	wantFiles(t, c, map[string]string{"a": "1", ".gitignore": "*.log", ".gitattributes": "* filter=x diff=x"})
	status := c.Status([]string{"a", "linked/f", "new", ":(odd", "x.log", "absent", "../x", "d"})
	if got, want := fmt.Sprint(status), "map[:(odd:untracked new:untracked x.log:ignored]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if data, _ := c.Working("a"); string(data) != "dirty\n" {
		t.Errorf("the working copy is %q", data)
	}
	for content, want := range map[string]string{"2\n": head, "dirty\n": ""} {
		if got := c.CommitWith("a", sourcetree.SHA1.ID([]byte(content))); got != want {
			t.Errorf("%q is in %q, want %q", content, got, want)
		}
	}
	shell(t, dir, "test ! -e marker; git status >/dev/null 2>&1 || true; test -e marker") // git itself does run it
}

func TestDamageIsAnError(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, `git init -q; echo 1 >a; echo 2 >b; save`)
	const object = `object() { git rev-parse HEAD:$1 | sed 's|^..|.git/objects/&/|'; }; `
	for _, damage := range []string{`cp -f $(object b) $(object a)`, `rm -f $(object a)`} {
		c := load(t, dir, "", "")
		shell(t, dir, object+damage)
		if err := readAll(c, func(sourcetree.Blob, []byte) {}); err == nil || c.Err() == nil {
			t.Errorf("%s: got %v and %v", damage, err, c.Err())
		}
	}
	shell(t, dir, object+`rm -f $(object "")`) // the tree
	if c := load(t, dir, "", ""); c.Err() == nil || c.Tree.NotCompared == "" {
		t.Errorf("got %+v", c.Tree)
	}
}

func FuzzParseListing(f *testing.F) {
	f.Add("100644 blob " + strings.Repeat("a", 40) + "\td/a\x00")
	f.Fuzz(func(t *testing.T, listing string) {
		files, err := parseListing(listing, "")
		if err == nil && len(files) != strings.Count(listing, "\x00") {
			t.Errorf("%d files in %q", len(files), listing)
		}
	})
}
