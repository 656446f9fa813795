package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/exec"
	"github.com/skillgate/skillgate/internal/testkit/need"
	"github.com/skillgate/skillgate/internal/testkit/opensandboxtest"
)

func TestExecInAnEnvironmentWithAnImage(t *testing.T) {
	t.Parallel()
	environ, image := need.Docker(t)
	u := newUser(t)
	u.env = append(u.env, environ...)
	u.write("skillgate.yml", fmt.Sprintf("version: 1\nenvironments:\n  only: {image: %q}\n  both: {image: %[1]q, python: .venv/bin/python}\n", image))
	mustContain(t, u.run(0, "exec", "--environment", "only", "--", "python3", "-V"), "Sandbox: docker")
	mustContain(t, u.run(0, "exec", "--environment", "both", "--sandbox", "docker", "--", "python3", "-V"), "Sandbox: docker")
	mustContain(t, u.run(2, "exec", "--environment", "only", "--sandbox", "native", "--", "true"), "only an image")
}

func TestExecOnAServer(t *testing.T) {
	t.Parallel()
	server := opensandboxtest.Start(t, opensandboxtest.Options{OtherUsers: true})
	u := newUser(t)
	u.env = append(u.env, server.Environ()...)
	u.write("src/a", "old")
	u.write("data/d", "new")
	remote := []string{"--sandbox", "opensandbox", "--image", opensandboxtest.Image, "--volume", "d=data"}
	shell := func(script string) string {
		return u.run(0, append([]string{"exec", "--work", "work", "--file", "src", "--write-back", "--shell", script}, remote...)...)
	}
	mustContain(t, shell("cat $VOLUME_D/d | tee kept >src/a"), "updated src/a")
	mustContain(t, shell("cat kept src/a"), "newnew", "Files made: none")
	mustContain(t, u.run(0, append([]string{"doctor"}, remote...)...), "works", "/sandbox/volumes/d")
}

func TestInterruptedExecReportsASandboxThatIsLeft(t *testing.T) {
	t.Parallel()
	for _, stays := range []bool{false, true} {
		server := opensandboxtest.Start(t, opensandboxtest.Options{OtherUsers: true, FailDelete: stays})
		u := newUser(t)
		u.env = append(u.env, server.Environ()...)
		cmd := u.command("exec", "--sandbox", "opensandbox", "--image", opensandboxtest.Image, "--shell", "sleep 600")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); server.Live() == 0 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		output := u.ended(cmd, errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()), exec.ExitSandboxFailed)
		mustContain(t, output, "interrupted")
		if strings.Contains(output, "not confirmed") != stays || (server.Live() != 0) != stays {
			t.Errorf("with FailDelete %v, %d sandboxes are left:\n%s", stays, server.Live(), output)
		}
	}
}
