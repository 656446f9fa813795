package facts

import (
	"bytes"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
)

// LocatesDLLs says whether Python code in a Windows wheel may show the loader
// where DLLs are, by adding a folder or by opening them first.
var LocatesDLLs = &Whole[bool]{
	Select: func(a *dist.Archive, m *dist.Member) (string, bool) {
		return "", a.Kind == dist.Wheel && strings.Contains(a.Name, "-win") && (strings.HasSuffix(m.Name, ".py") || strings.HasSuffix(m.Name, ".pth"))
	},
	MaxSize: 1 << 20,
	Compute: func(_ string, source []byte) bool {
		return slices.ContainsFunc([]string{"add_dll_directory", "DllDirectory", "LoadLibrary", "WinDLL", "CDLL"}, func(word string) bool {
			return bytes.Contains(source, []byte(word))
		})
	},
}
