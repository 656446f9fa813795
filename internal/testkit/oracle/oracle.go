// Package oracle lets a test ask Python what the right answers are.
package oracle

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

const driver = `
import json, sys
json.dump([answer(q) for q in json.load(sys.stdin.buffer)], sys.stdout)
`

// Ask returns, for each question, the result of the script's function answer.
func Ask[Answer, Question any](t *testing.T, script string, questions []Question) []Answer {
	t.Helper()
	input, err := json.Marshal(questions)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), need.Tool(t, "python"), "-I", "-W", "ignore", "-c", script+driver)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var answers []Answer
	if err := json.Unmarshal(output, &answers); err != nil || len(answers) != len(questions) {
		t.Fatalf("%d answers to %d questions: %v", len(answers), len(questions), err)
	}
	return answers
}
