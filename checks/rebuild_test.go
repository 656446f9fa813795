package checks

import (
	"archive/tar"
	"io/fs"
	"time"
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
