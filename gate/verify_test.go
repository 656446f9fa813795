package gate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
)

func TestVerifyShowsNothingOfAFileThatARecordNames(t *testing.T) {
	p := newProject(t)
	result, err := gate.Check(p.ctx, p.check)
	must(t, err)
	p.write("private", "1234")
	t.Chdir(p.dir)
	for name, c := range map[string]struct {
		in, path, digest, dist string
		opened                 bool
	}{
		"here":              {in: evidence.InWorkdir, path: "private", opened: true},
		"absolute":          {in: evidence.InWorkdir, path: filepath.Join(p.dir, "private")},
		"out of DIST":       {in: evidence.InDist, path: "../private"},
		"a refused record":  {in: evidence.InWorkdir, path: "private", digest: evidence.DigestOf(nil)},
		"as audit calls it": {in: evidence.InWorkdir, path: "private", dist: t.TempDir()},
	} {
		result.Record.Predicate.Manifest.Original = evidence.Original{In: c.in, Path: c.path, SHA256: fsx.Sum(nil)}
		data, err := json.Marshal(result.Record)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(p.check.Evidence, evidence.RecordName), data, 0o600))
		opts := gate.VerifyOptions{Dist: p.check.Dist, Evidence: p.check.Evidence, Digest: c.digest}
		if c.dist != "" {
			opts.Dist = c.dist
		}
		v, err := gate.Verify(p.ctx, opts)
		must(t, err)
		if said := fmt.Sprint(v.Findings); strings.Contains(said, fsx.Sum([]byte("1234"))) || strings.Contains(said, "has changed") != c.opened {
			t.Errorf("%s: %s", name, said)
		}
	}
}
