package step

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// InstallSkill is the bundled skill that installs and imports the wheels.
const InstallSkill = "builtin:install"

// wheelhouse lays out the distributions of a step's wheelhouse, flat, and
// nothing else that lies there. With no wheelhouse the folder is empty.
func (r *Runner) wheelhouse(ctx context.Context, given string) (string, error) {
	dir, err := r.workspace.folder("wheelhouse")
	if err != nil || given == "" {
		return dir, err
	}
	if info, err := os.Stat(r.config.Locate(given)); err != nil || !info.IsDir() {
		return "", inputError{fmt.Errorf("its wheelhouse %s is not a folder", given)}
	}
	wheels, err := candidate.OpenFiles(ctx, r.config.Locate(given))
	if err != nil {
		return "", err
	}
	defer wheels.Close()
	return dir, wheels.Files.Flatten(ctx, dir)
}

// installSkips shows what the install step could not try, so that it is not
// taken for a pass. A skip caused by a full disk leaves the check unverified.
func installSkips(stdout []byte) (findings []checks.Finding) {
	var report struct {
		Skipped []struct{ File, What, Reason, Cause string }
	}
	_ = json.Unmarshal(stdout, &report) // an unreadable report is a finding already
	for _, skip := range report.Skipped {
		rule := ruleid.InstallSkipped
		if skip.Cause == "disk" {
			rule = ruleid.GateIncomplete
		}
		findings = append(findings, finding.Newf(rule, fmt.Sprintf("%.255s", skip.File), "%.200s was not tried: %.300s", skip.What, skip.Reason))
	}
	return findings
}
