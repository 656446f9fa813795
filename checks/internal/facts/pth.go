package facts

import (
	"bytes"
	"crypto/sha256"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/site"
)

// PthCode is the SHA-256 of the lines that Python runs from a wheel's .pth
// file as it starts. It is zero if the file only adds to the path.
var PthCode = &Whole[[32]byte]{
	Select: func(a *dist.Archive, m *dist.Member) (variant string, ok bool) {
		name, inSite := site.InstallPath(m.Name)
		return "", a.Kind == dist.Wheel && inSite && site.IsPthFile(name)
	},
	MaxSize: 1 << 20,
	Compute: func(_ string, data []byte) (sum [32]byte) {
		// Where str.splitlines splits.
		isBreak := func(r rune) bool { return bytes.ContainsRune([]byte("\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"), r) }
		for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(data, []byte("\ufeff")), isBreak) {
			if bytes.HasPrefix(line, []byte("import ")) || bytes.HasPrefix(line, []byte("import\t")) {
				sum = sha256.Sum256(append(sum[:], line...))
			}
		}
		return sum
	},
}
