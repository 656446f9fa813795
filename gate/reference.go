package gate

import (
	"context"
	"os"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// checkReference refuses a folder that the candidate cannot be compared with.
func checkReference(role, dir, distDir string) error {
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fault.Usagef("the %s %s is not a folder", role, dir)
	}
	if fsx.Overlap(dir, distDir) {
		return fault.Usagef("the %s %s overlaps %s, so the files would be compared with themselves", role, dir, distDir)
	}
	return nil
}

// readReference reads the distributions in dir, if there is one. Their own
// faults are not this release's, but one that cannot be read leaves the
// comparison incomplete.
func (r *ruling) readReference(ctx context.Context, role, dir string, report func(Progress)) (*checks.Reference, error) {
	if dir == "" {
		return nil, nil
	}
	found, err := findCandidate(ctx, dir)
	if err != nil {
		return nil, err
	}
	files, err := found.hold()
	if err != nil {
		return nil, err
	}
	defer files.close()
	for _, f := range found.findings {
		if f.Rule != ruleid.CandidateEmpty && f.Rule != ruleid.CandidateUnsupported {
			r.unread = append(r.unread, findingf(f.Rule, "", "in the %s, %q: %s", role, f.File, f.Message))
		}
	}
	archives, err := dist.Read(ctx, files.sources(), dist.Options{Progress: reading(report, "the "+role)})
	return &checks.Reference{Archives: archives}, err
}
