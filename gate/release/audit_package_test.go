package release

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/indextest"
)

// auditDemo returns the report and the notices as text.
func auditDemo(t *testing.T, address string, want AuditStatus) string {
	t.Helper()
	var notices string
	reports, err := AuditPackages(t.Context(), PackageAuditOptions{
		Packages: []string{"demo==1.2.3"}, IndexURL: address,
		Sleep: func(context.Context, time.Duration) error { return nil }, Notify: func(text string) { notices += text },
	})
	if err != nil || reports[0].Status != want {
		t.Fatalf("want %s, got %v and %+v", want, err, reports[0])
	}
	return fmt.Sprintf("%+v %s", reports[0].Checks, notices)
}

func TestAFaultyIndexLeavesAPackageUnverified(t *testing.T) {
	dir, earlier := t.TempDir(), disttest.Wheel{Version: "1"}
	for _, wheel := range []disttest.Wheel{{}, earlier} {
		if _, err := wheel.Write(dir); err != nil {
			t.Fatal(err)
		}
	}
	for want, opts := range map[string]indextest.Options{
		"answered 503":        {Fault: indextest.Down},
		"is listed with":      {Fault: indextest.WrongLength},
		"not an index's page": {Fault: indextest.ProxyPage},
		"the limit of 32 GiB": {Sizes: map[string]int64{disttest.Wheel{}.FileName(): 33 << 30}},
		"not compared with 1: the files are larger than the limit of 4 GiB": {Sizes: map[string]int64{earlier.FileName(): 5 << 30}},
	} {
		opts.Dir = dir
		server := indextest.Start(opts)
		t.Cleanup(server.Close)
		if got := auditDemo(t, server.URL, AuditUnverified); !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
}

func TestBytesThatAreNotTheListedOnes(t *testing.T) {
	// Bytes that change from try to try are the network's fault, and say nothing of the release.
	for want, step := range map[AuditStatus]int64{AuditFailed: 0, AuditUnverified: 1} {
		var served atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			if strings.HasSuffix(r.URL.Path, ".whl") {
				fmt.Fprint(w, served.Add(step))
			} else {
				fmt.Fprintf(w, `<a href="%s#sha256=%064d">`, disttest.Wheel{}.FileName(), 0)
			}
		}))
		t.Cleanup(server.Close)
		if got := auditDemo(t, server.URL, want); !strings.Contains(got, "but the index lists") {
			t.Errorf("got %s", got)
		}
	}
}

func TestAnOddPageLeavesAPackageUnverified(t *testing.T) {
	const wheel = "demo-1.2.3-py3-none-any.whl"
	for want, files := range map[string]string{
		"twice":          `{"filename": "` + wheel + `", "url": "a", "hashes": {"sha256": "1"}}, {"filename": "D` + wheel[1:] + `", "url": "b", "hashes": {"sha256": "2"}}`,
		"2 of a kind":    `{"filename": "demo-1.2.3-py3.9.egg", "url": "a"}, {"filename": "demo-1.2.3-py3-none-a/../../b.whl", "url": "a"}`,
		"no http or htt": `{"filename": "` + wheel + `", "url": "file:///a"}`,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
			fmt.Fprintf(w, `{"meta": {"api-version": "1.0"}, "files": [%s]}`, files)
		}))
		t.Cleanup(server.Close)
		if got := auditDemo(t, server.URL, AuditUnverified); !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
}

func TestAnIndexThatRepeatsItsPassword(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, `{"message": "refused `+password+`"}`, http.StatusBadGateway)
	}))
	defer server.Close()
	got := auditDemo(t, strings.Replace(server.URL, "//", "//me:s3cr3t@", 1), AuditUnverified)
	if strings.Contains(got, "s3cr3t") || !strings.Contains(got, "refused [masked]; trying again") {
		t.Errorf("got %s", got)
	}
}
