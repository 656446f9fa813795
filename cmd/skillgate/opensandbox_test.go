package main

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/evidence"
	osb "github.com/skillgate/skillgate/internal/testkit/opensandboxtest"
)

func TestOpenSandboxVersionsAcceptAValidRelease(t *testing.T) {
	t.Parallel()
	for name, version := range osb.Versions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := osb.Start(t, osb.Options{Version: version, OtherUsers: true})
			u := newRelease(t)
			u.env = append(u.env, server.Environ()...)
			output := u.run(0, "check", "--sandbox", "opensandbox", "--image", osb.Image)
			for _, r := range server.Requests() {
				if r.Kind == osb.Command {
					u.nowhere(r.Header.Get("X-Execd-Access-Token"), output)
				}
			}
			if server.Count(osb.Command) == 0 || server.Live() != 0 {
				t.Errorf("%d commands ran, and %d sandboxes are left", server.Count(osb.Command), server.Live())
			}
		})
	}
}

func TestMisbehavingOpenSandboxGivesNoPass(t *testing.T) {
	t.Parallel()
	fault := func(kind osb.Kind, how osb.How) osb.Options {
		return osb.Options{Faults: []osb.Fault{{Kind: kind, How: how}}}
	}
	forged := func(path string, data []byte) []byte {
		if strings.Contains(path, "result") {
			data[len(data)/2]++
		}
		return data
	}
	for _, c := range []struct {
		name   string
		server osb.Options
		says   string
		stays  bool // the sandbox outlives its delete
	}{
		{name: "changed readback", server: osb.Options{ChangeReadback: true}, says: "read back"},
		{name: "changed result", server: osb.Options{Download: forged}, says: "checksum"},
		{name: "cut stream", server: osb.Options{CutStream: true}, says: "stream ended"},
		{name: "lost create", server: fault(osb.Create, osb.Lose), says: "creating the sandbox"},
		{name: "5xx on upload", server: fault(osb.Upload, osb.Refuse), says: "sending the supervisor"},
		{name: "5xx after the command", server: fault(osb.Command, osb.Lose), says: "running the command"},
		{name: "policy refused", server: osb.Options{Egress: osb.EgressRefused}, says: "network policy"},
		{name: "policy for names only", server: osb.Options{Egress: osb.EgressNamesOnly}, says: "network policy"},
		{name: "policy falsely claimed", server: osb.Options{Egress: osb.EgressUnenforced}, says: "network policy"},
		{name: "open execd", server: osb.Options{IgnoreToken: true}, says: "access token"},
		{name: "failed delete", server: osb.Options{FailDelete: true}, says: "deleting sandbox", stays: true},
		{name: "still there", server: osb.Options{SurviveDelete: true}, says: "still there", stays: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.server.OtherUsers = true
			server := osb.Start(t, c.server)
			u := newRelease(t)
			u.env = append(u.env, server.Environ()...)
			code := int(exitUnverified)
			if c.stays {
				code = int(exitBlocked)
			}
			output := u.run(code, "check", "--sandbox", "opensandbox", "--image", osb.Image, "--stage", "staged")
			mustContain(t, output, c.says)
			u.nowhere(server.Key(), output)
			u.absent("staged")
			if c.stays {
				u.blockedBy("sandbox-cleanup")
			} else if decision := u.record().Decision; decision != evidence.Unverified || server.Live() != 0 {
				t.Errorf("want unverified and no sandbox left; got %s and %d", decision, server.Live())
			}
		})
	}
}
