package facts

import (
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/pyparse"
	"github.com/skillgate/skillgate/checks/internal/site"
)

// Python is what each module of a wheel, or of an sdist's own package, imports and defines.
var Python = &Whole[pyparse.Module]{
	Select: func(a *dist.Archive, m *dist.Member) (variant string, ok bool) {
		return "", strings.HasSuffix(m.Name, ".py") && (a.Kind == dist.Wheel || site.InOwnPackage(a, m))
	},
	MaxSize: pyparse.MaxSize,
	Compute: func(_ string, source []byte) pyparse.Module { return *pyparse.Parse(source) },
	Size:    func(m pyparse.Module) int { return m.Kept + 256 },
	MaxKept: 192 << 20,
}
