package expect

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	facts := Facts{
		Report:   map[string]any{"rows": int64(0), "score": 0.5, "ok": "yes", "none": nil, "errors": []any{"a secret"}},
		Tag:      "v1",
		Packages: []map[string]string{{"package": "demo", "version": "1"}},
		Files:    []map[string]any{{"name": "demo-1.tar.gz", "size": int64(9)}},
	}
	for text, want := range map[string]string{
		"report.score > 0 && report.rows < 0.5":          "<nil>",
		"packages.all(p, tag == 'v' + p.version)":        "<nil>",
		"files.exists(f, f.name.endsWith('.tar.gz'))":    "<nil>",
		"report.rows > 0":                                "is false: report.rows is 0",
		"report.none != null":                            "is false: report.none is null",
		"size(report.errors) == report.rows":             `is false: report.errors is a list of 1, ["a ***"]; report.rows is 0`,
		"files[0].size > 10 || tag == ''":                `is false: files[0].size is 9; tag is "v1"`,
		"packages.all(p, p.version == '2')":              `is false: packages is a list of 1, [{"package":"demo","version":"1"}]`,
		"report.ok":                                      `gives string, not true or false: report.ok is "yes"`,
		"report.absent == 1":                             `cannot be evaluated (no such key: absent): report is {"errors":`,
		"!(report.absent == 1)":                          "cannot be evaluated",
		"has(report.absent) ? report.absent == 1 : true": "<nil>",
	} {
		assertion, err := Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(assertion.Check(t.Context(), facts, strings.NewReplacer("secret", "***").Replace))
		if !strings.Contains(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"report.rows >":    "column 14",
		"reprot.rows > 0":  "undeclared reference to 'reprot'",
		"size(packages)":   "gives int",
		"tag.matches('(')": "invalid matches argument",
	} {
		if _, err := Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestEndlessAssertionIsGivenUp(t *testing.T) {
	assertion, err := Compile("report.all(a, !report.exists(b, a.contains(b + 'y')))")
	if err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("x", 100_000)
	if err := assertion.Check(t.Context(), Facts{Report: []any{long, long}}, strings.Clone); !errors.Is(err, ErrCost) {
		t.Errorf("got %v", err)
	}
}
