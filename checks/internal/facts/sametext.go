package facts

import (
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/sametext"
)

// ModuleText summarizes each module of an sdist or a pure wheel.
var ModuleText = &Whole[sametext.Summary]{
	Select: func(a *dist.Archive, m *dist.Member) (string, bool) {
		return "", strings.HasSuffix(m.Name, ".py") && (a.Kind == dist.Sdist || strings.HasSuffix(a.Name, "-any.whl"))
	},
	MaxSize: memoryBudget,
	Compute: func(_ string, source []byte) sametext.Summary { return sametext.Summarize(source) },
}
