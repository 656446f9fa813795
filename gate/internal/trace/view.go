package trace

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/host/program"
	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// An event is an access as it was asked for, and where its links led.
type event struct {
	Access
	target string
	// missing says that the path was not there.
	missing bool
}

// A view is what a sandbox shows with no grant to read.
type view struct{ writable, volumes, readable []string }

func newView(spec sandbox.Spec, found program.Program, processes []*Process) view {
	// A network grant brings the resolver's files and the certificates with it.
	network := spec.Network
	for _, p := range processes {
		for e := range p.events {
			network = network || e.Kind == Network
		}
	}
	v := view{volumes: slices.Collect(maps.Values(spec.Host.Volumes))}
	v.writable = append(system.Devices(), spec.Host.Work, spec.Host.Out, "/proc", "/dev/shm", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr")
	v.readable = slices.Concat(v.writable, v.volumes)
	for _, path := range append(system.Paths(network, found.Private...), found.Expose...) {
		v.readable = append(v.readable, path, fsx.Resolve(path))
	}
	return v
}

// classify turns each process's events into its accesses and inputs.
func (v view) classify(processes []*Process) {
	written := map[string]bool{}
	for _, p := range processes {
		for e := range p.events {
			written[e.Name] = written[e.Name] || e.Kind == Write
		}
	}
	for _, p := range processes {
		for e := range p.events {
			if e.missing {
				if !written[e.Name] {
					p.Missing = append(p.Missing, e.Access)
				}
				continue
			}
			if e.Kind == Read && fsx.BelowAny(e.target, v.volumes) {
				p.Inputs = append(p.Inputs, e.target)
			}
			if name := v.denied(e); name != "" {
				p.Accesses = append(p.Accesses, Access{e.Kind, name})
			}
		}
		p.events = nil
	}
}

// denied returns the name under which an event would have failed, or nothing.
func (v view) denied(e event) string {
	shown := v.readable
	switch e.Kind {
	case Network, Variable:
		return e.Name
	case Write, Socket:
		if strings.Contains(e.Name+"/", "/__pycache__/") { // Python works without its cache
			return ""
		}
		shown = v.writable
	case Stat:
		// The folders on the way to what is shown are there too.
		if slices.ContainsFunc(shown, func(path string) bool { return fsx.Below(path, e.Name) }) {
			return ""
		}
	case Read, List, Execute:
	}
	// A grant of a link shows its target too; a link that is shown does not.
	for _, name := range []string{e.Name, e.target} {
		if !fsx.BelowAny(name, shown) {
			return name
		}
	}
	return ""
}
