// Package outdir writes the evidence folder. It removes only what an earlier
// run wrote, and the record appears last, whole or not at all.
package outdir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/dirlock"
	"github.com/skillgate/skillgate/internal/fsx"
)

// The names in an evidence folder.
const (
	RecordName    = "gate.json"
	ManifestName  = "release-manifest.csv"
	StepsDir      = "steps"
	EnvelopeName  = "gate.dsse.json"
	PredicateName = "attest/predicate.json"
	SubjectsName  = "attest/subjects.txt"
)

// MaxRecordSize is the size of the largest gate.json that is read.
const MaxRecordSize = 64 << 20

// The types that a record declares.
const (
	StatementType = "https://in-toto.io/Statement/v1"
	PredicateType = "https://github.com/skillgate/skillgate/gate/v1"
)

// derived are the files that are made from the record, so it cannot list them.
var derived = []string{EnvelopeName, PredicateName, SubjectsName}

const (
	// The journal lists each file before it is written, and goes once the
	// record lists them. So a run that was killed leaves a folder which the
	// next run can recognise and clear.
	journalName = ".skillgate-journal"
	draftName   = ".gate.json.draft"
	// stageNote starts the journal's line about the stage.
	stageNote = "stage "
)

// ErrForeign says that a folder holds something other than an earlier run's
// evidence.
var ErrForeign = errors.New("it is not empty, and holds no earlier run's evidence")

// A Folder is an evidence folder that is being written.
type Folder struct {
	dir     string
	root    *os.Root
	unlock  func()
	made    bool // whether Create made the folder
	written []string
	done    bool
}

// Create prepares dir for a new run. From an earlier run's folder it removes
// the record first, then the files that the record lists, and nothing else.
// While another run has the folder, it touches nothing and returns dirlock.ErrHeld.
//
// If the earlier run died after NoteStage, reclaim, unless nil, gets each note.
func Create(dir string, reclaim func(fingerprint string)) (*Folder, error) {
	f, err := lock(dir)
	if err != nil {
		return nil, err
	}
	if f.root, err = os.OpenRoot(dir); err != nil {
		f.unlock()
		return nil, err
	}
	journal, _ := fsx.ReadIn(f.root, journalName, MaxRecordSize) // a run that ended left none
	for line := range strings.SplitSeq(string(journal), "\n") {
		if fingerprint, found := strings.CutPrefix(line, stageNote); found && reclaim != nil {
			reclaim(fingerprint)
		}
	}
	if err := f.clear(); err != nil {
		f.root.Close()
		f.unlock()
		return nil, err
	}
	return f, nil
}

// lock makes dir if need be, and locks it where the file system can.
func lock(dir string) (f *Folder, err error) {
	for range 10 { // a run that fails removes the folder that it made
		info, statErr := os.Stat(dir)
		if statErr == nil && !info.IsDir() {
			return nil, ErrForeign
		}
		f = &Folder{dir: dir, made: statErr != nil}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		if f.unlock, err = dirlock.Try(dir); errors.Is(err, errors.ErrUnsupported) {
			return f, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return f, err
}

// Unlock lets other runs in before Close.
func (f *Folder) Unlock() {
	f.unlock()
	f.unlock = func() {}
}

// NoteStage records the fingerprint of a stage that is about to appear.
func (f *Folder) NoteStage(fingerprint string) error {
	return f.write(journalName, os.O_APPEND, []byte(stageNote+fingerprint+"\n"))
}

func (f *Folder) clear() error {
	entries, err := fs.ReadDir(f.root.FS(), ".")
	if err != nil || len(entries) == 0 {
		return err
	}
	if data, err := fsx.ReadIn(f.root, RecordName, MaxRecordSize); !errors.Is(err, fs.ErrNotExist) {
		if _, ok := listedFiles(data); !ok {
			return fmt.Errorf("%w (its %s is damaged, or another program's)", ErrForeign, RecordName)
		}
		// One rename retires the record and marks the folder as ours, and it
		// works on a full disk.
		if err := f.root.Rename(RecordName, journalName); err != nil {
			return err
		}
	}
	journal, err := fsx.ReadIn(f.root, journalName, MaxRecordSize)
	if err != nil {
		return ErrForeign
	}
	earlier, ok := listedFiles(journal)
	if !ok {
		earlier = strings.Split(string(journal), "\n")
	}
	if err := f.remove(slices.DeleteFunc(earlier, func(name string) bool { return !ours(name) })); err != nil {
		return err
	}
	return f.root.WriteFile(journalName, nil, 0o666)
}

// listedFiles returns the files that belong to a record, if data is one of ours.
func listedFiles(data []byte) (names []string, ok bool) {
	type file struct{ Path string }
	var record struct {
		Type          string `json:"_type"`
		PredicateType string
		Predicate     struct {
			Manifest file
			Steps    []struct {
				Stdout, Stderr file
				Files          []file
			}
		}
	}
	if json.Unmarshal(data, &record) != nil || record.Type != StatementType || record.PredicateType != PredicateType {
		return nil, false
	}
	files := []file{record.Predicate.Manifest}
	for _, step := range record.Predicate.Steps {
		files = append(append(files, step.Stdout, step.Stderr), step.Files...)
	}
	for _, f := range files {
		if f.Path != "" && !Attachable(f.Path) {
			return nil, false
		}
		names = append(names, f.Path)
	}
	return append(names, derived...), true
}

// Attachable reports whether the gate could have written a file at this path.
// A record or a journal decides what is removed, so its paths are not trusted.
func Attachable(name string) bool {
	return name == ManifestName || fs.ValidPath(name) && strings.HasPrefix(name, StepsDir+"/") && !strings.Contains(name, `\`)
}

func ours(name string) bool { return Attachable(name) || slices.Contains(derived, name) }

// remove deletes files of ours, and the folders that this leaves empty.
func (f *Folder) remove(names []string) error {
	for _, name := range append(names, draftName) {
		if err := f.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if info, err := f.root.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
				continue // a killed run got this far
			} else if err != nil || !info.IsDir() || f.root.Remove(dir) != nil {
				break
			}
		}
	}
	return nil
}

// Add writes a file that the record will list. It replaces nothing.
func (f *Folder) Add(name string, data []byte) error {
	if !ours(name) || strings.Contains(name, "\n") {
		return fmt.Errorf("%q cannot be the name of an evidence file", name)
	}
	if _, err := f.root.Lstat(name); err == nil {
		return fmt.Errorf("%s is in the way, and the gate did not write it", name)
	}
	if err := f.write(journalName, os.O_APPEND, []byte(name+"\n")); err != nil {
		return err
	}
	f.written = append(f.written, name)
	if err := f.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if err := f.write(name, os.O_EXCL, data); err != nil {
		return errors.Join(err, f.remove([]string{name}))
	}
	return nil
}

func (f *Folder) write(name string, flag int, data []byte) error {
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// AddAttestation writes what actions/attest needs to sign a record, given its
// subjects' checksums. The record is a subject too, so its digest is signed.
func (f *Folder) AddAttestation(record, checksums []byte) error {
	var statement struct{ Predicate json.RawMessage }
	if err := json.Unmarshal(record, &statement); err != nil {
		return err
	}
	if err := f.Add(PredicateName, append(statement.Predicate, '\n')); err != nil {
		return err
	}
	return f.Add(SubjectsName, fmt.Appendf(checksums, "%s  %s\n", fsx.Sum(record), RecordName))
}

// Commit writes gate.json, which appears whole or not at all.
func (f *Folder) Commit(record []byte) error {
	// A draft with no journal beside it would look like a user's file.
	if err := f.write(journalName, os.O_APPEND, nil); err != nil {
		return err
	}
	if err := f.write(draftName, os.O_TRUNC, record); err != nil {
		return err
	}
	if err := f.root.Rename(draftName, RecordName); err != nil {
		return err
	}
	f.done = true
	return nil
}

// Close ends the run. Without a Commit, it removes what the run wrote. A nil
// folder is none.
func (f *Folder) Close() error {
	if f == nil {
		return nil
	}
	defer f.unlock()
	err := errors.Join(f.tidy(), f.root.Close())
	if f.made && !f.done && err == nil {
		err = os.Remove(f.dir)
	}
	return err
}

func (f *Folder) tidy() error {
	if !f.done {
		if err := f.remove(f.written); err != nil {
			return err
		}
		// Beside a user's files the journal stays, to mark the folder as ours.
		if entries, err := fs.ReadDir(f.root.FS(), "."); err != nil || len(entries) > 1 {
			return errors.Join(err, f.root.WriteFile(journalName, nil, 0o666))
		}
	}
	if err := f.root.Remove(journalName); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
