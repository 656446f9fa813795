//go:build amd64 || arm64

package trace

import "testing"

func TestParseAddress(t *testing.T) {
	for raw, want := range map[string]Access{
		"\x02\x00\x01\xbb\x7f\x00\x00\x01":                     {Network, "127.0.0.1:443"},
		"\x0a\x00\x00\x50" + string(make([]byte, 19)) + "\x01": {Network, "[::1]:80"},
		"\x01\x00/run/s\x00left over":                          {Socket, "/run/s"},
		"\x01\x00\x00name":                                     {Socket, "@name"},
		"\x02\x00\x01":                                         {},
		"\x10\x00\x00\x00":                                     {},
	} {
		if kind, name := parseAddress([]byte(raw)); (Access{kind, name}) != want {
			t.Errorf("%q: got %s %q, want %v", raw, kind, name, want)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	f.Add([]byte("\x01\x00/s"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if kind, name := parseAddress(raw); (kind == "") != (name == "") {
			t.Errorf("got %q %q", kind, name)
		}
	})
}
