package deep

import (
	"context"
	"errors"

	"github.com/skillgate/skillgate/checks/dist"
)

func (s *Stage) install(context.Context, []*dist.Archive, func() []builtWheel) Results {
	return Results{Err: errors.ErrUnsupported}
}
