package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// newInstaller returns a user whose only step is the install step.
func newInstaller(t *testing.T, python string) *user {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the local sandboxes need Linux")
	}
	t.Parallel()
	u := newUser(t)
	u.env = append(u.env, "PATH="+filepath.Dir(need.Program(t, python))+":"+os.Getenv("PATH"))
	u.write("skillgate.yml", "version: 1\nbundled: false\nsteps: [{name: install, skill: 'builtin:install', wheelhouse: wheels}]\n")
	u.write("wheels/.gitignore", "")
	return u
}

func (u *user) addWheels(dir string, wheels ...disttest.Wheel) {
	u.t.Helper()
	for _, wheel := range wheels {
		u.write(dir+"/"+wheel.FileName(), string(wheel.Bytes()))
	}
}

// installOutcomes maps "PACKAGE: WHAT" to "OUTCOME: REASON" for the last check.
func (u *user) installOutcomes() map[string]string {
	u.t.Helper()
	files, _ := filepath.Glob(u.path("skillgate-evidence/steps/install/stdout*"))
	if len(files) != 1 {
		u.t.Fatalf("the step left no output: %+v", u.record().Findings)
	}
	type entries []struct{ File, What, Reason string }
	var report struct {
		Valid                   bool
		Passed, Failed, Skipped entries
	}
	text := u.read("skillgate-evidence/steps/install/" + filepath.Base(files[0]))
	if err := json.Unmarshal([]byte(text), &report); err != nil || report.Valid != (len(report.Failed) == 0) {
		u.t.Fatalf("report %q: %v\n%+v", text, err, u.record().Findings)
	}
	outcomes := map[string]string{}
	for outcome, list := range map[string]entries{"passed": report.Passed, "failed": report.Failed, "skipped": report.Skipped} {
		for _, entry := range list {
			name, _, _ := strings.Cut(entry.File, "-")
			key := name + ": " + entry.What
			if outcomes[key] != "" {
				u.t.Errorf("%s is reported twice", key)
			}
			outcomes[key] = outcome + ": " + entry.Reason
		}
	}
	return outcomes
}

// wantOutcomes requires exactly these entries in the report, apart from installs that passed.
func (u *user) wantOutcomes(want map[string]string) {
	u.t.Helper()
	got := u.installOutcomes()
	for key, start := range want {
		if !strings.HasPrefix(got[key], start) {
			u.t.Errorf("%s: got %q, want %q", key, got[key], start)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(got)) {
		if want[key] == "" && (!strings.HasSuffix(key, ": install") || got[key] != "passed: ") {
			u.t.Errorf("%s: unexpected %q", key, got[key])
		}
	}
}

func TestInstallTellsFaultsFromSkips(t *testing.T) {
	type files = map[string]string
	u := newInstaller(t, "python3")
	u.addWheels("dist", disttest.Wheel{
		Name: "whole",
		Meta: "Requires-Dist: dep\nRequires-Dist: partial\nRequires-Dist: never; python_version < '3'\n" +
			"Provides-Extra: cli\nRequires-Dist: addon; extra == 'cli'\nProvides-Extra: web\nRequires-Dist: server; extra == 'web'\n",
		Files: files{
			"whole/__init__.py": "import dep\nassert dep.V == 1\nprint('{\"valid\": false}')\ndef main(): pass\n",
			"whole/cli.py":      "from addon import main\n",
			"whole/web.py":      "import server\ndef main(): pass\n",
			"whole/plugin.py":   "import pytest\n",
			"tests/test_x.py":   "import pytest\n",
			"side.py":           "import server\n",
			"lost.py":           "import whole.gone\n",
		},
		Info: files{"entry_points.txt": "[console_scripts]\nok = whole:main\nextra = whole.cli:main [cli]\n" +
			"web = whole.web:main [web]\ntypo = whole:mian\nvalue = whole:dep\n" +
			"[pytest11]\nguest = whole.plugin\n[whole.plugins]\nown = whole.plugin\n"},
	}, disttest.Wheel{
		Name: "partial", Meta: "Requires-Dist: dep<2\n", Files: files{"ns/partial/__init__.py": "import dep\n"},
	}, disttest.Wheel{
		Name: "lacking", Meta: "Requires-Dist: dep\nRequires-Dist: far\nRequires-Dist: own-core\n",
		Files: files{
			"uses_dep.py":     "import dep\n",
			"uses_far.py":     "import far\n",
			"wraps_far.py":    "try:\n    import far\nexcept ImportError:\n    far = None\nfar.call()\n",
			"own/__init__.py": "from own import helpers\n",
			"raises.py":       "import copy, subprocess\nraise ValueError('a\\nb')\n",
			"space/mine.py":   "import space.theirs\n",
		},
	}, disttest.Wheel{
		Name: "rough",
		Files: files{
			"undeclared.py": "import pip\n",
			"exits.py":      "import sys\nsys.exit(0)\n",
			"vanishes.py":   "import os\nos.write(1, b'{\"loaded\": true}')\nos._exit(0)\n",
			"crashes.py":    "import os\nos.kill(os.getpid(), 9)\n",
			"lingers.py":    "import threading\nthreading.Thread(target=threading.Event().wait).start()\n",
		},
	},
		disttest.Wheel{Name: "rough", Tag: "py30-none-any"},
		disttest.Wheel{Name: "foreign", Tag: "cp312-cp312-win_amd64"},
		disttest.Wheel{Name: "foreign", Tag: "cp312-cp312-win32"},
		disttest.Wheel{Name: "future", Metadata: "Metadata-Version: 2.1\nName: future\nVersion: 1.2.3\nRequires-Python: >=4\n"},
	)
	u.addWheels("wheels",
		disttest.Wheel{Name: "dep", Version: "1", Files: files{"dep.py": "V = 1\n"}},
		disttest.Wheel{Name: "dep", Version: "2", Files: files{"dep.py": "V = 2\n"}},
		disttest.Wheel{Name: "addon", Files: files{"addon.py": "def main(): pass\n"}},
	)
	mustContain(t, u.run(1, "check", "--sandbox", "landlock"), "10 faults; the first is lacking-")
	u.wantOutcomes(map[string]string{
		"whole: import whole":                      "passed",
		"whole: import side":                       "skipped: it needs server, which is optional",
		"whole: import lost":                       "failed: ModuleNotFoundError: No module named 'whole.gone'",
		"whole: entry point console_scripts:ok":    "passed",
		"whole: entry point console_scripts:extra": "passed",
		"whole: entry point console_scripts:web":   "skipped: it needs server",
		"whole: entry point console_scripts:typo":  "failed: AttributeError",
		"whole: entry point console_scripts:value": "failed: TypeError: a script must name a function",
		"whole: entry point pytest11:guest":        "skipped: it needs pytest, which the program",
		"whole: entry point whole.plugins:own":     "failed: ModuleNotFoundError: No module named 'pytest'",
		"partial: import ns.partial":               "passed",
		"lacking: installing every dependency":     "skipped: no wheel that fits was given for far, own-core",
		"lacking: import uses_dep":                 "passed",
		"lacking: import uses_far":                 "skipped: it needs far",
		"lacking: import wraps_far":                "skipped: it needs far",
		"lacking: import space.mine":               "skipped: it needs far",
		"lacking: import own":                      "failed: ImportError: cannot import name 'helpers'",
		"lacking: import raises":                   "failed: ValueError: a b",
		"rough: import undeclared":                 "failed: ModuleNotFoundError: No module named 'pip'",
		"rough: import exits":                      "failed: SystemExit",
		"rough: import vanishes":                   "failed: it ended Python with exit code 0",
		"rough: import crashes":                    "failed: it crashed Python",
		"rough: import lingers":                    "passed",
		"foreign: install":                         "skipped: foreign has no wheel for Python 3.",
		"future: install":                          "skipped: future has no wheel for Python 3.",
	})
}

func TestInstallFindsDeadCommandsAndLostLibraries(t *testing.T) {
	type files = map[string]string
	u := newInstaller(t, "python3")
	u.addWheels("dist", disttest.Wheel{
		Name: "lacking", Meta: "Requires-Dist: far\n",
		Files: files{
			"lacking/__init__.py": "import far\n",
			"lacking/cli.py":      "def main(): pass\n",
			"lacking/star.py":     "from far import *\n",
		},
		Info: files{"entry_points.txt": "[console_scripts]\nok = lacking.cli:main\ndead = lacking.cli:run\nstar = lacking.star:main\n"},
	}, disttest.Wheel{
		Name: "lazy",
		Files: files{
			"lazy/__init__.py": "def dead():\n    'Runs.'\n    from .gone import run\n\ndef alive():\n    import json\n    raise SystemExit(1)\n    import gone\n",
			"own/__init__.py":  "import ctypes\nctypes.CDLL(__path__[0] + '/libown.so')\n",
			"grafted.py":       "import ctypes\nctypes.CDLL('libz-0123abcd.so.1')\n",
			"system.py":        "import ctypes\nctypes.CDLL('libabsent.so')\n",
			"forgets.py":       "import undeclared\n",
		},
		Info: files{"entry_points.txt": "[console_scripts]\ndead = lazy:dead\nalive = lazy:alive\n"},
	})
	out := u.run(1, "check")
	mustContain(t, out, "hint: declare the package that provides undeclared")
	if n := strings.Count(out, "it needs far") + strings.Count(out, "given for far"); n != 1 {
		t.Errorf("%d warnings for one missing dependency:\n%s", n, out)
	}
	u.wantOutcomes(map[string]string{
		"lacking: installing every dependency":      "skipped",
		"lacking: import lacking":                   "skipped",
		"lacking: entry point console_scripts:ok":   "skipped",
		"lacking: entry point console_scripts:star": "skipped",
		"lacking: entry point console_scripts:dead": "failed: lacking.cli does not define run",
		"lazy: import lazy":                         "passed",
		"lazy: entry point console_scripts:alive":   "passed",
		"lazy: entry point console_scripts:dead":    "failed: ModuleNotFoundError: No module named 'lazy.gone'",
		"lazy: import own":                          "failed: OSError: own/libown.so",
		"lazy: import grafted":                      "failed: OSError: libz-0123abcd.so.1",
		"lazy: import system":                       "skipped: this machine has no libabsent.so",
		"lazy: import forgets":                      "failed: ModuleNotFoundError",
	})
}

// testdata/install.lock pins the skill's files as they were first released.
func TestInstallKeepsItsEarlierLocks(t *testing.T) {
	u := newInstaller(t, "python3")
	u.addWheels("dist", disttest.Wheel{})
	lock, err := os.ReadFile("testdata/install.lock")
	if err != nil {
		t.Fatal(err)
	}
	const config = "version: 1\nsteps: [{name: install, skill: 'builtin:install', env: {A: b}}]\n"
	u.write("skillgate.yml", config)
	u.write("skillgate.lock", string(lock))
	u.run(0, "check")
	u.write("skillgate.yml", strings.Replace(config, "A: b", "A: c", 1))
	mustContain(t, u.run(1, "check"), "skill-unreviewed")
}

func TestInstallReplaysItsEarlierRecords(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	a.writeDemo()
	a.write("skillgate.yml", "version: 1\nsteps: [{name: install, skill: 'builtin:install'}]\n")
	a.checkAndPublish(nil)
	assets, now := a.assets(), a.record().Steps[1].Skill.Digest
	stranger := auditorOf(t, githubtest.Options{}, assets)
	const released = "tree1:6d8394ce6dfab6a514b6eaac7ae7dff1dd2574108cd67ad9bb6fe5bd3f9b92d8"
	stranger.put("gate.json", strings.ReplaceAll(assets["gate.json"], now, released))
	stranger.audit(0, "replay=passed", "--replay", "--no-install")
	stranger.put("gate.json", strings.ReplaceAll(assets["gate.json"], now, "tree1:"+strings.Repeat("0", 64)))
	stranger.audit(3, "replay=unverified", "--replay", "--no-install")
}

func TestInstallDoesNotBlameAWheelForAFullDisk(t *testing.T) {
	u := newInstaller(t, "python3")
	u.addWheels("dist", disttest.Wheel{Files: map[string]string{"demo/__init__.py": "with open('/dev/full', 'w') as f: f.write('x')\n"}})
	u.addWheels("large", disttest.Wheel{Files: map[string]string{"demo/__init__.py": strings.Repeat("#\n", 1<<20)}})
	mustContain(t, u.run(3, "check"), "gate-incomplete", "import demo was not tried: the disk is full")

	out, err := exec.Command("sh", "-c", `ulimit -f 1024 && exec python3 -IB ../../skills/install/scripts/install.py "$0"`, u.path("large")).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	mustContain(t, string(out), `"passed": []`, `"failed": []`, `"cause": "disk"`)
}

func TestInstallOnTheSystemsPython(t *testing.T) {
	for backend, project := range map[string]string{"auto": "pip", "landlock": "wheel"} {
		t.Run(backend, func(t *testing.T) {
			u := newInstaller(t, "/usr/bin/python3")
			for _, path := range need.DebianWheels(t) {
				data, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				dir := "wheels/"
				if strings.HasPrefix(filepath.Base(path), project+"-") {
					dir = "dist/"
				}
				u.write(dir+filepath.Base(path), string(data))
			}
			u.run(0, "check", "--sandbox", backend, "--report-only")
			got := u.installOutcomes()
			for _, what := range []string{"install", "import " + project, "entry point console_scripts:" + project} {
				if key := project + ": " + what; got[key] != "passed: " {
					t.Errorf("%s did not pass: %v", key, got)
				}
			}
		})
	}
}

func TestInstallWithNoPipInstalled(t *testing.T) {
	u := newInstaller(t, "python3")
	u.addWheels("dist", disttest.Wheel{})
	if out, err := exec.Command("python3", "-m", "venv", "--without-pip", u.path("env")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	u.env = append(u.env, "PATH="+u.path("env/bin")+":"+os.Getenv("PATH"))
	u.run(0, "check")
	u.wantOutcomes(map[string]string{"demo: import demo": "passed"})

	// No machine that runs these tests lacks ensurepip's wheel too, so hide every wheel from it.
	const hide = "import pathlib, runpy, sys; real = pathlib.Path.glob\n" +
		"pathlib.Path.glob = lambda p, g, **k: () if g.startswith('pip-') else real(p, g, **k)\n" +
		"del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
	out, err := exec.Command(u.path("env/bin/python"), "-I", "-c", hide, "../../skills/install/scripts/install.py", u.path("dist")).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	mustContain(t, string(out), `"passed": []`, "neither pip nor ensurepip")
}
