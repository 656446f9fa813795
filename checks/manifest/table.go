package manifest

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gocarina/gocsv"

	"github.com/skillgate/skillgate/internal/text"
)

// maxRows is far above the number of packages in any release.
const maxRows = 10_000

// A table is a header and the records below it, with the line of each.
type table struct {
	records [][]string
	lines   []int
}

func readRows(data []byte) ([]Row, *Fault) {
	if len(data) > MaxSize {
		return nil, &Fault{Message: fmt.Sprintf("the manifest is larger than the limit of %d MiB", MaxSize>>20)}
	}
	content := text.Decode(data)
	if strings.Contains(content, "\x00") {
		return nil, &Fault{Message: "the manifest is not text; expected CSV, which a spreadsheet can export"}
	}
	body, above, comma, fault := findHeader(content)
	if fault != nil {
		return nil, fault
	}
	return readTable(body, above, comma)
}

// findHeader returns the text from the header on, the number of lines above
// it, and the separator: whichever one splits a line into the two column names.
func findHeader(content string) (body string, above int, comma rune, fault *Fault) {
	separators := []rune{',', ';', '\t', '|'}
	fault = &Fault{Message: "the manifest is empty; expected the header package,version and a row for each package"}
	body = content
	for line := range strings.Lines(content) {
		trimmed := strings.Trim(text.Trim(line), `"`)
		declared, isSep := strings.CutPrefix(strings.ToLower(trimmed), "sep=")
		if isSep && declared != "" && len(separators) == 4 {
			separators = append(separators, []rune(declared)[0])
		}
		for _, comma := range separators {
			if isHeader(strings.Split(line, string(comma))) {
				return body, above, comma, nil
			}
		}
		body, above = body[len(line):], above+1
		if fault.Line == 0 && trimmed != "" && !isSep {
			fault = &Fault{above, "no line names the columns package and version; the manifest starts with " + text.Quote(text.Trim(line))}
		}
	}
	return "", 0, 0, fault
}

func isHeader(cells []string) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return columnName(cell) == name })
	}
	return len(cells) >= 2 && has("package") && has("version")
}

func columnName(cell string) string {
	return strings.ToLower(text.Trim(strings.Trim(text.Trim(cell), `"`)))
}

// readTable allows spaces around quotes and a quote inside a field, but not a
// quote that is never closed, which would hide the rows after it.
func readTable(body string, above int, comma rune) ([]Row, *Fault) {
	if strings.Contains(body, `"`) {
		edge := regexp.QuoteMeta(string(comma))
		body = regexp.MustCompile(`(?m)(^|`+edge+`) +"`).ReplaceAllString(body, `$1"`)
		body = regexp.MustCompile(`(?m)" +($|`+edge+`)`).ReplaceAllString(body, `"$1`)
	}
	t, err := split(body, above, comma, false)
	if errors.Is(err, csv.ErrBareQuote) {
		if lazy, lazyErr := split(body, above, comma, true); lazyErr == nil && !lazy.spansLines() {
			t, err = lazy, nil
		}
	}
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, &Fault{above + bad.StartLine, fmt.Sprintf("the row is not CSV: %v", bad.Err)}
	} else if err != nil {
		return nil, &Fault{Message: "the manifest cannot be read: " + err.Error()}
	}
	return t.rows()
}

func split(body string, above int, comma rune, lazy bool) (table, error) {
	r := csv.NewReader(strings.NewReader(body))
	r.Comma, r.LazyQuotes, r.FieldsPerRecord = comma, lazy, -1
	var t table
	for len(t.records) <= maxRows+1 {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return t, err
		}
		if text.Trim(strings.Join(record, "")) != "" {
			line, _ := r.FieldPos(0)
			t.records, t.lines = append(t.records, record), append(t.lines, above+line)
		}
	}
	return t, fmt.Errorf("it has more than the limit of %d rows", maxRows)
}

func (t *table) spansLines() bool {
	return slices.ContainsFunc(t.records, func(record []string) bool {
		return strings.Contains(strings.Join(record, ""), "\n")
	})
}

func (t *table) rows() ([]Row, *Fault) {
	if len(t.records) == 0 || !isHeader(t.records[0]) {
		return nil, &Fault{Message: "the column names are inside one quoted field; expected package and version as two columns"}
	}
	header, records := t.records[0], t.records[1:]
	for i, cell := range header {
		name := columnName(cell)
		if name != "package" && name != "version" {
			name = ""
		} else if slices.Contains(header[:i], name) {
			return nil, &Fault{t.lines[0], fmt.Sprintf("two columns are named %s; expected one", name)}
		}
		header[i] = name
	}
	var all, rows []Row
	if err := gocsv.UnmarshalDecoder(t, &all); err != nil {
		return nil, &Fault{Message: "the manifest cannot be read: " + err.Error()}
	}
	for i, row := range all {
		row = Row{cellValue(row.Package), cellValue(row.Version), t.lines[i+1]}
		// Manifests that were joined end to end repeat their header.
		if !isComment(row, records[i]) && !isHeader([]string{row.Package, row.Version}) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func isComment(row Row, record []string) bool {
	first := text.Trim(record[0])
	return strings.HasPrefix(first, "#") && (len(record) == 1 || first == row.Package || first == row.Version)
}

// cellValue undoes ="1.10", which stops a spreadsheet from making it 1.1.
func cellValue(cell string) string {
	cell = text.Trim(cell)
	if inner, ok := strings.CutPrefix(cell, `="`); ok && strings.HasSuffix(inner, `"`) {
		return text.Trim(strings.TrimSuffix(inner, `"`))
	}
	return cell
}

// GetCSVRows makes a table a gocsv.Decoder.
func (t *table) GetCSVRows() ([][]string, error) { return t.records, nil }
