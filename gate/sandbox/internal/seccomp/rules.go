//go:build linux && (amd64 || arm64)

package seccomp

import "golang.org/x/sys/unix"

// Program returns the filter for a policy.
func Program(p Policy) []unix.SockFilter {
	f := newFilter()
	f.kernel()
	f.descriptors(p)
	f.sockets(p)
	if p.SharedHost || p.Metadata {
		f.metadata()
	}
	if p.SharedHost {
		f.sharedFiles()
		f.sharedProcesses()
	}
	if p.Signals {
		f.on(notify(), unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO)
		// A descriptor can be swapped after a check. Callers fall back on kill.
		f.on(fail(unix.ENOSYS), unix.SYS_PIDFD_SEND_SIGNAL)
	}
	return append(f, allow()...)
}

// kernel refuses the ways into other processes, new namespaces and the parts of
// the kernel that are shared by a whole user or machine.
func (f *filter) kernel() {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	f.on(ifArg(0, namespaces, []uint32{0}, allow(), fail(unix.EPERM)), unix.SYS_CLONE, unix.SYS_UNSHARE)
	// A filter cannot see what these are asked to do. ENOSYS makes callers use the older calls.
	f.on(fail(unix.ENOSYS), unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER)
	f.on(fail(unix.EPERM),
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_KCMP, unix.SYS_PIDFD_GETFD,
		unix.SYS_PROCESS_MADVISE, unix.SYS_PROCESS_MRELEASE, unix.SYS_MIGRATE_PAGES, unix.SYS_MOVE_PAGES,
		unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT, unix.SYS_OPEN_TREE,
		unix.SYS_OPEN_TREE_ATTR, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT,
		unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR, unix.SYS_STATMOUNT, unix.SYS_LISTMOUNT,
		unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_FANOTIFY_INIT, unix.SYS_FILE_SETATTR, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
		unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_ACCT,
		unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD, unix.SYS_KEXEC_FILE_LOAD,
		unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_VHANGUP,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP,
		unix.SYS_SEMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)
}

// descriptors limits what can be done with an open file. Many ioctl requests
// change a file that was opened only for reading, so the harmless ones are listed.
func (f *filter) descriptors(p Policy) {
	const fionread, fionbio, fionclex, fioclex = 0x541b, 0x5421, 0x5450, 0x5451
	f.on(ifArg(1, allBits, []uint32{
		fionread, fionbio, fionclex, fioclex, unix.TCGETS, unix.TCGETS2, unix.TIOCGWINSZ, unix.TIOCOUTQ,
		unix.FS_IOC_GETFLAGS, unix.SIOCGIFINDEX, unix.SIOCGIFNAME,
	}, allow(), fail(unix.ENOTTY)), unix.SYS_IOCTL)

	refused := []uint32{unix.F_SETLEASE, unix.F_SET_RW_HINT}
	if p.Signals {
		refused = append(refused, unix.F_SETOWN, unix.F_SETOWN_EX)
	}
	f.on(ifArg(1, allBits, refused, fail(unix.EPERM), allow()), unix.SYS_FCNTL)
}

// sockets allows no unix datagram socket, not even in a pair: it can send to a
// path without connecting.
func (f *filter) sockets(p Policy) {
	const typeMask = 0xf
	refuse := fail(unix.EACCES)
	local := func(otherwise verdict) verdict {
		stream := ifArg(1, typeMask, []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow(), refuse)
		return ifArg(0, allBits, []uint32{unix.AF_UNIX}, stream, otherwise)
	}
	f.on(local(refuse), unix.SYS_SOCKETPAIR)

	socket := refuse
	if p.Network {
		socket = ifArg(0, allBits, []uint32{unix.AF_INET, unix.AF_INET6}, allow(), refuse)
	}
	if p.UnixSockets {
		socket = local(socket)
		f.on(notify(), unix.SYS_CONNECT)
	}
	f.on(socket, unix.SYS_SOCKET)
}

// metadata covers what an owner can do to a file without opening it.
func (f *filter) metadata() {
	f.on(notify(), unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT)
	// Programs that copy files expect this answer from some file systems.
	f.on(fail(unix.EOPNOTSUPP),
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
		unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_FGETXATTR, unix.SYS_GETXATTRAT,
		unix.SYS_LISTXATTR, unix.SYS_LLISTXATTR, unix.SYS_FLISTXATTR, unix.SYS_LISTXATTRAT)
	f.legacyMetadata()
}

// sharedFiles covers the rest of what Landlock lets a command do to any file it can name.
func (f *filter) sharedFiles() {
	f.on(fail(unix.EPERM), unix.SYS_INOTIFY_ADD_WATCH)
	f.on(sharedMemoryOpen(2), unix.SYS_OPENAT)
	f.sharedMemoryNames()
}

// sharedMemoryOpen picks out, by their flags, the opens that the C library
// makes for sem_open and shm_open, so that nearly all others run at full speed.
func sharedMemoryOpen(flags uint32) verdict {
	return ifArg(flags, unix.O_ACCMODE|unix.O_EXCL|unix.O_NOFOLLOW, []uint32{
		unix.O_RDWR | unix.O_EXCL, unix.O_RDWR | unix.O_NOFOLLOW, unix.O_RDWR | unix.O_EXCL | unix.O_NOFOLLOW,
	}, notify(), allow())
}

// sharedProcesses covers the settings that a process may change in any other of
// the same user. Process 0 is the caller.
func (f *filter) sharedProcesses() {
	const ioprioWhoProcess = 1
	target := func(index uint32) verdict { return ifArg(index, allBits, []uint32{0}, allow(), notify()) }
	f.on(target(0), unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER,
		unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR)
	f.on(ifArg(0, allBits, []uint32{unix.PRIO_PROCESS}, target(1), fail(unix.EPERM)), unix.SYS_SETPRIORITY)
	f.on(ifArg(0, allBits, []uint32{ioprioWhoProcess}, target(1), fail(unix.EPERM)), unix.SYS_IOPRIO_SET)
}
