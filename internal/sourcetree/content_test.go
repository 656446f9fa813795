package sourcetree

import (
	"fmt"
	"strings"
	"testing"
)

func TestSubstituted(t *testing.T) {
	const blob = "v = \"$Format:%H$\" # $Id$\n"
	for data, want := range map[string]bool{
		blob: true,
		"v = \"abc (tag: v1)\" # $Id: " + strings.Repeat("a", 40) + " $\n": true,
		"v = \"\"; run(); \"\" # $Id$\n":                                   false,
		"v = \"abc\" # $Id$\nrun()\n":                                      false,
		"w = \"abc\" # $Id$\n":                                             false,
	} {
		if got := Substituted([]byte(blob), []byte(data)); got != want {
			t.Errorf("%q: got %t", data, got)
		}
	}
}

func TestLFSPointer(t *testing.T) {
	sum := strings.Repeat("a", 64)
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + sum + "\nsize 12\n"
	if got, size, ok := LFSPointer([]byte(pointer)); !ok || got != sum || size != 12 {
		t.Errorf("got %q, %d, %t", got, size, ok)
	}
	if _, _, ok := LFSPointer([]byte(pointer + "run()\n")); ok {
		t.Error("a file with more in it is no pointer")
	}
}

func TestLinksThatMultiplyAreLimited(t *testing.T) {
	files, targets := []File{{Path: "0/f", Mode: Regular}}, map[string]string{}
	for i := range 60 {
		name := fmt.Sprintf("%d/%d", 1+i/2, i%2)
		files, targets[name] = append(files, File{Path: name, Mode: Link}), fmt.Sprint("../", i/2)
	}
	tree := Tree{Files: FollowLinks(files, targets)}
	if f, _ := tree.File("2/0/1/f"); f.Target != "0/f" || len(tree.Files) > 2000 || tree.UnknownAt("9/1/1/1/1/1/f") == "" {
		t.Errorf("got %+v among %d files", f, len(tree.Files))
	}
}
