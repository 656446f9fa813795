package checks

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const (
	demoEntry  = `{"package":"demo","version":"1.2.3"}`
	goodReport = `{"rows":1,"valid":true,"packages":[` + demoEntry + `]}`
)

func TestReport(t *testing.T) {
	archives := read(t, wheel{}, sdist{})
	with := func(old, replacement string) string { return strings.Replace(goodReport, old, replacement, 1) }
	plus := func(field string) string { return with("{", "{"+field+",") }
	file := func(name, sum string) string { return `{"name":"` + name + `","sha256":"` + sum + `"}` }
	listing := func(entries ...string) string { return plus(`"files":[` + strings.Join(entries, ",") + `]`) }
	whl, tgz := file(demoWheel, archives[0].SHA256), file(demoSdist, archives[1].SHA256)

	for rule, cases := range map[string]map[string][]string{
		"accepted": {
			goodReport:                 nil,
			" " + goodReport + "\r\n":  nil,
			plus(`"notes":{"a":null}`): nil,
			listing(tgz, whl):          nil,
			with(demoEntry, `{"package":"DEMO","version":"1.2.3.0","extra":1}`): nil,
		},
		"report-invalid": {
			"":                                    {"empty"},
			"null":                                {"the report is null"},
			"[" + goodReport + "]":                {"is an array"},
			"{}":                                  {`no "valid"`, `no "rows"`, `no "packages"`},
			"ok\n" + goodReport:                   {"not JSON at byte 1"},
			goodReport + "\ndone":                 {"text follows"},
			goodReport + goodReport:               {"text follows"},
			goodReport + "}":                      {"text follows"},
			goodReport[:len(goodReport)-1]:        {"cut off"},
			"\ufeff" + goodReport:                 {"byte order mark"},
			plus("\"x\":\"\xff\""):                {"not UTF-8"},
			plus(`"x":NaN`):                       {"not JSON"},
			plus(`"x":1e999`):                     {"out of range"},
			plus(`"v\u0061lid":false`):            {`"valid" occurs twice`},
			plus(`"x":[{"a":1,"a":1}]`):           {`"a" occurs twice`},
			plus(`"VALID":false`):                 {`the key "VALID"`},
			plus(`"Files":[]`):                    {`the key "Files"`},
			plus(`"files":null`):                  {"files is null"},
			with("valid", "Valid"):                {`the key "Valid"`},
			with("true", "1"):                     {"valid is 1;"},
			with("true", `"true"`):                {"valid is the string"},
			with(":1,", `:"1",`):                  {"rows is the string"},
			with(":1,", ":true,"):                 {"rows is true"},
			with(":1,", ":1.0,"):                  {"floating-point"},
			with(":1,", ":1e0,"):                  {"floating-point"},
			with(":1,", ":18446744073709551617,"): {"expected an integer"},
			with(demoEntry, `"demo"`):             {"packages[0] is the string"},
			with(`"1.2.3"`, "1.2"):                {"packages[0].version is the floating"},
			with(`"version"`, `"Version"`):        {`"packages[0].Version"`},
			listing(whl, `{"name":"x"}`):          {`no "files[1].sha256"`},
			plus(`"x":` + strings.Repeat("[", 64) + strings.Repeat("]", 64)): {"limit of 64 levels"},
		},
		"report-mismatch": {
			with("true", "false"):                    {"valid is false"},
			with(":1,", ":99,"):                      {"rows is 99"},
			with(demoEntry, ""):                      {"leaves demo"},
			with(demoEntry, demoEntry+","+demoEntry): {"more than once"},
			with("1.2.3", "1.2.4"):                   {"version of demo is 1.2.4, but it is 1.2.3"},
			with("demo", `x\n::error::`):             {`lists "x\n::error::"`, "leaves demo"},
			listing():                                {"leaves " + demoWheel, "leaves " + demoSdist},
			listing(whl, tgz, tgz):                   {"more than once"},
			listing(whl, tgz, file("x.whl", "00")):   {"lists x.whl"},
			listing(whl, file(demoSdist, "00")):      {"sha256 of " + demoSdist + " is 00"},
			`{"rows":0,"valid":false,"packages":[]}`: {"valid is false", "rows is 0", "leaves demo"},
		},
	} {
		for output, want := range cases {
			t.Run(rule, func(t *testing.T) {
				t.Logf("report: %q", output)
				got := Report([]byte(output), archives)
				expectFindings(t, got, want)
				if slices.ContainsFunc(got, func(f Finding) bool { return f.Rule != rule || f.Severity != Error }) {
					t.Errorf("got %+v, want only errors of %s", got, rule)
				}
			})
		}
	}

	flood := Report([]byte(with(demoEntry, strings.Repeat("0,", maxReportFindings+5)+demoEntry)), archives)
	expectFindings(t, flood[maxReportFindings:], fires("5 more faults"))
}

func TestParseReport(t *testing.T) {
	got, err := ParseReport([]byte(`[1, 1.0, 9007199254740993, "x", null, {"a": []}]`))
	want := []any{int64(1), 1.0, int64(9007199254740993), "x", nil, map[string]any{"a": []any{}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

// FuzzReport holds that whatever is accepted is a good report to a lenient reader too.
func FuzzReport(f *testing.F) {
	for _, seed := range []string{goodReport, `{"a":[1e3,{"b":"\ud800"}],"files":[{}]}`, "[[", ""} {
		f.Add([]byte(seed))
	}
	archives := read(f, wheel{})
	f.Fuzz(func(t *testing.T, output []byte) {
		if _, err := ParseReport(output); err == nil && !json.Valid(output) {
			t.Fatalf("read %q, which is not JSON", output)
		}
		if len(Report(output, archives)) > 0 {
			return
		}
		var report struct {
			Rows     int
			Valid    bool
			Packages []Package
		}
		err := json.Unmarshal(output, &report)
		if err != nil || report.Rows != 1 || !report.Valid || len(report.Packages) != 1 || report.Packages[0].key() != (Package{"demo", "1.2.3"}) {
			t.Fatalf("accepted %q, which reads as %+v, %v", output, report, err)
		}
	})
}
