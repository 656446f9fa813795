package facts

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/generated"
)

// Generated is what each build file at the top of an sdist says that the build writes.
var Generated = &Whole[generated.Declared]{
	Select: func(a *dist.Archive, m *dist.Member) (string, bool) {
		_, name, _ := strings.Cut(m.Name, "/")
		return name, a.Kind == dist.Sdist && slices.Contains(generated.BuildFiles, name)
	},
	MaxSize: generated.MaxFileSize,
	Compute: generated.Parse,
}
