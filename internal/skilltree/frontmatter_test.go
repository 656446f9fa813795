package skilltree

import (
	"slices"
	"strings"
	"testing"
)

func FuzzFrontMatter(f *testing.F) {
	for _, fields := range []string{
		"name: demo\ndescription: Checks a release.",
		"name: demo\ndescription: >\n  folded\n  text\nmetadata: {a: [1, 2]}",
		"name: &a [x, x]\ndescription: [*a, *a]\n<<: {license: !!binary eA==}",
		"? [a]\n: b\n\"\\e[31m\": 'it''s'",
		"description: a: b",
		"",
	} {
		f.Add("---\n" + fields + "\n---\nBody\n")
	}
	f.Add("\ufeff---\r\nname: Demo\r\n---")
	f.Fuzz(func(t *testing.T, text string) {
		tree := New("demo", map[string][]byte{"SKILL.md": []byte(text)})
		warnings := tree.Warnings()
		for _, warning := range warnings {
			if !strings.HasPrefix(warning, "SKILL.md: ") || strings.ContainsAny(warning, "\r\n\x1b") || len(warning) > 2000 {
				t.Errorf("a warning must be one short line about SKILL.md: %q", warning)
			}
		}
		if again := tree.Warnings(); !slices.Equal(warnings, again) {
			t.Errorf("first %q, then %q", warnings, again)
		}
		if fields, err := frontMatter(text); len(warnings) == 0 && (err != nil || fields["name"] != "demo" || fields["description"] == nil) {
			t.Errorf("no warning for %v, %v", fields, err)
		}
	})
}
