package opensandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/tempdir"
)

const (
	// maxNewEntries is how many files and folders a command may add.
	maxNewEntries = 100_000
	// entryOverhead is the most that tar adds to a file: headers, name and link target.
	entryOverhead = 12 << 10
)

// A report is the supervisor's summary of the run.
type report struct {
	// Refused says why the command was not started: "program" or "network".
	Refused     string
	Exit        *int
	Exceeded    sandbox.Limit
	Seconds     float64
	Interpreter string
	// MemoryCapped says that the sandbox's cgroup showed the limit asked for.
	MemoryCapped bool `json:"memory_capped"`
	// Folders says that the writable folders follow.
	Folders bool
}

// receive downloads the result: a tar of the report, stdout, stderr and the
// writable folders, then the tar's SHA-256. It changes no folder until the
// whole has arrived.
func (s *session) receive(ctx context.Context, spec sandbox.Spec, sent *inventory) (sandbox.Result, error) {
	temp, err := tempdir.New("result")
	if err != nil {
		return sandbox.Result{}, err
	}
	defer temp.Remove() //nolint:errcheck // the next run tries again
	spool, err := os.Create(filepath.Join(temp.Path, "result"))
	if err != nil {
		return sandbox.Result{}, err
	}
	defer spool.Close()
	limit := sent.bytes + spec.Limits.Disk + 2*spec.Limits.Output + int64(len(sent.names)+maxNewEntries)*entryOverhead
	size, err := s.download(ctx, spool, resultPath, limit)
	if err == nil {
		err = verify(spool, size)
	}
	if err != nil {
		return sandbox.Result{}, fmt.Errorf("fetching the result: %w", err)
	}
	return readResult(io.NewSectionReader(spool, 0, size-sha256.Size), spec, sent)
}

func verify(file io.ReaderAt, size int64) error {
	hash, want := sha256.New(), make([]byte, sha256.Size)
	if size < sha256.Size {
		return errors.New("it was cut short")
	}
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, size-sha256.Size)); err != nil {
		return err
	}
	if _, err := file.ReadAt(want, size-sha256.Size); err != nil {
		return err
	}
	if !bytes.Equal(hash.Sum(nil), want) {
		return errors.New("it does not match its checksum")
	}
	return nil
}

func readResult(r io.ReadSeeker, spec sandbox.Spec, sent *inventory) (sandbox.Result, error) {
	archive := tar.NewReader(r)
	rep, err := readReport(archive, spec)
	if err != nil {
		return sandbox.Result{}, err
	}
	result := sandbox.Result{
		ExitCode: *rep.Exit, Exceeded: rep.Exceeded, Interpreter: rep.Interpreter,
		Duration: time.Duration(rep.Seconds * float64(time.Second)),
		Enforced: enforced(spec, rep),
	}
	if result.Stdout, err = member(archive, "stdout", spec.Limits.Output); err != nil {
		return sandbox.Result{}, err
	}
	if result.Stderr, err = member(archive, "stderr", spec.Limits.Output); err != nil {
		return sandbox.Result{}, err
	}
	if rep.Folders {
		if err := restore(r, spec, sent); err != nil {
			return sandbox.Result{}, fmt.Errorf("bringing back the command's files: %w", err)
		}
	}
	return result, nil
}

func readReport(archive *tar.Reader, spec sandbox.Spec) (report, error) {
	var rep report
	data, err := member(archive, "report", 4096)
	if err != nil {
		return rep, err
	}
	if err := json.Unmarshal(data, &rep); err != nil {
		return rep, fmt.Errorf("the supervisor's report is unreadable: %w", err)
	}
	limits := []sandbox.Limit{"", sandbox.LimitTime, sandbox.LimitOutput, sandbox.LimitMemory, sandbox.LimitProcesses, sandbox.LimitDisk}
	switch {
	case rep.Refused == "program":
		return rep, fmt.Errorf("%w: the image has no %q in its PATH", sandbox.ErrNoProgram, spec.Argv[0])
	case rep.Refused == "network":
		return rep, notEnforced(errors.New("the sandbox could connect to the server"))
	case rep.Refused != "" || rep.Exit == nil || *rep.Exit < 0 || *rep.Exit > 255 || !slices.Contains(limits, rep.Exceeded) || !rep.Folders && rep.Exceeded == "":
		return rep, fmt.Errorf("the supervisor's report is invalid: %q", data)
	}
	return rep, nil
}

// member reads the next file, which must have this name.
func member(archive *tar.Reader, name string, limit int64) ([]byte, error) {
	header, err := archive.Next()
	if err != nil {
		return nil, fmt.Errorf("the result lacks its %s: %w", name, err)
	}
	if header.Name != name || header.Size > limit {
		return nil, fmt.Errorf("the result has %q of %d bytes, in place of %s of at most %d", header.Name, header.Size, name, limit)
	}
	return io.ReadAll(archive)
}

func enforced(spec sandbox.Spec, rep report) map[string]string {
	how := map[string]string{
		"filesystem": "a sandbox on the server, holding only the image and uploads; the inputs are root's, the command runs as uid 65534",
		"signals":    "a sandbox on the server; the command runs as uid 65534",
		"time":       "the supervisor's timer, and the sandbox's lifetime",
		"output":     "counted by the supervisor",
		"processes":  "sampled by the supervisor",
		"disk":       "scratch and output sampled by the supervisor; the image's own temporary folders are not counted",
	}
	if !spec.Network {
		how["network"] = "seccomp, and a deny-all policy that the server's egress sidecar reported in force with nftables"
	}
	if rep.MemoryCapped {
		how["memory"] = fmt.Sprintf("the sandbox's cgroup, with %d MiB more for execd and the supervisor", serviceMemory/mib)
	}
	return how
}
