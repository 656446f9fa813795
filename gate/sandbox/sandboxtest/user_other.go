//go:build !linux

package sandboxtest

import "testing"

// RunAsUser runs the calling test again as an ordinary user, on Linux only.
func RunAsUser(*testing.T) {}
