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
	"github.com/skillgate/skillgate/internal/testkit/disttest"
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

func TestVerifyRefusesEachKindOfChange(t *testing.T) {
	wheel := "dist/" + disttest.Wheel{}.FileName()
	editRecord := func(from, to string) func(*project) {
		return func(p *project) {
			data, err := os.ReadFile(filepath.Join(p.check.Evidence, evidence.RecordName))
			must(p.T, err)
			p.write("evidence/"+evidence.RecordName, strings.Replace(string(data), from, to, 1))
		}
	}
	for want, change := range map[string]func(*project){
		"but the record says":         func(p *project) { p.write(wheel, "other") },
		"it is missing":               func(p *project) { must(p.T, os.Remove(filepath.Join(p.dir, wheel))) },
		"the record does not list it": func(p *project) { p.write("dist/late-1.tar.gz", "") },
		"different bytes":             func(p *project) { p.write("dist/z/"+filepath.Base(wheel), "other") },
		"this manifest was added":     func(p *project) { p.write("dist/release-manifest.csv", "") },
		"evidence/steps/ours/stdout":  func(p *project) { p.write("evidence/steps/ours/stdout.txt", "other") },
		"did not pass":                editRecord(`"status": "passed"`, `"status": "failed"`),
		"signature cannot be read":    func(p *project) { p.verify.Key = &evidence.PublicKey{} },
		"is of the tag":               func(p *project) { p.verify.Tag = "other/v1.2.3" },
	} {
		p := newProject(t)
		_, err := disttest.Sdist{}.Write(p.check.Dist)
		must(t, err)
		p.check.Source.Tag, p.between = "v1.2.3", func() { change(p) }
		if found := p.findings(); len(found) != 1 || !found[0].Blocks() || !strings.Contains(fmt.Sprint(found), want) {
			t.Errorf("want %q; got %+v", want, found)
		}
	}
}
