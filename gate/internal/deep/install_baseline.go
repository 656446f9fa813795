package deep

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/internal/report"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// mayNeedHost reports whether a failure could be that of a plug-in without its
// host. A wheel that does not install and a command have no host.
func mayNeedHost(e report.InstallEntry) bool {
	return e.What != "install" && !strings.HasPrefix(e.What, "entry point console_scripts:") && !strings.HasPrefix(e.What, "entry point gui_scripts:")
}

// installFailures returns one finding for each reason. It only warns if the last
// release, whose failures are known, failed in the same places for that reason.
func installFailures(failed, known []report.InstallEntry) (findings []checks.Finding) {
	for i, first := range failed {
		same := func(e report.InstallEntry) bool { return e.Reason == first.Reason }
		if slices.IndexFunc(failed, same) < i {
			continue
		}
		count, old := 0, mayNeedHost(first)
		for _, e := range failed {
			if same(e) {
				count++
				old = old && slices.ContainsFunc(known, func(k report.InstallEntry) bool { return k.What == e.What && same(k) })
			}
		}
		f := first.Failure()
		f.Rule = ruleid.InstallFailed
		if count > 1 {
			f.Message += fmt.Sprintf("; so did %d more", count-1)
		}
		if old {
			f.Severity = checks.Warning
			f.Message += "; the last release fails in the same way"
		}
		findings = append(findings, f)
	}
	return findings
}

// failuresOf returns what fails in a package's last release, with that release's own dependencies.
func failuresOf(ctx context.Context, name string, earlier func() (installer, error)) ([]report.InstallEntry, error) {
	in, err := earlier()
	if err != nil || len(in.folders) == 0 {
		return nil, err
	}
	got, err := in.try(ctx, name)
	return got.Failed, err
}

// ofLastRelease returns an installer of the baseline's wheels that are older
// than the candidate's. If there are none, it has no folder.
func (in installer) ofLastRelease(packages map[string]*dist.Archive) (installer, error) {
	in.folders, in.label = nil, " (the last release)"
	baseline := in.Baseline(in.opts.Baseline)
	if baseline == "" {
		return in, nil
	}
	paths := map[string]string{}
	err := filepath.WalkDir(fsx.Resolve(baseline), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		kind, project, version := dist.ParseName(entry.Name())
		if ours := packages[pep440.NormalName(project)]; kind == dist.Wheel && ours != nil && isOlder(version, ours.Version) {
			paths[entry.Name()] = path
		}
		return nil
	})
	if err != nil || len(paths) == 0 {
		return in, err
	}
	dir, err := in.copyWheels(slices.Collect(maps.Values(paths)))
	in.folders = []string{dir}
	return in, err
}

func isOlder(version, than string) bool {
	a, okA := pep440.Parse(version)
	b, okB := pep440.Parse(than)
	return okA && okB && a.Compare(b) < 0
}
