//go:build linux && (amd64 || arm64)

package seccomp

import "golang.org/x/sys/unix"

// Offsets in the kernel's struct seccomp_data.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

// A verdict is a piece of filter that ends in a return on every path.
type verdict []unix.SockFilter

func ret(action uint32) verdict { return verdict{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }
func allow() verdict            { return ret(unix.SECCOMP_RET_ALLOW) }
func notify() verdict           { return ret(unix.SECCOMP_RET_USER_NOTIF) }
func fail(e unix.Errno) verdict { return ret(unix.SECCOMP_RET_ERRNO | uint32(e)) }

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// when runs then if the loaded word passes the test against any of the values,
// and otherwise goes on to whatever follows it.
func when(test uint16, values []uint32, then verdict) []unix.SockFilter {
	if len(values) == 0 {
		return nil
	}
	if len(values) > 255 || len(then) > 255 {
		panic("seccomp: a rule is too long for a jump")
	}
	var code []unix.SockFilter
	for i, value := range values {
		code = append(code, unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(len(values) - 1 - i)})
	}
	code[len(code)-1].Jf = uint8(len(then))
	return append(code, then...)
}

// ifArg chooses by the masked low 32 bits of an argument. Each argument that we
// test is 32 bits wide in the kernel, which ignores the high half too.
func ifArg(index, mask uint32, values []uint32, then, otherwise verdict) verdict {
	code := verdict{load(offsetArgs + 8*index), {Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask}}
	return append(append(code, when(unix.BPF_JEQ, values, then)...), otherwise...)
}

// allBits is the mask that keeps an argument as it is.
const allBits = 1<<32 - 1

// A filter is a program under construction. The first rule for a call decides.
type filter []unix.SockFilter

// newFilter starts with what no rule can judge: calls of another architecture,
// which are numbered differently, and calls newer than the rules. The x32 calls
// have high numbers, so they count as the latter.
func newFilter() filter {
	f := filter{
		load(offsetArch),
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: auditArch, Jt: 1},
		ret(unix.SECCOMP_RET_KILL_PROCESS)[0],
		load(offsetNumber),
	}
	return append(f, when(unix.BPF_JGT, []uint32{unix.SYS_FILE_SETATTR}, fail(unix.ENOSYS))...)
}

func (f *filter) on(v verdict, calls ...uint32) {
	*f = append(*f, when(unix.BPF_JEQ, calls, v)...)
}
