package checks

import (
	"archive/tar"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

func rebuildCases() []ruleCase {
	both := files{wheel{}, sdist{}}
	a, b := tar.Header{Name: "demo-1.2.3/a"}, tar.Header{Name: "demo-1.2.3/b"}
	ending := func(h ...tar.Header) files { return files{sdist{Headers: h}} }
	return []ruleCase{
		{rule: "rebuild-files", name: "none", skipped: true},
		{rule: "rebuild-files", name: "the same", files: both, rebuild: both},
		{rule: "rebuild-files", name: "empty", rebuild: files{}, fires: fires("error ::0: the rebuild has no distributions")},
		{rule: "rebuild-files", name: "other files", rebuild: files{sdist{}}, fires: fires(demoWheel+"::0: the file is not in", "has "+demoSdist)},

		{rule: "rebuild-differs", name: "the same", files: both, rebuild: both},
		{rule: "rebuild-differs", name: "time", rebuild: files{wheel{ModTime: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}}, fires: fires("(2024-01-02T03:04:06Z, then 2025-01-01T00:00:00Z)")},
		{rule: "rebuild-differs", name: "mode", rebuild: files{wheel{Modes: map[string]fs.FileMode{"demo/core.py": 0o664}}}, fires: fires("(0644, then 0664)")},
		{rule: "rebuild-differs", name: "content", rebuild: files{wheel{Add: texts{"demo/core.py": ""}}}, fires: fires("content of demo/core.py, ")},
		{rule: "rebuild-differs", name: "members", files: ending(a), rebuild: ending(b), fires: fires("lacks demo-1.2.3/a", "adds demo-1.2.3/b")},
		{rule: "rebuild-differs", name: "order", files: ending(a, b), rebuild: ending(b, a), fires: fires("in order: it has demo-1.2.3/b where")},
		{rule: "rebuild-differs", name: "container", rebuild: files{wheel{Stored: true}}, fires: fires("only in its container")},
		{rule: "rebuild-differs", name: "damaged", rebuild: files{rawFile{demoWheel, []byte("x")}}, fires: fires("cannot be read in full")},
	}
}

func TestRebuildHintFitsTheBackend(t *testing.T) {
	const differsAnyway = "differ even with SOURCE_DATE_EPOCH"
	for generator, want := range map[string][2]string{
		"setuptools (84.0.0)":  {"setuptools then writes", differsAnyway},
		"bdist_wheel (0.37.1)": {"setuptools then writes", differsAnyway},
		"pdm-backend (2.4.9)":  {"writes a fixed time", differsAnyway},
		"flit 4.0.2":           {"flit then writes", "flit then writes"},
		"hatchling 1.32.4":     {"writes a fixed time", "writes a fixed time"},
		"poetry-core 2.5.0":    {"writes a fixed time", "writes a fixed time"},
		"other 1.0":            {"check that the build backend", "check that the build backend"},
	} {
		build := func(year int) []*dist.Archive {
			at := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
			return read(t, wheel{ModTime: at, Info: texts{"WHEEL": "Generator: " + generator + "\n"}}, sdist{ModTime: at})
		}
		got := checkRebuildBytes(newRelease(Input{Archives: build(2024), Rebuild: &Reference{Archives: build(2025)}}))
		if len(got) != 2 {
			t.Fatalf("%s: got %+v; want one finding for each file", generator, got)
		}
		for i, f := range got {
			if !strings.Contains(f.Hint, want[i]) || !strings.Contains(f.Message, "has the same contents") {
				t.Errorf("%s: got %+v; want the same contents and the hint %q", generator, f, want[i])
			}
		}
	}
}

func TestReorderedWheelHasTheSameContents(t *testing.T) {
	build := func(first, second string) []*dist.Archive {
		return read(t, rawFile{demoWheel, disttest.Zip(disttest.ZipEntry{Name: first}, disttest.ZipEntry{Name: second},
			disttest.ZipEntry{Name: demoInfo + "METADATA"}, disttest.ZipEntry{Name: demoInfo + "RECORD", Content: first + ",,\n" + second + ",,\n"})})
	}
	got := checkRebuildBytes(newRelease(Input{Archives: build("a", "b"), Rebuild: &Reference{Archives: build("b", "a")}}))
	expectFindings(t, got, fires("only in order"))
}
