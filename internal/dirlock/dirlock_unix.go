//go:build unix

package dirlock

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Try locks dir without waiting. The error is fs.ErrNotExist if the folder was
// removed or replaced meanwhile, and errors.ErrUnsupported if its file system
// has no locks. unlock is never nil.
func Try(dir string) (unlock func(), err error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return func() {}, err
	}
	unlock = func() {
		// Closing is not enough: a child that is just starting shares the descriptor.
		_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
		file.Close()
	}
	switch err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); {
	case errors.Is(err, unix.EWOULDBLOCK):
		err = ErrHeld
	case err != nil:
		err = errors.ErrUnsupported
	case !isAt(file, dir):
		err = fs.ErrNotExist
	default:
		return unlock, nil
	}
	unlock()
	return func() {}, err
}

func isAt(file *os.File, path string) bool {
	opened, errOpened := file.Stat()
	now, errNow := os.Stat(path)
	return errOpened == nil && errNow == nil && os.SameFile(opened, now)
}
