package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/hudisql/hudisql/internal/memory"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/vector"
)

// A sortRun is one worker's rows.
type sortRun struct {
	node  *plan.Sort
	rows  *vector.Batch
	tasks []int32 // of each row; with the order of arrival, it settles ties
	order []int32
	claim *memory.Claim

	// Once there are enough rows, only one that comes before the last of them can matter.
	full   bool
	passed []int32
}

func compareKeys(keys []plan.SortKey, a *vector.Batch, i int, b *vector.Batch, j int) int {
	for _, key := range keys {
		x, y := a.Columns[key.Column], b.Columns[key.Column]
		if order := vector.Compare(x, i, y, j); order != 0 {
			if x.IsNull(i) || y.IsNull(j) {
				return order * int(2*vector.Bit(key.NullsFirst)-1)
			}
			return order * int(1-2*vector.Bit(key.Descending))
		}
	}
	return 0
}

func (s *sortRun) add(ctx context.Context, task int, b *vector.Batch) error {
	keep := int(s.node.Keep)
	s.passed = s.passed[:0]
	for row := range b.Len {
		if !s.full || compareKeys(s.node.Keys, b, row, s.rows, keep-1) < 0 {
			s.passed, s.tasks = append(s.passed, int32(row)), append(s.tasks, int32(task))
		}
	}
	if s.rows.Append(b, s.passed); keep > 0 && s.rows.Len > keep+max(keep, vector.BatchRows) {
		if err := s.sort(ctx); err != nil {
			return err
		}
		all, tasks := s.rows, s.tasks
		s.rows, s.tasks, s.full = &vector.Batch{}, nil, true
		s.rows.Append(all, s.order[:keep])
		for _, row := range s.order[:keep] {
			s.tasks = append(s.tasks, tasks[row])
		}
	}
	return s.claim.Resize(s.rows.Size() + int64(8*cap(s.tasks)))
}

func (s *sortRun) sort(ctx context.Context) (err error) {
	s.order = vector.Sequence(s.order, 0, s.rows.Len)
	compared := 0
	slices.SortFunc(s.order, func(i, j int32) int {
		// A sort cannot be stopped, but one in which all rows are equal is soon over.
		if compared++; compared%(1<<16) == 0 && err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return 0
		}
		return cmp.Or(compareKeys(s.node.Keys, s.rows, int(i), s.rows, int(j)), int(i-j))
	})
	return err
}

func (r *run) openSort(ctx context.Context, n *plan.Sort) (source, error) {
	runs := make([]*sortRun, r.threads)
	for i := range runs {
		runs[i] = &sortRun{node: n, rows: &vector.Batch{}, claim: r.memory.Claim("ORDER BY")}
	}
	err := r.consume(ctx, n.Input, func(worker, task int, b *vector.Batch) error { return runs[worker].add(ctx, task, b) })
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(s *sortRun) bool { return s.rows.Len == 0 })
	err = r.each(ctx, len(runs), func(ctx context.Context, index, _ int) error { return runs[index].sort(ctx) })
	return single(func(emit emitter) error { return mergeRuns(n, runs, emit) }), err
}

// mergeRuns keeps the runs in order of their first rows, and takes from the front.
func mergeRuns(n *plan.Sort, runs []*sortRun, emit emitter) error {
	order := func(a, b *sortRun) int {
		i, j := a.order[0], b.order[0]
		return cmp.Or(compareKeys(n.Keys, a.rows, int(i), b.rows, int(j)), int(a.tasks[i]-b.tasks[j]))
	}
	slices.SortFunc(runs, order)
	out := &vector.Batch{}
	for len(runs) > 0 {
		first, taken := runs[0], 1
		if len(runs) == 1 {
			taken = min(len(first.order), vector.BatchRows-out.Len)
		}
		out.Append(first.rows, first.order[:taken])
		if first.order = first.order[taken:]; len(first.order) == 0 {
			first.claim.Release()
			runs = runs[1:]
		}
		for i := 1; i < len(runs) && order(runs[i-1], runs[i]) > 0; i++ {
			runs[i-1], runs[i] = runs[i], runs[i-1]
		}
		if out.Len == vector.BatchRows || len(runs) == 0 {
			if err := emit(out); err != nil {
				return err
			}
			out.Reset()
		}
	}
	return nil
}
