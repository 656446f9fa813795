package dist

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
)

// A pool runs jobs on every core, the costliest first, so that no large member
// is left to run alone at the end. Jobs may add jobs.
type pool struct {
	mu      sync.Mutex
	changed sync.Cond
	waiting []job // the costliest last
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
	i, _ := slices.BinarySearchFunc(p.waiting, cost, func(j job, cost int64) int { return cmp.Compare(j.cost, cost) })
	p.waiting = slices.Insert(p.waiting, i, job{cost, do})
	p.changed.Signal()
}

// drain returns when no job is left. Once ctx ends, waiting jobs are dropped.
func (p *pool) drain(ctx context.Context) {
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			w := newWorker()
			for j, ok := p.take(); ok; j, ok = p.take() {
				if ctx.Err() == nil {
					j.do(w)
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
	next := p.waiting[len(p.waiting)-1]
	p.waiting = p.waiting[:len(p.waiting)-1]
	return next, true
}

func (p *pool) done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running--; p.running == 0 {
		p.changed.Broadcast()
	}
}
