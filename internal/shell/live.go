package shell

import (
	"bufio"
	"sync"
	"time"
)

// liveDelay is how long a row may wait for others to be printed with.
const liveDelay = 10 * time.Millisecond

// A livePrinter is for rows that never end: it writes them out soon after they come, whether or not more follow.
type livePrinter struct {
	mu    sync.Mutex
	inner printer
	out   *bufio.Writer
	timer *time.Timer // nil while nothing waits
}

func (p *livePrinter) row(values []any) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		p.timer = time.AfterFunc(liveDelay, p.pause)
	}
	return p.inner.row(values)
}

func (p *livePrinter) pause() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
		p.inner.pause()
		_ = p.out.Flush()
	}
}

func (p *livePrinter) end() {
	p.pause()
	p.inner.end()
}
