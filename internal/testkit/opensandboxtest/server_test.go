package opensandboxtest_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	ost "github.com/skillgate/skillgate/internal/testkit/opensandboxtest"
)

func config(s *ost.Server) sdk.ConnectionConfig {
	return sdk.ConnectionConfig{Domain: s.URL(), Protocol: "http", APIKey: s.Key(), DisableMetrics: true}
}

const quickly = time.Millisecond

func offline() sdk.SandboxCreateOptions {
	return sdk.SandboxCreateOptions{Image: ost.Image, HealthCheckInterval: quickly, NetworkPolicy: &sdk.NetworkPolicy{DefaultAction: "deny"}}
}

func create(t *testing.T, s *ost.Server, opts sdk.SandboxCreateOptions) *sdk.Sandbox {
	t.Helper()
	box, err := sdk.CreateSandbox(t.Context(), config(s), opts)
	if err != nil {
		t.Fatal(err)
	}
	return box
}

// run returns a command's exit code and its lines of output, as text.
func run(t *testing.T, box *sdk.Sandbox, req sdk.RunCommandRequest) string {
	t.Helper()
	done, err := box.RunCommandWithOpts(t.Context(), req, nil)
	if err != nil {
		return fmt.Sprint("status ", status(err))
	}
	if done.ExitCode == nil {
		return "no exit"
	}
	words := []string{fmt.Sprint(*done.ExitCode)}
	for _, line := range slices.Concat(done.Stdout, done.Stderr) {
		words = append(words, line.Text)
	}
	return strings.Join(words, "|")
}

func shell(t *testing.T, box *sdk.Sandbox, command string) string {
	t.Helper()
	return run(t, box, sdk.RunCommandRequest{Command: command})
}

func upload(t *testing.T, box *sdk.Sandbox, path string, mode int, data string) error {
	t.Helper()
	return box.UploadFile(t.Context(), strings.NewReader(data), sdk.UploadFileOptions{Metadata: sdk.FileMetadata{Path: path, Mode: mode}})
}

func download(t *testing.T, box *sdk.Sandbox, path string) (string, error) {
	t.Helper()
	body, err := box.DownloadFile(t.Context(), path, "")
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

// status is 0 for success, and -1 for an error that is no answer.
func status(err error) int {
	var refusal *sdk.APIError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &refusal):
		return refusal.StatusCode
	}
	return -1
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func TestLifecycle(t *testing.T) {
	s := ost.Start(t, ost.Options{})
	for _, variable := range s.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	viaEnviron := sdk.ConnectionConfig{DisableMetrics: true, UseServerProxy: true}
	if viaEnviron.GetBaseURL() != s.URL() {
		t.Fatalf("Environ leads to %s, not to %s", viaEnviron.GetBaseURL(), s.URL())
	}
	opts := offline()
	opts.Metadata = map[string]string{"run": "one"}
	box, err := sdk.CreateSandbox(t.Context(), viaEnviron, opts)
	if err != nil {
		t.Fatal(err)
	}
	other := create(t, s, offline())
	same(t, "writing", shell(t, box, "touch /mine"), "0")
	same(t, "another sandbox's file", shell(t, other, "test -e /mine"), "1")
	found, err := sdk.NewLifecycleClient(s.URL()+"/v1", s.Key()).ListSandboxes(t.Context(), sdk.ListOptions{Metadata: opts.Metadata})
	if err != nil || len(found.Items) != 1 || found.Items[0].ID != box.ID() {
		t.Errorf("list: %+v, %v", found, err)
	}
	same(t, "live", s.Live(), 2)
	same(t, "delete", status(box.Kill(t.Context())), 0)
	same(t, "second delete", status(box.Kill(t.Context())), 404)
	same(t, "live", s.Live(), 1)
	first := s.Requests()[0]
	same(t, "first request", fmt.Sprint(first.Kind, " ", first.Status), "create 202")
	same(t, "commands", s.Count(ost.Command), 2)
}

func TestRefusals(t *testing.T) {
	s := ost.Start(t, ost.Options{Egress: ost.EgressRefused})
	short := 59
	for name, c := range map[string]struct {
		key  string
		opts sdk.SandboxCreateOptions
		want int
	}{
		"key":      {"wrong", sdk.SandboxCreateOptions{Image: ost.Image}, 401},
		"lifetime": {s.Key(), sdk.SandboxCreateOptions{Image: ost.Image, TimeoutSeconds: &short}, 422},
		"label":    {s.Key(), sdk.SandboxCreateOptions{Image: ost.Image, Metadata: map[string]string{"a": "b c"}}, 400},
		"image":    {s.Key(), sdk.SandboxCreateOptions{Image: "other"}, 500},
		"policy":   {s.Key(), offline(), 400},
	} {
		conf := config(s)
		conf.APIKey = c.key
		_, err := sdk.CreateSandbox(t.Context(), conf, c.opts)
		same(t, name, status(err), c.want)
	}
	same(t, "live", s.Live(), 0)
}

func TestAccessToken(t *testing.T) {
	for ignore, stranger := range map[bool]int{false: 401, true: 0} {
		s := ost.Start(t, ost.Options{IgnoreToken: ignore})
		opts := offline()
		opts.Env, opts.SkipHealthCheck = map[string]string{"EXECD_ACCESS_TOKEN": "right"}, true
		box := create(t, s, opts)
		address := s.URL() + "/sandboxes/" + box.ID() + "/proxy/44772"
		owner := sdk.NewExecdClient(address, "right")
		same(t, "the first ping", status(owner.Ping(t.Context())), 502)
		_, err := owner.GetFileInfo(t.Context(), "/absent")
		same(t, "with the token", status(err), 404)
		_, err = sdk.NewExecdClient(address, "").GetFileInfo(t.Context(), "/etc/passwd")
		same(t, "without it", status(err), stranger)
		_, err = box.GetEgressPolicy(t.Context())
		same(t, "the policy without it", status(err), stranger)
	}
}

func TestCommands(t *testing.T) {
	box := create(t, ost.Start(t, ost.Options{}), offline())
	for _, c := range []struct {
		req  sdk.RunCommandRequest
		want string
	}{
		{sdk.RunCommandRequest{Command: "id -u; python3 -c 'print(6*7)'"}, "0|0|42"},
		{sdk.RunCommandRequest{Command: "echo no >&2; exit 7"}, "7|no"},
		{sdk.RunCommandRequest{Command: `printf 'a\r\nb\rc\n\n\xff'`}, "0|a|b|c|\n|\ufffd"},
		{sdk.RunCommandRequest{Command: "sleep 600", Timeout: 20}, "-1"},
		{sdk.RunCommandRequest{Command: "kill -9 $$"}, "-1"},
		{sdk.RunCommandRequest{Command: "pwd", Cwd: "$A", Envs: map[string]string{"A": "/tmp"}}, "0|/tmp"},
		{sdk.RunCommandRequest{Command: "pwd", Cwd: "/absent"}, "status 400"},
		{sdk.RunCommandRequest{Argv: []string{"true"}}, "status 400"},
		{sdk.RunCommandRequest{Command: "test -w /usr/bin"}, "1"},
	} {
		same(t, fmt.Sprintf("%+v", c.req), run(t, box, c.req), c.want)
	}
}

func TestOtherUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make a sandbox with several users")
	}
	box := create(t, ost.Start(t, ost.Options{OtherUsers: true}), offline())
	same(t, "chown", shell(t, box, "mkdir /w && chown 65534 /w"), "0")
	nobody := int32(65534)
	same(t, "as nobody", run(t, box, sdk.RunCommandRequest{Command: "id -u; touch /w/a && test ! -w /etc", UID: &nobody}), "0|65534")
}

func TestFiles(t *testing.T) {
	box := create(t, ost.Start(t, ost.Options{}), offline())
	const data = "a\r\n\xff\x00"
	same(t, "upload", status(upload(t, box, "$HOME/new/f", 640, data)), 0)
	same(t, "mkdir", status(box.CreateDirectory(t.Context(), "/d/e", 750)), 0)
	same(t, "modes", shell(t, box, "stat -c %a /root/new/f /d/e"), "0|640|750")
	got, _ := download(t, box, "~/new/f")
	same(t, "download", got, data)
	same(t, "a mode in octal", status(upload(t, box, "/f", 0o755, data)), 500)
	same(t, "an unset variable", status(upload(t, box, "/$unset", 644, data)), 500)

	outside := filepath.Join(t.TempDir(), "outside")
	if err := os.WriteFile(outside, []byte("host"), 0o644); err != nil {
		t.Fatal(err)
	}
	same(t, "link", shell(t, box, "ln -s "+outside+" /link"), "0")
	_, err := download(t, box, "/link")
	same(t, "a link to the host", status(err), 404)
}

func TestMemory(t *testing.T) {
	s := ost.Start(t, ost.Options{})
	opts := offline()
	opts.ResourceLimits = sdk.ResourceLimits{"memory": "32Mi"}
	hog := `python3 -c 'import time; a = b"x" * (64 << 20); time.sleep(600)'`
	same(t, "over the limit", shell(t, create(t, s, opts), hog), "-1")
	opts.ResourceLimits = sdk.ResourceLimits{"memory": "0.5Gi"}
	same(t, "a limit that is not understood", shell(t, create(t, s, opts), "cat /sys/fs/cgroup/memory.max"), "0|max")
}

func TestEgress(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	connect := fmt.Sprintf("exec 2>/dev/null; true </dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	for egress, want := range map[ost.Egress]string{
		ost.EgressEnforced:   "deny_all dns+nft, exit 1",
		ost.EgressNamesOnly:  "deny_all dns, exit 0",
		ost.EgressUnenforced: "deny_all dns+nft, exit 0",
		ost.EgressIgnored:    "502, exit 0",
	} {
		box := create(t, ost.Start(t, ost.Options{Egress: egress}), offline())
		policy, err := box.GetEgressPolicy(t.Context())
		said := fmt.Sprint(status(err))
		if err == nil {
			said = policy.Mode + " " + policy.EnforcementMode
		}
		same(t, fmt.Sprint("egress ", egress), said+", exit "+shell(t, box, connect), want)
	}
}

func TestMisbehavior(t *testing.T) {
	s := ost.Start(t, ost.Options{ChangeReadback: true, CutStream: true, SurviveDelete: true})
	box := create(t, s, offline())
	same(t, "upload", status(upload(t, box, "/f", 644, "abc")), 0)
	same(t, "a cut stream", shell(t, box, "echo d >>/f"), "no exit")
	got, _ := download(t, box, "/f")
	same(t, "readback", got, "accd\n")
	same(t, "delete", status(box.Kill(t.Context())), 0)
	same(t, "live", s.Live(), 1)

	s = ost.Start(t, ost.Options{
		FailDelete: true,
		Download:   func(path string, data []byte) []byte { return append(data, path...) },
		Faults: []ost.Fault{
			{Kind: ost.Command, Nth: 1, Status: 503},
			{Kind: ost.Command, Nth: 2, How: ost.Lose},
			{Kind: ost.Download, Nth: 1, How: ost.Cut},
		},
	})
	box = create(t, s, offline())
	same(t, "refused", shell(t, box, "echo 1 >>/f"), "status 503")
	same(t, "lost", shell(t, box, "echo 2 >>/f"), "status 500")
	_, err := download(t, box, "/f")
	same(t, "a cut download", status(err), -1)
	got, _ = download(t, box, "/f")
	same(t, "what took effect", got, "2\n/f")
	same(t, "delete", status(box.Kill(t.Context())), 500)
	same(t, "live", s.Live(), 1)
}

func TestLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	mark := "left-" + filepath.Base(filepath.Dir(temp))
	marked := func() bool {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		return slices.ContainsFunc(paths, func(path string) bool {
			line, _ := os.ReadFile(path)
			return strings.Contains(string(line), mark)
		})
	}
	t.Run("server", func(t *testing.T) {
		box := create(t, ost.Start(t, ost.Options{}), offline())
		shell(t, box, "mkfifo /up; setsid sh -c 'echo >/up; sleep 600; :' "+mark+" & cat /up")
		same(t, "running", marked(), true)
	})
	same(t, "running after the test", marked(), false)
	left, _ := os.ReadDir(temp)
	same(t, "files left", len(left), 0)
}
