package deep

import (
	"context"
	"errors"

	"github.com/skillgate/skillgate/checks/dist"
)

func (s *Stage) build(context.Context, []*dist.Archive) ([]builtWheel, Results) {
	return nil, Results{Err: errors.ErrUnsupported}
}
