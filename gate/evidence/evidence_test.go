package evidence_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	intoto "github.com/in-toto/attestation/go/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/skillgate/skillgate/gate/evidence"
)

func sample(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("../../testdata/formats/v1/evidence/gate.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	record, err := evidence.Parse(sample(t))
	must(t, err)
	must(t, record.Contradiction())
	again, err := evidence.Marshal(record)
	must(t, err)

	var before, after any
	must(t, json.Unmarshal(sample(t), &before))
	must(t, json.Unmarshal(again, &after))
	if !reflect.DeepEqual(before, after) {
		t.Errorf("the record lost something when it was read:\n%s", again)
	}

	var statement intoto.Statement
	must(t, protojson.Unmarshal(again, &statement))
	must(t, statement.Validate())
}

func TestContradictions(t *testing.T) {
	for name, edit := range map[string]func(*evidence.Record){
		"no files":      func(r *evidence.Record) { r.Subject, r.Predicate.Files = nil, nil },
		"other version": func(r *evidence.Record) { r.Predicate.Packages[0].Version = "9" },
		"no steps":      func(r *evidence.Record) { r.Predicate.Steps = nil },
		"failed step":   func(r *evidence.Record) { r.Predicate.Steps[0].Status = evidence.StepFailed },
		"not run":       func(r *evidence.Record) { r.Predicate.Steps[0].ExitCode = nil },
		"no cleanup":    func(r *evidence.Record) { r.Predicate.Steps[0].Sandbox.Cleanup = "" },
		"added file":    func(r *evidence.Record) { r.Subject = append(r.Subject, evidence.Subject{Name: "x.whl"}) },
		"path as name":  func(r *evidence.Record) { r.Subject[0].Name, r.Predicate.Files[0].Name = "../x.whl", "../x.whl" },
	} {
		record, err := evidence.Parse(sample(t))
		must(t, err)
		if edit(record); record.Contradiction() == nil {
			t.Errorf("%s: not noticed", name)
		}
	}
}

func TestKilledRunIsCleared(t *testing.T) {
	dir := t.TempDir()
	killed, err := evidence.Create(dir)
	must(t, err)
	_, err = killed.Add("steps/a/stdout.txt", []byte("half"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "mine"), nil, 0o666))

	next, err := evidence.Create(dir)
	must(t, err)
	must(t, next.Commit([]byte("{}")))
	must(t, next.Close())
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	if want := []string{filepath.Join(dir, "gate.json"), filepath.Join(dir, "mine")}; !reflect.DeepEqual(left, want) {
		t.Errorf("the folder holds %v", left)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := evidence.Parse(data)
		if err != nil {
			return
		}
		_ = record.Contradiction()
		for _, file := range record.Attachments() {
			if !filepath.IsLocal(file.Path) || bytes.EqualFold([]byte(file.Path), []byte(evidence.RecordName)) {
				t.Errorf("the record may name %q", file.Path)
			}
		}
	})
}
