package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// paceCollector lets the heap reach 64 MB, not 4, before the first garbage
// collection, so that most runs need none. A larger heap is mostly lists of
// members, which stay to the end, so it may then grow by 60%, not double.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(1600)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 60)
}
