// Package manifest reads a release manifest: a CSV file that lists a
// release's packages, with the columns package and version.
//
// It reads the file as people save it: in UTF-8, UTF-16 or Windows-1252, with
// any line ends; separated by commas, semicolons, tabs or bars; with a title or
// a sep= line above the header; with empty rows, comments and extra columns;
// and with the columns in any order and letter case.
package manifest

import (
	"fmt"

	"github.com/gocarina/gocsv"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

// MaxSize is the size in bytes of the largest manifest that Parse reads.
const MaxSize = 1 << 20

// A Manifest is the list of packages that a release is meant to have.
type Manifest struct {
	Name string // the file's name, for messages
	// Rows are in the file's order, faulty ones included. There are none if
	// the file could not be read, and then there is a fault.
	Rows   []Row
	Faults []Fault
}

// A Row is one package, spelled as in the file, without surrounding spaces.
type Row struct {
	Package string `csv:"package"`
	Version string `csv:"version"`
	Line    int    `csv:"-"` // in the user's file
}

// A Fault is something wrong with a manifest, whatever the release holds.
type Fault struct {
	Line    int // 0 if it concerns the whole file
	Message string
}

// Parse reads a manifest. Whatever is wrong with it is in the result's Faults.
func Parse(name string, data []byte) *Manifest {
	rows, fault := readRows(data)
	if fault != nil {
		return &Manifest{Name: name, Faults: []Fault{*fault}}
	}
	m := Of(rows)
	m.Name = name
	return m
}

// Of returns the manifest that has these rows. A row with no line number gets
// the one that it has in the manifest's CSV.
func Of(rows []Row) *Manifest {
	m := &Manifest{Name: "release-manifest.csv"}
	if len(rows) == 0 {
		m.fault(0, "the manifest lists no package; expected a row for each package of the release")
	}
	firstLine := make(map[string]int, len(rows))
	for i, row := range rows {
		if row.Line == 0 {
			row.Line = i + 2
		}
		m.Rows = append(m.Rows, row)
		m.checkFields(row)
		name := pep440.NormalName(row.Package)
		if line, seen := firstLine[name]; seen {
			m.fault(row.Line, "%s is already listed on line %d; expected each package once", text.Word(row.Package), line)
		} else if name != "" {
			firstLine[name] = row.Line
		}
	}
	return m
}

func (m *Manifest) checkFields(row Row) {
	switch {
	case row.Package == "" && row.Version == "":
		m.fault(row.Line, "the row has no package and no version; both are required")
		return
	case row.Package == "":
		m.fault(row.Line, "the row with version %s has no package; both are required", text.Word(row.Version))
	case !pep440.ValidName(row.Package):
		m.fault(row.Line, "%s is not a package name; expected letters and digits, with . _ - between them", text.Quote(row.Package))
	}
	switch {
	case row.Version == "":
		m.fault(row.Line, "the row for %s has no version; both fields are required", text.Word(row.Package))
	case !pep440.Valid(row.Version):
		m.fault(row.Line, "%s is not a version; expected one such as 1.2.3 or 2.0rc1", text.Quote(row.Version))
	}
}

func (m *Manifest) fault(line int, format string, args ...any) {
	m.Faults = append(m.Faults, Fault{line, fmt.Sprintf(format, args...)})
}

// unusable stands in for a manifest with no rows. It invents none, since a helper would report it.
const unusable = "package,version\n"

// CSV returns the clean copy that helpers get: UTF-8, the header
// package,version, and every row, faulty ones too.
func (m *Manifest) CSV() []byte {
	data, err := gocsv.MarshalBytes(m.Rows)
	if err != nil || len(m.Rows) == 0 {
		return []byte(unusable)
	}
	return data
}
