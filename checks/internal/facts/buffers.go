package facts

import (
	"slices"
	"sync"
)

const (
	// memoryBudget is the most bytes of buffers, idle ones included, over all workers.
	memoryBudget = 64 << 20
	// minBuffer fits nearly every module, so that a worker's first buffer is reused.
	minBuffer = 256 << 10
)

// A bufferPool lends buffers for whole members. A worker holds one at a time
// and always returns it, so waiting for one cannot deadlock.
type bufferPool struct {
	mu        sync.Mutex
	returned  sync.Cond
	idle      [][]byte
	allocated int
}

// take returns an empty buffer with room for size bytes, at most memoryBudget.
func (p *bufferPool) take(size int) []byte {
	size = max(size, minBuffer)
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		if i := slices.IndexFunc(p.idle, func(b []byte) bool { return cap(b) >= size }); i >= 0 {
			buffer := p.idle[i]
			p.idle = slices.Delete(p.idle, i, i+1)
			return buffer
		}
		if p.dropIdleLocked(); p.allocated+size <= memoryBudget {
			p.allocated += size
			return make([]byte, 0, size)
		}
		p.returned.Wait()
	}
}

func (p *bufferPool) put(buffer []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, buffer[:0])
	p.returned.Broadcast()
}

func (p *bufferPool) dropIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropIdleLocked()
}

func (p *bufferPool) dropIdleLocked() {
	for _, buffer := range p.idle {
		p.allocated -= cap(buffer)
	}
	p.idle = nil
}
