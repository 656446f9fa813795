//go:build !linux

package candidate

import "io/fs"

// sameChangeTime cannot tell here, so the file is hashed again.
func sameChangeTime(_, _ fs.FileInfo) bool { return false }
