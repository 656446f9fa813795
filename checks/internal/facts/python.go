package facts

import (
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/pyscan"
	"github.com/skillgate/skillgate/checks/internal/site"
)

// Python is what each module of a wheel imports and defines.
var Python = &Whole[pyscan.File]{
	Select: func(a *dist.Archive, m *dist.Member) (variant string, ok bool) {
		if site.IsPackageInit(m) {
			variant = "package"
		}
		return variant, a.Kind == dist.Wheel && strings.HasSuffix(m.Name, ".py")
	},
	MaxSize: memoryBudget,
	Compute: func(variant string, source []byte) pyscan.File {
		s := pyscan.New(variant == "package")
		_, _ = s.Write(source) // an error only says that the result is Unsure
		return s.Finish()
	},
	Size:    func(f pyscan.File) int { return f.Kept + 160 },
	MaxKept: 192 << 20,
}
