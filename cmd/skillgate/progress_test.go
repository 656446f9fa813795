package main

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate"
)

func TestProgressLine(t *testing.T) {
	var out bytes.Buffer
	line := &progressLine{w: &out, width: 21}
	line.work(gate.Progress{Task: "verifying", Done: 1, Total: 4})
	for _, sent := range []int64{500, 501} {
		line.work(gate.Progress{Task: "uploading", File: "a\n", Done: sent, Total: 1000})
	}
	line.work(gate.Progress{Task: "uploading", File: "a-long-name", Done: 1000, Total: 1000})
	line.clear()
	line.clear()
	want := strings.Join([]string{"", "verifying  25%", `uploading  50% a\n`, "uploading 100% a-lon", ""}, "\r\x1b[K")
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestQuickWorkShowsNoProgress(t *testing.T) {
	var out bytes.Buffer
	for _, line := range []*progressLine{nil, {w: &out, width: 80, from: time.Now().Add(time.Hour)}} {
		line.work(gate.Progress{Task: "verifying", Done: 1, Total: 4})
		line.clear()
	}
	if out.Len() > 0 {
		t.Errorf("it wrote %q", out.String())
	}
}
