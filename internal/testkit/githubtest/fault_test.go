package githubtest

import (
	"fmt"
	"testing"
	"time"
)

func TestWhatEachFaultLeaves(t *testing.T) {
	for _, c := range []struct {
		fault  Fault
		status int
		left   string
	}{
		{Fault{How: Refuse}, 500, ""},
		{Fault{How: Refuse, Status: 503}, 503, ""},
		{Fault{How: Lose}, 0, "uploaded:data"},
		{Fault{How: Lose, Status: 504}, 504, "uploaded:data"},
		{Fault{How: RateLimit}, 403, ""},
		{Fault{How: Starter}, 502, "starter:"},
		{Fault{How: Corrupt}, 201, "uploaded:daua"},
	} {
		t.Run(fmt.Sprint(c.fault.How, c.status), func(t *testing.T) {
			s := Start(t, Options{})
			id := s.AddRelease(Release{Tag: "v1"})
			s.Inject(c.fault)
			s.upload(t, id, "a", "data").want(t, c.status)
			equal(t, s.Requests()[0].Faulted, true)
			left := ""
			for _, a := range s.Releases()[0].Assets {
				left += a.State + ":" + string(a.Data)
				s.do(t, "GET", at(id), "").want(t, 200, `"state":"`+a.State+`"`)
				s.upload(t, id, "a", "data").want(t, 422)
			}
			equal(t, left, c.left)
		})
	}
}

func TestWhichRequestsAFaultAffects(t *testing.T) {
	for want, fault := range map[string]Fault{
		"x...": {},
		".x..": {Nth: 2},
		".xxx": {Nth: 2, Onward: true},
		"...x": {Nth: 2, Path: "page=2"},
		"....": {Method: "POST", Onward: true},
	} {
		s := Start(t, Options{})
		s.do(t, "GET", "", "")
		s.Inject(fault)
		got := ""
		for i := range 4 {
			got += map[int]string{200: ".", 500: "x"}[s.do(t, "GET", fmt.Sprint("/releases?page=", i%2+1), "").status]
		}
		equal(t, got, want)
		s.Heal()
		s.do(t, "GET", "", "").want(t, 200)
	}
}

func TestRateLimitHeaders(t *testing.T) {
	s := Start(t, Options{})
	s.Inject(Fault{How: RateLimit})
	equal(t, s.do(t, "GET", "", "").want(t, 403).header.Get("X-RateLimit-Remaining"), "0")
	s.Inject(Fault{How: RateLimit, Status: 429, RetryAfter: 1500 * time.Millisecond})
	equal(t, s.do(t, "GET", "", "").want(t, 429, "secondary").header.Get("Retry-After"), "2")
}

func TestACorruptDownloadLeavesTheAssetWhole(t *testing.T) {
	s := Start(t, Options{})
	s.AddRelease(Release{Tag: "v1", Assets: []Asset{{Name: "a", Data: []byte("data")}}})
	stored := s.storageURL + storagePath(s.Releases()[0].Assets[0])
	s.Inject(Fault{How: Corrupt})
	send(t, "", "GET", stored, "").want(t, 200, "daua")
	send(t, "", "GET", stored, "").want(t, 200, "data")
}

func TestAHookSeesAndChangesTheState(t *testing.T) {
	s := Start(t, Options{})
	s.OnRequest(func() { s.SetTag(s.Releases()[0].Tag, shaB) })
	s.do(t, "POST", "/releases", `{"tag_name":"v1"}`).want(t, 201)
	equal(t, s.Tag("v1"), shaB)
}
