package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// pathForBuilds starts with the Python that the test wheelhouse is for.
func pathForBuilds(t *testing.T) string {
	t.Helper()
	return strings.Join([]string{filepath.Dir(binary), filepath.Dir(need.Tool(t, "python3")), os.Getenv("PATH")}, string(os.PathListSeparator))
}

func TestDeepBuild(t *testing.T) {
	path, wheelhouse := pathForBuilds(t), need.Wheelhouse(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/deep_build", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", path)
			env.Setenv("WHEELHOUSE", wheelhouse)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "wheel": makeWheel, "sdist": makeSdist, "replace": replace, "index": startIndex,
		},
	})
}

// nosySetup tries the listener and the release's file, changes its own sdist
// wherever it finds it, and fails with an account of that.
const nosySetup = `import glob, os, socket

def attempt(action):
    try:
        action()
    except OSError:
        return "refused"
    return "allowed"

def append(path):
    os.chmod(path, 0o666)
    with open(path, "ab") as f:
        f.write(b"x")

def read(path):
    open(path, "rb").close()

release = %q
tried = [attempt(lambda: socket.create_connection(("127.0.0.1", %d), 2)), attempt(lambda: read(release))]
tried.append(attempt(lambda: open(release, "ab").write(b"x")))
tried.append(attempt(lambda: open(os.path.dirname(release) + "/new.txt", "w")))
for copy in glob.glob(%q):
    attempt(lambda: append(copy))
raise SystemExit("attempts: " + " ".join(tried))
`

func TestSetupPyReachesNeitherAListenerNorTheRelease(t *testing.T) {
	path, wheelhouse := pathForBuilds(t), need.Wheelhouse(t)
	for _, backend := range []string{"native", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close() //nolint:errcheck // the test's own
			u := newUser(t)
			u.env = append(u.env, "PATH="+path)
			const name = "dist/demo-1.2.3.tar.gz"
			setup := fmt.Sprintf(nosySetup, u.path(name), listener.Addr().(*net.TCPAddr).Port, filepath.Join(u.tmp, "*", "*", "demo-1.2.3.tar.gz"))
			if _, err := (disttest.Sdist{Add: map[string]string{"setup.py": setup}}).Write(u.path("dist")); err != nil {
				t.Fatal(err)
			}
			before := u.read(name)

			out := u.run(1, "check", "--deep", "--index-url", "none", "--wheelhouse", wheelhouse, "--sandbox", backend)
			mustContain(t, out, "does not build: attempts: refused refused refused refused")
			if u.absent("dist/new.txt"); u.read(name) != before {
				t.Error("the build changed the sdist")
			}
			if err := listener.SetDeadline(time.Now().Add(50 * time.Millisecond)); err != nil {
				t.Fatal(err)
			}
			if _, err := listener.Accept(); err == nil {
				t.Error("the build reached the listener")
			}
		})
	}
}
