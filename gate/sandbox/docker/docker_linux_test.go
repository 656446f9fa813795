package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/sandboxtest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	extra, image := need.Docker(t)
	sandboxtest.Run(t, sandboxtest.Options{
		New: func(environ []string) sandbox.Backend {
			return New(Options{Environ: slices.Concat(environ, extra), Image: image})
		},
		Enforces: []sandbox.Limit{sandbox.LimitMemory, sandbox.LimitProcesses, sandbox.LimitDisk},
		Image:    true,
		Loopback: true,
	})
}

// A rig is a back end whose CLI is a script. That notes its arguments, runs a
// hook, and then becomes the real CLI, which the hook knows as $real.
type rig struct {
	*Backend
	t    *testing.T
	real *engine
	dir  string
	spec sandbox.Spec
}

// newRig makes the test parallel, once the script is written: another test's
// fork could otherwise hold it open.
func newRig(t *testing.T, hook, script string) *rig {
	environ, image := need.Docker(t)
	dir := t.TempDir()
	r := &rig{t: t, dir: dir, real: &engine{cli: findCLI(environ), environ: environ}, spec: shell(t.TempDir(), script)}
	text := "#!/bin/sh\nPATH=/usr/bin:/bin real=" + quote(r.real.cli) + " dir=" + quote(dir) + "\n" +
		`printf '%s\n' "$@" >>"$dir/arguments"` + "\n" + hook + "\n" + `exec "$real" "$@"` + "\n"
	must(t, os.WriteFile(filepath.Join(dir, "docker"), []byte(text), 0o755))
	r.Backend = New(Options{Environ: append(slices.Clone(environ), "PATH="+dir), Image: image, CPU: 0.75})
	t.Parallel()
	return r
}

func (r *rig) docker(args ...string) string {
	r.t.Helper()
	out, err := r.real.run(r.t.Context(), cliTimeout, args...)
	must(r.t, err)
	return strings.TrimSpace(string(out))
}

func (r *rig) arguments() string {
	text, _ := os.ReadFile(filepath.Join(r.dir, "arguments"))
	return string(text)
}

// exists reports whether the engine lists the container that the rig asked for.
func (r *rig) exists() bool {
	_, rest, found := strings.Cut(r.arguments(), "--name=")
	if !found {
		r.t.Fatal("no container was asked for")
	}
	return r.docker("ps", "-aq", "--filter", "name="+strings.Fields(rest)[0]) != ""
}

func (r *rig) prints(want string) sandbox.Result {
	r.t.Helper()
	result, err := r.Run(r.t.Context(), r.spec)
	if err != nil || result.ExitCode != 0 || result.Exceeded != "" || string(result.Stdout) != want || !result.Cleanup.Confirmed || r.exists() {
		r.t.Fatalf("error %v, exit %d, exceeded %q, %+v\nstdout %q\n  want %q\nstderr %s", err, result.ExitCode, result.Exceeded, result.Cleanup, result.Stdout, want, result.Stderr)
	}
	return result
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(cliTimeout); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

func TestPrivilegesSecretsAndOddPaths(t *testing.T) {
	r := newRig(t, "", `[ "$(id -u)" != 0 ] && grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status && grep -c ' / [a-z0-9.-]* ro,' /proc/mounts
		cat /sandbox/volumes/*/file; printf %s "$TOKEN" >token; mkdir closed; chmod 0 closed
		trap '' TERM; kill 0`)
	volume := filepath.Join(t.TempDir(), `a,readonly=false,"b" 'c':`+"\nd")
	must(t, os.Mkdir(volume, 0o755))
	must(t, os.WriteFile(filepath.Join(volume, "file"), []byte("input"), 0o644))
	secret := rand.Text()
	r.spec.Host.Volumes, r.spec.Env = map[string]string{`x,"y`: volume}, map[string]string{"TOKEN": secret}
	result := r.prints("CapBnd:\t0000000000000000\nNoNewPrivs:\t1\n1\ninput")
	if result.Enforced["cpu"] == "" {
		t.Errorf("no CPU limit: %v", result.Enforced)
	}
	if strings.Contains(r.arguments(), secret) {
		t.Error("a variable's value was among the CLI's arguments")
	}
	token := filepath.Join(r.spec.Host.Work, "token")
	got, err := os.ReadFile(token)
	must(t, err)
	info, err := os.Stat(token)
	must(t, err)
	if string(got) != secret || ownerOf(info).uid != os.Geteuid() {
		t.Errorf("the command left %q, owned by %v", got, ownerOf(info))
	}
	must(t, sandbox.RemoveAll(r.spec.Host.Work))
}

func TestNothingLeaksFromTheImageOrTheCLI(t *testing.T) {
	r := newRig(t, `export DOCKER_CONFIG=$dir`, "")
	must(t, os.WriteFile(filepath.Join(r.dir, "config.json"), []byte(`{"proxies": {"default": {"httpProxy": "leaked"}}}`), 0o644))
	var layer bytes.Buffer
	tool := "#!/bin/sh\necho $PATH; env | cut -d= -f1 | sort | xargs; touch /data/file 2>/dev/null || echo read-only\n" +
		"cat /proc/[0-9]*/environ 2>/dev/null | grep -c leaked; true\n"
	w := tar.NewWriter(&layer)
	must(t, w.WriteHeader(&tar.Header{Name: "data/", Mode: 0o777, Typeflag: tar.TypeDir}))
	must(t, w.WriteHeader(&tar.Header{Name: "opt/tool", Mode: 0o755, Size: int64(len(tool))}))
	_, err := w.Write([]byte(tool))
	must(t, errors.Join(err, w.Close()))
	base := r.docker("create", "--network=none", "--health-cmd=false", r.opts.Image, "true")
	add := r.real.command(t.Context(), "cp", "-", base+":/")
	add.Stdin = &layer
	must(t, add.Run())
	r.spec.Image = r.docker("commit", "-c", `ENTRYPOINT ["false"]`, "-c", "ENV PATH=/opt SETTING=leaked", "-c", "VOLUME /data", "-c", "USER 0", base)
	r.docker("rm", base)
	r.spec.Argv = []string{"tool"}
	r.prints("/opt:/usr/local/bin:/usr/bin:/bin\nGIT_CONFIG_NOSYSTEM HOME LANG PATH PWD TMPDIR\nread-only\n0\n")
}

func TestMissingProgram(t *testing.T) {
	r := newRig(t, "", "")
	for _, program := range []string{"absent", "/usr/bin/absent"} {
		r.spec.Argv = []string{program}
		if _, err := r.Run(t.Context(), r.spec); !errors.Is(err, sandbox.ErrNoProgram) || errors.Is(err, sandbox.ErrUnsupported) {
			t.Errorf("%s: %v", program, err)
		}
	}
}

func TestDiscardedLimitsAreNotClaimed(t *testing.T) {
	r := newRig(t, `for a; do shift; case $a in --memory*|--pids*|--cpus*) ;; *) set -- "$@" "$a";; esac; done`, "true")
	kept := r.prints("").Enforced
	if kept["memory"]+kept["processes"]+kept["cpu"] != "" {
		t.Errorf("Enforced = %v", kept)
	}
}

func TestPullIsNotTimed(t *testing.T) {
	r := newRig(t, `case $1 in
		pull) sleep 4; touch "$dir/pulled"; exit;;
		image) [ -e "$dir/pulled" ] && exec "$real" image inspect --format "$4" "${5#*@}"; exit 1;;
	esac`, "true")
	r.spec.Image, r.spec.Limits.Time = "example.invalid/image@"+r.opts.Image, 4*time.Second
	r.prints("")
}

func TestEngineFaultsAreErrors(t *testing.T) {
	const create = `shift; for a; do shift; [ "$a" = --sig-proxy=false ] || set -- "$@" "$a"; done; "$real" create "$@"`
	for name, c := range map[string]struct {
		hook             string
		fails, confirmed bool
	}{
		"create is refused":          {`[ $1 != run ] || exit 125`, true, true},
		"create's answer is lost":    {`[ $1 != run ] || { ` + create + `; echo error during connect >&2; exit 125; }`, true, true},
		"create may be under way":    {`[ $1 != run ] || { echo error during connect >&2; exit 125; }`, true, false},
		"exec fails":                 {`[ $1 != exec ] || exit 126`, true, true},
		"exec does nothing":          {`[ $1 != exec ] || exit 0`, true, true},
		"the stream is cut":          {`[ $1 != exec ] || { "$real" "$@" | head -c 30; exit 0; }`, true, true},
		"the container stays listed": {`[ $1 != ps ] || { echo 0123456789ab; exit; }`, false, false},
		"the list is not available":  {`[ $1 != ps ] || exit 1`, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.hook, "echo some output")
			result, err := r.Run(t.Context(), r.spec)
			if (err != nil) != c.fails || errors.Is(err, sandbox.ErrUnsupported) || r.exists() ||
				result.Cleanup.Confirmed != c.confirmed || (result.Cleanup.Problem == "") != c.confirmed {
				t.Errorf("error %v, %+v", err, result.Cleanup)
			}
		})
	}
}

func TestCancelDuringCreate(t *testing.T) {
	r := newRig(t, `[ $1 != run ] || sleep 1`, "sleep 60")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && !strings.Contains(r.arguments(), "--name=") {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	if result, err := r.Run(ctx, r.spec); !errors.Is(err, context.Canceled) || !result.Cleanup.Confirmed || r.exists() {
		t.Errorf("error %v, %+v", err, result.Cleanup)
	}
}

func TestContainerEndsWhenTheGateIsKilled(t *testing.T) {
	if work := os.Getenv("GATE_WORK"); work != "" {
		spec := shell(work, "touch started; sleep 600")
		spec.Limits.Time = time.Hour
		_, err := New(Options{Environ: os.Environ(), Image: os.Getenv("GATE_IMAGE")}).Run(t.Context(), spec)
		t.Fatalf("the run ended: %v", err)
	}
	r := newRig(t, "", "")
	gate := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	gate.Env = append(slices.Clone(r.opts.Environ), "GATE_WORK="+r.spec.Host.Work, "GATE_IMAGE="+r.opts.Image, "TMPDIR="+t.TempDir())
	must(t, gate.Start())
	eventually(t, "the command started", func() bool {
		_, err := os.Stat(filepath.Join(r.spec.Host.Work, "started"))
		return err == nil
	})
	if !r.exists() {
		t.Fatal("the running container is not listed")
	}
	must(t, gate.Process.Kill())
	_ = gate.Wait()
	eventually(t, "the container was gone", func() bool { return !r.exists() })
}
