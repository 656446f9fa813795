//go:build linux && (amd64 || arm64)

package supervise

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"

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

// setTimes sets the times of access and change. A null address means "now".
func (c *call) setTimes(t target, address uint64, unit precision) error {
	var times []unix.Timespec
	if address != 0 {
		size := 16
		if unit == inSeconds {
			size = 8
		}
		data, err := c.readAll(address, 2*size)
		if err != nil {
			return err
		}
		for field := range slices.Chunk(data, size) {
			sec, fraction := binary.NativeEndian.Uint64(field), binary.NativeEndian.Uint64(field[size-8:])
			times = append(times, unix.Timespec{Sec: int64(sec), Nsec: int64(fraction) * int64(unit)})
		}
	}
	return c.withTarget(t, func(pinned string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, pinned, times, 0) })
}
