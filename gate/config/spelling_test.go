package config_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/config"
)

func TestWrittenAndStoredSpellingsAgree(t *testing.T) {
	written, err := config.Parse("c", []byte(`version: 1
steps:
  - name: a
    skill: s
    run: [x]
    expect: &both ["report.a", {that: report.b, message: no b}]
    permissions: {network: loopback}
  - {name: b, skill: s, run: [x], expect: *both}
`))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range written.Steps {
		if !slices.Equal(s.Expect, []string{"report.a", "report.b"}) || !maps.Equal(s.ExpectMessages, map[string]string{"report.b": "no b"}) {
			t.Errorf("got %+v", s)
		}
	}
	if p := written.Steps[0].Permissions; !p.Loopback || p.Network {
		t.Errorf("got %+v", p)
	}
	data, _ := json.Marshal(written.Config)
	if stored, err := config.Parse("c", data); err != nil || !reflect.DeepEqual(stored.Config, written.Config) {
		t.Errorf("%s was read as %+v, %v", data, stored, err)
	}
}

func TestBadStepSettings(t *testing.T) {
	for setting, want := range map[string]string{
		"expect: [{message: m}]":         "expect[0]: is required",
		"expect: [{that: a, mesage: m}]": `did you mean "message"`,
		"exit_codes: [1]":                "must include 0",
		"exit_codes: [0, 137]":           "from 0 to 125",
		"level: off":                     "error, warning",
		"permissions: {network: local}":  "or loopback",
		`stdin: "{version}"`:             "is text",
	} {
		_, err := config.Parse("c", []byte("version: 1\nsteps: [{name: a, skill: s, run: [x], "+setting+"}]"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}
