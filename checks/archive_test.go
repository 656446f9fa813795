package checks

import (
	"archive/zip"
	"bytes"
	"io"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

func archiveCases() []ruleCase {
	whl, tgz := wheel{}.Bytes(), sdist{}.Bytes()
	withFault := func(kind dist.FaultKind, partial bool) func(*dist.Archive) {
		return func(a *dist.Archive) {
			a.Faults = append(a.Faults, dist.Fault{Kind: kind, Member: "m", Message: "the fault"})
			if partial {
				a.Partial, a.Members, a.Metadata, a.Root = true, nil, nil, ""
			}
		}
	}
	private := Input{PrivateIndex: true}
	twice := wheel{Add: texts{"demo/a.py": "", "demo/b.py": ""}}
	return []ruleCase{
		{rule: "archive-damaged", name: "sound", files: files{wheel{}, sdist{}}},
		{rule: "archive-damaged", name: "a changed byte", files: files{rawFile{demoWheel, disttest.Corrupt(whl)}}, fires: fires("error " + demoWheel + ":demo/")},
		{rule: "archive-damaged", name: "not a zip", files: files{rawFile{demoWheel, []byte("<html>404</html>")}}, fires: fires("error " + demoWheel)},
		{rule: "archive-damaged", name: "an empty file", files: files{rawFile{demoSdist, nil}}, fires: fires("error " + demoSdist)},
		{rule: "archive-damaged", name: "a cut-off sdist", files: files{rawFile{demoSdist, tgz[:len(tgz)/2]}}, fires: fires("error " + demoSdist)},
		{
			rule: "archive-damaged", name: "half a wheel, with a tag and a manifest", files: files{rawFile{demoWheel, whl[:len(whl)/2]}},
			in: Input{Tag: "v1.2.3"}, manifest: "package,version\ndemo,1.2.3\n", fires: fires("error " + demoWheel),
		},
		{rule: "archive-damaged", name: "unread for a lifted reason", in: private, edit: withFault(dist.Policy, true), fires: fires("rest of it is unchecked")},
		{
			rule: "archive-damaged", name: "a member unread with no fault",
			edit: func(a *dist.Archive) { a.Members[0].Read = false }, fires: fires("not fully checked"),
		},

		{rule: "archive-structure", name: "sound", files: files{twice}},
		{
			rule: "archive-structure", name: "a name twice", also: []string{"record-members"},
			files: files{rawFile{demoWheel, renamed(twice.Bytes(), "demo/b.py", "demo/a.py")}}, fires: fires(":demo/a.py:"),
		},
		{rule: "archive-structure", name: "on a private index", in: private, edit: withFault(dist.Structure, false), fires: fires(":m:0: the fault")},

		{rule: "archive-policy", name: "sound"},
		{rule: "archive-policy", name: "data descriptors", files: files{rawFile{demoWheel, streamed(whl)}}, fires: fires("descriptor")},
		{rule: "archive-policy", name: "on a private index", files: files{rawFile{demoWheel, streamed(whl)}}, in: private, skipped: true},

		{rule: "archive-limit", name: "sound"},
		{rule: "archive-limit", name: "past a limit", in: private, edit: withFault(dist.Limit, true), fires: fires("error " + demoWheel + ":m:0: the fault")},
	}
}

// renamed gives a zip's member another name of the same length.
func renamed(data []byte, from, to string) []byte {
	return bytes.ReplaceAll(data, []byte(from), []byte(to))
}

// streamed packs a zip again as archive/zip does, with data descriptors.
func streamed(data []byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range must(zip.NewReader(bytes.NewReader(data), int64(len(data)))).File {
		must(io.Copy(must(w.Create(f.Name)), must(f.Open())))
	}
	must(0, w.Close())
	return out.Bytes()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
