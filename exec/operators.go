package exec

import (
	"context"
	"errors"

	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// selection returns the chosen rows of b, which is b itself if those are all, or nil if they are none.
func selection(room, b *vector.Batch, rows []int32) *vector.Batch {
	switch len(rows) {
	case 0:
		return nil
	case b.Len:
		return b
	}
	room.Gather(b, rows)
	return room
}

func (r *run) openFilter(ctx context.Context, n *plan.Filter) (source, error) {
	return r.openStage(ctx, n.Input, func() step {
		filter, out := expr.NewFilter(n.Conditions), &vector.Batch{}
		var rows []int32
		return func(b *vector.Batch) (_ *vector.Batch, err error) {
			rows, err = filter.Select(b, vector.Sequence(rows, 0, b.Len))
			return selection(out, b, rows), err
		}
	})
}

func (r *run) openProject(ctx context.Context, n *plan.Project) (source, error) {
	return r.openStage(ctx, n.Input, func() step { return expr.NewProgram(n.Exprs...).Run })
}

var errEnough = errors.New("the limit is reached")

func (r *run) openLimit(n *plan.Limit) source {
	return counted(int(vector.Bit(n.Count != 0)), func(ctx context.Context, _, _ int, emit emitter) error {
		skip, left := n.Offset, n.Count
		var part vector.Batch
		var rows []int32
		var above error
		err := r.inOrder(ctx, n.Input, func(b *vector.Batch) error {
			start, end := min(skip, int64(b.Len)), int64(b.Len)
			if skip -= start; n.Count >= 0 {
				end = start + min(end-start, left)
				left -= end - start
			}
			if rows = vector.Sequence(rows, int(start), int(end)); len(rows) > 0 {
				above = emit(selection(&part, b, rows))
			}
			if above != nil || left == 0 {
				return errEnough
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			return above
		}
		return err
	})
}

func (r *run) openRange(n *plan.Range) source {
	const taskRows = 64 * vector.BatchRows
	// Unsigned, since the distance between two int64s may not be one.
	var left uint64
	if n.Step > 0 && n.End > n.Start {
		left = (uint64(n.End-n.Start)-1)/uint64(n.Step) + 1
	} else if n.Step < 0 && n.End < n.Start {
		left = (uint64(n.Start-n.End)-1)/uint64(-n.Step) + 1
	}
	start := n.Start
	return taskFunc(func() task {
		value, rows := start, int(min(left, taskRows))
		if start, left = start+int64(rows)*n.Step, left-uint64(rows); rows == 0 {
			return nil
		}
		return func(ctx context.Context, _ int, emit emitter) error {
			ids := vector.New(types.BigInt)
			for b := (&vector.Batch{Columns: []*vector.Vector{ids}}); rows > 0 && ctx.Err() == nil; rows -= b.Len {
				b.Reset()
				b.Len = min(rows, vector.BatchRows)
				ids.Grow(b.Len)
				for i := range ids.Ints {
					ids.Ints[i], value = value, value+n.Step
				}
				if err := emit(b); err != nil {
					return err
				}
			}
			return ctx.Err()
		}
	})
}
