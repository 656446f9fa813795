package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// learner is a user with one step, whose helper is this Python code.
func learner(t *testing.T, code string) *user {
	t.Helper()
	need.Program(t, "python3")
	u := newUser(t)
	u.write("probe/SKILL.md", "---\nname: probe\ndescription: Reaches for things.\n---\n")
	u.write("probe/probe.py", code)
	u.write("skillgate.yml", `version: 1
steps:
  - name: probe
    skill: probe
    run: [python3, "{skill}/probe.py"]
    report: none
    test: {run: [python3, probe.py]}
`)
	return u
}

// paste gives the step the permissions that were learned, and runs the helper
// in the sandbox.
func (u *user) paste() {
	u.t.Helper()
	_, block, _ := strings.Cut(u.read("skillgate.learn.yml"), "\npermissions:")
	block, _, _ = strings.Cut(block, "\n\n")
	u.write("skillgate.yml", u.read("skillgate.yml")+"    permissions:"+strings.ReplaceAll(block, "\n", "\n    ")+"\n")
	u.run(0, "lock", "--yes")
	u.run(0, "test")
}

func listen(t *testing.T, network, address string) net.Addr {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr()
}

func TestLearnSockets(t *testing.T) {
	t.Parallel()
	tcp, unix := listen(t, "tcp", "127.0.0.1:0"), listen(t, "unix", t.TempDir()+"/s")
	_, port, _ := net.SplitHostPort(tcp.String())
	u := learner(t, fmt.Sprintf(`import socket
socket.create_connection(("127.0.0.1", %s))
socket.socket(socket.AF_UNIX).connect_ex(%q)
`, port, unix))
	mustContain(t, u.run(0, "learn", "probe", "--yes"),
		fmt.Sprintf("network: helper (connect to %s) at probe.py:2", tcp),
		fmt.Sprintf("unix socket %q, which cannot be granted", unix))
	u.paste()
}

func TestLearnLoopback(t *testing.T) {
	t.Parallel()
	const own = `import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(("localhost", server.getsockname()[1]))
`
	u := learner(t, own)
	mustContain(t, u.run(0, "learn", "probe", "--yes"), "network loopback: helper (")
	mustContain(t, u.read("skillgate.learn.yml"), "\npermissions:\n  network: loopback\n", "- network: loopback\n")
	u.paste()

	// A port that it failed to bind is someone else's.
	_, port, _ := net.SplitHostPort(listen(t, "tcp", "127.0.0.1:0").String())
	u.write("probe/probe.py", own+fmt.Sprintf(`address = ("127.0.0.1", %s)
try:
    socket.create_server(address)
except OSError:
    socket.create_connection(address)
`, port))
	mustContain(t, u.run(0, "learn", "probe", "--yes"), "network: helper (")
	mustContain(t, u.read("skillgate.learn.yml"), "\npermissions:\n  network: true\n\n")
}

func TestLearnOddNames(t *testing.T) {
	t.Parallel()
	u := learner(t, "")
	code := ""
	for _, name := range []string{"a\"\n  network: true\n#", "~x", "$y", "- [é]: \x1b[2J\\"} {
		u.write(name, "")
		code += fmt.Sprintf("open(%q)\n", u.path(name))
	}
	u.write("probe/probe.py", code)
	if out := u.run(0, "learn", "probe", "--yes"); strings.Contains(out, "\x1b") || strings.Contains(out, "\n  network") {
		t.Errorf("a name was more than text:\n%q", out)
	}
	u.paste()
}

func TestLearnLeavesNoProcess(t *testing.T) {
	t.Parallel()
	u := learner(t, "")
	u.write("probe/probe.py", fmt.Sprintf(`import subprocess
child = subprocess.Popen(["sleep", "60"], start_new_session=True)
open(%q, "w").write(str(child.pid))
`, u.path("pid")))
	u.run(0, "learn", "probe", "--yes")
	// A zombie, which waits for init, has no command line.
	if line, _ := os.ReadFile("/proc/" + u.read("pid") + "/cmdline"); strings.HasPrefix(string(line), "sleep") {
		t.Error("the helper's child outlived the run")
	}
}
