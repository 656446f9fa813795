package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/stage"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

func validateStages(distributions, assets, distDir, evidenceDir string) error {
	if distributions != "" && assets != "" && fsx.Overlap(distributions, assets) {
		return fault.Usagef("the stage folders %s and %s overlap, but --stage holds distributions only; keep them apart", distributions, assets)
	}
	return errors.Join(stage.Validate(distributions, distDir, evidenceDir), stage.Validate(assets, distDir, evidenceDir))
}

// A staging is the stages of one run, which appear together or not at all.
type staging struct {
	stages    []*stage.Stage
	committed int
	progress  func(done, total int64)
}

// hash returns the files' checksums. If dir is set, they are those of the
// copies in a new stage for it.
func (s *staging) hash(ctx context.Context, files candidate.Files, dir string) ([]string, error) {
	var draft string
	if dir != "" {
		made, err := stage.New(dir)
		if s.stages, draft = append(s.stages, made), made.Draft; err != nil {
			return nil, err
		}
	}
	// Progress never falls within a task, so it follows the first files only.
	progress := s.progress
	if len(files) > 0 {
		s.progress = nil
	}
	return files.Hash(ctx, draft, progress)
}

func (s *staging) commit() error {
	for _, made := range s.stages {
		if err := made.Commit(); err != nil {
			return errors.Join(err, s.withdraw())
		}
		s.committed++
	}
	return nil
}

func (s *staging) withdraw() (err error) {
	for _, made := range s.stages[:s.committed] {
		err = errors.Join(err, made.Withdraw())
	}
	s.committed = 0
	return err
}

func (s *staging) close() {
	for _, made := range slices.Backward(s.stages) {
		made.Close()
	}
}
