package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func utf16(s string, format string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		fmt.Fprintf(&b, format, c)
	}
	return b.String()
}

const clean = "package,version\ndemo,1.10\nb-c,2.0rc1\n"

func TestAsPeopleSaveIt(t *testing.T) {
	for name, c := range map[string]struct {
		text     string
		lastLine int
	}{
		"plain":            {clean, 3},
		"BOM and CRLF":     {"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), 3},
		"CR":               {strings.ReplaceAll(clean, "\n", "\r"), 3},
		"UTF-16 LE":        {"\xff\xfe" + utf16(clean, "%c\x00"), 3},
		"UTF-16 BE":        {"\xfe\xff" + utf16(clean, "\x00%c"), 3},
		"UTF-16, no mark":  {utf16(clean, "%c\x00"), 3},
		"Windows-1252":     {"package,version,by\ndemo\xa0,1.10,Ren\xe9\nb-c,2.0rc1,\x80", 3},
		"semicolons":       {"package;version;note\ndemo;1.10;a, b, c\nb-c;2.0rc1;\n", 3},
		"tabs":             {"note\tpackage\tversion\n\tdemo\t1.10\n\tb-c\t2.0rc1\n", 3},
		"sep line":         {"sep=:\n" + strings.ReplaceAll(clean, ",", ":"), 4},
		"title":            {"The \"big release, 2.0\n,\n" + clean, 5},
		"empty rows":       {"package,version\n\n,\ndemo,1.10\n  \n , \nb-c,2.0rc1\n,,,\n", 7},
		"case and order":   {" VERSION , Package \n 1.10 , demo \n2.0rc1,b-c", 3},
		"spaced quotes":    {"\"package\" , \"version\"\n \"demo\", \"1.10\" \n\"b-c\",\"2.0rc1\"\n", 3},
		"a note of 2 rows": {"package,note,version\ndemo,\"x\ny\",1.10\nb-c,,2.0rc1\n", 4},
		"a bare quote":     {"package,version,note\ndemo,=\"1.10\",5\" disk\nb-c,2.0rc1\n", 3},
		"comments":         {"# release\npackage,version\ndemo,1.10\n# old,1\nb-c,2.0rc1\n", 5},
		"a # column":       {"#,package,version\n#1,demo,1.10\n#2,b-c,2.0rc1\n", 3},
		"joined":           {"package,version\ndemo,1.10\n\ufeffpackage,version\nb-c,2.0rc1\n", 4},
	} {
		m := Parse("m.csv", []byte(c.text))
		if len(m.Faults) > 0 || string(m.CSV()) != clean || m.Rows[1].Line != c.lastLine || m.Name != "m.csv" {
			t.Errorf("%s: got %+v", name, m)
		}
	}
}

func TestFaults(t *testing.T) {
	const head = "package,version\n"
	for _, c := range []struct{ text, fault, csv string }{
		{head + "demo\n", "2: the row for demo has no version", head + "demo,\n"},
		{head + ",1\n", "2: the row with version 1 has no package", head + ",1\n"},
		{"package,version,x\n,,y\n", "2: the row has no package and no version", head + ",\n"},
		{"package;version\ndemo;1,2\n", `2: "1,2" is not a version`, head + "demo,\"1,2\"\n"},
		{head + "d\xe9mo,1\n", `2: "démo" is not a package name`, head + "démo,1\n"},
		{head + "a_b,1\n\nA.B,1\n", "4: A.B is already listed on line 2", head + "a_b,1\nA.B,1\n"},
		{"", "0: the manifest is empty", unusable},
		{head, "0: the manifest lists no package", unusable},
		{"\nname,version\ndemo,1\n", "2: no line names the columns", unusable},
		{"package,version,Version\ndemo,1,2\n", "1: two columns are named version", unusable},
		{"\"package,version\"\n\"demo,1\"\n", "0: the column names are inside one quoted field", unusable},
		{"title\npackage,version,note\ndemo,1,\"open\nhidden,2\n", "3: the row is not CSV", unusable},
		{"package,version,note\na,1,5\"\ndemo,1,\"open\nhidden,2\n", "2: the row is not CSV", unusable},
		{"PK\x03\x04\x00\x00", "0: the manifest is not text", unusable},
		{clean + strings.Repeat("\n", MaxSize), "0: the manifest is larger than the limit of 1 MiB", unusable},
		{head + strings.Repeat("a,1\n", maxRows+1), "0: the manifest cannot be read: it has more than the limit of 10000 rows", unusable},
	} {
		m := Parse("m.csv", []byte(c.text))
		if len(m.Faults) != 1 || !strings.HasPrefix(fmt.Sprintf("%d: %s", m.Faults[0].Line, m.Faults[0].Message), c.fault) || string(m.CSV()) != c.csv {
			t.Errorf("%.60q: got %+v and %.60q, want %s", c.text, m.Faults, m.CSV(), c.fault)
		}
	}
}

func TestOf(t *testing.T) {
	m := Of([]Row{{Package: "demo", Version: "1.10"}, {Package: "b-c", Version: "2.0rc1"}})
	if string(m.CSV()) != clean || len(m.Faults) > 0 || !slices.Equal(m.Rows, Parse("", m.CSV()).Rows) {
		t.Errorf("got %+v", m)
	}
}

// FuzzParse holds that a manifest with no fault has a clean copy with the same rows.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{clean, "sep=\"\npackage\"version\n", "t\nVersion;package;x\n1; \"a\" ;\"\n\"", "\xff\xfep\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m := Parse("m.csv", data)
		again := Parse("m.csv", m.CSV())
		if len(m.Faults) > 0 {
			return
		}
		same := func(a, b Row) bool { return a.Package == b.Package && a.Version == b.Version }
		if len(m.Rows) == 0 || len(again.Faults) > 0 || !slices.EqualFunc(m.Rows, again.Rows, same) {
			t.Errorf("read %+v, and then %+v from its copy", m, again)
		}
	})
}
