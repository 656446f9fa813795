package strictjson

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// FuzzParse compares what is accepted with what encoding/json reads.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		` { "a\"]" : [ 1 , -2.5e3 , { } , [ ] , "\\" , null ] , "\u0062" : { "" : true } , "c":false} `,
		`0`, `"x"`, `[[],{"a":"\ud800}"}]`, `{"a":1,"\u0061":2}`, `[1e999]`, `[1] 2`, `[`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := Parse(data)
		if err != nil {
			return
		}
		var got, want any
		written, _ := json.Marshal(value)
		if json.Unmarshal(written, &got) != nil || json.Unmarshal(data, &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %#v, want %#v", data, value, want)
		}
	})
}

func TestReadBuildsNoTree(t *testing.T) {
	data := []byte("[" + strings.Repeat("[{},[7]],", 10000) + "0]")
	if n := testing.AllocsPerRun(1, func() {
		if _, err := Read(data); err != nil {
			t.Error(err)
		}
	}); n > 100 {
		t.Errorf("%v allocations for 30,000 values", n)
	}
}
