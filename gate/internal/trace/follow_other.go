//go:build !linux || !(amd64 || arm64)

package trace

import (
	"errors"
	"os/exec"
)

// Supported says why this system cannot trace a command, or returns nil.
func Supported() error {
	return errors.New("a command can be traced only on Linux, on amd64 or arm64; run this there, or in a Linux container")
}

func follow(*exec.Cmd) ([]*Process, int, error) { return nil, 0, Supported() }
