package dist

import (
	"container/heap"
	"context"
	"runtime"
	"sync"
)

// A pool runs jobs on every core, the costliest first, so that no large member
// is left to run alone at the end. Jobs may add jobs.
type pool struct {
	mu      sync.Mutex
	changed sync.Cond
	waiting jobHeap
	running int
}

type job struct {
	cost int64
	do   func(*worker)
}

func newPool() *pool {
	p := &pool{}
	p.changed.L = &p.mu
	return p
}

func (p *pool) add(cost int64, do func(*worker)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	heap.Push(&p.waiting, job{cost, do})
	p.changed.Signal()
}

// drain returns when no job is left. Once ctx ends, waiting jobs are dropped.
func (p *pool) drain(ctx context.Context) {
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var w worker
			for j, ok := p.take(); ok; j, ok = p.take() {
				if ctx.Err() == nil {
					j.do(&w)
				}
				p.done()
			}
		})
	}
	workers.Wait()
}

func (p *pool) take() (job, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.waiting) == 0 {
		if p.running == 0 {
			return job{}, false
		}
		p.changed.Wait()
	}
	p.running++
	return heap.Pop(&p.waiting).(job), true
}

func (p *pool) done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running--; p.running == 0 {
		p.changed.Broadcast()
	}
}

type jobHeap []job

func (h jobHeap) Len() int           { return len(h) }
func (h jobHeap) Less(i, j int) bool { return h[i].cost > h[j].cost }
func (h jobHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *jobHeap) Push(j any)        { *h = append(*h, j.(job)) }

func (h *jobHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
