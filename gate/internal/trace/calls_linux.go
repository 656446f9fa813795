//go:build amd64 || arm64

package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/internal/fsx"
)

// Reading a variable is no system call, so the hooks look up a path that starts
// with this and ends with its name. With no name it says that a hook is loaded.
const hookPrefix = "/dev/null/skillgate-variable="

// A request is a path that a call names.
type request struct {
	kind Kind
	name string
	// linkItself says that a link at the path's end is not followed.
	linkItself bool
}

func (r request) target() string {
	switch {
	case !filepath.IsAbs(r.name) || fsx.BelowAny(r.name, []string{"/proc", "/dev"}):
		return r.name // from here, /proc/self would be the tracer
	case r.linkItself:
		return filepath.Join(fsx.Resolve(filepath.Dir(r.name)), filepath.Base(r.name))
	}
	return fsx.Resolve(r.name)
}

// syscallInfo is the kernel's ptrace_syscall_info.
type syscallInfo struct {
	op     uint8
	_      [23]byte
	number int64 // or, on exit, the result
	args   [6]uint64
}

// called handles a thread's entry to a system call, or its exit from one.
func (t *tracer) called(k *task) {
	var info syscallInfo
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(k.id), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	switch {
	case errors.Is(errno, unix.ESRCH):
	case errno != 0:
		t.end(fmt.Errorf("ptrace: %w; it takes Linux 5.3 or later", errno))
	case info.op == unix.PTRACE_SYSCALL_INFO_ENTRY:
		k.pending, k.ownAddress = nil, 0
		call{t, k, info.args}.enter(info.number)
	case info.number >= 0:
		call{tracer: t, task: k}.notePort()
		t.succeeded(k)
	case info.number == -int64(unix.ENOENT):
		t.notFound(k)
	}
}

// A call is a system call that a thread is about to make.
type call struct {
	*tracer
	task *task
	args [6]uint64
}

// noFolder stands for the folder argument of a call that has none.
const noFolder = -1

func (c call) enter(number int64) {
	switch number {
	case unix.SYS_OPENAT:
		c.open(0, 1, c.args[2])
	case unix.SYS_OPENAT2:
		c.open(0, 1, c.word(c.args[2]))
	case unix.SYS_NEWFSTATAT, unix.SYS_FACCESSAT2:
		c.path(Stat, 0, 1, c.args[3]&unix.AT_SYMLINK_NOFOLLOW != 0)
	case unix.SYS_STATX:
		c.path(Stat, 0, 1, c.args[2]&unix.AT_SYMLINK_NOFOLLOW != 0)
	case unix.SYS_FACCESSAT, unix.SYS_READLINKAT:
		c.path(Stat, 0, 1, number == unix.SYS_READLINKAT)
	case unix.SYS_CHDIR:
		c.path(Stat, noFolder, 0, false)
	case unix.SYS_GETDENTS64:
		c.list()
	case unix.SYS_EXECVE:
		c.path(Execute, noFolder, 0, false)
	case unix.SYS_EXECVEAT:
		c.path(Execute, 0, 1, false)
	case unix.SYS_TRUNCATE, unix.SYS_SETXATTR, unix.SYS_REMOVEXATTR:
		c.path(Write, noFolder, 0, false)
	case unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_UNLINKAT, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT:
		c.path(Write, 0, 1, true)
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT:
		c.path(Write, 0, 1, true)
		c.path(Write, 2, 3, true)
	case unix.SYS_SYMLINKAT:
		c.path(Write, 1, 2, true)
	case unix.SYS_CONNECT:
		c.address("connect to", c.args[1], c.args[2])
	case unix.SYS_BIND:
		c.address("bind to", c.args[1], c.args[2])
		c.task.ownAddress = c.args[1]
	case unix.SYS_GETSOCKNAME: // how a server learns the port that the kernel chose
		c.task.ownAddress = c.args[1]
	case unix.SYS_SENDTO:
		c.address("send to", c.args[4], c.args[5])
	case unix.SYS_SENDMSG, unix.SYS_SENDMMSG:
		c.address("send to", c.word(c.args[1]), c.word(c.args[1]+8))
	default:
		c.enterLegacy(number)
	}
}

func (c call) open(folder, name int, flags uint64) {
	kind := Read
	if flags&unix.O_PATH != 0 {
		kind = Stat
	} else if flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) != 0 {
		kind = Write
	}
	c.path(kind, folder, name, flags&unix.O_NOFOLLOW != 0)
}

// path notes the path in the argument name, which is relative to the
// descriptor in the argument folder.
func (c call) path(kind Kind, folder, name int, linkItself bool) {
	text, _, whole := bytes.Cut(c.memory(c.args[name], unix.PathMax), []byte{0})
	if !whole || len(text) == 0 {
		return // the call fails, or is about a descriptor that was seen being opened
	}
	if variable, ok := strings.CutPrefix(string(text), hookPrefix); ok {
		if c.task.process.Hooked = true; variable != "" {
			c.record(c.task, event{Access: Access{Variable, variable}})
		}
		return
	}
	var dir string
	if text[0] != '/' {
		if dir = c.folder(folder); dir == "" {
			return
		}
	}
	c.task.pending = append(c.task.pending, request{kind, absolute(dir, string(text)), linkItself})
}

func (c call) list() { c.task.pending = []request{{kind: List, name: c.folder(0)}} }

// folder returns the folder behind the descriptor in an argument.
func (c call) folder(arg int) string {
	if arg == noFolder || int32(c.args[arg]) == unix.AT_FDCWD {
		return c.task.link("cwd")
	}
	dir := c.task.link("fd/" + strconv.Itoa(int(int32(c.args[arg]))))
	if name, ok := c.folders[dir]; ok {
		return name
	}
	return dir
}

// absolute keeps the links in a path, except those that a ".." steps out of.
func absolute(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = dir + "/" + name
	}
	if i := strings.LastIndex(name+"/", "/../"); i >= 0 {
		return filepath.Join(fsx.Resolve(name[:i+len("/..")]), name[i+len("/.."):])
	}
	return filepath.Clean(name)
}

// address notes a socket's address. An IP address counts even if nothing answers.
func (c call) address(verb string, pointer, size uint64) {
	switch kind, name := parseAddress(c.memory(pointer, int(min(uint32(size), unix.SizeofSockaddrAny)))); {
	case kind == Network:
		c.record(c.task, event{Access: Access{Network, verb + " " + name}})
	case kind == Socket && name[0] == '@':
		c.task.pending = []request{{kind: Socket, name: name}}
	case kind == Socket:
		c.task.pending = []request{{kind: Socket, name: absolute(c.task.link("cwd"), name)}}
	}
}

// notePort notes the port that a call has bound or asked for.
func (c call) notePort() {
	_, name := parseAddress(c.memory(c.task.ownAddress, unix.SizeofSockaddrInet6))
	if address, err := netip.ParseAddrPort(name); err == nil {
		if c.task.process.Ports == nil {
			c.task.process.Ports = map[uint16]bool{}
		}
		c.task.process.Ports[address.Port()] = true
	}
}

// parseAddress reads a sockaddr. An abstract socket's name starts with "@".
func parseAddress(raw []byte) (Kind, string) {
	if len(raw) < 3 {
		return "", ""
	}
	ip := func(addr netip.Addr) string {
		return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(raw[2:])).String()
	}
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= 8:
		return Network, ip(netip.AddrFrom4([4]byte(raw[4:])))
	case family == unix.AF_INET6 && len(raw) >= 24:
		return Network, ip(netip.AddrFrom16([16]byte(raw[8:])))
	case family == unix.AF_UNIX && raw[2] == 0:
		return Socket, "@" + strings.TrimRight(string(raw[3:]), "\x00")
	case family == unix.AF_UNIX:
		name, _, _ := strings.Cut(string(raw[2:]), "\x00")
		return Socket, name
	}
	return "", ""
}

// memory returns as much of the thread's memory at pointer as is there, up to size.
func (c call) memory(pointer uint64, size int) []byte {
	if pointer == 0 || size == 0 {
		return nil
	}
	data := make([]byte, size)
	local := []unix.Iovec{{Base: &data[0], Len: uint64(size)}}
	n, err := unix.ProcessVMReadv(c.task.id, local, []unix.RemoteIovec{{Base: uintptr(pointer), Len: size}}, 0)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		c.end(fmt.Errorf("reading the memory of %.100q: %w", c.task.process.Argv[0], err))
	}
	return data[:max(n, 0)]
}

func (c call) word(pointer uint64) uint64 {
	if data := c.memory(pointer, 8); len(data) == 8 {
		return binary.NativeEndian.Uint64(data)
	}
	return 0
}
