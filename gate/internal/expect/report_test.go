package expect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/strictjson"
)

func TestReportActsAsATreeOfValues(t *testing.T) {
	data := []byte(`{"n": [3, 1.5, null], "s": ["a", "<b>"], "o": {"z": {}, "k": [[], [true]]}, "big": [` + strings.Repeat(`{"i": [1]},`, 300) + `{"i": [2]}]}`)
	lazy, _ := strictjson.Read(data)
	tree, _ := strictjson.Parse(data)
	report := NewReport(lazy)
	for text, holds := range map[string]bool{
		`report.n == [3, 1.5, null] && [3, 1.5, null] == report.n && 3 in report.n && !(1 in report.n)`:      true,
		`report.s.join('-') == 'a-<b>' && (report.s + report.n)[2] == 3 && (['x'] + report.s)[1] == 'a'`:     true,
		`report.o == {'z': {}, 'k': [[], [true]]} && has(report.o.z) && !has(report.o.y) && 'k' in report.o`: true,
		`report.big.filter(e, e.i[0] == report.big[300].i[0]).size() == 1 && {'i': [2]} in report.big`:       true,
		`'%s'.format([report.o.k]) == '[[], [true]]' && type(report.n) == list && type(report) == map`:       true,
		`report.n.map(x, [x])[0] == [3] && (report.n.filter(x, x == 3) + report.s)[1] == 'a'`:                true,
		`report.o.all(k, k == 'z')`: false,
		`report.n[3] == report.s`:   false,
		`size(report) == 0`:         false,
	} {
		assertion, err := Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		got, want := assertion.Check(t.Context(), Facts{Report: report}, strings.Clone), assertion.Check(t.Context(), Facts{Report: tree}, strings.Clone)
		if (got == nil) != holds || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
