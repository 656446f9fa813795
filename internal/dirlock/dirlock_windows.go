package dirlock

import (
	"errors"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/windows"

	"github.com/skillgate/skillgate/internal/fsx"
)

// Try is as on Unix. Windows cannot lock a folder, so the lock is a kernel
// object that is named after it, and exists while its one handle is open.
func Try(dir string) (unlock func(), err error) {
	name := `Global\skillgate-` + fsx.Sum([]byte(strings.ToLower(fsx.Resolve(dir))))
	handle, err := windows.CreateEvent(nil, 0, 0, windows.StringToUTF16Ptr(name))
	switch {
	case errors.Is(err, windows.ERROR_ALREADY_EXISTS), errors.Is(err, windows.ERROR_ACCESS_DENIED):
		err = ErrHeld
	case err != nil:
		err = errors.ErrUnsupported
	default:
		_, err = os.Stat(dir)
	}
	unlock = sync.OnceFunc(func() {
		if handle != 0 {
			_ = windows.CloseHandle(handle) // at worst it lasts as long as the process
		}
	})
	if err != nil {
		unlock()
	}
	return unlock, err
}
