package opensandboxtest

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
)

const python = "/usr/bin/python3"

//go:embed agent.py
var agent string

// A container is a running bubblewrap. The agent inside does all the work on
// files, so that a link made there never leads to the host.
type container struct {
	socket string
	life   io.Closer // the agent exits when this closes, or the test dies
	done   chan struct{}
}

// A containerPlan's exported fields are for the agent.
type containerPlan struct {
	Env     map[string]string `json:"env"`
	Memory  int64             `json:"memory"` // zero is no limit
	offline bool
}

// bwrapArgs describe a root in memory, and a root user with the powers that
// the real server leaves to its containers.
func bwrapArgs(offline bool) []string {
	args := strings.Fields(`--unshare-pid --unshare-ipc --unshare-uts --hostname sandbox
		--as-pid-1 --new-session --chdir / --cap-drop ALL
		--ro-bind /usr /usr --tmpfs /usr/local --proc /proc --dev /dev
		--perms 1777 --tmpfs /dev/shm --perms 1777 --dir /tmp --perms 0700 --dir /root --perms 0755 --dir /etc
		--ro-bind-try /etc/alternatives /etc/alternatives --ro-bind-try /etc/ld.so.cache /etc/ld.so.cache`)
	for _, dir := range []string{"/bin", "/sbin", "/lib", "/lib64"} {
		if target, err := os.Readlink(dir); err == nil {
			args = append(args, "--symlink", target, dir)
		} else {
			args = append(args, "--ro-bind-try", dir, dir)
		}
	}
	for _, name := range strings.Fields("CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETPCAP SETFCAP NET_BIND_SERVICE SYS_CHROOT") {
		args = append(args, "--cap-add", "CAP_"+name)
	}
	if os.Geteuid() != 0 {
		args = append(args, "--unshare-user", "--uid", "0", "--gid", "0")
	}
	if offline {
		args = append(args, "--unshare-net")
	}
	return args
}

var containersWork = sync.OnceValue(func() error {
	out, err := exec.Command("bwrap", append(bwrapArgs(true), python, "-V")...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

func startContainer(bwrap, socket string, plan containerPlan) (*container, error) {
	listener, err := listen(socket)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	cmd := exec.Command(bwrap, append(bwrapArgs(plan.offline), python, "-I", "-S", "-c", agent)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = []string{"LC_ALL=C.UTF-8"}, []*os.File{listener}, &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_ = json.NewEncoder(stdin).Encode(plan) // a failure shows as no answer
	_, err = bufio.NewReader(stdout).ReadString('\n')
	c := &container{socket: socket, life: stdin, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(c.done)
	}()
	if err != nil {
		c.stop()
		return nil, fmt.Errorf("the sandbox did not start: %s", &stderr)
	}
	return c, nil
}

// listen returns a listening socket for the agent to inherit.
func listen(path string) (*os.File, error) {
	l, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false)
	defer func() { _ = l.Close() }()
	return l.File()
}

// stop returns when every process of the container is gone.
func (c *container) stop() {
	_ = c.life.Close()
	<-c.done
}

func (c *container) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// A message is one line from the agent.
type message struct {
	Error   string // why the request was refused
	Missing bool   // a file is missing
	Size    int    // of the data that follows

	Stream, Line    string // a command's output
	Failure, Signal string // why it did not start, or what killed it
	Exit            int
}

// An agentCall is one request to the agent, and its answers.
type agentCall struct {
	reader *bufio.Reader
	size   int
	close  func()
}

// ask sends a request, and returns once the agent has accepted it.
func (c *container) ask(ctx context.Context, op string, args any, data []byte) (*agentCall, error) {
	conn, err := net.Dial("unix", c.socket)
	if err != nil {
		panic(http.ErrAbortHandler) // nothing listens in a dead sandbox
	}
	hangUp := func() { _ = conn.Close() }
	release := context.AfterFunc(ctx, hangUp)
	talk := &agentCall{reader: bufio.NewReader(conn), close: func() { release(); hangUp() }}
	// A failure to write shows as a failure to read.
	_ = json.NewEncoder(conn).Encode(map[string]any{"op": op, "args": args, "size": len(data)})
	_, _ = conn.Write(data)
	m, err := talk.next()
	switch {
	case err != nil:
	case m.Missing:
		err = fmt.Errorf("%w: %s", fs.ErrNotExist, m.Error)
	case m.Error != "":
		err = errors.New(m.Error)
	default:
		talk.size = m.Size
		return talk, nil
	}
	talk.close()
	return nil, err
}

// call makes a request whose answer is data.
func (c *container) call(ctx context.Context, op string, args any, data []byte) ([]byte, error) {
	talk, err := c.ask(ctx, op, args, data)
	if err != nil {
		return nil, err
	}
	defer talk.close()
	answer := make([]byte, talk.size)
	_, err = io.ReadFull(talk.reader, answer)
	return answer, err
}

func (c *agentCall) next() (message, error) {
	var m message
	line, err := c.reader.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &m)
	}
	return m, err
}
