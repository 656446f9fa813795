package sandbox

import "github.com/skillgate/skillgate/internal/fsx"

// RemoveAll removes a folder that a command could write to, whatever modes the
// command left in it and however deeply it nested folders. It follows no link.
// A folder that does not exist is no error.
func RemoveAll(dir string) error { return fsx.RemoveAll(dir) }
