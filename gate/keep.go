package gate

import (
	"bytes"
	"encoding/json"
	"path"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
)

// A larger report is in the evidence folder, but not in the record itself.
const maxInlineReport = 256 << 10

// keep writes a run's output and files into the evidence.
func (t *trial) keep(o *outcome) (err error) {
	record, mask := &t.record, t.runner.mask
	record.ExitCode, record.Interpreter = &o.ExitCode, o.Interpreter
	record.DurationMS, record.Runs = o.Duration.Milliseconds(), 1
	if o.isJSON && len(o.report) <= maxInlineReport {
		// Masking a value such as 8080 leaves no JSON; the file still has the text.
		if report := []byte(o.portable(mask.text(string(o.report)))); json.Valid(report) {
			record.Report = report
		}
	}
	stdout := mask.bytes(o.Stdout)
	if t.failed() {
		t.result.Output[record.Name] = o.portable(string(o.lastWords(stdout)))
	}

	dir := path.Join(evidence.StepsDir, record.Name)
	if record.Stdout, err = t.folder.Add(path.Join(dir, "stdout.txt"), checks.MaskFile("", stdout)); err != nil {
		return err
	}
	if record.Stderr, err = t.folder.Add(path.Join(dir, "stderr.txt"), checks.MaskFile("", o.Stderr)); err != nil {
		return err
	}
	for _, file := range o.files {
		kept, err := t.folder.Add(path.Join(dir, "out", mask.text(file.name)), checks.MaskFile(file.name, mask.bytes(file.data)))
		if err != nil {
			return err
		}
		record.Files = append(record.Files, kept)
	}
	return nil
}

// lastWords returns the end of what a helper said. Many tools say what is
// wrong on standard output, so that counts unless it is a report.
func (o *outcome) lastWords(stdout []byte) []byte {
	if o.isJSON || len(bytes.TrimSpace(stdout)) == 0 {
		return tail(o.Stderr)
	}
	return bytes.Join([][]byte{bytes.TrimRight(tail(stdout), "\r\n"), tail(o.Stderr)}, []byte("\n"))
}

// tail returns the last whole lines of text that fit in 4 KiB.
func tail(text []byte) []byte {
	const limit = 4 << 10
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	if _, rest, ok := bytes.Cut(bytes.TrimRight(text, "\n"), []byte("\n")); ok {
		return rest
	}
	return text
}
