package objfile

import (
	"strings"
	"testing"
)

func samples() map[string]string {
	zeros := func(n int) string { return strings.Repeat("\x00", n) }
	return map[string]string{
		"":                                 "",
		"#!/bin/sh":                        "",
		"\xca\xfe\xba\xbe\x00\x00\x00\x41": "",
		"\x7fELF":                          "ELF",
		"\x7fELF\x02\x01" + zeros(12) + "\x15\x00":                                          "ELF for ppc64le",
		"\x7fELF\x02\x02" + zeros(12) + "\x00\x15":                                          "ELF for ppc64",
		"\x7fELF\x01\x01" + zeros(12) + "\x3e\x00":                                          "ELF for x32",
		"\x7fELF\x02\x01" + zeros(12) + "\x08\x00":                                          "ELF for machine 0x8",
		"\xfe\xed\xfa\xce\x00\x00\x00\x12":                                                  "Mach-O for ppc",
		"\xca\xfe\xba\xbf\x00\x00\x00\x02\x01\x00\x00\x07" + zeros(28) + "\x01\x00\x00\x0c": "Mach-O for aarch64 and x86_64",
		"MZ" + zeros(58) + "\x40\x00\x00\x00PE\x00\x00\x64\xaa":                             "PE for aarch64",
		"MZ" + zeros(58) + "\xff\xff\xff\xff":                                               "PE",
	}
}

func TestParse(t *testing.T) {
	for data, want := range samples() {
		if got := Parse([]byte(data)).String(); got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for data := range samples() {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if s := Parse(data).String(); len(s) > 1100 || strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("%q is not short, plain text", s)
		}
	})
}
