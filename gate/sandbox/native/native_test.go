//go:build linux

package native_test

import (
	"os"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/native"
	"github.com/skillgate/skillgate/gate/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func TestConformance(t *testing.T) {
	sandboxtest.Run(t, sandboxtest.Options{Loopback: true, New: func(environ []string) sandbox.Backend {
		return native.New(native.Options{Environ: environ})
	}})
	sandboxtest.RunAsUser(t)
}
