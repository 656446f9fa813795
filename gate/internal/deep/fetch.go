package deep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/step"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/index"
)

const fetchTimeout = 15 * time.Minute

// fetches remembers every wheel that pip fetched, for the record.
type fetches struct {
	mu     sync.Mutex
	wheels map[evidence.Subject]bool
}

func (f *fetches) listed() []evidence.Subject {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.SortedFunc(maps.Keys(f.wheels), func(a, b evidence.Subject) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest.SHA256, b.Digest.SHA256))
	})
}

// A fetched is the result of one run of pip.
type fetched struct {
	// dir has the wheels, flat, the candidate's own among them if they were needed.
	dir string
	// missing is why pip found no wheels that satisfy the requirements, or empty if it did.
	missing string
}

// fetch has pip resolve requirements to wheels, from the candidate, the
// wheelhouse and the index. A requirement may be the host path of a wheel in
// s.dist or in local, which is an optional further folder. An error is the
// index's or the machine's.
func (s *Stage) fetch(ctx context.Context, what string, requirements []string, local string) (fetched, error) {
	volumes := map[string]string{"dist": s.dist}
	for name, dir := range map[string]string{"wheelhouse": s.opts.Wheelhouse, "local": local} {
		if dir != "" {
			volumes[name] = fsx.Resolve(dir)
		}
	}
	settings := step.Granted([]string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "SSL_CERT_FILE"}, s.opts.Environ)
	j := job{task: "fetching " + what, script: "fetch.py", volumes: volumes, timeout: fetchTimeout, network: s.opts.IndexURL != ""}
	// A remote sandbox cannot read this machine's files. Without these, pip trusts its own roots.
	certificates, _ := os.ReadFile(settings["SSL_CERT_FILE"])
	delete(settings, "SSL_CERT_FILE")
	j.request = func(inside sandbox.Dirs) any {
		wanted, folders := append([]string{}, requirements...), []string{}
		for _, name := range slices.Sorted(maps.Keys(volumes)) {
			folders = append(folders, inside.Volumes[name])
			for i, requirement := range requirements {
				if filepath.Dir(requirement) == volumes[name] {
					wanted[i] = path.Join(inside.Volumes[name], filepath.Base(requirement))
				}
			}
		}
		// The index's address may have credentials, so it is in no argument and no variable.
		return map[string]any{
			"requirements": wanted, "folders": folders, "wheelhouse": inside.Volumes["wheelhouse"],
			"index": s.opts.IndexURL, "out": inside.Out, "environ": settings, "certificates": string(certificates),
		}
	}

	var answer struct{ Missing, Fault string }
	r, err := s.run(ctx, j)
	if err != nil {
		return fetched{}, err
	}
	if err := r.answer(&answer); err != nil || answer.Fault != "" {
		return fetched{}, fmt.Errorf("%s: %s", j.task, r.portable(s.maskCredentials(cmp.Or(answer.Fault, fmt.Sprint(err)))))
	}
	return fetched{dir: r.host.Out, missing: r.portable(s.maskCredentials(answer.Missing))}, s.noteFetched(ctx, r.host.Out, local)
}

func (s *Stage) noteFetched(ctx context.Context, dir, local string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		// Jobs that run the candidate's code read this folder, and pip knew the index's password.
		if !entry.Type().IsRegular() || filepath.Ext(entry.Name()) != ".whl" {
			return fmt.Errorf("pip fetched %.200q, which is not a wheel", s.maskCredentials(entry.Name()))
		}
		sum, err := fsx.SumFile(ctx, filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		if fsx.Exists(filepath.Join(s.dist, entry.Name())) || local != "" && fsx.Exists(filepath.Join(local, entry.Name())) {
			continue
		}
		s.fetches.mu.Lock()
		if s.fetches.wheels == nil {
			s.fetches.wheels = map[evidence.Subject]bool{}
		}
		s.fetches.wheels[evidence.Subject{Name: entry.Name(), Digest: evidence.Digest{SHA256: sum}}] = true
		s.fetches.mu.Unlock()
	}
	return err
}

// maskCredentials hides the index's user and password. pip hides only some of their forms.
func (s *Stage) maskCredentials(text string) string {
	return index.MaskCredentials(s.opts.IndexURL, text)
}
