package evidence

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/fsx"
)

// Files that are made from the record, and so cannot be listed in it.
const (
	// EnvelopeName is the record, signed.
	EnvelopeName = "gate.dsse.json"
	// PredicateName and SubjectsName are the inputs of actions/attest.
	PredicateName = "attest/predicate.json"
	SubjectsName  = "attest/subjects.txt"
)

// Checksums lists the distributions as sha256sum does.
func (r *Record) Checksums() []byte {
	var list strings.Builder
	for _, subject := range r.Subject {
		fmt.Fprintf(&list, "%s  %s\n", subject.Digest.SHA256, subject.Name)
	}
	return []byte(list.String())
}

// AddAttestation writes what actions/attest needs to sign a record. The record
// is itself a subject, so that the attestation vouches for its digest.
func (f *Folder) AddAttestation(record []byte) error {
	parsed, err := Parse(record)
	if err != nil {
		return err
	}
	var statement struct{ Predicate json.RawMessage }
	if err := json.Unmarshal(record, &statement); err != nil {
		return err
	}
	if _, err := f.Add(PredicateName, append(statement.Predicate, '\n')); err != nil {
		return err
	}
	_, err = f.Add(SubjectsName, fmt.Appendf(parsed.Checksums(), "%s  %s\n", fsx.Sum(record), RecordName))
	return err
}

func derived() []string { return []string{EnvelopeName, PredicateName, SubjectsName} }
