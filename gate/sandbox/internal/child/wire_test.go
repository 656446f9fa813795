package child

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/skillgate/skillgate/gate/sandbox/internal/seccomp"
)

func FuzzWire(f *testing.F) {
	f.Add("caf\xe9\x00", -1, uint64(1<<63))
	f.Add("\x02\x00\x00\x00\x00\x00\x00\x00\x01\xff", 6, uint64(0))
	f.Fuzz(func(t *testing.T, text string, number int, size uint64) {
		_ = Receive(bytes.NewBufferString(text), new(Plan)) // it must not panic
		want := Plan{
			LandlockABI: number, Filter: seccomp.Policy{Signals: true}, Shares: []Share{{text, "/", Device}, {}},
			Links: map[string]string{text: "a", text + "b": ""}, Argv: []string{"", text}, MaxThreads: size,
		}
		var wire bytes.Buffer
		if err := Send(&wire, &want); err != nil {
			t.Fatal(err)
		}
		for cut := range min(wire.Len(), 200) {
			if Receive(bytes.NewReader(wire.Bytes()[:cut]), new(Plan)) == nil {
				t.Errorf("the first %d of %d bytes passed for a plan", cut, wire.Len())
			}
		}
		wire.WriteString("next")
		var got Plan
		if err := Receive(&wire, &got); err != nil || !reflect.DeepEqual(got, want) || wire.String() != "next" {
			t.Errorf("got %+v, %v, with %q left; want %+v", got, err, &wire, want)
		}
	})
}
