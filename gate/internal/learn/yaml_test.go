package learn

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/goccy/go-yaml"

	"github.com/skillgate/skillgate/gate/config"
)

// Whatever a helper calls a file, the name reads back as it was, and adds no key.
func FuzzYAML(f *testing.F) {
	for _, name := range []string{"data/a.txt", "a\"\nnetwork: true", "\x1b\x7f\u0085\u2028\U000e0001\\", "# *x &y !!z", "\xff"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		report := Lesson{Candidates: []Candidate{{Key: "read", Name: name, Class: Helper, Access: []string{name}, Code: name}}, Notes: []string{name}}
		text := report.asYAML(config.Step{Name: "step"}, "the helper")
		var got struct {
			Step, Traced string
			Permissions  struct{ Read []string }
			Candidates   []map[string]any
			Notes        []string
		}
		if err := yaml.UnmarshalWithOptions(text, &got, yaml.Strict()); err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		if utf8.ValidString(name) && !slices.Equal(got.Permissions.Read, []string{name}) {
			t.Errorf("%q reads back as %q", name, got.Permissions.Read)
		}
		if name != "" && !holds(`open("`+name+`")`, name, `"`) {
			t.Errorf("%q is not found in the line that opens it", name)
		}
	})
}
