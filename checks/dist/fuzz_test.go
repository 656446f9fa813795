package dist

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

func FuzzWheel(f *testing.F) {
	f.Add(disttest.Wheel{Info: map[string]string{"RECORD": "demo/core.py,md5=x,1\n"}}.Bytes())
	f.Add(asZip64(twoMembers(), nil))
	f.Add(streamed("a", "b"))
	f.Add(withExtra(extra(extraZip64, make([]byte, 24)), extra(extraUnicodePath, []byte("\x01crc.a.py"))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a := read(t, wheelName, data); len(a.Faults) == 0 {
			agreeWithArchiveZip(t, a, data)
		}
	})
}

// FuzzSdist reads its input both as the gzip file and as the tar in it.
func FuzzSdist(f *testing.F) {
	f.Add(disttest.Sdist{}.Bytes())
	f.Add(disttest.Sdist{Files: map[string]string{strings.Repeat("é", 60): "x"}, Symlinks: map[string]string{"a": "b"}}.Tar())
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, a := range []*Archive{read(t, sdistName, data), read(t, sdistName, disttest.Gzip(data))} {
			if a.Metadata != nil && a.Member(a.Metadata.Member) == nil {
				t.Errorf("metadata comes from %q, which is no member", a.Metadata.Member)
			}
		}
	})
}

func FuzzMetadata(f *testing.F) {
	f.Add("Name: a\r\nLicense: b\n c\rFrom x\n\nbody")
	f.Fuzz(func(t *testing.T, text string) {
		m := ParseMetadata("", []byte(text))
		if !utf8.ValidString(text) && len(m.Problems) == 0 {
			t.Error("bad UTF-8 went unnoticed")
		}
		var again strings.Builder
		for _, field := range m.Fields {
			again.WriteString(field.Name + ": " + field.Value + "\n")
		}
		second := ParseMetadata("", []byte(again.String()+"\n"+m.Body))
		if len(second.Fields) != len(m.Fields) || second.Body != m.Body {
			t.Errorf("%+v was written and read back as %+v", m, second)
		}
	})
}
