//go:build unix

package action

import (
	"strings"
	"testing"
)

func TestAReleaseHasTheNoticesOfWhatItLinks(t *testing.T) {
	j := releaseJob(t)
	write(t, j.source, files{
		"go.mod":                 read(j.source)["go.mod"] + "require example.com/lib v1.0.0\nreplace example.com/lib => ./internal/lib\n",
		"cmd/skillgate/lib.go":   "package main\nimport _ \"example.com/lib\"\n",
		"internal/lib/go.mod":    "module example.com/lib\n",
		"internal/lib/source.go": "package lib\n",
	})
	j.env["OUT"] = t.TempDir()
	if log := j.shell(`if .ci/release/build.sh v1.2.3 "$OUT"; then exit 1; fi`); !strings.Contains(log, "has no licence file") || len(read(j.env["OUT"])) > 0 {
		t.Errorf("with no licence: %s", log)
	}
	write(t, j.source, files{"internal/lib/LICENSE": "The terms of lib."})
	j.release()
	if text := j.shell(`tar -xzOf "$OUT"/*.tar.gz THIRD_PARTY_NOTICES.txt`); !strings.Contains(text, "The terms of lib.") || !strings.Contains(text, "The Go Authors") {
		t.Errorf("the notices: %s", text)
	}
}
