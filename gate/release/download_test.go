package release

import (
	"bytes"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

func TestADownloadedReleaseWorksAsDistAndBaseline(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{})
	t.Chdir(t.TempDir())
	build := func(dir, version string) {
		w, s := disttest.Wheel{Version: version}, disttest.Sdist{Version: version}
		putFile(t, filepath.Join(dir, w.FileName()), w.Bytes())
		putFile(t, filepath.Join(dir, s.FileName()), s.Bytes())
	}
	check := func(opts gate.CheckOptions) evidence.Predicate {
		t.Helper()
		opts.RulesOnly, opts.Now = true, time.Unix(1700000000, 0)
		result, err := gate.Check(t.Context(), opts)
		if err != nil {
			t.Fatal(err)
		}
		p := result.Record.Predicate
		if p.Decision != evidence.Accepted || len(p.Findings) > 0 || len(p.Files) != 2 {
			t.Fatalf("%s: got %s with %+v and %+v; want two files and no findings", opts.Dist, p.Decision, p.Files, p.Findings)
		}
		return p
	}
	build("dist", "1.2.3")
	check(gate.CheckOptions{Dist: "dist", Evidence: "evidence", Source: evidence.Source{Commit: jobCommit, Tag: jobTag}})
	j.opts.Verify = gate.VerifyOptions{Dist: "dist", Evidence: "evidence"}
	j.publishes()
	for _, asset := range j.only().Assets {
		putFile(t, filepath.Join("download", asset.Name), asset.Data)
		switch asset.Name {
		case evidence.RecordName:
			putFile(t, filepath.Join("unpacked", asset.Name), asset.Data)
		case archiveName:
			if err := unpackEvidence(bytes.NewReader(asset.Data), "unpacked"); err != nil {
				t.Fatal(err)
			}
		}
	}
	verify := func() *gate.Verification {
		v, err := gate.Verify(t.Context(), gate.VerifyOptions{Dist: "download", Evidence: "unpacked"})
		if err != nil {
			t.Fatal(err)
		}
		return v
	}

	check(gate.CheckOptions{Dist: "download", Evidence: "again"})
	if v := verify(); v.Proof != gate.Consistent || len(v.Findings) > 0 {
		t.Errorf("verify = %q with %+v", v.Proof, v.Findings)
	}
	build("next", "1.2.4")
	if p := check(gate.CheckOptions{Dist: "next", Evidence: "again", Baseline: "download"}); len(p.Changes) != 1 || p.Changes[0].From != "1.2.3" {
		t.Errorf("changes = %+v; want those since 1.2.3", p.Changes)
	}

	putFile(t, filepath.Join("download", archiveName), disttest.Sdist{}.Bytes())
	if v := verify(); v.Proof != "" {
		t.Error("verify passed an sdist with the name of the evidence archive")
	}
}
