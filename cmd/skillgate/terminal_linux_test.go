package main

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// runInTerminal is run, with a new terminal for input on which answer has been typed.
func (u *user) runInTerminal(answer string, code int, args ...string) string {
	u.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		need.Missing(u.t, "there are no pseudo-terminals: %v", err)
	}
	defer keyboard.Close()
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err != nil {
		u.t.Fatal(err)
	}
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		u.t.Fatal(err)
	}
	defer terminal.Close()
	fmt.Fprintln(keyboard, answer)
	cmd := u.command(args...)
	cmd.Stdin = terminal
	return u.ended(cmd, cmd.Run(), code)
}

func TestOnlyAYesInTheTerminalApproves(t *testing.T) {
	t.Parallel()
	u := learner(t, "")
	for _, answer := range []string{"", "n", "yes, but"} {
		mustContain(t, u.runInTerminal(answer, 1, "lock"), "not approved", "is unchanged")
		u.absent("skillgate.lock")
		mustContain(t, u.runInTerminal(answer, 1, "learn", "probe", "--tests"), "not approved: nothing ran")
		u.absent("skillgate.learn.yml")
	}
	mustContain(t, u.runInTerminal("Y", 0, "lock"), "wrote")
}
