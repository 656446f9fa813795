// Package dirlock locks a folder against other processes. A lock ends with its
// process, however that ends. No child inherits it, and it makes no file.
package dirlock

import "errors"

// ErrHeld says that someone else has the lock.
var ErrHeld = errors.New("another run is using it")
