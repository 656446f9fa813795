//go:build !linux && !darwin

package tempdir

// Measure knows nothing on this system.
func Measure(string) State { return unknown }
