package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// A larger report is in the evidence folder, but not in the record itself.
const maxInlineReport = 256 << 10

// An outcome is what a helper produced, and all that is wrong with it.
type outcome struct {
	findings []checks.Finding
	report   json.RawMessage
	files    []outFile
}

// judge holds a finished run against the archives that the gate read itself.
func (j job) judge(done *run, archives []*dist.Archive) outcome {
	var o outcome
	var err error
	if o.files, err = collect(done.host.Out); err != nil {
		o.findings = append(o.findings, findingf("helper-output", "", "%v", err))
	}
	failure, failed := done.failure()
	if failed {
		o.findings = append(o.findings, failure)
	}
	if j.step.Report != config.ReportNone {
		// The report of a helper that failed is kept, but not argued with.
		if findings := j.judgeReport(done, archives, &o); !failed {
			o.findings = append(o.findings, findings...)
		}
	}
	if j.step.Skill == installSkill {
		o.findings = append(o.findings, installSkips(done.Stdout)...)
	}
	for i, finding := range o.findings {
		o.findings[i].Message = fmt.Sprintf("step %s: %s", j.step.Name, done.portable(finding.Message))
	}
	return o
}

func (j job) judgeReport(done *run, archives []*dist.Archive, o *outcome) []checks.Finding {
	text := done.Stdout
	if j.step.ReportFile != "" {
		var err error
		if text, err = readPlaced(done.host, j.step.ReportFile, maxOutput); err != nil {
			return []checks.Finding{findingf("report-invalid", "", "its report %s cannot be read: %v", j.step.ReportFile, fsx.Cause(err))}
		}
	}
	_, err := checks.ParseReport(text)
	if err == nil && len(text) <= maxInlineReport {
		o.report = json.RawMessage(done.portable(maskText(string(text))))
	}
	switch {
	case j.step.Report != config.ReportJSON:
		return checks.Report(text, archives)
	case err != nil:
		return []checks.Finding{findingf("report-invalid", "", "%v", err)}
	}
	return nil
}

// failure returns the finding against a helper that did not end well.
func (r *run) failure() (checks.Finding, bool) {
	switch r.Exceeded {
	case "":
	case sandbox.LimitTime:
		return findingf("helper-timeout", "", "the helper did not finish within %s", r.limits.Time), true
	case sandbox.LimitOutput:
		return findingf("helper-output", "", "the helper printed more than the limit of %s", config.Size(r.limits.Output)), true
	case sandbox.LimitMemory:
		return findingf("helper-limit", "", "the helper used more than its %s of memory", config.Size(r.limits.Memory)), true
	default:
		return findingf("helper-limit", "", "the helper went past its limit on %s", r.Exceeded), true
	}
	if r.ExitCode == 0 {
		return checks.Finding{}, false
	}
	finding := findingf("helper-exit", "", "the helper exited %d, not 0", r.ExitCode)
	if said := lastLine(r.Stderr); said != "" {
		finding.Message += fmt.Sprintf(": %.300s", said)
	}
	return finding, true
}

func lastLine(text []byte) string {
	text = bytes.TrimSpace(text)
	return strings.ToValidUTF8(string(bytes.TrimSpace(text[bytes.LastIndexByte(text, '\n')+1:])), "\uFFFD")
}
