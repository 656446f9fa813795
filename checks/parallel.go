package checks

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel returns what do makes of each item, in order, using every core.
func inParallel[In, Out any](items []In, do func(In) Out) []Out {
	results := make([]Out, len(items))
	var taken atomic.Int64
	work := func() {
		for n := int(taken.Add(1)); n <= len(items); n = int(taken.Add(1)) {
			results[n-1] = do(items[n-1])
		}
	}
	var others sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return results
}
