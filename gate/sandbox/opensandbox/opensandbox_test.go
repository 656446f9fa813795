package opensandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/sandboxtest"
	osb "github.com/skillgate/skillgate/internal/testkit/opensandboxtest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, opts osb.Options) (*osb.Server, *Backend) {
	opts.OtherUsers = true
	server := osb.Start(t, opts)
	backend := New(Options{Environ: server.Environ(), Image: osb.Image})
	backend.deleteTimeout = time.Second
	return server, backend
}

func shell(t testing.TB, script string) sandbox.Spec {
	return sandbox.Spec{
		Host: sandbox.Dirs{Work: t.TempDir()}, Argv: []string{"sh", "-c", script},
		Limits: sandbox.Limits{Time: time.Minute, Output: mib, Memory: 256 * mib, Processes: 64, Disk: 16 * mib},
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, osb.Options{})
	sandboxtest.Run(t, sandboxtest.Options{
		New: func(environ []string) sandbox.Backend {
			return New(Options{Environ: append(server.Environ(), environ...), Image: osb.Image})
		},
		Enforces: []sandbox.Limit{sandbox.LimitProcesses, sandbox.LimitDisk},
		Image:    true,
		Running:  server.Live,
	})
}

func TestMisbehaviourGivesNoPass(t *testing.T) {
	t.Parallel()
	forge := func(path string, data []byte) []byte {
		if path != resultPath {
			return data
		}
		return bytes.Replace(data, []byte(`"exit": 3`), []byte(`"exit": 0`), 1)
	}
	for name, c := range map[string]struct {
		opts           osb.Options
		fault, cleanup string
		commands       int
	}{
		"changed readback":  {opts: osb.Options{ChangeReadback: true}, fault: "read back differs"},
		"changed result":    {opts: osb.Options{Download: forge}, fault: "checksum", commands: 1},
		"cut stream":        {opts: osb.Options{CutStream: true}, fault: "stream ended", commands: 1},
		"open execd":        {opts: osb.Options{IgnoreToken: true}, fault: "EXECD_ACCESS_TOKEN"},
		"policy refused":    {opts: osb.Options{Egress: osb.EgressRefused}, fault: "enforces the network policy"},
		"policy ignored":    {opts: osb.Options{Egress: osb.EgressIgnored}, fault: "enforces the network policy"},
		"only names denied": {opts: osb.Options{Egress: osb.EgressNamesOnly}, fault: "filters no packets"},
		"policy unenforced": {opts: osb.Options{Egress: osb.EgressUnenforced}, fault: "could connect", commands: 1},
		"failed delete":     {opts: osb.Options{FailDelete: true}, cleanup: "deleting sandbox", commands: 1},
		"survives delete":   {opts: osb.Options{SurviveDelete: true}, cleanup: "still there", commands: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, backend := serve(t, c.opts)
			result, err := backend.Run(t.Context(), shell(t, "exit 3"))
			if (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
				t.Errorf("error %v, want %q", err, c.fault)
			}
			gone := c.cleanup == ""
			if result.Cleanup.Confirmed != gone || (server.Live() == 0) != gone || !strings.Contains(result.Cleanup.Problem, c.cleanup) {
				t.Errorf("cleanup %+v with %d live, want %q", result.Cleanup, server.Live(), c.cleanup)
			}
			if got := server.Count(osb.Command); got != c.commands {
				t.Errorf("%d commands were sent, want %d", got, c.commands)
			}
		})
	}
}

func TestFailureAtEachRequest(t *testing.T) {
	t.Parallel()
	sound, backend := serve(t, osb.Options{})
	_, err := backend.Run(t.Context(), shell(t, "true"))
	must(t, err)
	for i, request := range sound.Requests() {
		for name, how := range map[string]osb.How{"refused": osb.Refuse, "lost": osb.Lose, "cut": osb.Cut} {
			t.Run(fmt.Sprint(i+1, " ", request.Kind, " ", name), func(t *testing.T) {
				t.Parallel()
				server, backend := serve(t, osb.Options{Faults: []osb.Fault{{Nth: i + 1, How: how, Status: 503}}})
				result, err := backend.Run(t.Context(), shell(t, "echo ran; exit 3"))
				// Waiting for execd and cleaning up try again. An upload's answer has no body
				// to cut, and the SDK repeats a question whose connection dropped.
				survivable := request.Kind == osb.Ping || request.Kind == osb.Delete || request.Kind == osb.Get ||
					how == osb.Cut && (request.Kind == osb.Upload || request.Kind == osb.Endpoint || request.Kind == osb.Policy || request.Status >= 400)
				if err == nil && (!survivable || result.ExitCode != 3 || string(result.Stdout) != "ran\n") {
					t.Errorf("no error, and %+v", result)
				}
				unknowable := request.Kind == osb.Create && how == osb.Refuse
				if server.Live() != 0 || result.Cleanup.Confirmed == unknowable {
					t.Errorf("cleanup %+v with %d live", result.Cleanup, server.Live())
				}
				if server.Count(osb.Command) > 1 || server.Count(osb.Create) > 1 {
					t.Error("a command or a create was sent again")
				}
			})
		}
	}
}

func TestLostCreateThatCannotBeFound(t *testing.T) {
	server, backend := serve(t, osb.Options{Faults: []osb.Fault{{Kind: osb.Create, How: osb.Lose}, {Kind: osb.List}}})
	result, err := backend.Run(t.Context(), shell(t, "true"))
	if err == nil || result.Cleanup.Confirmed || !strings.Contains(result.Cleanup.Problem, labelKey) || server.Live() != 1 {
		t.Errorf("error %v, cleanup %+v, %d live", err, result.Cleanup, server.Live())
	}
}

func TestCancellation(t *testing.T) {
	for _, kind := range []osb.Kind{osb.Create, osb.Upload, osb.Command} {
		server, backend := serve(t, osb.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for server.Count(kind) == 0 && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			cancel()
		}()
		result, err := backend.Run(ctx, shell(t, "sleep 50"))
		if !errors.Is(err, context.Canceled) || !result.Cleanup.Confirmed || server.Live() != 0 {
			t.Errorf("at %s: error %v, cleanup %+v, %d live", kind, err, result.Cleanup, server.Live())
		}
	}
}

func TestWhatTheServerIsTold(t *testing.T) {
	server, backend := serve(t, osb.Options{})
	for _, c := range []struct {
		time    time.Duration
		network bool
		want    string
	}{{time.Minute, false, `"timeout":180,`}, {10 * time.Minute, true, `"timeout":660,`}} {
		before := len(server.Requests())
		spec := shell(t, "true")
		spec.Limits.Time, spec.Limits.Memory, spec.Network = c.time, 256*mib+1, c.network
		result, err := backend.Run(t.Context(), spec)
		must(t, err)
		create := string(server.Requests()[before].Body)
		for _, want := range []string{c.want, `"cpu":"1000m"`, `"memory":"321Mi"`, osb.Image} {
			if !strings.Contains(create, want) {
				t.Errorf("%s lacks %s", create, want)
			}
		}
		if strings.Contains(create, `"defaultAction":"deny"`) == c.network || (result.Enforced["network"] == "") != c.network {
			t.Errorf("network %v: sent %s, and claimed %q", c.network, create, result.Enforced["network"])
		}
	}
	for _, r := range server.Requests() {
		if r.Kind == osb.Metrics || r.Header.Get("Open-Sandbox-Client-Ip") != "" || bytes.Contains(r.Body, []byte(server.Key())) {
			t.Errorf("%s %s carries telemetry, or the key in its body", r.Method, r.Path)
		}
	}
}

func TestCommandCannotReachTheSupervisor(t *testing.T) {
	_, backend := serve(t, osb.Options{})
	result, err := backend.Run(t.Context(), shell(t, `exec 2>/dev/null
		id -u; id -G
		ls /sandbox/.control && echo listed
		echo >/sandbox/.control/result && echo wrote
		mv /sandbox/.control /sandbox/moved && echo moved
		mv /sandbox/work /sandbox/moved && echo moved
		kill -0 $PPID && echo signalled
		cat /proc/$PPID/environ && echo read
		env | grep EXECD
		python3 -c 'import socket; socket.socket()' && echo socket
		exit 3`))
	must(t, err)
	if string(result.Stdout) != "65534\n65534\n" || result.ExitCode != 3 {
		t.Errorf("exit %d, stdout %q", result.ExitCode, result.Stdout)
	}
}

func TestMissingPrograms(t *testing.T) {
	_, backend := serve(t, osb.Options{})
	spec := shell(t, "")
	spec.Argv = []string{"no-such-program"}
	if _, err := backend.Run(t.Context(), spec); !errors.Is(err, sandbox.ErrNoProgram) {
		t.Errorf("error %v, want ErrNoProgram", err)
	}
	must(t, os.WriteFile(filepath.Join(spec.Host.Work, "text"), nil, 0o644))
	for program, want := range map[string]int{"./missing": 127, "./text": 126} {
		spec.Argv = []string{program}
		if result, err := backend.Run(t.Context(), spec); err != nil || result.ExitCode != want {
			t.Errorf("%s: exit %d, error %v; want exit %d", program, result.ExitCode, err, want)
		}
	}
}

func TestWorkComesBack(t *testing.T) {
	_, backend := serve(t, osb.Options{})
	outside, odd := t.TempDir(), "it's $HOME\n\xff"
	spec := shell(t, `set -e; rm -r gone was-folder was-link; ln -s "$1" was-folder; mkdir was-link
		echo new >was-link/file; cp "$2" copy; chmod 751 copy; ln copy twin; mkfifo pipe`)
	spec.Argv = append(spec.Argv, "sh", outside, odd)
	work := func(name string) string { return filepath.Join(spec.Host.Work, name) }
	large := bytes.Repeat([]byte(rand.Text()), 100_000)
	for _, path := range []string{work("gone/deep/file"), work("was-folder/file"), work(odd), outside + "/file"} {
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, large, 0o644))
	}
	must(t, os.Symlink(outside, work("was-link")))
	result, err := backend.Run(t.Context(), spec)
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("%v: %s", err, result.Stderr)
	}
	for path, want := range map[string][]byte{work("copy"): large, work("twin"): large, work(odd): large, outside + "/file": large, work("was-link/file"): []byte("new\n")} {
		if got, err := os.ReadFile(path); !bytes.Equal(got, want) {
			t.Errorf("%q has %d bytes, want %d: %v", path, len(got), len(want), err)
		}
	}
	if _, err := os.Lstat(work("gone")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a deleted folder is still there: %v", err)
	}
	if info, err := os.Stat(work("copy")); err != nil || info.Mode() != 0o751 {
		t.Errorf("the mode was lost: %v, %v", info, err)
	}
	if target, _ := os.Readlink(work("was-folder")); target != outside {
		t.Errorf("the link leads to %q", target)
	}
}
