package docker

import (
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

	"github.com/skillgate/skillgate/gate/sandbox"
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
