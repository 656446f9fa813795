package facts

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/bytescan"
)

// Obfuscator is the tool that encrypted a module, or "". It looks at the same
// members as PyPI does.
var Obfuscator = &Whole[string]{
	Select: func(_ *dist.Archive, m *dist.Member) (string, bool) {
		name := strings.ToLower(m.Name)
		return "", strings.HasSuffix(name, ".py") || strings.HasSuffix(name, ".pye")
	},
	MaxSize: 5 << 20,
	Compute: findObfuscator,
}

// markerParts has a part of every marker, to rule most modules out quickly.
var markerParts = sync.OnceValue(func() *bytescan.Set { return bytescan.NewSet("yarm", "PYE ") })

func findObfuscator(_ string, source []byte) string {
	has := func(marker string) bool { return bytes.Contains(source, []byte(marker)) }
	switch {
	case markerParts().Next(source, 0) == len(source):
	// A search is fastest when it begins with a rare letter.
	case has("yarmor_") && slices.ContainsFunc([]string{
		"__pyarmor__(__name__, __file__,", "__pyarmor_enter__", "__pyarmor_exit__", "__pyarmor_assert__", "__pyarmor_bcc__",
	}, has):
		return "PyArmor"
	case has("YE FILE") && has("---BEGIN PYE FILE---") && has("---END PYE FILE---"):
		return "SourceDefender"
	}
	return ""
}
