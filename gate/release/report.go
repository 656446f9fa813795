package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/evidence"
)

// The report is for people, and its words change from version to version. So it is
// never compared byte for byte with one made earlier, and no release needs it.

const (
	// reportMark starts a report's first line, and the record's digest follows. Never change it.
	reportMark    = "<!-- skillgate report of "
	maxReportSize = 32 << 20
)

// errNotAReport says that a file has the report's name, and is someone else's.
var errNotAReport = errors.New("it is not skillgate's report")

// checkReport returns an error unless a report, of any version, names this record and gives
// each file's SHA-256.
func checkReport(report []byte, record *evidence.Record, digest string) error {
	rest, ours := bytes.CutPrefix(report, []byte(reportMark))
	if !ours {
		return errNotAReport
	}
	if !bytes.HasPrefix(rest, []byte(digest+" ")) {
		return errors.New("it is the report of another record")
	}
	given := map[string]bool{}
	for _, sum := range regexp.MustCompile(`[0-9a-f]{64,}`).FindAll(rest, -1) {
		given[string(sum)] = true
	}
	for _, subject := range record.Subject {
		if !given[subject.Digest.SHA256] {
			return fmt.Errorf("it does not give the recorded SHA-256 of %.200s", subject.Name)
		}
	}
	return nil
}

// recordsReportName reports whether one of the user's own assets has the report's name.
func recordsReportName(record *evidence.Record) bool {
	return slices.ContainsFunc(record.Subject, func(s evidence.Subject) bool { return strings.EqualFold(s.Name, reportName) })
}

// auditReport adds a row if there is a report. The row never passes, as a report is no
// evidence, and never fails, as the files are judged by the record alone.
func (a *audit) auditReport(ctx context.Context) {
	if a.assets[reportName] == nil || recordsReportName(a.record) {
		return
	}
	report, err := a.read(ctx, reportName, maxReportSize)
	if err == nil {
		err = checkReport(report, a.record, a.Digest)
	}
	if err != nil {
		a.add("report", AuditWarning, "do not rely on %s: %v", reportName, err)
		return
	}
	a.add("report", AuditSkipped, "%s is not evidence; it names this record and its checksums, and its words are not checked", reportName)
}
