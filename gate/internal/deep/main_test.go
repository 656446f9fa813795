package deep

import (
	"os"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}
