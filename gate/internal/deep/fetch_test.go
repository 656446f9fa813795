package deep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/landlock"
	"github.com/skillgate/skillgate/gate/sandbox/native"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/indextest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

type writable interface {
	Write(dir string) (string, error)
}

func folderWith(t *testing.T, files ...writable) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range files {
		if _, err := file.Write(dir); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func listening(t *testing.T, opts indextest.Options) *indextest.Server {
	server := indextest.Start(opts)
	t.Cleanup(server.Close)
	return server
}

// toolsStage returns a stage that uses the tools' Python, and the files' scan.
// Only its pip asks the index.
func toolsStage(t *testing.T, opts Options, files ...writable) (*Stage, []*dist.Archive) {
	t.Helper()
	opts.Environ = []string{"PATH=" + filepath.Dir(need.Tool(t, "python3")) + ":/usr/bin:/bin"}
	if opts.Backends == nil {
		opts.Backends = []sandbox.Backend{native.New(native.Options{Environ: opts.Environ}), landlock.New(landlock.Options{Environ: opts.Environ})}
	}
	c := candidate.Open(t.Context(), folderWith(t, files...), nil)
	t.Cleanup(c.Close)
	index := opts.IndexURL
	opts.IndexURL = ""
	s := Start(t.Context(), c.Files, opts)
	t.Cleanup(s.Close)
	s.index()
	s.opts.IndexURL = index
	archives, err := c.Files.Scan(t.Context(), dist.Options{}).Wait()
	if err := errors.Join(s.err, err); err != nil {
		t.Fatal(err)
	}
	return s, archives
}

func TestFetchPrefersTheWheelhouseAndListsEachWheel(t *testing.T) {
	t.Parallel()
	own, kept := disttest.Wheel{Meta: "Requires-Dist: top"}, disttest.Wheel{Name: "leaf", Version: "1"}
	top := disttest.Wheel{Name: "top", Meta: "Requires-Dist: leaf\nRequires-Dist: far @ file:///absent ; extra == 'x'\nProvides-Extra: x"}
	newer := disttest.Wheel{Name: "leaf", Version: "2"}
	index := listening(t, indextest.Options{Dir: folderWith(t, top, newer), HTML: true})
	s, _ := toolsStage(t, Options{IndexURL: index.URL, Wheelhouse: folderWith(t, kept)}, own)
	fetch := func(requirement string, want ...disttest.Wheel) {
		t.Helper()
		got, err := s.fetch(t.Context(), "it", []string{requirement}, "")
		var subjects []evidence.Subject
		for _, w := range want {
			subjects = append(subjects, evidence.Subject{Name: w.FileName(), Digest: evidence.Digest{SHA256: fsx.Sum(w.Bytes())}})
		}
		if err != nil || got.missing != "" || !slices.Equal(s.fetches.listed(), subjects) {
			t.Fatalf("%s: got %+v, %v and %v; want %v", requirement, got, err, s.fetches.listed(), subjects)
		}
	}
	if fetch("leaf", kept); len(index.Requests()) > 0 {
		t.Errorf("the wheelhouse was enough, but the index got %v", index.Requests())
	}
	fetch(filepath.Join(s.dist, own.FileName()), kept, top)
	fetch("leaf>1", kept, newer, top)
}

func TestFetchTakesOnlyWheelsOfTheIndex(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ requirement, want string }{
		"sdist":              {"source", "No matching distribution found for source"},
		"transitive sdist":   {"needs-source", "No matching distribution found for source"},
		"address":            {"source @ FILE", "not a requirement on a package index"},
		"transitive address": {"needs-address", "source is required by its address"},
		"option":             {"--no-binary=:all:", "not a requirement on a package index"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := disttest.Sdist{Name: "source"}
			dir := folderWith(t, source, disttest.Wheel{Name: "needs-source", Meta: "Requires-Dist: source"})
			index := listening(t, indextest.Options{Dir: dir, HTML: true})
			address := strings.TrimSuffix(index.URL, "simple/") + "files/" + source.FileName()
			if _, err := (disttest.Wheel{Name: "needs-address", Meta: "Requires-Dist: source @ " + address}).Write(dir); err != nil {
				t.Fatal(err)
			}
			s, _ := toolsStage(t, Options{IndexURL: index.URL}, disttest.Wheel{})
			got, err := s.fetch(t.Context(), "it", []string{strings.Replace(c.requirement, "FILE", address, 1)}, "")
			if err != nil || !strings.Contains(got.missing, c.want) {
				t.Errorf("got %+v, %v; want %q", got, err, c.want)
			}
			if slices.ContainsFunc(index.Requests(), func(r indextest.Request) bool { return strings.HasSuffix(r.Path, ".tar.gz") }) {
				t.Error("the sdist was downloaded, so its code could have run")
			}
		})
	}
}

func TestFetchFromAFaultyIndexIsAnError(t *testing.T) {
	t.Parallel()
	for fault, want := range map[indextest.Fault]string{
		indextest.Down: "503", indextest.WrongHash: "HASHES", indextest.ProxyPage: "lists none of its files", "closed": "did not answer",
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			index := listening(t, indextest.Options{Dir: folderWith(t, disttest.Wheel{Name: "leaf"}), Fault: fault, Auth: "user:s3c/ret"})
			if fault == "closed" {
				index = &indextest.Server{URL: hangingUp(t)}
			}
			s, _ := toolsStage(t, Options{IndexURL: index.URL}, disttest.Wheel{})
			got, err := s.fetch(t.Context(), "it", []string{"leaf"}, "")
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3c") {
				t.Errorf("got %+v, %v; want an error with %q and no password", got, err, want)
			}
			if asked := len(index.Requests()); asked > 4 || len(s.fetches.listed()) > 0 {
				t.Errorf("asked %d times, and listed %v", asked, s.fetches.listed())
			}
		})
	}
}

// hangingUp returns the address of a listener that closes every connection.
func hangingUp(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return fmt.Sprintf("http://user:s3c%%2Fret@%s/simple/", listener.Addr())
}

// A watchedBackend keeps what each job was given.
type watchedBackend struct {
	sandbox.Backend
	mu    sync.Mutex
	specs []sandbox.Spec
}

func (b *watchedBackend) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	b.mu.Lock()
	b.specs = append(b.specs, spec)
	b.mu.Unlock()
	return b.Backend.Run(ctx, spec)
}

func TestOnlyPipGetsThePassword(t *testing.T) {
	t.Parallel()
	const password = "open-sesame"
	index := listening(t, indextest.Options{Dir: need.Wheelhouse(t), Auth: "user:" + password})
	s, archives := toolsStage(t, Options{IndexURL: index.URL}, disttest.Wheel{Meta: "\nSome text.\n"})
	watched := &watchedBackend{Backend: s.opts.Backends[0]}
	if watched.Probe(t.Context()) != nil {
		watched.Backend = s.opts.Backends[1]
	}
	s.opts.Backends = []sandbox.Backend{watched}
	results := s.render(t.Context(), archives)
	if results.Err != nil || len(results.Findings) > 0 || len(watched.specs) != 2 {
		t.Fatalf("got %+v from %d jobs", results, len(watched.specs))
	}
	for i, spec := range watched.specs {
		if isPip := i == 0; spec.Network != isPip || bytes.Contains(spec.Stdin, []byte(password)) != isPip {
			t.Errorf("job %d has network %v and the input %s", i, spec.Network, spec.Stdin)
		}
	}
	if shown := fmt.Sprint(results, watched.specs[0].Argv, watched.specs[0].Env, withoutCredentials(index.URL)); strings.Contains(shown, password) {
		t.Errorf("the password is in %s", shown)
	}
	err := filepath.WalkDir(s.temp.Path, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(password)) || filepath.Base(path) == "pip.log" {
			t.Errorf("%s is left", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestPipMayLeaveOnlyWheels(t *testing.T) {
	s := &Stage{}
	if err := s.noteFetched(t.Context(), folderWith(t, disttest.Sdist{}), ""); err == nil || !strings.Contains(err.Error(), "not a wheel") {
		t.Errorf("got %v", err)
	}
}
