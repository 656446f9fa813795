package step

import (
	"bytes"
	"encoding/json"
	"path"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
)

// A larger report is in the evidence folder, but not in the record itself.
const maxInlineReport = 256 << 10

// keep adds a run's output and files to the step's record.
func (t *stepRun) keep(o *outcome) {
	record, mask := &t.record, t.mask
	record.ExitCode, record.Interpreter = &o.ExitCode, o.Interpreter
	record.DurationMS, record.Runs = o.Duration.Milliseconds(), 1
	if o.isJSON && len(o.report) <= maxInlineReport {
		// Masking a value such as 8080 leaves no JSON; the file still has the text.
		if report := []byte(o.portable(mask.text(string(o.report)))); json.Valid(report) {
			record.Report = report
		}
	}
	stdout := mask.Bytes(o.Stdout)
	if t.failed() {
		t.results.Output[record.Name] = o.portable(string(o.outputTail(stdout)))
	}

	dir := path.Join(evidence.StepsDir, record.Name)
	record.Stdout = t.results.attach(path.Join(dir, "stdout.txt"), secrets.MaskFile("", stdout))
	record.Stderr = t.results.attach(path.Join(dir, "stderr.txt"), secrets.MaskFile("", o.Stderr))
	for _, file := range o.files {
		data := secrets.MaskFile(file.name, mask.Bytes(file.data))
		record.Files = append(record.Files, t.results.attach(path.Join(dir, "out", mask.text(file.name)), data))
	}
}

func (r *Results) attach(name string, data []byte) evidence.File {
	r.Attachments = append(r.Attachments, Attachment{name, data})
	return evidence.File{Path: name, Size: int64(len(data)), SHA256: fsx.Sum(data)}
}

// outputTail returns the end of what a helper printed. Many tools print their
// errors on standard output, so that counts unless it is a report.
func (o *outcome) outputTail(stdout []byte) []byte {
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
