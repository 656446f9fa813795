package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
)

// The part of SARIF 2.1.0 that GitHub's code scanning reads.
type (
	object   = map[string]any
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool        object        `json:"tool"`
		Invocations []object      `json:"invocations"`
		Results     []sarifResult `json:"results"`
		Properties  object        `json:"properties"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription"`
		Full  sarifText `json:"fullDescription"`
		Help  sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		RuleIndex    int               `json:"ruleIndex"`
		Level        string            `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []object          `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints,omitempty"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
)

// SARIF returns the findings for code scanning, with paths relative to root.
// A result with no location is not shown, so one with no file is put on distDir.
func SARIF(r *gate.Result, distDir, root string) ([]byte, error) {
	p := &r.Record.Predicate
	driver := sarifDriver{"skillgate", p.Gate.Version, mapEach(checks.Rules(), describeRule)}
	invocation := object{"executionSuccessful": p.Decision != evidence.Unverified}
	run := sarifRun{object{"driver": &driver}, []object{invocation}, []sarifResult{}, object{"decision": p.Decision}}
	if len(p.Omitted) > 0 {
		run.Properties["omitted"] = p.Omitted
	}
	var waived []sarifResult
	for _, f := range p.Findings {
		result := sarifFinding(f, cmp.Or(r.Paths[f.File], distDir), root)
		result.RuleIndex = slices.IndexFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.Rule })
		if rule, ok := StepRule(f.Rule); ok && result.RuleIndex < 0 {
			result.RuleIndex, driver.Rules = len(driver.Rules), append(driver.Rules, describeRule(rule))
		}
		if f.Severity == checks.Waived {
			// GitHub ignores SARIF's suppressions, and opens an alert for every result.
			waived = append(waived, result)
			run.Properties["waived"] = waived
		} else {
			run.Results = append(run.Results, result)
		}
	}
	document, err := json.MarshalIndent(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}, "", "  ")
	return append(document, '\n'), err
}

func describeRule(rule checks.Rule) sarifRule {
	lead, _, _ := strings.Cut(rule.Doc, "\n")
	return sarifRule{rule.ID, sarifText{rule.Summary}, sarifText{fmt.Sprintf("%.1024s", lead)}, sarifText{Rule(rule)}}
}

func sarifFinding(f checks.Finding, file, root string) sarifResult {
	text := strings.Join(append(location(f, nil), field(f.Message)), ": ")
	result := sarifResult{RuleID: f.Rule, Level: "error"}
	fingerprint := fsx.Sum([]byte(f.Rule + "\n" + text))[:16] + ":1"
	switch f.Severity {
	case checks.Warning:
		result.Level = "warning"
	case checks.Waived:
		result.Level = "note"
	}
	if f.Hint != "" {
		text += "\nhint: " + field(f.Hint)
	}
	// In a SARIF message, brackets make a link and braces a placeholder.
	result.Message.Text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(text)

	rel, inside := fsx.Within(root, file)
	if !inside {
		rel = filepath.Base(file)
	}
	// GitHub requires a line. upload-sarif hashes that line of a file that exists,
	// and warns if the result has another hash. It skips a member and a folder,
	// which therefore keep ours, to be told apart.
	if info, err := os.Stat(file); f.Member != "" || err != nil || info.IsDir() {
		result.Fingerprints = map[string]string{"primaryLocationLineHash": fingerprint}
	}
	if f.Member != "" {
		rel += path.Clean("/" + field(f.Member))
	}
	line := max(f.Line, 1)
	result.Locations = []object{{"physicalLocation": object{
		"artifactLocation": object{"uri": (&url.URL{Path: rel}).String()},
		"region":           sarifRegion{line, 1, line, 1},
	}}}
	return result
}
