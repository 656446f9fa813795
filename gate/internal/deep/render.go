package deep

import (
	"context"
	"errors"

	"github.com/skillgate/skillgate/checks/dist"
)

func (s *Stage) render(context.Context, []*dist.Archive) Results {
	return Results{Err: errors.ErrUnsupported}
}
