package main

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

func TestInitDefaultsToItsOwnCommit(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	info := &debug.BuildInfo{Main: debug.Module{Path: "github.com/example/gate"}}
	if got := ownAction(info); got != "" {
		t.Errorf("with no revision: %q", got)
	}
	info.Settings = []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: commit}}
	if got := ownAction(info); got != "example/gate@"+commit {
		t.Errorf("got %q", got)
	}
}

func TestInitFollowsNoLinkOutOfTheRepository(t *testing.T) {
	u, outside := newUser(t), t.TempDir()
	if err := os.Symlink(outside, u.path(".github")); err != nil {
		t.Fatal(err)
	}
	mustContain(t, u.run(2, "init"), ".github")
	if left, _ := os.ReadDir(outside); len(left) > 0 {
		t.Errorf("init wrote %v", left)
	}
	u.absent("skillgate.yml")
}
