package main

import (
	"debug/buildinfo"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
	"github.com/skillgate/skillgate/internal/testkit/indextest"
)

// index DIR [html] [nohashes] [auth=USER:PASSWORD] [yank=FILE]... [age=DURATION] [fault=FAULT]
// serves DIR as a package index, and sets $INDEX to its address.
func startIndex(ts *testscript.TestScript, _ bool, args []string) {
	opts := indextest.Options{Dir: ts.MkAbs(args[0])}
	for _, arg := range args[1:] {
		switch key, value, _ := strings.Cut(arg, "="); key {
		case "html":
			opts.HTML = true
		case "nohashes":
			opts.NoHashes = true
		case "auth":
			opts.Auth = value
		case "yank":
			opts.Yanked = append(opts.Yanked, value)
		case "age":
			var err error
			opts.Age, err = time.ParseDuration(value)
			ts.Check(err)
		case "fault":
			opts.Fault = indextest.Fault(value)
		default:
			ts.Fatalf("index: unknown option %s", arg)
		}
	}
	server := indextest.Start(opts)
	ts.Defer(server.Close)
	ts.Setenv("INDEX", server.URL)
}

func TestDeepComparesWithTheIndexAndReplaysWithoutIt(t *testing.T) {
	t.Parallel()
	const password = "s3cr3t-of-the-index"
	a := newAuditor(t, githubtest.Options{})
	earlier := disttest.Wheel{Version: "1.2.2", Add: map[string]string{"gone.py": "x = 1\n"}}
	a.write("index/"+earlier.FileName(), string(earlier.Bytes()))
	a.write("dist/"+demoWheel, string(disttest.Wheel{}.Bytes()))
	index := indextest.Start(indextest.Options{Dir: a.path("index"), Auth: "user:" + password})
	defer index.Close()
	deep := []string{"--deep", "--index-url", index.URL}

	a.checkAndPublish(deep)
	summary, asked := a.read("check-summary"), len(index.Requests())
	mustContain(t, summary, "Deep checks", "baseline-modules")
	if got := a.record().Deep.Index; got != strings.Replace(index.URL, "user:"+password+"@", "", 1) {
		t.Errorf("the record's index is %s", got)
	}
	mustContain(t, a.audit(0, "replay=passed", "--replay", "--no-install"), "--deep was not repeated")
	if len(index.Requests()) != asked {
		t.Errorf("the replay asked the index: %v", index.Requests()[asked:])
	}

	a.write("index/"+demoWheel, "other bytes")
	text := a.run(1, append([]string{"check"}, deep...)...)
	mustContain(t, text, "[index-file-exists]", "deep index, demo: failed", "deep baseline, demo: passed (1.2.2, 1 of 1 file downloaded)")
	if all := summary + text + a.read("skillgate-evidence/gate.json"); strings.Contains(all, password) {
		t.Errorf("the password is in:\n%s", all)
	}
}

func TestTestedBinaryHasNoDefaultIndex(t *testing.T) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil || defaultIndex != "" {
		t.Fatalf("%v; the default index is %q", err, defaultIndex)
	}
	mustContain(t, info.String(), `-X main.defaultIndex="`)
}
