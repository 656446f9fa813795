package record

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	rows, fault := Parse([]byte("a,h,1\r\n\n\"b,\"\"c\",,\rd\"e,,"))
	if want := []Row{{"a", "h", "1", 1}, {`b,"c`, "", "", 3}, {`d"e`, "", "", 4}}; fault != nil || !slices.Equal(rows, want) {
		t.Errorf("got %v, %v", rows, fault)
	}
	for data, line := range map[string]int{"": 0, "\xff,,": 0, "\ufeffa,,": 1, "a,,\nb,,,": 2, "a,,\n,,": 2} {
		if _, fault := Parse([]byte(data)); fault == nil || fault.Line != line {
			t.Errorf("%q: got %v, want a fault on line %d", data, fault, line)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("a,sha256=x,1\n\"b\",,\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if rows, fault := Parse(data); (len(rows) == 0) != (fault != nil) {
			t.Errorf("got %v, %v; want rows or a fault", rows, fault)
		}
	})
}
