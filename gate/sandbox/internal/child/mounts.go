//go:build linux && (amd64 || arm64)

package child

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// enterNamespaces replaces the root with one that holds only the shares,
// unless bubblewrap has done that.
func (p *Plan) enterNamespaces() error {
	if os.Getpid() != 1 {
		return errors.New("the sandbox has no namespaces of its own")
	}
	if p.Bubblewrap != "" {
		return protectInit()
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return unsupported("mounting in a user namespace", err)
	}
	// The new root covers the scratch folder, so every share is copied first.
	trees := make([]int, len(p.Shares))
	for i, share := range p.Shares {
		var err error
		if trees[i], err = copyTree(share); err != nil {
			return err
		}
	}
	root := p.Shares[0].Host
	if err := unix.Mount("tmpfs", root, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return unsupported("mounting a root", err)
	}
	if err := unix.Chdir(root); err != nil {
		return err
	}
	if err := p.mountKernelFolders(); err != nil {
		return err
	}
	if err := p.fillRoot(trees); err != nil {
		return err
	}
	if err := pivot(); err != nil {
		return unsupported("changing the root", err)
	}
	if err := unix.Sethostname([]byte("sandbox")); err != nil {
		return unsupported("naming the host", err)
	}
	if p.Loopback {
		if err := raiseLoopback(); err != nil {
			return unsupported("bringing up the loopback interface", err)
		}
	}
	return protectInit()
}

// raiseLoopback brings up the namespace's interface, to which the kernel then
// gives 127.0.0.1 and, if it has IPv6, ::1.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeFD(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// copyTree returns a detached mount of a share and of the mounts below it.
func copyTree(share Share) (int, error) {
	tree, err := unix.OpenTree(unix.AT_FDCWD, share.Host, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return -1, fmt.Errorf("sharing %s: %w", share.Host, err)
	} else if err != nil {
		return -1, unsupported("copying a mount", err)
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID}
	if share.Access != Writable { // a device can be written even so, but its mode cannot
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if share.Access != Device {
		attr.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	return tree, unsupported("restricting a mount", unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr))
}

func (p *Plan) mountKernelFolders() error {
	if err := errors.Join(os.Mkdir("proc", 0o755), os.MkdirAll("dev/shm", 0o755), os.Mkdir("tmp", 0o755)); err != nil {
		return unsupported("making folders in a user namespace", err)
	}
	// Read-only, because real root could otherwise write the machine's settings.
	const plain = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	if err := unix.Mount("proc", "proc", "proc", plain|unix.MS_RDONLY, ""); err != nil {
		return unsupported("mounting /proc, which fails where the host's is partly masked", err)
	}
	size := fmt.Sprintf("mode=700,size=%d,nr_inodes=16384", p.SharedMemory)
	return unsupported("mounting /dev/shm", unix.Mount("tmpfs", "dev/shm", "tmpfs", plain, size))
}

// fillRoot builds the new root in the working directory. It makes every name before it
// mounts a share, so that it cannot create a file on the host.
func (p *Plan) fillRoot(trees []int) error {
	links, made := p.AllLinks(), folders{}
	var err error
	for i, share := range p.Shares {
		err = errors.Join(err, made.mountPoint("."+share.Inside, isFolder(trees[i])))
	}
	names := slices.Sorted(maps.Keys(links))
	for _, name := range names {
		err = errors.Join(err, made.add(path.Dir("."+name)))
	}
	for _, name := range names {
		err = errors.Join(err, os.Symlink(links[name], "."+name))
	}
	if err != nil {
		return fmt.Errorf("laying out the sandbox: %w", err)
	}

	for i, share := range p.Shares {
		if err := unix.MoveMount(trees[i], "", unix.AT_FDCWD, "."+share.Inside, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
			return unsupported("mounting "+share.Inside, err)
		}
		closeFD(trees[i])
	}
	return nil
}

// folders are those already made in the new root. A root has dozens of names, so
// each is made in one call where it can be.
type folders map[string]bool

func (made folders) add(name string) error {
	if !made[name] && unix.Mkdir(name, 0o755) != nil {
		if err := os.MkdirAll(name, 0o755); err != nil {
			return err
		}
	}
	made[name] = true
	return nil
}

func (made folders) mountPoint(name string, folder bool) error {
	if folder {
		return made.add(name)
	}
	if err := made.add(path.Dir(name)); err != nil || unix.Mknod(name, unix.S_IFREG|0o644, 0) == nil {
		return err
	}
	return os.WriteFile(name, nil, 0o644)
}

// pivot makes the working directory the root, read-only, and drops the old one.
func pivot() error {
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// protectInit protects this process from the command, which can see it. The first
// process of a namespace gets only the signals that it handles, and Go handles
// nearly all, by exiting.
func protectInit() error {
	var byDefault [4]uint64
	for sig := uintptr(1); sig <= lastSignal; sig++ {
		if sig != uintptr(unix.SIGURG) { // the Go scheduler's
			_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, sig, uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0)
		}
	}
	return unsupported("hiding the first process", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}
