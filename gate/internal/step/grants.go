package step

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
)

// Granted returns the variables of environ that have these names. One that is
// not set stays unset.
func Granted(names, environ []string) map[string]string {
	values := map[string]string{}
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); slices.Contains(names, name) {
			values[name] = value
		}
	}
	return values
}

// placeGrants lets a helper find each granted path that lies below the config by
// the same relative name, from {work}. The report file keeps its own place.
func (r *Runner) placeGrants(step *plan.Step, work string, place placer) error {
	grants, report := step.Permissions.Read, path.Clean(strings.TrimPrefix(step.ReportFile, "{work}/"))+"/"
	root, err := os.OpenRoot(work)
	if err != nil {
		return err
	}
	defer root.Close()
	taken := []string{sandbox.HomeDir, sandbox.TempDir}
	names := each.Map(grants, path.Clean)
	slices.Sort(names) // a folder comes before its content
	for _, name := range names {
		if _, err := root.Lstat(name); fsx.BelowAny(name, taken) || err == nil || !filepath.IsLocal(name) || strings.HasPrefix(report, name+"/") {
			continue
		}
		if err := cmp.Or(root.MkdirAll(path.Dir(name), 0o755), place(root, r.hostPath(name), name)); err != nil {
			return err
		}
		taken = append(taken, name)
	}
	return nil
}

// SourceAdvice says what to use in place of a grant of the whole repository,
// or returns "" if there is no such grant.
func SourceAdvice(grants config.Permissions) string {
	i := slices.IndexFunc(grants.Read, func(grant string) bool { return path.Clean(grant) == "." || path.Base(path.Clean(grant)) == ".." })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf(`read: [%q] does not put the repository in the helper's working folder; drop it, and set cwd: "{source}" or pass "{source}/FILE"`, grants.Read[i])
}

// A placer makes a granted path appear in a scratch folder.
type placer func(work *os.Root, from, name string) error

// linkGrant serves a sandbox, which keeps the link's target read-only.
func linkGrant(work *os.Root, from, name string) error { return work.Symlink(from, name) }

// copyGrant serves a run with no sandbox, where a link would let a helper that
// writes in its scratch folder overwrite the user's files.
func copyGrant(work *os.Root, from, name string) error {
	to := filepath.Join(work.Name(), name)
	if info, err := os.Stat(from); err == nil && info.IsDir() {
		return os.CopyFS(to, os.DirFS(from))
	}
	file, info, err := fsx.Open(from)
	if err != nil {
		return nil // the helper finds it missing, as it is
	}
	defer file.Close()
	return fsx.Create(work.OpenFile, name, info.Mode().Perm(), file)
}

// hostPath returns the absolute path of a grant.
func (r *Runner) hostPath(grant string) string {
	if grant = r.config.Locate(grant); filepath.IsAbs(grant) {
		return grant
	}
	return filepath.Join(fsx.Resolve("."), grant)
}
