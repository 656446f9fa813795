package launch

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/host/program"
	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
	"github.com/skillgate/skillgate/gate/sandbox/internal/seccomp"
	"github.com/skillgate/skillgate/internal/fsx"
)

// scopedABI is the first version of Landlock that confines signals.
const scopedABI = 6

// newPlan also makes the home and temporary folders. An abi of 0 means namespaces.
func newPlan(spec sandbox.Spec, inside sandbox.Dirs, found program.Program, abi int) (*child.Plan, error) {
	plan := &child.Plan{
		LandlockABI: abi,
		Filter:      seccomp.Policy{Network: spec.Network || spec.Loopback, UnixSockets: true, SharedHost: abi > 0, Signals: abi > 0 && abi < scopedABI},
		Loopback:    OnlyLoopback(spec),
		Temp:        path.Join(inside.Work, sandbox.TempDir),
		Path:        found.Path,
		Env:         system.Environ(inside.Work, found.Bin, found.Env, spec.Env),
		Dir:         cmp.Or(spec.Dir, inside.Work),
	}
	if !path.IsAbs(plan.Dir) {
		plan.Dir = path.Join(inside.Work, plan.Dir)
	}
	if len(spec.Argv) > 0 {
		// Interpreters find their libraries from the first word.
		plan.Argv = append([]string{found.Path}, spec.Argv[1:]...)
	}
	if err := shareFolders(plan, spec.Host, inside); err != nil {
		return nil, err
	}
	if err := shareHost(plan, spec, found); err != nil {
		return nil, err
	}
	for _, name := range []string{sandbox.HomeDir, sandbox.TempDir} {
		if err := os.MkdirAll(filepath.Join(spec.Host.Work, name), 0o700); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

// shareFolders adds the writable folders and the volumes.
func shareFolders(plan *child.Plan, host, inside sandbox.Dirs) error {
	shares := []child.Share{{Host: host.Work, Inside: inside.Work, Access: child.Writable}}
	if host.Out != "" {
		shares = append(shares, child.Share{Host: host.Out, Inside: inside.Out, Access: child.Writable})
	}
	for _, name := range slices.Sorted(maps.Keys(host.Volumes)) {
		shares = append(shares, child.Share{Host: host.Volumes[name], Inside: inside.Volumes[name]})
	}
	for _, share := range shares {
		var err error
		if share.Host, err = filepath.EvalSymlinks(share.Host); err != nil {
			return err
		}
		if plan.LandlockABI > 0 {
			share.Inside = share.Host
		}
		for _, other := range plan.Shares {
			if share.Access == child.ReadOnly && other.Access == child.Writable && fsx.Below(share.Host, other.Host) {
				return fmt.Errorf("the volume %s cannot be read-only, because it lies in the writable folder %s", share.Host, other.Host)
			}
		}
		plan.Shares = append(plan.Shares, share)
	}
	return nil
}

// shareHost adds the paths that keep their place: the system's, the program's
// and those that the spec grants.
func shareHost(plan *child.Plan, spec sandbox.Spec, found program.Program) error {
	optional := append(system.Paths(spec.Network, found.Private...), found.Expose...)
	if plan.LandlockABI > 0 { // the rest of the host's /proc describes other processes
		optional = append(optional, "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/filesystems")
	}
	targets := map[string]string{}
	for _, name := range optional {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			targets[filepath.Clean(name)] = target
		}
	}
	for _, name := range spec.Read {
		target, err := readable(name)
		if err != nil {
			return err
		}
		targets[filepath.Clean(name)] = target
	}

	// In sorted order a folder comes before whatever it already shows.
	var shown []string
	show := func(name string) bool {
		if fsx.BelowAny(name, shown) {
			return false
		}
		shown = append(shown, name)
		return true
	}
	for _, target := range slices.Sorted(maps.Values(targets)) {
		if show(target) {
			plan.Shares = append(plan.Shares, child.Share{Host: target, Inside: target})
		}
	}
	plan.Links = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		if show(name) {
			plan.Links[name] = targets[name]
		}
	}
	for _, device := range system.Devices() {
		if _, err := os.Stat(device); err == nil {
			plan.Shares = append(plan.Shares, child.Share{Host: device, Inside: device, Access: child.Device})
		}
	}
	return nil
}

// readable returns the real path of a grant, unless it would undo the sandbox.
func readable(name string) (string, error) {
	if !filepath.IsAbs(name) {
		return "", fmt.Errorf("a path to read must be absolute, but is %q", name)
	}
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return "", fmt.Errorf("cannot let the command read %s: %w", name, err)
	}
	for _, p := range []string{filepath.Clean(name), target} {
		if p == "/" || fsx.Below(p, "/proc") || fsx.Below(p, "/sandbox") || fsx.Below(p, "/dev") && !strings.HasPrefix(p, "/dev/shm/") {
			return "", fmt.Errorf("cannot let the command read %s: /, /proc, /dev and /sandbox are the sandbox's own; name a narrower path", name)
		}
	}
	return target, nil
}
