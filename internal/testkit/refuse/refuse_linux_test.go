package refuse_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/internal/testkit/need"
	"github.com/skillgate/skillgate/internal/testkit/refuse"
)

func TestMain(m *testing.M) {
	refuse.Init()
	testscript.Main(m, map[string]func(){"refuse": refuse.Main, "features": features})
}

// features prints what the kernel says to each feature.
func features() {
	child := exec.Command("true")
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
	_, _, landlock := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	// No folder has an empty name, so this mounts nothing: unrefused, it is ENOENT.
	mount := unix.Mount("", "", "", 0, "")
	fmt.Printf("fork=%s userns=%s mount=%s landlock=%s\n", name(exec.Command("true").Run()), name(child.Run()), name(mount), name(landlock))
}

func name(err error) string {
	var errno syscall.Errno
	if errors.As(err, &errno) && errno != 0 {
		return unix.ErrnoName(errno)
	}
	return "ok"
}

func TestEachFeatureIsRefusedAlone(t *testing.T) {
	const free = "fork=ok userns=ok mount=ENOENT landlock=ok\n"
	if out, err := exec.Command("features").Output(); string(out) != free {
		need.Missing(t, "this machine refuses a feature by itself: %s %v", out, err)
	}
	for _, c := range []struct {
		what       refuse.Feature
		list, want string
	}{
		{refuse.UserNS, "userns", "fork=ok userns=EPERM mount=ENOENT landlock=ok\n"},
		{refuse.Mount, "mount", "fork=ok userns=ok mount=EACCES landlock=ok\n"},
		{refuse.Landlock, "landlock", "fork=ok userns=ok mount=ENOENT landlock=ENOSYS\n"},
		{refuse.UserNS | refuse.Landlock, "userns,landlock", "fork=ok userns=EPERM mount=ENOENT landlock=ENOSYS\n"},
	} {
		for _, cmd := range []*exec.Cmd{refuse.Command(c.what, exec.Command("features")), exec.Command("refuse", c.list, "features")} {
			if out, err := cmd.CombinedOutput(); err != nil || string(out) != c.want {
				t.Errorf("%v: %q, %v; want %q", cmd.Args, out, err, c.want)
			}
		}
	}
}

func TestTheCommandIsOtherwiseUnchanged(t *testing.T) {
	cmd := exec.Command("sh", "-c", `echo "$1 $WORD $(cat)"; exit 7`, "sh", "a  b")
	cmd.Env, cmd.Stdin = append(os.Environ(), "WORD=c"), strings.NewReader("d")
	out, _ := refuse.Command(refuse.UserNS, cmd).Output()
	if string(out) != "a  b c d\n" || cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("printed %q, exit %d", out, cmd.ProcessState.ExitCode())
	}
}

func TestBadUsageRunsNothing(t *testing.T) {
	for want, args := range map[string][]string{
		"usage":           {"userns"},
		"unknown feature": {"userns,", "true"},
		"not found":       {"mount", "no-such-program"},
	} {
		cmd := exec.Command("refuse", args...)
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) || cmd.ProcessState.ExitCode() != 125 {
			t.Errorf("%q: printed %q, exit %d", args, out, cmd.ProcessState.ExitCode())
		}
	}
}
