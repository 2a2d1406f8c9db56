package exec

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/vector"
)

// An emitter takes a batch that has rows. The batch is on loan for the call: copy what you keep.
type emitter = func(*vector.Batch) error

// A task produces part of an operator's rows. Tasks with one worker number never overlap,
// so what a task needs can be kept by that number. It checks ctx for every batch.
type task func(ctx context.Context, worker int, emit emitter) error

// A source hands out the tasks of an operator, in the order of its rows. One goroutine calls it at a time.
type source interface {
	// next returns nil after the last task.
	next(ctx context.Context) (task, error)
	// close frees its files and waits for its goroutines. No task is running by then.
	close()
}

// A taskFunc is a source that holds nothing.
type taskFunc func() task

func (f taskFunc) next(context.Context) (task, error) { return f(), nil }
func (f taskFunc) close()                             {}

// counted returns a source of n tasks.
func counted(n int, run func(ctx context.Context, index, worker int, emit emitter) error) source {
	started := 0
	return taskFunc(func() task {
		if started == n {
			return nil
		}
		index := started
		started++
		return func(ctx context.Context, worker int, emit emitter) error { return run(ctx, index, worker, emit) }
	})
}

// single returns a source of one task, whose emitter does the checking for cancellation.
func single(produce func(emitter) error) source {
	return counted(1, func(ctx context.Context, _, _ int, emit emitter) error {
		return produce(func(b *vector.Batch) error { return cmp.Or(ctx.Err(), emit(b)) })
	})
}

// A chain is several sources, one after another.
type chain struct {
	sources []source
	at      int
}

func (c *chain) next(ctx context.Context) (task, error) {
	for ; c.at < len(c.sources); c.at++ {
		if t, err := c.sources[c.at].next(ctx); t != nil || err != nil {
			return t, err
		}
	}
	return nil, nil
}

func (c *chain) close() {
	for _, s := range c.sources {
		s.close()
	}
}

// A stage turns each batch of a source into another, or into nil, with a step of each worker's own.
type stage struct {
	source
	steps   []step
	newStep func() step
}

type step func(*vector.Batch) (*vector.Batch, error)

func (r *run) openStage(ctx context.Context, input plan.Node, newStep func() step) (source, error) {
	s, err := r.open(ctx, input)
	return &stage{s, make([]step, r.threads), newStep}, err
}

func (s *stage) next(ctx context.Context) (task, error) {
	inner, err := s.source.next(ctx)
	if inner == nil {
		return nil, err
	}
	return func(ctx context.Context, worker int, emit emitter) error {
		if s.steps[worker] == nil {
			s.steps[worker] = s.newStep()
		}
		return inner(ctx, worker, func(b *vector.Batch) error {
			out, err := s.steps[worker](b)
			if out == nil || err != nil {
				return err
			}
			return emit(out)
		})
	}, nil
}

// workers runs work on so many goroutines. The first error cancels the others.
func workers(ctx context.Context, n int, work func(ctx context.Context, worker int) error) error {
	if n == 1 {
		return work(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	for worker := range n {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			return work(ctx, worker)
		})
	}
	return group.Wait()
}

// each runs n jobs on the statement's workers.
func (r *run) each(ctx context.Context, n int, job func(ctx context.Context, index, worker int) error) error {
	var started atomic.Int64
	return workers(ctx, min(r.threads, n), func(ctx context.Context, worker int) error {
		for index := started.Add(1) - 1; index < int64(n); index = started.Add(1) - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := job(ctx, int(index), worker); err != nil {
				return err
			}
		}
		return nil
	})
}

// drain runs every task of a source. It calls start for each, one call at a time and in order,
// and the worker then calls what that returned.
func (r *run) drain(ctx context.Context, s source, start func(context.Context, task) (func(worker int) error, error)) error {
	var mu sync.Mutex
	take := func(ctx context.Context) (func(int) error, error) {
		mu.Lock()
		defer mu.Unlock()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t, err := s.next(ctx)
		if t == nil {
			return nil, err
		}
		return start(ctx, t)
	}
	return workers(ctx, r.threads, func(ctx context.Context, worker int) error {
		for {
			work, err := take(ctx)
			if work == nil {
				return err
			}
			if err := work(worker); err != nil {
				return err
			}
		}
	})
}

// consume hands every batch of a node to the worker that produced it, with the number of its task.
func (r *run) consume(ctx context.Context, node plan.Node, use func(worker, taskNumber int, b *vector.Batch) error) error {
	s, err := r.open(ctx, node)
	if err != nil {
		return err
	}
	defer s.close()
	started := 0
	return r.drain(ctx, s, func(ctx context.Context, t task) (func(int) error, error) {
		number := started
		started++
		return func(worker int) error {
			return t(ctx, worker, func(b *vector.Batch) error { return use(worker, number, b) })
		}, nil
	})
}

// inOrder hands over the rows of a node in order, on the caller's goroutine, while the workers run a little ahead.
func (r *run) inOrder(ctx context.Context, node plan.Node, emit emitter) error {
	s, err := r.open(ctx, node)
	if err != nil {
		return err
	}
	defer s.close()
	const ahead = 4 // batches for each task
	ctx, cancel := context.WithCancel(ctx)
	outputs, spare := make(chan *output, r.threads), make(chan *vector.Batch, 2*ahead*r.threads)
	var drainErr error
	go func() {
		defer close(outputs)
		defer sqlerr.Recover(&drainErr)
		drainErr = r.drain(ctx, failLast{s}, func(ctx context.Context, t task) (func(int) error, error) {
			out := &output{batches: make(chan *vector.Batch, ahead), spare: spare}
			if err := send(ctx, outputs, out); err != nil {
				return nil, err
			}
			return func(worker int) error { return out.fill(ctx, worker, t) }, nil
		})
	}()
	defer func() {
		cancel()
		for running := true; running; {
			_, running = <-outputs
		}
	}()
	for out := range outputs {
		if err := out.empty(emit); err != nil {
			return err
		}
	}
	return drainErr
}

// failLast turns a source's failure into a task, so that the rows before it still arrive.
// A LIMIT that they satisfy then succeeds, however far ahead the workers were.
type failLast struct{ source }

func (f failLast) next(ctx context.Context) (task, error) {
	t, err := f.source.next(ctx)
	if err != nil {
		return func(context.Context, int, emitter) error { return err }, nil
	}
	return t, nil
}

// An output carries copies of one task's rows, and then its error.
type output struct {
	batches chan *vector.Batch
	spare   chan *vector.Batch
	err     error
}

func (o *output) fill(ctx context.Context, worker int, t task) error {
	defer close(o.batches)
	defer sqlerr.Recover(&o.err)
	var pending *vector.Batch
	flush := func() error {
		full := pending
		if pending = nil; full == nil {
			return nil
		}
		return send(ctx, o.batches, full)
	}
	o.err = t(ctx, worker, func(b *vector.Batch) error {
		if pending != nil && pending.Len+b.Len > vector.BatchRows {
			if err := flush(); err != nil {
				return err
			}
		}
		if pending == nil {
			select {
			case pending = <-o.spare:
				pending.Reset()
			default:
				pending = &vector.Batch{}
			}
		}
		// Small batches are joined, but only while the reader has something else to do.
		if pending.AppendRange(b, 0, b.Len); len(o.batches) == 0 {
			return flush()
		}
		return nil
	})
	o.err = cmp.Or(o.err, flush())
	return nil
}

func (o *output) empty(emit emitter) error {
	for b := range o.batches {
		if err := emit(b); err != nil {
			return err
		}
		select {
		case o.spare <- b:
		default:
		}
	}
	return o.err
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
