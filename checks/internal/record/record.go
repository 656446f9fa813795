// Package record reads a wheel's RECORD.
package record

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// maxRows is several times the number of members that an archive may have.
const maxRows = 1_000_000

// A Row describes one file, in RECORD's own words.
type Row struct {
	Path, Hash, Size string
	Line             int
}

// A Fault is why a RECORD cannot be read.
type Fault struct {
	Line    int // 0 if it concerns the whole file
	Message string
}

// Parse returns RECORD's rows, of which there is one at least, or its first fault.
func Parse(data []byte) ([]Row, *Fault) {
	if !utf8.Valid(data) {
		return nil, &Fault{Message: "RECORD is not UTF-8"}
	}
	if bytes.HasPrefix(data, []byte("\ufeff")) {
		return nil, &Fault{1, "RECORD starts with a byte order mark, which installers take for part of a path"}
	}
	// Python ends a line at a lone CR too, and old Windows builds wrote CR CR LF.
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	r := csv.NewReader(bytes.NewReader(data))
	r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = -1, true, true
	rows := make([]Row, 0, min(bytes.Count(data, []byte(","))/2, maxRows))
	for len(rows) <= maxRows {
		fields, err := r.Read()
		switch {
		case errors.Is(err, io.EOF) && len(rows) == 0:
			return nil, &Fault{Message: "RECORD is empty; expected a row for each file"}
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return nil, &Fault{Message: "RECORD is not CSV: " + err.Error()}
		}
		line, _ := r.FieldPos(0)
		if len(fields) != 3 {
			return nil, &Fault{line, fmt.Sprintf("expected the 3 fields path, hash and size, but the row has %d", len(fields))}
		}
		if fields[0] == "" {
			return nil, &Fault{line, "the row has no path"}
		}
		rows = append(rows, Row{fields[0], fields[1], fields[2], line})
	}
	return nil, &Fault{Message: fmt.Sprintf("RECORD has more than the limit of %d rows", maxRows)}
}
