//go:build unix

package action

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// smallProgram says which version the linker gave it: none, if the action built it.
var smallProgram = program(`println("ran", releaseVersion)`)

// releaseJob returns a job whose small copy of the action can be released.
func releaseJob(t *testing.T) *job {
	t.Helper()
	j, goBin := sourceJob(t)
	j.env["PATH"] = goBin + ":" + os.Getenv("PATH")
	j.env["RUNNER_OS"], j.env["RUNNER_ARCH"] = "Linux", "X64"
	version := strings.TrimSpace(string(must(exec.Command(goBin+"/go", "env", "GOVERSION").Output())))
	write(t, j.source+"/.ci/release", read("../.ci/release"))
	write(t, j.source+"/internal/testkit/pack", read("../internal/testkit/pack"))
	write(t, j.source+"/internal/testkit/notices", read("../internal/testkit/notices"))
	write(t, j.source, files{
		"go.mod":                "module example.com/small\n\ngo " + strings.TrimPrefix(version, "go") + "\n",
		"cmd/skillgate/main.go": smallProgram,
		"skills/helper.py":      "",
	})
	return j
}

// shell runs a script in the job's copy of the action.
func (j *job) shell(script string) string {
	j.t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = j.source
	for name, value := range j.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		j.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// release builds for this machine alone, and returns the files.
func (j *job) release() files {
	j.t.Helper()
	j.env["OUT"] = j.t.TempDir()
	j.shell(`.ci/release/build.sh v1.2.3 "$OUT" ` + runtime.GOOS + "-" + runtime.GOARCH)
	return read(j.env["OUT"])
}

// A host serves the files of a release, and keeps the headers of each request.
type host struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
}

// serve gives the job the pins of a release, as those of its own platform, and points them at a new host.
func (j *job) serve(release files) *host {
	need.Program(j.t, "curl")
	h := &host{}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.requests = append(h.requests, fmt.Sprint(r.URL, r.Header))
		if content, ok := release[path.Base(r.URL.Path)]; ok {
			_, _ = w.Write([]byte(content))
		} else {
			http.NotFound(w, r)
		}
	}))
	j.t.Cleanup(h.Close)
	pins := lines(strings.ReplaceAll(release["pins.txt"], "https://example.com", h.URL))
	_, rest, _ := strings.Cut(pins[3], " ")
	write(j.t, j.source, files{"action/pins.txt": strings.Join(pins[:3], "\n") + "\nlinux-amd64 " + rest + "\n"})
	return h
}

func (h *host) asked() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

func hexSum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func TestARelease(t *testing.T) {
	release := releaseJob(t).release()
	pin := strings.Fields(lines(release["pins.txt"])[3])
	binarySum, archive := pin[1], path.Base(pin[3])

	t.Run("is reproducible", func(t *testing.T) {
		j := releaseJob(t)
		j.env["GOFLAGS"], j.env["GOAMD64"], j.env["TZ"] = "-gcflags=-N", "v3", "Asia/Tokyo"
		equal(t, "identical", fmt.Sprint(j.release()) == fmt.Sprint(release), true)
		equal(t, "SHA256SUMS", release["SHA256SUMS"], hexSum(release[archive])+"  "+archive+"\n")
	})

	t.Run("is downloaded once, with no credentials", func(t *testing.T) {
		j := releaseJob(t)
		h := j.serve(release)
		j.env["GITHUB_TOKEN"], j.env["GH_TOKEN"] = runToken, runToken
		write(t, j.env["HOME"], files{".curlrc": `header = "X-Token: ` + runToken + `"`, ".netrc": "default login a password b"})
		write(t, j.source, files{"README.md": "", "cmd/skillgate/main_test.go": "", "cmd/skillgate/testdata/x": ""})
		before := fmt.Sprint(j.env)
		for range 2 {
			equal(t, "log", j.use(inputs{"binary": ""}).log, "ran v1.2.3\n")
		}
		equal(t, "the caller's environment", fmt.Sprint(j.env), before)
		if asked := h.asked(); len(asked) != 1 || strings.Contains(asked[0], runToken) || strings.Contains(asked[0], "Authorization") {
			t.Errorf("requests: %q", asked)
		}
	})

	// In each case the action must say why, and run what it builds.
	for why, c := range map[string]struct {
		release, source files
		arch            string
		requests        int
	}{
		"notice: the source has changed since v1.2.3":  {source: files{"skills/helper.py": "changed"}},
		"notice: no binary is pinned for Linux on X86": {arch: "X86"},
		"warning: could not be downloaded":             {release: files{"pins.txt": release["pins.txt"]}, requests: 1},
		"warning: .tar.gz has the SHA-256 " + hexSum(release[archive]+"x"): {
			release: files{"pins.txt": release["pins.txt"], archive: release[archive] + "x"}, requests: 1,
		},
		"warning: has the SHA-256 " + binarySum: {
			release: files{"pins.txt": strings.Replace(release["pins.txt"], binarySum, hexSum(""), 1), archive: release[archive]}, requests: 1,
		},
	} {
		t.Run(why[:30], func(t *testing.T) {
			t.Parallel()
			j := releaseJob(t)
			if c.release == nil {
				c.release = release
			}
			if c.arch != "" {
				j.env["RUNNER_ARCH"] = c.arch
			}
			h := j.serve(c.release)
			write(t, j.source, c.source)
			level, text, _ := strings.Cut(why, ": ")
			log := lines(j.use(inputs{"binary": ""}).passed(t).log)
			if len(log) != 2 || !strings.HasPrefix(log[0], "::"+level+" ") || !strings.Contains(log[0], text) || log[1] != "ran " {
				t.Errorf("log: %q", log)
			}
			equal(t, "requests", len(h.asked()), c.requests)
		})
	}
}

const digestScript = "source action/lib.sh; source action/source.sh; "

func TestEachChangeOfSourceChangesItsDigest(t *testing.T) {
	j := releaseJob(t)
	seen := map[string]bool{}
	for _, change := range []string{
		":", "echo >>go.mod", "echo >go.sum", "touch cmd/skillgate/a.s", "mv skills/helper.py 'skills/a b.py'",
		"mkdir vendor; touch vendor/modules.txt", "ln -s ../go.mod skills/link", "rm skills/*.py",
	} {
		digest := j.shell(digestScript + change + "; source_digest")
		equal(t, "seen before "+change, seen[digest], false)
		seen[digest] = true
	}
}

func TestTheDigestCoversAllThatIsCompiled(t *testing.T) {
	j := newJob(t)
	covered := strings.Split(j.shell(digestScript+"source_files"), "\x00")
	for name := range source(t) {
		if !slices.Contains(covered, name) {
			t.Errorf("source_files in source.sh lacks %s", name)
		}
	}
}
