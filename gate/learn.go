package gate

import (
	"context"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/learn"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// LearnOptions say which step to trace. Config, Step and Approve are required.
type LearnOptions struct {
	Config *config.File
	Step   string
	// Tests traces the step's test command. With Partial, only what the
	// helper's own processes touch counts.
	Tests, Partial bool
	// Dist and Manifest are the step's inputs, as for Check.
	Dist, Manifest string
	// Approve is shown the commands that will run with no sandbox, with their
	// placeholders, before anything runs. An error from it ends Learn.
	Approve func(skill string, commands [][]string) error

	// Backends run the earlier steps whose output the step uses.
	Backends []sandbox.Backend
	// Environ is the environment, which the traced commands get.
	Environ []string
}

// A Lesson is what Learn found.
type Lesson struct {
	// Path is the file that holds the candidates and the notes.
	Path       string
	Candidates []LearnedGrant
	Notes      []string
	// Failure is how the traced command failed, if it did, and Output is the
	// end of what it said then. The candidates may be incomplete.
	Failure, Output string
}

// A LearnedGrant is one permission that a traced run would have needed.
type LearnedGrant struct {
	// Key is read, env or network, and Name is the path or the variable.
	Key, Name string
	// Class is helper, test runner, test data, shared or unclear.
	Class string
	// Access is what was seen.
	Access []string
	// Code is the FILE:LINE in the skill that names it, or empty.
	Code string
	// Granted says that the config has it already.
	Granted bool
}

// Learn runs one step with no sandbox, whether or not it is locked, and writes
// the permissions that it would have needed to skillgate.learn.yml, beside the
// config. It grants nothing.
func Learn(ctx context.Context, opts LearnOptions) (*Lesson, error) {
	result, err := learn.Run(ctx, learn.Options(opts))
	if result == nil {
		return nil, err
	}
	lesson := &Lesson{Path: result.Path, Notes: result.Notes, Failure: result.Failure, Output: result.Output}
	for _, c := range result.Candidates {
		lesson.Candidates = append(lesson.Candidates, LearnedGrant(c))
	}
	return lesson, err
}
