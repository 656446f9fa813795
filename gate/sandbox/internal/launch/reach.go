//go:build linux && (amd64 || arm64)

package launch

import (
	"errors"
	"runtime"

	"golang.org/x/sys/unix"
)

// checkReach refuses a scratch folder that the gate reaches only by a capability,
// as root does below another user's private folder. The command has none.
func checkReach(work string) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // capabilities belong to a thread
		header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
		var held [2]unix.CapUserData
		var err error
		if unix.Capget(&header, &held[0]) != nil || held[0].Effective == 0 {
			runtime.UnlockOSThread()
			result <- nil
			return
		}
		none := held
		none[0].Effective, none[1].Effective = 0, 0
		if unix.Capset(&header, &none[0]) == nil {
			err = unix.Stat(work, new(unix.Stat_t))
		}
		if unix.Capset(&header, &held[0]) == nil { // or else the thread ends with this goroutine
			runtime.UnlockOSThread()
		}
		result <- err
	}()
	if errors.Is(<-result, unix.EACCES) {
		return errors.New("the sandbox's user has none of root's rights, and cannot reach the temporary folder (TMPDIR): " +
			"a folder on its path is closed to others; set TMPDIR to a folder such as /tmp")
	}
	return nil
}
