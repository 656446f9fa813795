//go:build linux && (amd64 || arm64)

package launch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
)

// bubblewrapCommand returns the command that has bubblewrap build the sandbox
// and run this binary in it. The caller closes its ExtraFiles.
func bubblewrapCommand(plan *child.Plan, control *os.File) (*exec.Cmd, error) {
	// As a descriptor, the binary needs no place among the sandbox's files.
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	return &exec.Cmd{
		Path:       plan.Bubblewrap,
		Args:       slices.Concat([]string{"bwrap"}, namespaceArgs(plan), mountArgs(plan), []string{"--", child.Self, child.Name}),
		ExtraFiles: []*os.File{control, self}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}, nil
}

func namespaceArgs(plan *child.Plan) []string {
	uid, gid := insideIDs()
	args := []string{
		"--unshare-user", "--uid", strconv.Itoa(uid), "--gid", strconv.Itoa(gid), "--cap-drop", "ALL",
		"--unshare-ipc", "--unshare-uts", "--hostname", "sandbox", "--unshare-cgroup-try",
		// Only with --as-pid-1 does bubblewrap wait until the namespace is empty.
		"--unshare-pid", "--as-pid-1", "--new-session", "--die-with-parent",
	}
	if !plan.Filter.Network || plan.Loopback {
		args = append(args, "--unshare-net") // bubblewrap brings its loopback up
	}
	return args
}

// mountArgs makes every link before it mounts a share, so that none is made on the host.
func mountArgs(plan *child.Plan) []string {
	args := []string{
		"--proc", "/proc", "--remount-ro", "/proc", "--dir", "/tmp", "--dir", "/dev",
		"--perms", "0700", "--size", strconv.FormatUint(plan.SharedMemory, 10), "--tmpfs", "/dev/shm",
	}
	links := plan.AllLinks()
	for _, name := range slices.Sorted(maps.Keys(links)) {
		args = append(args, "--symlink", links[name], name)
	}
	bind := map[child.Access]string{child.ReadOnly: "--ro-bind", child.Writable: "--bind", child.Device: "--dev-bind"}
	for _, share := range plan.Shares {
		args = append(args, bind[share.Access], share.Host, share.Inside)
	}
	return append(args, "--remount-ro", "/", "--chdir", "/")
}

// bubblewrapFailure explains why the child never started. All that is on
// stderr is then bubblewrap's own.
func (l Launcher) bubblewrapFailure(stderr []byte, waitErr error) error {
	message, _, _ := strings.Cut(strings.TrimSpace(string(stderr)), "\n")
	why := "bubblewrap did not start the sandbox"
	if message != "" {
		why += fmt.Sprintf(": %.300s", strings.TrimSuffix(strings.TrimPrefix(message, "bwrap: "), "."))
	} else if waitErr != nil {
		why += ": " + waitErr.Error()
	}
	if strings.Contains(message, " source ") { // a share is at fault, and would be in any back end
		return errors.New(why)
	}
	return l.unsupported(why)
}
