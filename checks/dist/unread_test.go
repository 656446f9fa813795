package dist_test

import (
	"bytes"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// The rules rely on Partial and Read to know what they have not seen.
func TestWhatWasNotReadIsMarked(t *testing.T) {
	whl := disttest.Wheel{Stored: true, Add: map[string]string{"demo/a.txt": "original"}}
	var noise []byte
	for i := range uint32(20_000) {
		noise = append(noise, byte(i*i*2654435761>>24))
	}
	tgz := disttest.Sdist{Add: map[string]string{"a.txt": string(noise)}}
	for name, c := range map[string]struct {
		file, unread string
		data         []byte
		partial      bool
	}{
		"a cut-off wheel": {whl.FileName(), "", whl.Bytes()[:100], true},
		"a changed wheel": {whl.FileName(), "demo/a.txt", bytes.Replace(whl.Bytes(), []byte("original"), []byte("tampered"), 1), false},
		"a cut-off sdist": {tgz.FileName(), "demo-1.2.3/a.txt", tgz.Bytes()[:len(tgz.Bytes())/2], true},
	} {
		archives, err := dist.Read(t.Context(), []dist.File{{Name: c.file, Size: int64(len(c.data)), Data: bytes.NewReader(c.data)}}, dist.Options{})
		if err != nil {
			t.Fatal(err)
		}
		a := archives[0]
		if m := a.Member(c.unread); a.Partial != c.partial || c.unread != "" && (m == nil || m.Read) {
			t.Errorf("%s: Partial is %v, and the member %q is %+v", name, a.Partial, c.unread, m)
		}
	}
}
