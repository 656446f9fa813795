package sametext

import (
	"crypto/sha256"
	"strings"
	"testing"
)

func file(text string) File { return File{sha256.Sum256([]byte(text)), Summarize([]byte(text))} }

func TestSame(t *testing.T) {
	for _, c := range []struct {
		built, source string
		want          bool
	}{
		{"a\r\nb\r\n", "a\nb\n", true},
		{"a\r\nb\r\n", "a\nc\n", false},
		{"\x00\r\n", "\x00\n", false},
		{"", "a\n", false},
		{"a = 1\r\n__version__ = '1.2.3'\r\n", "a = 1\n__version__ = \"0.0.0\"\n", true},
		{`__version__: str = "1.2.3"  # set by the build`, `__version__: str = ""  # set by the build`, true},
		{"__version__ = version = '1.2.3'\nVERSION_INFO = (1, 2, 3, 'final')\n", "__version__ = version = None\nVERSION_INFO = (0, 0)\n", true},
		{"VERSION = '7'\n__version__ = '1.2.3'", "VERSION = '7'\n__version__ = 'dev'", true},
		{"VERSION = '7'", "VERSION = '8'", false},
		{"TLS_VERSION = '1.2.3'", "TLS_VERSION = '1.3'", false},
		{"__version__ = '1.2.3'; run()", "__version__ = '0'", false},
		{"__version__ = '1.2.3' # a\rrun()", "__version__ = '0' # a", false},
		{"__version__ = '1.2.3'\na = 1", "__version__ = '0'\na = 2", false},
		{"__version__ = '1.2.3'", "__version__ = \x00", false},
	} {
		if got := Same(file(c.built), file(c.source), "1.2.3"); got != c.want {
			t.Errorf("Same(%q, %q) = %v", c.built, c.source, got)
		}
	}
}

func FuzzSummarize(f *testing.F) {
	f.Add("import a\n__version__ = '1.2.3'\n")
	f.Fuzz(func(t *testing.T, text string) {
		if Same(file(text+"\nrun()"), file(text), "1.2.3") {
			t.Error("an added line made no difference")
		}
		if !strings.ContainsAny(text, "\r\x00") && !Same(file(strings.ReplaceAll(text, "\n", "\r\n")), file(text), "1.2.3") {
			t.Error("line ends made a difference")
		}
	})
}
