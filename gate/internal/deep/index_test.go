package deep

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/candidate"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/index"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/indextest"
)

type (
	wheel = disttest.Wheel
	sdist = disttest.Sdist
)

// An indexCase is a candidate, by default demo 1.2.3's wheel and sdist, and an index.
type indexCase struct {
	ours, listed, wheelhouse []writable
	server                   indextest.Options
	trial, private           bool
}

// ask returns the results, and the names of the baseline's files.
func (c indexCase) ask(t *testing.T) (_ Results, baseline []string, _ *indextest.Server) {
	t.Helper()
	if c.ours == nil {
		c.ours = []writable{wheel{}, sdist{}}
	}
	if c.server.Dir == "" {
		c.server.Dir = folderWith(t, c.listed...)
	}
	server := listening(t, c.server)
	opts := Options{Config: &config.File{}, Trial: c.trial, Now: time.Now(), Wheelhouse: folderWith(t, c.wheelhouse...)}
	if c.private {
		opts.Config.Index = "private"
	}
	files := candidate.Open(t.Context(), folderWith(t, c.ours...), nil)
	t.Cleanup(files.Close)
	archives, scanErr := files.Files.Scan(t.Context(), dist.Options{}).Wait()
	address, err := url.Parse(server.URL)
	if err := errors.Join(scanErr, err); err != nil {
		t.Fatal(err)
	}
	s := Start(t.Context(), files.Files, opts)
	t.Cleanup(s.Close)
	s.index()

	client := &index.Client{URL: address}
	client.Retry.Sleep = func(context.Context, time.Duration) error { return nil }
	if c.server.Fault == indextest.Slow {
		client.Stall = 10 * time.Millisecond
	}
	answers := s.askAbout(t.Context(), client, each.Map(archives, func(a *dist.Archive) string { return a.Name }))
	s.index, s.opts.IndexURL = func() *indexAnswers { return answers }, server.URL
	entries, _ := os.ReadDir(answers.baseline) // there may be none
	return s.judgeIndex(t.Context(), archives), each.Map(entries, os.DirEntry.Name), server
}

func TestIndexFindings(t *testing.T) {
	const day = 24 * time.Hour
	type list = []writable
	type serve = indextest.Options
	changed := list{wheel{Add: map[string]string{"demo/other.py": ""}}}
	otherSdist := list{sdist{Filename: "Demo-1.2.3.0.zip"}}
	full := serve{Sizes: map[string]int64{"demo-2-py3-none-any.whl": 19 << 29}}
	needs := func(requirement string) list {
		return list{wheel{Meta: "Requires-Dist: " + requirement + "\n"}, sdist{Meta: "Requires-Dist: " + requirement + "\n"}}
	}
	dep, yanked := list{wheel{Name: "a_dep", Tag: "cp39-cp39-win32"}}, serve{Yanked: []string{"a_dep-1.2.3-cp39-cp39-win32.whl"}}
	for name, c := range map[string]struct {
		indexCase
		want string
	}{
		"a first release":              {indexCase{}, ""},
		"the same bytes, long ago":     {indexCase{listed: list{wheel{}, sdist{}}, server: serve{Age: 99 * day}}, ""},
		"the same bytes, no hashes":    {indexCase{listed: list{wheel{}}, server: serve{HTML: true, NoHashes: true}}, ""},
		"other bytes":                  {indexCase{listed: changed}, "index-file-exists error"},
		"other bytes, private":         {indexCase{listed: changed, private: true, server: serve{HTML: true}}, "index-file-exists error"},
		"other bytes, no hashes":       {indexCase{listed: changed, server: serve{HTML: true, NoHashes: true}}, "index-file-exists error"},
		"other bytes, yanked":          {indexCase{listed: changed, server: serve{Yanked: []string{wheel{}.FileName()}}}, "index-file-exists error"},
		"a trial":                      {indexCase{listed: slices.Concat(changed, otherSdist), trial: true, server: serve{Age: 99 * day}}, ""},
		"a second sdist":               {indexCase{listed: otherSdist}, "index-second-sdist error"},
		"a second sdist, private":      {indexCase{listed: otherSdist, private: true}, ""},
		"a release of 13 days":         {indexCase{listed: list{wheel{}}, server: serve{Age: 13 * day}}, ""},
		"a release of 15 days":         {indexCase{listed: list{wheel{}}, server: serve{Age: 15 * day}}, "index-release-old error"},
		"an old release, private":      {indexCase{listed: list{wheel{}}, server: serve{Age: 15 * day}, private: true}, ""},
		"another release that is old":  {indexCase{listed: list{wheel{Version: "1"}}, server: serve{Age: 15 * day}}, ""},
		"near the quota":               {indexCase{listed: list{wheel{Version: "2"}}, server: full}, "index-quota warning"},
		"near the quota, private":      {indexCase{listed: list{wheel{Version: "2"}}, server: full, private: true}, ""},
		"no such dependency":           {indexCase{ours: needs("a-dep")}, "index-dependency warning"},
		"no such version":              {indexCase{ours: needs(`a-dep>=2; os_name == "nt"`), listed: dep}, "index-dependency warning"},
		"only another platform's":      {indexCase{ours: needs("A.Dep>=1"), listed: dep}, ""},
		"only an sdist":                {indexCase{ours: needs("a-dep"), listed: list{sdist{Name: "a_dep"}}}, ""},
		"only in the wheelhouse":       {indexCase{ours: needs("a-dep"), wheelhouse: dep}, ""},
		"a yanked dependency":          {indexCase{ours: needs("a-dep==1.*"), listed: dep, server: yanked}, "index-dependency warning"},
		"a pinned, yanked dependency":  {indexCase{ours: needs("a-dep==1.2.3"), listed: dep, server: yanked}, ""},
		"a dependency in this release": {indexCase{ours: append(needs("a-dep"), dep...)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			results, _, _ := c.ask(t)
			var got []string
			for _, f := range results.Findings {
				got = append(got, f.Rule+" "+string(f.Severity))
			}
			if strings.Join(got, ", ") != c.want || results.Err != nil {
				t.Errorf("want %q, got %+v", c.want, results)
			}
		})
	}
}

func TestBaselineIsTheHighestEarlierReleaseThatIsNotYanked(t *testing.T) {
	var listed []writable
	for _, version := range []string{"1.1.9", "1.1.10", "1.2.2", "1.2.3", "2.0"} {
		listed = append(listed, wheel{Version: version})
	}
	for _, html := range []bool{false, true} {
		results, baseline, _ := indexCase{listed: listed, server: indextest.Options{HTML: html, Yanked: []string{"demo-1.2.2-py3-none-any.whl"}}}.ask(t)
		if !slices.Equal(baseline, []string{"demo-1.1.10-py3-none-any.whl"}) || results.Err != nil {
			t.Errorf("got %v and %+v", baseline, results)
		}
	}
}

func TestBaselineHasEveryTagAndEveryLostWheel(t *testing.T) {
	c := indexCase{listed: []writable{sdist{Version: "1"}}}
	for _, python := range []string{"cp311", "cp312", "cp313"} {
		for _, platform := range []string{"win32", "win_amd64", "win_arm64"} {
			tag := python + "-" + python + "-" + platform
			if c.listed = append(c.listed, wheel{Version: "1", Tag: tag}); tag != "cp313-cp313-win32" {
				c.ours = append(c.ours, wheel{Tag: tag})
			}
		}
	}
	_, baseline, _ := c.ask(t)
	for _, part := range []string{".tar.gz", "cp311", "cp312", "cp313-win32", "win_amd64", "win_arm64"} {
		if !strings.Contains(fmt.Sprint(baseline), part) || len(baseline) > 5 {
			t.Errorf("want at most 5 files, one with %s; got %v", part, baseline)
		}
	}
}

func TestBaselineTakesNoNameThatIsAPath(t *testing.T) {
	release := []listedFile{{File: index.File{Name: "demo-1-py3-none-a/../../b.whl"}}, {File: index.File{Name: `demo-1-py3-none-a\b.whl`}}}
	if needed := neededForComparison(release, nil); len(needed) > 0 {
		t.Errorf("got %+v", needed)
	}
}

func TestFaultyIndexLeavesTheCheckUnverified(t *testing.T) {
	for want, server := range map[string]indextest.Options{
		"answered 503":        {Fault: indextest.Down},
		"nothing moved":       {Fault: indextest.Slow},
		"but the index lists": {Fault: indextest.WrongHash},
		"is listed with":      {Fault: indextest.WrongLength},
		"not an index's page": {Fault: indextest.ProxyPage},
		"the limit of 4 GiB":  {Sizes: map[string]int64{"demo-1-py3-none-any.whl": 5 << 30}},
	} {
		results, baseline, asked := indexCase{listed: []writable{wheel{Version: "1"}}, server: server}.ask(t)
		if !strings.Contains(fmt.Sprint(results.Err), want) || len(results.Findings)+len(baseline) > 0 || len(asked.Requests()) > 6 {
			t.Errorf("want %q; got %+v and %v after %v", want, results, baseline, asked.Requests())
		}
	}
}

func TestCredentialsGoOnlyToTheIndex(t *testing.T) {
	dir := folderWith(t, wheel{Version: "1"})
	other := listening(t, indextest.Options{Dir: dir})
	for _, filesAt := range []*indextest.Server{nil, other} {
		results, baseline, _ := indexCase{server: indextest.Options{Dir: dir, Auth: "user:p@ss/word", FilesAt: filesAt}}.ask(t)
		if results.Err != nil || len(baseline) != 1 {
			t.Errorf("got %+v and %v", results, baseline)
		}
	}
	if got := other.Requests(); len(got) != 1 || got[0].HasCredentials {
		t.Errorf("the other server got %+v", got)
	}
}
