package action

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/internal/testkit/githubtest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// This file runs whole workflows under act, which opens sockets towards the
// internet whenever it starts, and so is only ever started with no network.

// isolated builds skillgate, and runs the calling top-level test again in a
// network namespace that has only loopback. There it calls body, so a server
// that body starts is within the workflow's reach.
func isolated(t *testing.T, body func(binary string)) {
	t.Helper()
	if binary := os.Getenv(binaryVariable); binary != "" {
		onlyLoopback(t)
		raiseLoopback(t)
		body(binary)
		return
	}
	need.Tool(t, "act")
	binary := built(t)

	var out bytes.Buffer
	cmd := exec.Command(must(os.Executable()), "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), binaryVariable+"="+binary)
	cmd.Stdout, cmd.Stderr = &out, &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if err := cmd.Start(); err != nil {
		need.Missing(t, "cannot make a network namespace: %v", err)
	}
	switch err := cmd.Wait(); {
	case err == nil && strings.Contains(out.String(), "\n--- SKIP: "+t.Name()):
		t.Skip(out.String())
	case err != nil || !strings.Contains(out.String(), "\n--- PASS: "+t.Name()):
		t.Fatalf("%v\n%s", err, &out)
	}
}

// onlyLoopback lets through the idle tunnel devices that some kernels put in every namespace.
func onlyLoopback(t *testing.T) {
	t.Helper()
	for _, device := range must(net.Interfaces()) {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("not isolated: %s is up", device.Name)
		}
	}
}

func raiseLoopback(t *testing.T) {
	t.Helper()
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0))
	request := must(unix.NewIfreq("lo"))
	request.SetUint16(unix.IFF_UP)
	if err := errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket)); err != nil {
		need.Missing(t, "cannot bring loopback up in a network namespace: %v", err)
	}
}

// A workflowRun is what act did.
type workflowRun struct {
	log   string
	jobs  map[string]string // "success" or "failure", for each job that was not skipped
	store string            // a folder for each artifact
}

// A repository has one commit, with the action and some workflows.
type repository struct{ folder, home, commit string }

func newRepository(t *testing.T, tree files) repository {
	t.Helper()
	r := repository{folder: t.TempDir(), home: t.TempDir()}
	write(t, r.folder, tree)
	write(t, r.folder, files{"action.yml": string(must(os.ReadFile("../action.yml")))})
	write(t, r.folder+"/action", unpinned())
	// Go's telemetry would go on writing to HOME after a build has ended.
	write(t, r.home, files{".config/go/telemetry/mode": "off"})
	out, err := r.command("sh", "-ec", `git init -q; git remote add origin "https://github.com/$0"; git add .
		git -c user.name=test -c user.email=test@example.com commit -qm test; git rev-parse HEAD`, githubtest.Repo).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	r.commit = strings.TrimSpace(string(out))
	return r
}

func (r repository) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = r.folder
	cmd.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin", "HOME=" + r.home, "ACT_DISABLE_VERSION_CHECK=1"}
	return cmd
}

// A trigger starts a run.
type trigger struct {
	event   string
	payload map[string]any
	api     string   // GitHub's address; by default a closed port
	env     []string // NAME=VALUE, for every step
	action  string   // the folder of the action, for a workflow that pins it
}

// run runs the repository's workflows. It must be called from the body of isolated.
func (r repository) run(t *testing.T, on trigger) workflowRun {
	t.Helper()
	onlyLoopback(t)
	run := workflowRun{jobs: map[string]string{}, store: t.TempDir()}
	write(t, r.home, files{"event.json": string(must(json.Marshal(on.payload)))})
	args := []string{
		on.event, "--json", "-e", r.home + "/event.json", "-P", "ubuntu-24.04=-self-hosted", "--action-offline-mode",
		"--pull=false", "--no-cache-server", "--container-daemon-socket", "-", "-s", "GITHUB_TOKEN=" + githubtest.Token,
	}
	for _, variable := range append([]string{"STORE=" + run.store, "GITHUB_API_URL=" + cmp.Or(on.api, "http://127.0.0.1:1")}, on.env...) {
		args = append(args, "--env", variable)
	}
	users := fmt.Sprint(string(must(os.ReadFile("../action.yml"))), read(r.folder+"/.github/workflows"))
	for _, pin := range regexp.MustCompile(`\w+/([a-z-]+)@[0-9a-f]{40}`).FindAllStringSubmatch(users, -1) {
		folder := must(filepath.Abs("testdata/" + pin[1])) // act has its own checkout, except of another ref
		if pin[1] == "skillgate" {
			folder = on.action
		}
		args = append(args, "--local-repository", pin[0]+"="+folder)
	}
	out, _ := r.command(need.Tool(t, "act"), args...).CombinedOutput() // the jobs' results say more than its exit code
	for _, line := range lines(string(out)) {
		var entry struct{ Msg, JobID, JobResult string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			entry.Msg = line
		}
		run.log += strings.TrimSuffix(entry.Msg, "\n") + "\n"
		if entry.JobResult != "" && entry.JobResult != "skipped" {
			run.jobs[entry.JobID] = entry.JobResult
		}
	}
	t.Log(run.log)
	return run
}

// withPins gives each "uses: actions/NAME@PIN" of a workflow the pin that action.yml has.
func withPins(workflow string) string {
	pin := regexp.MustCompile(`(actions/[a-z-]+@)[0-9a-f]{40}`)
	for _, found := range pin.FindAllStringSubmatch(string(must(os.ReadFile("../action.yml"))), -1) {
		workflow = strings.ReplaceAll(workflow, found[1]+"PIN", found[0])
	}
	return workflow
}
