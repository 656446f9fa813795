//go:build linux && (amd64 || arm64)

package supervise

import (
	"encoding/binary"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func (c *call) chmod(t target, mode uint64) error {
	return c.withTarget(t, func(pinned string) error { return unix.Chmod(pinned, uint32(mode)&0o7777) })
}

func (c *call) chown(t target, uid, gid uint64) error {
	return c.withTarget(t, func(pinned string) error {
		err := unix.Chown(pinned, int(int32(uid)), int(int32(gid)))
		if errors.Is(err, unix.EPERM) && os.Getuid() == 0 {
			// Seeing that it is root, tar restores owners, and fails if it
			// cannot. The file stays root's.
			return nil
		}
		return err
	})
}

// A precision is the nanoseconds in one unit of the fraction that a call gives
// with each time. Zero means that it gives no fraction.
type precision int64

const (
	inSeconds      precision = 0
	inNanoseconds  precision = 1
	inMicroseconds precision = 1000
)

func (c *call) setTimes(t target, address uint64, unit precision) error {
	times, err := c.readTimes(address, unit)
	if err != nil {
		return err
	}
	return c.withTarget(t, func(pinned string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, pinned, times, 0) })
}

// readTimes returns the times of access and change, or nil for "now".
func (c *call) readTimes(address uint64, unit precision) ([]unix.Timespec, error) {
	if address == 0 {
		return nil, nil
	}
	size := 16
	if unit == inSeconds {
		size = 8
	}
	data, err := c.readAll(address, 2*size)
	if err != nil {
		return nil, err
	}
	times := make([]unix.Timespec, 2)
	for i := range times {
		times[i].Sec = int64(binary.NativeEndian.Uint64(data[i*size:]))
		if unit != inSeconds {
			times[i].Nsec = int64(binary.NativeEndian.Uint64(data[i*size+8:])) * int64(unit)
		}
	}
	return times, nil
}
