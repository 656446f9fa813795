//go:build !linux

package candidate

func openFileLimit() uint64 { return 256 }
