package gate

import (
	"context"

	"github.com/skillgate/skillgate/gate/internal/learn"
)

type (
	// LearnOptions say which step to trace. Config, Step and Approve are required.
	LearnOptions = learn.Options
	// A Lesson is what Learn found.
	Lesson = learn.Lesson
	// A LearnedGrant is one permission that a traced run would have needed.
	LearnedGrant = learn.Candidate
)

// Learn runs one step with no sandbox, whether or not it is locked, and writes
// the permissions that it would have needed to skillgate.learn.yml, beside the
// config. It grants nothing.
func Learn(ctx context.Context, opts LearnOptions) (*Lesson, error) {
	opts.Tag = cleanTag(opts.Tag)
	return learn.Run(ctx, opts)
}
