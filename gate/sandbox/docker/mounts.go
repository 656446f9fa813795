package docker

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// mounts returns the --mount flags. Inputs that must be copied go in private.
func (c *container) mounts(ctx context.Context, private string) ([]string, error) {
	host := c.spec.Host
	for _, name := range []string{sandbox.HomeDir, sandbox.TempDir} {
		if err := os.Mkdir(filepath.Join(host.Work, name), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	sources, err := c.sources()
	if err != nil {
		return nil, err
	}
	var flags []string
	for i, target := range slices.Sorted(maps.Keys(sources)) {
		source, err := filepath.EvalSymlinks(sources[target])
		if err != nil {
			return nil, err
		}
		options := []string{"type=bind", "target=" + target}
		if target != c.inside.Work && target != c.inside.Out {
			options = append(options, "readonly")
			if source, err = c.user.mountSource(ctx, source, filepath.Join(private, strconv.Itoa(i))); err != nil {
				return nil, fmt.Errorf("preparing %s for the container: %w", sources[target], err)
			}
		}
		// The CLI would change these, and so mount something else.
		for _, name := range []string{source, target} {
			if strings.Contains(name, "\r") || strings.TrimSpace(name) != name {
				return nil, fmt.Errorf("docker cannot mount %q, which ends in a space or holds a carriage return", name)
			}
		}
		flags = append(flags, mountFlag(append(options, "source="+source)...))
	}
	// Each of the image's volumes would be a writable place that no limit covers.
	for _, target := range slices.Sorted(maps.Keys(c.image.Config.Volumes)) {
		if target = path.Join("/", target); sources[target] == "" {
			flags = append(flags, mountFlag("type=tmpfs", "target="+target, "readonly"))
		}
	}
	return flags, nil
}

// sources maps paths in the container to the host's.
func (c *container) sources() (map[string]string, error) {
	host := c.spec.Host
	sources := map[string]string{c.inside.Work: host.Work}
	if host.Out != "" {
		sources[c.inside.Out] = host.Out
	}
	for name, folder := range host.Volumes {
		sources[c.inside.Volumes[name]] = folder
	}
	for _, granted := range c.spec.Read {
		resolved, err := filepath.EvalSymlinks(granted)
		if err != nil {
			return nil, fmt.Errorf("a path granted for reading: %w", err)
		}
		if !grantable(granted) || !grantable(resolved) {
			return nil, fmt.Errorf("%s cannot keep its place in a container: pass it as a volume", granted)
		}
		sources[path.Clean(granted)] = granted
	}
	return sources, nil
}

// grantable is false for every Windows path, too.
func grantable(name string) bool {
	name = path.Clean(name)
	return path.IsAbs(name) && name != "/" &&
		!slices.ContainsFunc([]string{"/proc", "/sys", "/dev", "/sandbox"}, func(dir string) bool { return within(name, dir) })
}

// mountFlag quotes as the CLI reads: the value is one record of CSV.
func mountFlag(options ...string) string {
	var record strings.Builder
	_ = csv.NewWriter(&record).WriteAll([][]string{options}) // a Builder never fails
	return "--mount=" + strings.TrimSuffix(record.String(), "\n")
}

// mountSource returns an input's own path if it can be mounted as it is, and
// otherwise copies it to copyPath. A copy is needed if the user could not read all
// of it, or if something is mounted inside it, which would stay writable.
func (u user) mountSource(ctx context.Context, source, copyPath string) (string, error) {
	mountinfo, _ := os.ReadFile("/proc/self/mountinfo") // only Linux has one
	if !containsMount(string(mountinfo), source) && (!u.foreign || worldReadable(ctx, source)) {
		return source, nil
	}
	return copyPath, u.copyTree(ctx, source, copyPath)
}

func containsMount(mountinfo, dir string) bool {
	prefix := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(strings.TrimSuffix(dir, "/")) + "/"
	for line := range strings.Lines(mountinfo) {
		if fields := strings.Split(line, " "); len(fields) > 4 && strings.HasPrefix(fields[4], prefix) {
			return true
		}
	}
	return false
}

// worldReadable reports whether anyone may read and run all that its owner may.
func worldReadable(ctx context.Context, source string) bool {
	return nil == filepath.WalkDir(source, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && (info.Mode()>>6)&^info.Mode()&0o5 != 0 {
			return fs.ErrPermission
		}
		return cmp.Or(err, ctx.Err())
	})
}

// copyTree copies folders, links and plain files, with the files' modes and times.
func (u user) copyTree(ctx context.Context, source, target string) error {
	private, err := os.Stat(filepath.Dir(target))
	if err != nil {
		return err
	}
	return filepath.WalkDir(source, func(from string, entry fs.DirEntry, err error) error {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		to := filepath.Join(target, strings.TrimPrefix(from, source))
		switch {
		case os.SameFile(info, private): // the input holds its own copy
			return fs.SkipDir
		case info.IsDir():
			err = cmp.Or(os.Mkdir(to, 0o700), os.Chmod(to, info.Mode().Perm()|0o700))
		case info.Mode().IsRegular():
			err = copyFile(from, to, info)
		case info.Mode()&fs.ModeSymlink != 0:
			var link string
			if link, err = os.Readlink(from); err == nil {
				err = os.Symlink(link, to)
			}
		default:
			return nil
		}
		if err == nil && u.foreign {
			err = os.Lchown(to, u.uid, u.gid)
		}
		return err
	})
}

func copyFile(from, to string, info fs.FileInfo) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	return cmp.Or(fsx.Create(os.OpenFile, to, 0o600, in), os.Chmod(to, info.Mode().Perm()), os.Chtimes(to, time.Time{}, info.ModTime()))
}
