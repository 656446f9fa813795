package step

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
)

// Limits on what a step leaves in {out}, all of which becomes evidence.
const (
	maxOutEntries = 10000
	maxOutBytes   = 256 << 20
)

// An outFile is a regular file that a helper left in {out}.
type outFile struct {
	name string // with slashes
	data []byte
}

// collect reads the regular files in a helper's {out}, following no link.
func collect(dir string) ([]outFile, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("{out} cannot be read: %w", fsx.Cause(err))
	}
	defer root.Close()

	var files []outFile
	entries, room := 0, int64(maxOutBytes)
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case entries > maxOutEntries:
			return fmt.Errorf("{out} holds more than the limit of %d files and folders", maxOutEntries)
		case !portableName(name):
			return fmt.Errorf("%.200q in {out} has a name that an artifact cannot carry", name)
		case err == nil && entry.Type().IsRegular():
			var data []byte
			data, err = fsx.ReadIn(root, name, room)
			files, room = append(files, outFile{name, data}), room-int64(len(data))
		}
		if errors.Is(err, fsx.ErrTooLarge) {
			return fmt.Errorf("{out} holds more than the limit of %s", config.Size(maxOutBytes))
		} else if err != nil {
			return fmt.Errorf("%.200q in {out} cannot be read: %w", name, fsx.Cause(err))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// portableName refuses what upload-artifact or a JSON record would not carry whole.
func portableName(name string) bool {
	return len(name) <= 1000 && utf8.ValidString(name) &&
		!strings.ContainsAny(name, `":<>|*?\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// share gives a passed step's files to later steps, so that they see
// exactly what was collected.
func (r *Runner) share(step string, files []outFile) error {
	dir, err := r.workspace.folder("from")
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := fsx.WriteReadable(dir, filepath.FromSlash(file.name), file.data, 0o644); err != nil {
			return err
		}
	}
	r.outputs[step] = dir
	return nil
}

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
