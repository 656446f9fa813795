package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets the heap reach 88 MB before each garbage collection, so that
// most runs need none. A larger heap is mostly lists of members, which stay to
// the end, so it may then grow by 40%, not double.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const freeHeap, leastHeap = 88 << 20, 4 << 20 // the runtime scales the latter by the percentage
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var pace func(uint64)
	pace = func(size uint64) {
		debug.SetGCPercent(max(40, int(100*freeHeap/max(size, leastHeap))-100))
		runtime.AddCleanup(new([64]byte), func(struct{}) {
			metrics.Read(live)
			pace(live[0].Value.Uint64())
		}, struct{}{})
	}
	pace(0)
}
