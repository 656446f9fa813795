// Package deep is the stage behind --deep. It asks the package index, builds
// each sdist, installs each package and renders each description.
//
// Only two things use the network: the index client, and pip in a sandbox in
// which it can start no program. All code of the candidate and of its
// dependencies runs in sandboxes with no network.
package deep

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
)

// Options say where packages come from, and where code runs.
type Options struct {
	// IndexURL is the simple index, perhaps with credentials, or empty for none.
	IndexURL string
	// Wheelhouse, if set, is a folder of wheels to use before the index's.
	Wheelhouse string
	// Baseline is the user's folder of the last release. If it is empty, the index supplies one.
	Baseline string
	Config   *config.File
	Trial    bool
	Now      time.Time

	Backends []sandbox.Backend
	Environ  []string
	// Progress, if set, is told of each task as it starts. Calls may overlap.
	Progress func(task string)
}

// Results are what the stage, or one task of it, found.
type Results struct {
	Findings []checks.Finding
	Checks   []evidence.DeepCheck
	// Output has the end of what a failed task printed, by the task's name.
	Output map[string]string
	// Err is a fault of the machine or of the index. It leaves the check unverified.
	Err error
	// Record describes the whole stage. Only Run sets it.
	Record *evidence.Deep
}

func (r *Results) add(other Results) {
	r.Findings, r.Checks = append(r.Findings, other.Findings...), append(r.Checks, other.Checks...)
	r.Err = cmp.Or(r.Err, other.Err)
	if r.Output == nil {
		r.Output = map[string]string{}
	}
	maps.Copy(r.Output, other.Output)
}

// together runs tasks side by side, and joins their results in order.
func together(tasks ...func() Results) (all Results) {
	results := make([]Results, len(tasks))
	var group sync.WaitGroup
	for i, task := range tasks {
		group.Go(func() { results[i] = task() })
	}
	group.Wait()
	for _, r := range results {
		all.add(r)
	}
	return all
}

// A Stage is the deep part of one check. A nil Stage does nothing.
type Stage struct {
	opts  Options
	files candidate.Files
	temp  *tempdir.Dir
	// dist has the candidate's files, flat, for sandboxes to read.
	dist string
	// slots limits how many sandboxes run at once.
	slots chan struct{}
	// err says why the stage could not start.
	err error

	// index waits for the one round of questions to the index.
	index   func() *indexAnswers
	fetches fetches
}

// Start lays out the files and starts to ask the index. Like step.NewRunner it
// links the files: call it before the scan, and Close after the last comparison.
func Start(ctx context.Context, files candidate.Files, opts Options) *Stage {
	s := &Stage{opts: opts, files: files, slots: make(chan struct{}, runtime.GOMAXPROCS(0)+1)}
	if s.temp, s.err = tempdir.New("deep"); s.err == nil {
		if s.dist, s.err = s.folder("dist"); s.err == nil {
			s.err = files.Flatten(ctx, s.dist)
		}
	}
	s.index = sync.OnceValue(func() *indexAnswers { return s.askIndex(ctx) })
	go s.index()
	return s
}

// Baseline returns given or else, once it is downloaded, the folder of the last
// release. That is empty for a first release.
func (s *Stage) Baseline(given string) string {
	if s == nil || given != "" {
		return given
	}
	return s.index().baseline
}

// Run starts the work that needs the scan. The channel gets the results.
func (s *Stage) Run(ctx context.Context, scan *candidate.Scan) <-chan Results {
	pending := make(chan Results, 1)
	if s == nil {
		close(pending)
		return pending
	}
	go func() {
		results := Results{Err: s.err}
		if archives, err := scan.Wait(); err == nil && s.err == nil { // Candidate.Confirm reports a failed scan
			results = together(
				func() Results { return s.judgeIndex(ctx, archives) },
				func() Results { return s.buildAndInstall(ctx, archives) },
				func() Results { return s.render(ctx, archives) },
			)
		}
		results.Record = &evidence.Deep{Index: withoutCredentials(s.opts.IndexURL), Checks: results.Checks, Fetched: s.fetches.listed()}
		pending <- results
	}()
	return pending
}

// buildAndInstall installs the candidate's wheels while the sdists build, and
// then what was built of each package that has no wheel.
func (s *Stage) buildAndInstall(ctx context.Context, archives []*dist.Archive) Results {
	var built []builtWheel
	done := make(chan struct{})
	return together(
		func() (results Results) {
			defer close(done)
			built, results = s.build(ctx, archives)
			return results
		},
		func() Results { return s.install(ctx, archives, func() []builtWheel { <-done; return built }) },
	)
}

// A builtWheel is the wheel that the gate built from an sdist. It is never published.
type builtWheel struct {
	sdist *dist.Archive
	path  string
}

// Close removes the stage's temporary folder.
func (s *Stage) Close() {
	if s == nil {
		return
	}
	if s.index(); s.temp != nil {
		_ = s.temp.Remove() // the run's own result matters more than this
	}
}

// folder makes a new folder that a sandbox's user can read.
func (s *Stage) folder(kind string) (string, error) {
	dir, err := os.MkdirTemp(s.temp.Path, kind+"-")
	if err != nil {
		return "", err
	}
	return fsx.Resolve(dir), os.Chmod(dir, 0o755)
}

func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
