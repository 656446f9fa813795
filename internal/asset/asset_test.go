package asset

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/skillgate/skillgate/internal/archivelimit"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

const token = "gh" + "p_Zq7Lx2Vb9Kd4Rw8Ty3Nm6Hc1Jf5Gs0PaUe2B"

func zipOf(name, content string) []byte {
	return disttest.Zip(disttest.ZipEntry{Name: name, Content: content})
}

func tarOf(name, content string) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return data.Bytes()
}

func TestReadFindsASecretOnce(t *testing.T) {
	for member, data := range map[string][]byte{
		"a.gz":           []byte(token),
		"a":              disttest.Gzip([]byte(token)),
		".pypirc":        tarOf(".pypirc", "[pypi]\npassword = hunter2hunter2\n"),
		"tarred":         tarOf("tarred", " "+token+" "),
		"packed":         zipOf("packed", token),
		"stored":         disttest.Zip(disttest.ZipEntry{Name: "stored", Content: " " + token + " ", Stored: true}),
		"launched":       append([]byte("#!/bin/sh\n"), zipOf("launched", token)...),
		"demo-1.2.3/run": disttest.Sdist{Add: map[string]string{"run": token}}.Bytes(),
	} {
		f, err := Read(t.Context(), "a.gz", bytes.NewReader(data), int64(len(data)))
		if err != nil || f.Fault != nil || len(f.Secrets) != 1 || f.Secrets[0].Name != member {
			t.Errorf("%s: %+v, %v", member, f, err)
		}
	}
}

func TestUnpackStopsAtTheLimit(t *testing.T) {
	bomb := bytes.Repeat(disttest.Gzip(make([]byte, 1<<20)), archivelimit.RatioFloor>>20+1)
	err := unpack(t.Context(), "a.gz", bytes.NewReader(bomb), int64(len(bomb)), func(_ string, content io.Reader) error {
		_, err := io.Copy(io.Discard, content)
		return err
	})
	if !errors.Is(err, ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestIsDistribution(t *testing.T) {
	for _, c := range []struct {
		name string
		data []byte
		want bool
	}{
		{"a.WHL", nil, true},
		{"renamed.tgz", disttest.Sdist{}.Bytes(), true},
		{"a-1.0.tar.gz", []byte("damaged"), true},
		{"a-1.0.tar.gz", disttest.Sdist{}.Bytes()[:40], true},
		{"a-1.0.tar", tarOf("a-1.0/PKG-INFO", ""), true},
		{"a-1.0.zip", zipOf("a-1.0/PKG-INFO", ""), true},
		{"a-1.0.zip", zipOf("six-1.0.dist-info/METADATA", ""), false},
		{"a-1.0.zip", zipOf("six.egg-info/PKG-INFO", ""), false},
		{"a-1.0.zip", zipOf("a/vendor/six/PKG-INFO", ""), false},
		{"a-1.0.tar.gz", disttest.Gzip([]byte("a binary")), false},
	} {
		if got := IsDistribution(t.Context(), c.name, bytes.NewReader(c.data), int64(len(c.data))); got != c.want {
			t.Errorf("%s with %.60q: %v", c.name, c.data, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(zipOf("a", token))
	f.Add(disttest.Sdist{}.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := Read(t.Context(), "a.zip", bytes.NewReader(data), int64(len(data))); err != nil || file.Size != int64(len(data)) {
			t.Errorf("%+v, %v", file, err)
		}
	})
}
