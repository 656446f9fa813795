package proctree

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

func TestDescendantsInAnySession(t *testing.T) {
	for _, ownSession := range []bool{false, true} {
		// The inner shell waits for its input to end.
		cmd := exec.Command("sh", "-c", `sh -c 'echo; read line'; :`)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: ownSession}
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := stdout.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		outer := cmd.Process.Pid
		inner, err := Descendants(outer)
		if err != nil || len(inner) != 1 || inner[0].Parent != outer {
			t.Errorf("own session %v: below the shell are %+v, %v", ownSession, inner, err)
		}
		if all, err := Descendants(os.Getpid()); !slices.ContainsFunc(all, func(p Process) bool { return p.Parent == outer }) {
			t.Errorf("own session %v: below the test are %+v, %v", ownSession, all, err)
		}
		stdin.Close()
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
	}
}
