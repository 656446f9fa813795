package gate

import (
	"context"
	"net/url"
	"os"
	"sync"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/internal/deep"
	"github.com/skillgate/skillgate/internal/fault"
)

// DeepOptions say where a deep check finds packages. With neither field it finds none.
type DeepOptions struct {
	// IndexURL is the address of a simple package index. No helper and no record gets its credentials.
	IndexURL string
	// Wheelhouse is a folder of wheels to use before the index's.
	Wheelhouse string
}

func (d *DeepOptions) validate(rulesOnly bool) error {
	if d == nil {
		return nil
	}
	if rulesOnly {
		return fault.Usagef("--deep builds and installs in a sandbox, which --rules-only does without; choose one")
	}
	// The address is not repeated, since it may have a password.
	if u, err := url.Parse(d.IndexURL); d.IndexURL != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
		return fault.Usagef("--index-url must be an http or https address, such as https://pypi.org/simple/, or none")
	}
	if info, err := os.Stat(d.Wheelhouse); d.Wheelhouse != "" && (err != nil || !info.IsDir()) {
		return fault.Usagef("the wheelhouse %s is not a folder", d.Wheelhouse)
	}
	return nil
}

// startDeep returns nil unless the options ask for a deep check. Its tasks run
// beside the scan, so it makes opts.Progress take one call at a time.
func startDeep(ctx context.Context, opts *CheckOptions, file *config.File, c *candidate.Candidate, environ []string) *deep.Stage {
	if opts.Deep == nil {
		return nil
	}
	stage := deep.Options{
		IndexURL: opts.Deep.IndexURL, Wheelhouse: opts.Deep.Wheelhouse, Baseline: opts.Baseline,
		Config: file, Trial: opts.Trial, Now: opts.Now, Backends: opts.Backends, Environ: environ,
	}
	if report := opts.Progress; report != nil {
		var mu sync.Mutex
		inTurn := func(now Progress) {
			mu.Lock()
			defer mu.Unlock()
			report(now)
		}
		opts.Progress, stage.Progress = inTurn, func(task string) { inTurn(Progress{Task: task}) }
	}
	return deep.Start(ctx, c.Files, stage)
}
