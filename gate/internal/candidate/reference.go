package candidate

import (
	"context"
	"os"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// ValidateReference refuses a folder that the candidate cannot be compared with.
func ValidateReference(role, dir, distDir string) error {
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

// ReadReference reads the baseline or the rebuild in dir, if there is one. Its
// own faults are not this release's, but a file that cannot be read is a
// finding, since it leaves the comparison incomplete.
func ReadReference(ctx context.Context, role, dir string, opts dist.Options) (_ *checks.Reference, unread []checks.Finding, err error) {
	if dir == "" {
		return nil, nil, nil
	}
	c, err := OpenFiles(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	defer c.Close()
	for _, f := range c.Findings {
		if f.Rule != ruleid.CandidateEmpty && f.Rule != ruleid.CandidateUnsupported {
			unread = append(unread, finding.Newf(f.Rule, "", "in the %s, %q: %s", role, f.File, f.Message))
		}
	}
	archives, err := dist.Read(ctx, c.Files.Sources(), opts)
	return &checks.Reference{Archives: archives}, unread, err
}
