package facts

import (
	"bytes"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/objfile"
)

// Binary is each compiled file of a wheel, and each file named as an extension module.
var Binary = &Whole[objfile.File]{
	Select: func(a *dist.Archive, m *dist.Member) (string, bool) {
		return "", a.Kind == dist.Wheel && !strings.HasSuffix(m.Name, ".py")
	},
	MaxSize: memoryBudget,
	Compute: func(_ string, data []byte) objfile.File { return objfile.Read(bytes.NewReader(data), int64(len(data))) },
}
