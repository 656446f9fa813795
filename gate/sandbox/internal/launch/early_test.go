//go:build linux && (amd64 || arm64)

package launch_test

import (
	"os"

	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
)

// Every test that starts a sandbox fails if the child gets as far as the
// program's own initialisation.
func init() {
	if os.Args[len(os.Args)-1] == child.Name {
		panic("the child did not take over before the program was initialised")
	}
}
