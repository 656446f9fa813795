package sandboxtest

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

func (s *suite) pythonWork(t *testing.T) {
	f := s.fixture(t)
	f.write("volume/tool.sh", "#!/bin/sh\n", 0o755)
	must(t, os.Chtimes(f.path("volume/tool.sh"), time.Time{}, time.Unix(1e9, 0)))
	tasks := fromJSON[map[string]string](t, f.succeed(f.probe("work.py", f.inside.Volumes["data"])).Stdout)
	if len(tasks) == 0 {
		t.Error("no work was tried")
	}
	for name, problem := range tasks {
		if problem != "" {
			t.Errorf("%s: %s", name, problem)
		}
	}
}

const shellHelper = `#!/bin/sh
set -eu
. "$(dirname "$0")/library.sh"
file=$(mktemp)
sort >"$file" <<END
b
a
END
sed -i s/a/c/ "$file"
awk '{printf "%s", $1}' "$file"
sleep 10 &
kill -KILL $!
wait $! 2>/dev/null || printf ' %s ' $?
python3 -c "print('$word')"
echo note >/dev/stderr
`

func (s *suite) shellWork(t *testing.T) {
	f := s.fixture(t)
	f.write("volume/helper.sh", shellHelper, 0o755)
	f.write("volume/library.sh", "word=sibling\n", 0o644)
	result := f.succeed(f.spec(f.inside.Volumes["data"] + "/helper.sh"))
	if string(result.Stdout) != "cb 137 sibling\n" || string(result.Stderr) != "note\n" {
		t.Errorf("stdout %q, stderr %q", result.Stdout, result.Stderr)
	}
}

const nodeHelper = `
const fs = require("fs"), { execFileSync } = require("child_process");
const copy = fs.mkdtempSync(require("os").tmpdir() + "/n") + "/copy";
fs.promises.copyFile(__filename, copy).then(() => {
  fs.chmodSync(copy, 0o700);
  const echoed = execFileSync("cat", { input: require("./library.js") });
  console.log(echoed + " " + (fs.statSync(copy).mode & 0o777).toString(8) + " Node.js " + process.version);
});
`

func (s *suite) nodeWork(t *testing.T) {
	f := s.fixture(t)
	if !s.Image {
		need.Program(t, "node")
	} else if f.run(f.spec("sh", "-c", "command -v node")).ExitCode != 0 {
		t.Skip("the image has no node")
	}
	f.write("volume/helper.js", nodeHelper, 0o644)
	f.write("volume/library.js", `module.exports = "sibling";`, 0o644)
	result := f.succeed(f.spec("node", f.inside.Volumes["data"]+"/helper.js"))
	if want := "sibling 700 " + result.Interpreter + "\n"; string(result.Stdout) != want {
		t.Errorf("stdout %q, want %q", result.Stdout, want)
	}
}

// interpreters runs a venv that lies among files which must stay hidden.
func (s *suite) interpreters(t *testing.T) {
	f := s.fixture(t)
	venv := f.path("workspace/.venv")
	// The user's own Python may be a version manager's, outside the system's folders.
	if out, err := exec.CommandContext(t.Context(), need.Program(t, "python3"), "-m", "venv", "--without-pip", venv).CombinedOutput(); err != nil {
		t.Fatalf("making a venv: %v\n%s", err, out)
	}
	files := []string{f.path("workspace/.venv/pyvenv.cfg")}
	for _, name := range []string{"workspace/secret", "workspace/.venv/pip.conf", "home/secret"} {
		f.write(name, "", 0o644)
		files = append(files, f.path(name))
	}
	if seen := fromJSON[view](t, f.control(nil, "look.py", files...)); !slices.Equal(seen.Readable, files) {
		t.Fatalf("with no sandbox, the probe reads only %q", seen.Readable)
	}
	check := func(how, python string) {
		spec := f.probe("look.py", files...)
		spec.Python = python
		if s.Image && (python == "" || f.refuses(spec)) {
			return
		}
		result := f.succeed(spec)
		seen := fromJSON[view](t, result.Stdout)
		if seen.Prefix != venv || !strings.HasPrefix(seen.Env["PATH"], venv+"/bin:") || result.Interpreter != "Python "+seen.Version {
			t.Errorf("%s: prefix %s, PATH %s, Python %s recorded as %q", how, seen.Prefix, seen.Env["PATH"], seen.Version, result.Interpreter)
		}
		if !slices.Equal(seen.Readable, files[:1]) {
			t.Errorf("%s: read %q, want only %q", how, seen.Readable, files[:1])
		}
	}
	check("prepared", venv+"/bin/python")
	f.setPath(venv + "/bin:/usr/bin:/bin")
	check("first in PATH", "")
}
