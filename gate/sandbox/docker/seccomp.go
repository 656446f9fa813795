package docker

import (
	"encoding/json"
	"strings"
)

// Linux's numbers, whatever system the gate runs on.
const (
	eperm, eacces, enosys       = 1, 13, 38
	afUnix, afInet, afInet6     = 1, 2, 10
	sockDgram, sockRaw, sockAny = 2, 3, 0xf
)

// refusedCalls lead into other processes, or into parts of the kernel that a
// whole user or machine shares.
const refusedCalls = `ptrace process_vm_readv process_vm_writev kcmp pidfd_getfd process_madvise process_mrelease
	migrate_pages move_pages setns unshare mount umount umount2 pivot_root chroot open_tree open_tree_attr move_mount
	fsopen fsconfig fsmount fspick mount_setattr statmount listmount name_to_handle_at open_by_handle_at fanotify_init
	quotactl quotactl_fd add_key request_key keyctl bpf perf_event_open userfaultfd syslog acct lookup_dcookie
	init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff vhangup
	ioperm iopl modify_ldt uselib ustat sysfs vmsplice socketcall`

type seccompRule struct {
	Names  []string     `json:"names"`
	Action string       `json:"action"`
	Errno  int          `json:"errnoRet"`
	Args   []seccompArg `json:"args,omitempty"`
}

type seccompArg struct {
	Index  int    `json:"index"`
	Op     string `json:"op"`
	Value  uint64 `json:"value"`
	Masked uint64 `json:"valueTwo"`
}

// seccompProfile replaces the engine's own, which lets a command connect to a
// unix socket among its inputs and, in older engines, use io_uring. As it lists
// no architecture, only the engine's native calls are allowed.
func seccompProfile(network bool) []byte {
	var rules []seccompRule
	refuse := func(errno int, names string, args ...seccompArg) {
		rules = append(rules, seccompRule{strings.Fields(names), "SCMP_ACT_ERRNO", errno, args})
	}
	refuse(eperm, refusedCalls)
	// A filter cannot see what these are asked to do. ENOSYS makes callers use the older calls.
	refuse(enosys, "clone3 io_uring_setup io_uring_enter io_uring_register")
	// Every other namespace needs a capability, which only this one could give.
	const newUser = 0x10000000
	refuse(eperm, "clone", seccompArg{0, "SCMP_CMP_MASKED_EQ", newUser, newUser})

	// A datagram socket can send to a path even if it is one of a pair.
	refuse(eacces, "socketpair", seccompArg{0, "SCMP_CMP_NE", afUnix, 0})
	refuse(eacces, "socketpair", seccompArg{1, "SCMP_CMP_MASKED_EQ", sockAny, sockDgram})
	refuse(eacces, "socketpair", seccompArg{1, "SCMP_CMP_MASKED_EQ", sockAny, sockRaw})
	if network {
		refuse(eacces, "socket", seccompArg{0, "SCMP_CMP_GT", afInet6, 0})
		for family := range uint64(afInet6) {
			if family != afInet {
				refuse(eacces, "socket", seccompArg{0, "SCMP_CMP_EQ", family, 0})
			}
		}
	} else {
		refuse(eacces, "socket")
	}
	profile, _ := json.Marshal(map[string]any{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules}) // plain data
	return profile
}
