package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate/sandbox"
)

// A probed is a back end that can only be probed.
type probed struct {
	sandbox.Backend
	name    string
	problem error
	asked   bool
}

func (p *probed) Name() string { return p.name }

func (p *probed) Probe(context.Context) error {
	p.asked = true
	return p.problem
}

func TestDoctorContactsNothingWithoutAnImage(t *testing.T) {
	for _, name := range []string{"docker", "opensandbox"} {
		for image, want := range map[string]string{"": render.NotConfigured, "python@sha256:0": render.Works} {
			backend := &probed{name: name}
			doctor := doctorCommand{sandboxFlags: sandboxFlags{Image: image}}
			state := describeBackend(name, doctor.probe(t.Context(), []sandbox.Backend{backend}, nil)[name])
			if state.Status != want || backend.asked != (image != "") {
				t.Errorf("%s with the image %q: %+v, asked %v", name, image, state, backend.asked)
			}
		}
	}
}

func TestDoctorChoosesAsACheckDoes(t *testing.T) {
	backends := []sandbox.Backend{&probed{name: "first"}, &probed{name: "second"}}
	refused := fmt.Errorf("%w: no namespaces", sandbox.ErrUnsupported)
	for _, c := range []struct {
		first, second error
		want          sandbox.Backend
	}{
		{nil, nil, backends[0]},
		{refused, nil, backends[1]},
		{refused, refused, nil},
		{errors.New("disk full"), nil, nil},
	} {
		if got := firstProvided(backends, map[string]error{"first": c.first, "second": c.second}); got != c.want {
			t.Errorf("after %v and %v: got %v, want %v", c.first, c.second, got, c.want)
		}
	}
}

func TestDoctorWithoutASandbox(t *testing.T) {
	var report render.Diagnosis
	examine(t.Context(), nil, nil, nil, &report)
	var text strings.Builder
	render.Doctor(&text, &report)
	if report.Ready || !strings.HasSuffix(text.String(), "it has no sandbox.\n") {
		t.Errorf("ready is %v:\n%s", report.Ready, &text)
	}
}
