package candidate

import "syscall"

func openFileLimit() uint64 {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // zero is taken for the lowest
	return limit.Cur
}
