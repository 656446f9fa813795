package deep

import (
	"context"
	"errors"

	"github.com/skillgate/skillgate/checks/dist"
)

// indexAnswers are what the index said of the candidate's projects.
type indexAnswers struct {
	// baseline is the folder of the last release's files, or empty.
	baseline string
}

// askIndex needs only the files' names, so it runs beside the scan. s.err may be set.
func (s *Stage) askIndex(context.Context) *indexAnswers { return &indexAnswers{} }

func (s *Stage) judgeIndex(context.Context, []*dist.Archive) Results {
	return Results{Err: errors.ErrUnsupported}
}
