package exec

import (
	"cmp"
	"context"

	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/vector"
)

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
