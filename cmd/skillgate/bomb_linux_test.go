package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"testing"

	"github.com/klauspost/compress/flate"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const oneGiB = "-d 1048576"

// checkUnder runs a check under a limit, spelled as for ulimit.
func (u *user) checkUnder(limit string, code int) string {
	u.t.Helper()
	cmd := u.command()
	cmd.Path = need.Program(u.t, "sh")
	cmd.Args = []string{"sh", "-c", "ulimit " + limit + ` && exec "$0" check`, binary}
	return u.ended(cmd, cmd.Run(), code)
}

const bombMiB = 20 << 10

func TestZipBomb(t *testing.T) {
	t.Parallel()
	var block bytes.Buffer
	w, _ := flate.NewWriter(&block, flate.BestCompression)
	_, _ = w.Write(make([]byte, 1<<20))
	_ = w.Flush()
	u := newUser(t)
	u.write("dist/"+demoWheel, string(disttest.Zip(disttest.ZipEntry{
		Name: "demo-1.2.3.dist-info/METADATA",
		Edit: func(h *zip.FileHeader, _ []byte) []byte {
			packed := append(bytes.Repeat(block.Bytes(), 4000), 3, 0)
			h.CompressedSize64, h.UncompressedSize64 = uint64(len(packed)), 4000<<20
			return packed
		},
	})))
	mustContain(t, u.checkUnder(oneGiB, 1), "[archive-limit]")
}

func TestTarBomb(t *testing.T) {
	t.Parallel()
	var head bytes.Buffer
	if err := tar.NewWriter(&head).WriteHeader(&tar.Header{Name: "demo-1.2.3/zeros", Size: bombMiB << 20}); err != nil {
		t.Fatal(err)
	}
	u := newUser(t)
	u.write("dist/demo-1.2.3.tar.gz", string(disttest.Gzip(head.Bytes()))+string(bytes.Repeat(disttest.Gzip(make([]byte, 1<<20)), bombMiB)))
	mustContain(t, u.checkUnder(oneGiB, 1), "[archive-limit]")
	u.blockedByNone("helper-timeout")
}

// blockedByNone requires that the last check has no finding of this rule.
func (u *user) blockedByNone(rule string) {
	u.t.Helper()
	for _, f := range u.record().Findings {
		if f.Rule == rule {
			u.t.Errorf("got %+v", f)
		}
	}
}

func TestSeventyThousandMembers(t *testing.T) {
	t.Parallel()
	members := map[string]string{}
	for i := range 70000 {
		members[fmt.Sprintf("demo/data/%d/%d.json", i/100, i)] = "{}"
	}
	u := newUser(t)
	u.write("dist/"+demoWheel, string(disttest.Wheel{Add: members, Stored: true}.Bytes()))
	u.checkUnder(oneGiB, 0)
}
