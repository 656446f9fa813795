package report

import (
	"slices"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// A Format is a way to list findings. The zero value lists none.
type Format struct {
	Read func(document any) ([]checks.Finding, error)
	// exitCodes are those that the format allows, beside the step's own.
	exitCodes []int
	// Builtin maps a bundled helper's rules to those of the gate that they raise.
	Builtin map[string]string
}

// AllowsExit reports whether a step's helper may have done its job when it exits with a code.
func AllowsExit(step config.Step, code int) bool {
	return code == 0 || slices.Contains(step.ExitCodes, code) || slices.Contains(FormatOf(step).exitCodes, code)
}

// FormatOf returns the format of a step's report.
func FormatOf(step config.Step) Format {
	switch {
	case step.Report == config.ReportFindings:
		return Format{Read: Findings}
	case step.Report == config.ReportSARIF:
		return Format{Read: SARIF}
	case step.Skill == InstallSkill && (step.Report == "" || step.Report == config.ReportJSON):
		return Format{Read: install, exitCodes: []int{1}, Builtin: map[string]string{"skipped": ruleid.InstallSkipped, "disk": ruleid.GateIncomplete}}
	}
	return Format{}
}
