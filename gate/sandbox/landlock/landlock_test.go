//go:build linux

package landlock_test

import (
	"os"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/landlock"
	"github.com/skillgate/skillgate/gate/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func TestConformance(t *testing.T) {
	for name, abi := range map[string]int{"ABI 4": 4, "newest": 0} {
		t.Run(name, func(t *testing.T) {
			sandboxtest.Run(t, sandboxtest.Options{New: func(environ []string) sandbox.Backend {
				return landlock.New(landlock.Options{Environ: environ, MaxABI: abi})
			}})
		})
	}
	sandboxtest.RunAsUser(t)
}
