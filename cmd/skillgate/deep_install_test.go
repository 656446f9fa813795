package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/indextest"
)

// intruder tries the test's listener, its wheel, and each copy of that which
// the installer was given. It then fails, to say what it did.
const intruder = `import importlib.metadata, json, os, socket, urllib.parse
import helper

def attempt(action):
    try:
        action()
    except OSError:
        return "refused"
    return "reached"

def overwrite(path):
    with open(path, "r+b") as file:
        file.write(b"changed")

origin = json.loads(importlib.metadata.distribution("demo").read_text("direct_url.json"))["url"]
copy = urllib.parse.unquote(origin.removeprefix("file://"))
assert os.path.isfile(copy), copy
raise RuntimeError(" ".join([
    attempt(lambda: socket.create_connection((%q, %s), 5).sendall(b"GET / HTTP/1.0\r\n\r\n")),
    attempt(lambda: overwrite(%q)),
    attempt(lambda: overwrite(copy)),
    attempt(lambda: open(os.path.join(%q, "added.whl"), "w")),
]))
`

func TestDeepImportReachesNeitherNetworkNorFiles(t *testing.T) {
	for _, backend := range []string{"native", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			u := newInstaller(t, "python3")
			u.write("skillgate.yml", "version: 1\n")
			var requests atomic.Int32
			listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
			defer listener.Close()
			u.addWheels("index", disttest.Wheel{Name: "helper"})
			index := indextest.Start(indextest.Options{Dir: u.path("index")})
			defer index.Close()

			host, port, _ := strings.Cut(listener.Listener.Addr().String(), ":")
			name := "dist/" + disttest.Wheel{}.FileName()
			code := fmt.Sprintf(intruder, host, port, u.path(name), u.path("dist"))
			u.addWheels("dist", disttest.Wheel{Meta: "Requires-Dist: helper\n", Files: map[string]string{"demo/__init__.py": code}})
			before := u.read(name)

			mustContain(t, u.run(1, "check", "--deep", "--index-url", index.URL, "--sandbox", backend), "RuntimeError: refused refused refused refused")
			if requests.Load() > 0 || u.read(name) != before {
				t.Errorf("the listener got %d requests; the wheel changed: %t", requests.Load(), u.read(name) != before)
			}
		})
	}
}

func TestDeepFetchesWhatItCan(t *testing.T) {
	u := newInstaller(t, "python3")
	u.write("skillgate.yml", "version: 1\n")
	u.addWheels("wheels", disttest.Wheel{Name: "helper"})
	u.addWheels("dist", disttest.Wheel{
		Meta:  "Requires-Dist: helper\nRequires-Dist: far\n",
		Files: map[string]string{"demo/__init__.py": "import helper\nraise ValueError('after helper')\n"},
	})
	mustContain(t, u.run(1, "check", "--deep", "--index-url", "none", "--wheelhouse", "wheels"), "ValueError: after helper", "no wheel that fits was given for far [")
}
