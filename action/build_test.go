//go:build unix

package action

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// unpinned returns this folder without the pins of a release, which no test may download.
func unpinned() files {
	tree := read(".")
	delete(tree, "pins.txt")
	return tree
}

// program returns a stand-in for skillgate's source, which runs a statement in the gate's step only.
func program(statement string) string {
	return "package main\n\nimport \"os\"\n\nvar releaseVersion string\n\nfunc main() { if os.Args[2] == \"run\" { " + statement + " } }\n"
}

// sourceJob returns a job with no Go in PATH, whose copy of the action has a
// small program in place of skillgate. It also returns the folder of a real Go.
func sourceJob(t *testing.T) (j *job, goBin string) {
	t.Helper()
	settings := lines(string(must(exec.Command(need.Program(t, "go"), "env", "GOROOT", "GOCACHE").Output())))
	j = newJob(t)
	j.source = t.TempDir()
	write(t, j.source+"/action", unpinned())
	write(t, j.source, files{
		"go.mod":                "module example.com/small\n\ngo 1.22.0\n",
		"cmd/skillgate/main.go": program(`println("built and run")`),
	})
	bin := t.TempDir()
	for _, name := range strings.Fields("bash cat cksum mkdir mktemp mv sed tr") {
		if err := os.Symlink(need.Program(t, name), filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	j.env = map[string]string{"PATH": bin, "HOME": t.TempDir(), "GOCACHE": settings[1], "GOPROXY": "off"}
	// Telemetry would go on writing to HOME after the build has ended.
	write(t, j.env["HOME"], files{".config/go/telemetry/mode": "off", "Library/Application Support/go/telemetry/mode": "off"})
	j.setupGo = func(string) { t.Fatal("setup-go ran") }
	return j, filepath.Join(settings[0], "bin")
}

func TestBuildIgnoresTheCallersSettingsAndRunsOnce(t *testing.T) {
	j, goBin := sourceJob(t)
	write(t, j.workspace, files{"go.work": "broken", "goenv": "GOFLAGS=-broken\nGOARCH=mips\n"})
	for name, value := range map[string]string{
		"PATH": j.env["PATH"] + ":" + goBin, "GOWORK": j.workspace + "/go.work", "GOENV": j.workspace + "/goenv",
		"GOFLAGS": "-mod=vendor", "GOOS": "windows", "GOROOT": j.workspace, "GOTOOLCHAIN": "go1.21.0", "CGO_ENABLED": "1",
	} {
		j.env[name] = value
	}
	path := j.env["PATH"]
	equal(t, "log", j.use(inputs{"binary": ""}).log, "built and run\n")
	equal(t, "the caller's Go", j.env["PATH"]+" "+j.env["GOTOOLCHAIN"], path+" go1.21.0")

	write(t, j.source, files{"cmd/skillgate/main.go": "broken"})
	equal(t, "log of a second use", j.use(inputs{"binary": ""}).log, "built and run\n")
}

func TestBuildSkipsAnOldGoForOneInTheToolCache(t *testing.T) {
	j, goBin := sourceJob(t)
	j.env["RUNNER_TOOL_CACHE"] = t.TempDir()
	write(t, j.env["PATH"], files{"go": "#!/bin/sh\n[ \"$1\" = env ] && echo local\n"})
	write(t, j.env["RUNNER_TOOL_CACHE"], files{
		"go/1.19.0/x64/bin/go": "#!/bin/sh\necho\n",
		"go/1.99.0/x64/bin/go": "#!/bin/sh\nexec '" + goBin + "/go' \"$@\"\n",
	})
	equal(t, "log", j.use(inputs{"binary": ""}).log, "built and run\n")
}

func TestSetupGoIsUndone(t *testing.T) {
	j, goBin := sourceJob(t)
	j.env["PATH"] += ":/second"
	j.env["RUNNER_TOOL_CACHE"] = t.TempDir()
	path := j.env["PATH"]
	j.setupGo = func(version string) {
		equal(t, "version", version, "1.22.0")
		j.env["PATH"], j.env["GOTOOLCHAIN"] = goBin+":"+path, "local"
	}
	equal(t, "log", j.use(inputs{"binary": ""}).log, "::remove-matcher owner=go::\nbuilt and run\n")
	if !strings.HasPrefix(j.env["PATH"], path+":") || j.env["GOTOOLCHAIN"] != "" {
		t.Errorf("the caller is left with %q", j.env)
	}
}

func TestAFailedBuildFailsTheAction(t *testing.T) {
	j, goBin := sourceJob(t)
	j.env["PATH"] += ":" + goBin
	write(t, j.source, files{"cmd/skillgate/main.go": "broken"})
	if r := j.use(inputs{"binary": ""}); r.exit != 3 || !strings.Contains(r.log, "could not be built") {
		t.Errorf("exit %d:\n%s", r.exit, r.log)
	}
}

func TestAnOldGoThatCannotFetchItsToolchainFallsBackToSetupGo(t *testing.T) {
	j, goBin := sourceJob(t)
	j.env["RUNNER_TOOL_CACHE"] = t.TempDir()
	write(t, j.env["PATH"], files{"go": "#!/bin/sh\n[ \"$1\" = env ] && echo local\n"})
	j.setupGo = func(string) { j.env["PATH"] = goBin + ":" + j.env["PATH"] }
	equal(t, "log", j.use(inputs{"binary": ""}).log, "::remove-matcher owner=go::\nbuilt and run\n")
}

func TestABinaryThatCannotRunTheActionIsNamed(t *testing.T) {
	j := newJob(t)
	write(t, j.workspace, files{"old": "#!/bin/sh\necho unexpected argument action >&2\nexit 2\n", "foreign": "\x7fELF\x00"})
	j.use(inputs{"binary": "old"}).refused(t, "too old for this action")
	j.use(inputs{"binary": "foreign"}).refused(t, "does not run as skillgate here")
}
