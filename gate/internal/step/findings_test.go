package step

import (
	"testing"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/sandbox"
)

func TestPlace(t *testing.T) {
	r := &run{inside: sandbox.Dirs{Work: "/w", Out: "/o", Volumes: map[string]string{"source": "/s", "dist": "/d", "unpacked": "/u"}}}
	for _, c := range []struct{ cwd, file, member, want string }{
		{"", "./a/b.md", "", "a/b.md|"},
		{"", "/s/a/b.md", "", "a/b.md|"},
		{"", "/w/NEWS", "", "NEWS|"},
		{"", "/d/x.whl", "x/y.py", "x.whl|x/y.py"},
		{"", "/u/x.whl/x/y.py", "", "x.whl|x/y.py"},
		{"{source}/a", "../b.md", "", "b.md|"},
		{"{source}", "../b.md", "", "|"},
		{"", "x.whl", "../y", "x.whl|"},
		{"", "a/../../b", "", "|"},
		{"", "/secret/a", "", "|"},
		{"", `..\a`, "", "|"},
		{"", "C:/a", "", "|"},
		{"", "file:///s/a%20b.md", "", "a b.md|"},
		{"", "https://example.org/a", "", "|"},
	} {
		if file, member := r.place(&plan.Step{Step: config.Step{Cwd: c.cwd}}, c.file, c.member); file+"|"+member != c.want {
			t.Errorf("%+v: got %s|%s", c, file, member)
		}
	}
}

func TestHeadline(t *testing.T) {
	for said, want := range map[string]string{
		"Traceback:\nValueError: bad\n": "ValueError: bad",
		"/usr/bin/ls: no such file\n":   "ls: no such file",
		"/s/a.js:1\nthrow new Error('bad')\n^\n\nError: bad\n    at main (/s/a.js:1:7)\n\nNode.js v20.1.0\n":      "Error: bad",
		"node:fs:1\n  open(\n  ^\n\nError: ENOENT: gone\n    at open {\n  code: 'ENOENT'\n}\n\nNode.js v20.1.0\n": "Error: ENOENT: gone",
		"/s/a.js:1\nthrow 'plain'\n^\nplain\n(Use `node --trace-uncaught ...`)\n\nNode.js v20.1.0\n":              "plain",
		"TypeError: logged\n    at main (/s/a.js:1:7)\n":                                                          "TypeError: logged",
	} {
		if got := headline([]byte(said)); got != want {
			t.Errorf("%q: got %q, want %q", said, got, want)
		}
	}
}
