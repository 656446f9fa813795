package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/skillgate/skillgate/gate/internal/outdir"
	"github.com/skillgate/skillgate/internal/fsx"
)

// The names in an evidence folder.
const (
	RecordName   = outdir.RecordName
	ManifestName = outdir.ManifestName
	StepsDir     = outdir.StepsDir
	// EnvelopeName is the record, signed.
	EnvelopeName = outdir.EnvelopeName
	// PredicateName and SubjectsName are the inputs of actions/attest.
	PredicateName = outdir.PredicateName
	SubjectsName  = outdir.SubjectsName
)

// ErrForeign says that a folder contains something other than an earlier run's evidence.
var ErrForeign = outdir.ErrForeign

// Marshal returns a record as the bytes of gate.json.
func Marshal(record *Record) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(record); err != nil {
		return nil, err
	}
	if out.Len() > MaxRecordSize {
		return nil, fmt.Errorf("the record would be larger than the limit of %d MiB", MaxRecordSize>>20)
	}
	return out.Bytes(), nil
}

// Checksums lists the subjects as sha256sum does.
func (r *Record) Checksums() (list []byte) {
	for _, subject := range r.Subject {
		list = fmt.Appendf(list, "%s  %s\n", subject.Digest.SHA256, subject.Name)
	}
	return list
}

// A Folder is an evidence folder that is being written.
//
// Deprecated: gate.Check writes the evidence itself.
type Folder struct{ dir outdir.Folder }

// Create prepares dir for a new run, and removes an earlier run's files. It refuses
// a folder that a check is using, but does not keep later runs out.
//
// Deprecated: gate.Check writes the evidence itself.
func Create(dir string) (*Folder, error) {
	folder, err := outdir.Create(dir, nil)
	if err != nil {
		return nil, err
	}
	folder.Unlock() // callers may abandon a Folder, and call Create again
	return &Folder{*folder}, nil
}

// Add writes a file that the record will list. It replaces nothing.
func (f *Folder) Add(name string, data []byte) (File, error) {
	if err := f.dir.Add(name, data); err != nil {
		return File{}, err
	}
	return File{Path: name, Size: int64(len(data)), SHA256: fsx.Sum(data)}, nil
}

// AddAttestation writes what actions/attest needs to sign a record.
func (f *Folder) AddAttestation(record []byte) error {
	parsed, err := Parse(record)
	if err != nil {
		return err
	}
	return f.dir.AddAttestation(record, parsed.Checksums())
}

// Commit writes gate.json, which appears whole or not at all.
func (f *Folder) Commit(record []byte) error { return f.dir.Commit(record) }

// Close ends the run. Without a Commit, it removes what the run wrote.
func (f *Folder) Close() error { return f.dir.Close() }
