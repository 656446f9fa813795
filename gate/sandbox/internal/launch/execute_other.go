//go:build !linux || !(amd64 || arm64)

package launch

import (
	"context"
	"runtime"

	"github.com/skillgate/skillgate/gate/sandbox"
)

func (Launcher) checkMachine() (int, error) {
	return 0, Unsupportedf("it needs Linux on amd64 or arm64, and this is %s on %s", runtime.GOOS, runtime.GOARCH)
}

func (l Launcher) execute(context.Context, sandbox.Spec, planner) (sandbox.Result, error) {
	_, err := l.checkMachine()
	return NoSandbox(), err
}
