package deep

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/auto"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/secrets"
	"github.com/skillgate/skillgate/internal/words"
)

//go:embed scripts/*.py
var scripts embed.FS

// A job is one run of one of the stage's Python scripts, in a fresh sandbox.
// The script reads a JSON request from standard input, and prints a JSON answer.
type job struct {
	// task says what is being done, such as "building demo-1.0.tar.gz".
	task   string
	script string // its name in scripts/, where it can import its neighbours
	// volumes are the folders that it may read, by name.
	volumes map[string]string
	// request is given the folders as the script will see them.
	request func(inside sandbox.Dirs) any
	timeout time.Duration

	// network is for pip alone.
	network bool
}

// A jobResult is what a job did. host.Out has what it left there.
type jobResult struct {
	sandbox.Result
	host, inside sandbox.Dirs
}

// run runs a job. An error says that it could not be run, through no fault of the release.
func (s *Stage) run(ctx context.Context, j job) (r jobResult, err error) {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return r, ctx.Err()
	}
	if s.opts.Progress != nil {
		s.opts.Progress(j.task)
	}
	if r.host, err = s.jobFolders(j); err != nil {
		return r, err
	}
	defer sandbox.RemoveAll(r.host.Work) //nolint:errcheck // Close tries again

	backend, result, err := auto.Run(ctx, s.opts.Backends, r.host, func(inside sandbox.Dirs) sandbox.Spec {
		r.inside = inside
		request, _ := json.Marshal(j.request(inside)) // a request has only text, numbers and lists
		return sandbox.Spec{
			Host: r.host, Argv: []string{"python3", "-E", "-s", "-B", path.Join(inside.Volumes["scripts"], j.script)}, Stdin: request,
			Network: j.network,
			Limits:  sandbox.Limits{Time: j.timeout, Output: 16 << 20, Memory: 8 << 30, Processes: 1024, Disk: 16<<30 + 8*s.files.Size()},
		}
	})
	if r.Result = result; backend != nil {
		err = cmp.Or(err, auto.CleanupError(result))
	}
	if err != nil && ctx.Err() == nil {
		return r, fmt.Errorf("%s: %s", j.task, r.portable(err.Error()))
	}
	return r, ctx.Err()
}

func (s *Stage) jobFolders(j job) (dirs sandbox.Dirs, err error) {
	work, workErr := s.folder("work")
	out, outErr := s.folder("out")
	code, err := s.folder("scripts")
	if err := errors.Join(workErr, outErr, err); err != nil {
		return dirs, err
	}
	dirs = sandbox.Dirs{Work: work, Out: out, Volumes: map[string]string{"scripts": code}}
	maps.Copy(dirs.Volumes, j.volumes)
	entries, _ := scripts.ReadDir("scripts") // they are embedded
	for _, entry := range entries {
		data, _ := scripts.ReadFile("scripts/" + entry.Name())
		err = cmp.Or(err, fsx.WriteReadable(code, entry.Name(), data, 0o644))
	}
	return dirs, err
}

// answer decodes what the script printed. The error says how it failed to answer.
func (r jobResult) answer(into any) error {
	switch {
	case r.Exceeded != "":
		return fmt.Errorf("it went past its limit on %s", r.Exceeded)
	case r.ExitCode != 0 || json.Unmarshal(r.Stdout, into) != nil:
		return fmt.Errorf("it exited %d with no answer: %.300s", r.ExitCode, words.LastLine([]byte(r.portable(string(r.Stderr)))))
	}
	return nil
}

// portable masks secrets, and takes this run's folders out of text for the record.
func (r jobResult) portable(text string) string {
	text = string(secrets.Mask([]byte(text)))
	for _, dirs := range []sandbox.Dirs{r.host, r.inside} {
		named := map[string]string{"work": dirs.Work, "out": dirs.Out}
		maps.Copy(named, dirs.Volumes)
		for name, dir := range named {
			if dir != "" {
				text = strings.ReplaceAll(text, dir+"/", "{"+name+"}/")
			}
		}
	}
	return text
}
