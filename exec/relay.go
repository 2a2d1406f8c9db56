package exec

import (
	"context"
	"sync"
	"sync/atomic"
)

// A relay is many sources, one after another. Each is opened when its turn comes and closed by the last of its tasks,
// so the tasks of neighbours overlap, and only those hold anything.
type relay struct {
	opens   []func() source
	current *leg
	open    sync.Map // of the *leg that are not closed
}

type leg struct {
	source
	users atomic.Int64
}

func (r *relay) next(ctx context.Context) (task, error) {
	for r.current != nil || len(r.opens) > 0 {
		if r.current == nil {
			r.current, r.opens = &leg{source: r.opens[0]()}, r.opens[1:]
			r.current.users.Add(1)
			r.open.Store(r.current, nil)
		}
		l := r.current
		t, err := l.next(ctx)
		if err != nil {
			r.current, r.opens = nil, nil
			return nil, err
		}
		if t != nil {
			l.users.Add(1)
			return func(ctx context.Context, worker int, emit emitter) error {
				defer r.release(l)
				return t(ctx, worker, emit)
			}, nil
		}
		r.current = nil
		r.release(l)
	}
	return nil, nil
}

func (r *relay) release(l *leg) {
	if l.users.Add(-1) == 0 {
		r.open.Delete(l)
		l.close()
	}
}

func (r *relay) close() {
	for l := range r.open.Range {
		r.open.Delete(l)
		l.(*leg).close()
	}
}
