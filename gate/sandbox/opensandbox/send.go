package opensandbox

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox"
)

//go:embed runner/*.py
var runner embed.FS

// The supervisor's files, in a folder that it closes to the command.
const (
	runnerPath = "/sandbox/.control/runner.zip"
	inputsPath = "/sandbox/.control/inputs.tar"
	resultPath = "/sandbox/.control/result"
)

// A job is the supervisor's instructions. Words are bytes, which JSON keeps
// exact where it would alter a string that is not UTF-8.
type job struct {
	Argv      [][]byte `json:"argv"`
	Env       [][]byte `json:"env"`
	Dir       []byte   `json:"dir"`
	Network   bool     `json:"network"`
	Server    []any    `json:"server"` // an IP address and port that must be out of reach, or nil
	Seconds   float64  `json:"seconds"`
	Output    int64    `json:"output"`
	Memory    int64    `json:"memory"`
	Processes int      `json:"processes"`
	Disk      int64    `json:"disk"`
	Entries   int      `json:"entries"`
}

func (s *session) job(spec sandbox.Spec) job {
	work, l := system.Mounted(spec.Host).Work, spec.Limits
	j := job{
		Dir: []byte(cmp.Or(spec.Dir, work)), Network: spec.Network,
		Seconds: l.Time.Seconds(), Output: l.Output, Memory: s.memory(), Processes: l.Processes, Disk: l.Disk, Entries: maxNewEntries,
	}
	for _, word := range spec.Argv {
		j.Argv = append(j.Argv, []byte(word))
	}
	_, ownPath := spec.Env["PATH"]
	for _, entry := range system.Environ(work, nil, spec.Env) {
		if ownPath || !strings.HasPrefix(entry, "PATH=") { // the supervisor takes the default from the image
			j.Env = append(j.Env, []byte(entry))
		}
	}
	// Inside, these ports on loopback are the sandbox's own services.
	peer := s.server.peer.Load()
	if own := peer.IP.IsLoopback() && (peer.Port == sdk.DefaultExecdPort || peer.Port == sdk.DefaultEgressPort); !own && !spec.Network {
		j.Server = []any{peer.IP.String(), peer.Port}
	}
	return j
}

// writeRunner writes the supervisor and its job as a zip that Python can run.
func writeRunner(w io.Writer, j job) error {
	archive := zip.NewWriter(w)
	sources, _ := fs.Sub(runner, "runner") // fails only for a malformed name
	if err := archive.AddFS(sources); err != nil {
		return err
	}
	file, err := archive.Create("job.json")
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(j), archive.Close())
}

func (s *session) send(ctx context.Context) (*inventory, error) {
	if err := s.upload(ctx, runnerPath, func(w io.Writer) error { return writeRunner(w, s.job(s.spec)) }); err != nil {
		return nil, fmt.Errorf("sending the supervisor: %w", err)
	}
	sent := &inventory{}
	if err := s.upload(ctx, inputsPath, func(w io.Writer) error { return sent.pack(w, s.spec) }); err != nil {
		return nil, fmt.Errorf("sending the inputs: %w", err)
	}
	return sent, nil
}

// A counter counts the bytes written to it.
type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// upload streams what write produces to a file, then reads it back and compares.
func (s *session) upload(ctx context.Context, path string, write func(io.Writer) error) error {
	var size counter
	want, got := sha256.New(), sha256.New()
	r, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(io.MultiWriter(w, want, &size))
		w.CloseWithError(err)
		written <- err
	}()
	// The API reads a mode's decimal digits as octal.
	err := s.execd.UploadFile(ctx, r, sdk.UploadFileOptions{Metadata: sdk.FileMetadata{Path: path, Mode: 600}})
	_ = r.Close() // stops the writer if the upload ended early
	if writeErr := <-written; writeErr != nil && (err == nil || !errors.Is(writeErr, io.ErrClosedPipe)) {
		return writeErr
	}
	if err != nil {
		return err
	}
	if _, err := s.download(ctx, got, path, int64(size)); err != nil {
		return fmt.Errorf("reading it back: %w", err)
	}
	if !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		return errors.New("what was read back differs from what was uploaded")
	}
	return nil
}

// download fails if the file is longer than limit.
func (s *session) download(ctx context.Context, w io.Writer, path string, limit int64) (int64, error) {
	body, err := s.execd.DownloadFile(ctx, path, "")
	if err != nil {
		return 0, err
	}
	defer body.Close()
	n, err := io.Copy(w, io.LimitReader(body, limit+1))
	if n > limit {
		return n, fmt.Errorf("the server sent more than %d bytes", limit)
	}
	return n, err
}

// supervise starts the supervisor, once, and waits for it to succeed. No word
// of the caller's is in the command line: they all travel in the job.
func (s *session) supervise(ctx context.Context) error {
	timeout := s.spec.Limits.Time + transferTime
	var complete bool
	var failed, lastStderr string
	request := sdk.RunCommandRequest{Command: "exec 'python3' '-I' '-S' '" + runnerPath + "'", Timeout: timeout.Milliseconds()}
	err := s.execd.RunCommand(ctx, request, func(raw sdk.StreamEvent) error {
		var event struct {
			Type, Text string
			Error      struct{ Evalue string }
		}
		if err := json.Unmarshal([]byte(raw.Data), &event); err != nil {
			return fmt.Errorf("an event is unreadable: %w", err)
		}
		switch event.Type {
		case "execution_complete":
			complete = true
		case "error":
			failed = "status " + event.Error.Evalue
		case "stderr":
			if text := strings.TrimSpace(event.Text); text != "" {
				lastStderr = text // a traceback ends with its cause
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return fmt.Errorf("running the command: %w", err)
	case failed == "status 127":
		return fmt.Errorf("%w: the image has no python3, which the opensandbox back end needs", sandbox.ErrNoProgram)
	case failed != "":
		return fmt.Errorf("the supervisor in the sandbox failed with %s: %s", failed, lastStderr)
	case !complete:
		return errors.New("running the command: the server's stream ended before the command did")
	}
	return nil
}
