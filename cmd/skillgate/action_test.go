package main

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/goccy/go-yaml"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/actionstep"
)

// An input is declared in action.yml, and as a flag or one of the action's own inputs.
func TestActionInputsMatchTheFlags(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("../../action.yml")
	var action struct{ Inputs map[string]any }
	if err == nil {
		err = yaml.Unmarshal(data, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	delete(action.Inputs, "binary") // find.sh reads it
	cli := kong.Must(&commands{}, kong.Vars{"version": "", "sandboxes": ""}).Model
	declared, known := slices.Sorted(maps.Keys(action.Inputs)), slices.Sorted(maps.Keys(actionstep.Specs(cli)))
	if !slices.Equal(declared, known) {
		t.Errorf("action.yml declares the inputs\n%q\nbut the binary has\n%q", declared, known)
	}
}
