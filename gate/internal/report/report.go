// Package report reads the findings in a helper's report. What it returns is
// still the helper's word: its rules have no step's name, its paths may lead
// anywhere, and nothing is masked.
package report

import (
	"errors"
	"fmt"
	"math"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/internal/text"
)

// ErrUnfinished is a readable report's own statement that the tool failed.
var ErrUnfinished = errors.New("the report says that the tool did not finish")

// Findings reads a "report: findings" from a value of strictjson.Read. With an
// error, it returns the findings before the fault.
func Findings(document any) (findings []checks.Finding, err error) {
	for entry := range root(document, &err).need("findings").items() {
		f := checks.Finding{
			Severity: checks.Severity(entry.need("level").oneOf("error", "warning")),
			Message:  entry.need("message").text(),
			Rule:     entry.get("rule").text(),
			File:     entry.get("file").text(),
			Member:   entry.get("member").text(),
			Line:     entry.get("line").integer(0, math.MaxInt32),
			Hint:     entry.get("hint").text(),
		}
		if text.Trim(f.Message) == "" {
			entry.get("message").fail("is empty")
		}
		if err != nil {
			break
		}
		findings = append(findings, f)
	}
	return findings, err
}

func unfinished(reason string) error {
	if reason == "" {
		return ErrUnfinished
	}
	return fmt.Errorf("%w: %s", ErrUnfinished, reason)
}
