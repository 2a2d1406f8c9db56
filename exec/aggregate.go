package exec

import (
	"context"
	"slices"

	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/memory"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// An aggregation is one worker's groups.
type aggregation struct {
	node         *plan.Aggregate
	groups       *grouper
	accumulators []expr.Accumulator
	claim        *memory.Claim

	// One program computes the keys, then the arguments of each aggregate without a FILTER.
	program  *expr.Program
	filtered map[int]*filteredArguments
}

// filteredArguments are computed only for the rows that pass the aggregate's FILTER.
type filteredArguments struct {
	filter       *expr.Filter
	program      *expr.Program
	subset       vector.Batch
	rows, groups []int32
}

func (r *run) newAggregation(n *plan.Aggregate) *aggregation {
	a := &aggregation{node: n, groups: newGrouper(n.Keys), claim: r.memory.Claim("GROUP BY or DISTINCT"), filtered: map[int]*filteredArguments{}}
	exprs := slices.Clone(n.Keys)
	for i, aggregate := range n.Aggregates {
		if a.accumulators = append(a.accumulators, aggregate.NewAccumulator()); aggregate.Filter == nil {
			exprs = append(exprs, aggregate.Args...)
		} else {
			a.filtered[i] = &filteredArguments{filter: expr.NewFilter(aggregate.Filter.Conjuncts()), program: expr.NewProgram(aggregate.Args...)}
		}
	}
	a.program = expr.NewProgram(exprs...)
	a.grow()
	return a
}

func (a *aggregation) grow() {
	for _, accumulator := range a.accumulators {
		accumulator.Grow(a.groups.count())
	}
}

func (a *aggregation) account() error {
	size := a.groups.table.Size()
	for _, accumulator := range a.accumulators {
		size += accumulator.Size()
	}
	return a.claim.Resize(size)
}

func (a *aggregation) add(b *vector.Batch) error {
	values, err := a.program.Run(b)
	if err != nil {
		return err
	}
	groups, args := a.groups.number(values.Columns[:len(a.node.Keys)], b.Len), values.Columns[len(a.node.Keys):]
	a.grow()
	for i, aggregate := range a.node.Aggregates {
		if aggregate.Filter == nil {
			a.accumulators[i].Update(groups, args[:len(aggregate.Args)])
			args = args[len(aggregate.Args):]
		} else if err := a.filtered[i].update(a.accumulators[i], b, groups); err != nil {
			return err
		}
	}
	return a.account()
}

func (f *filteredArguments) update(accumulator expr.Accumulator, b *vector.Batch, groups []int32) (err error) {
	if f.rows, err = f.filter.Select(b, vector.Sequence(f.rows, 0, b.Len)); len(f.rows) == 0 {
		return err
	}
	args, err := f.program.Run(selection(&f.subset, b, f.rows))
	if err != nil {
		return err
	}
	f.groups = f.groups[:0]
	for _, row := range f.rows {
		f.groups = append(f.groups, groups[row])
	}
	accumulator.Update(f.groups, args.Columns)
	return nil
}

// absorb adds another worker's groups.
func (a *aggregation) absorb(ctx context.Context, other *aggregation) error {
	groups := make([]int32, 0, other.groups.count())
	err := other.groups.table.Keys.Each(func(keys *vector.Batch) error {
		groups = append(groups, a.groups.table.Add(keys.Columns...)...)
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	a.grow()
	for i, accumulator := range a.accumulators {
		accumulator.Merge(vector.Padded(groups, other.groups.count()), other.accumulators[i], vector.Sequence(nil, 0, other.groups.count()))
	}
	other.claim.Release()
	return a.account()
}

func (r *run) openAggregate(ctx context.Context, n *plan.Aggregate) (source, error) {
	parts := make([]*aggregation, r.threads)
	parts[0] = r.newAggregation(n)
	err := r.consume(ctx, n.Input, func(worker, _ int, b *vector.Batch) error {
		if parts[worker] == nil {
			parts[worker] = r.newAggregation(n)
		}
		return parts[worker].add(b)
	})
	all := parts[0]
	for _, part := range parts[1:] {
		if part != nil && err == nil {
			err = all.absorb(ctx, part)
		}
	}
	return single(all.emit), err
}

func (a *aggregation) emit(emit emitter) error {
	defer a.claim.Release()
	out, keys := vector.NewBatch(a.node.Fields()), a.groups.table.Keys.Columns
	for start, count := 0, a.groups.count(); start < count; start += vector.BatchRows {
		out.Reset()
		out.Len = min(vector.BatchRows, count-start)
		for c, key := range keys {
			out.Columns[c].AppendRange(key, start, start+out.Len)
		}
		for i, accumulator := range a.accumulators {
			for group := start; group < start+out.Len; group++ {
				if err := accumulator.Result(out.Columns[len(keys)+i], group); err != nil {
					return err
				}
			}
		}
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}

// A grouper numbers the groups of rows.
type grouper struct {
	table *vector.KeyTable
	ids   []int32

	// While the keys keep their dictionaries, a combination of codes finds its group, plus one, without hashing.
	dictionaries []*vector.Vector
	byCodes      []int32
	unknown      []int32
	subset       vector.Batch
}

func newGrouper(keys []*expr.Expr) *grouper {
	of := make([]*types.Type, len(keys))
	for i, key := range keys {
		of[i] = key.Type
	}
	return &grouper{table: vector.NewKeyTable(of...), dictionaries: make([]*vector.Vector, len(keys))}
}

func (g *grouper) count() int {
	if len(g.dictionaries) == 0 {
		return 1
	}
	return g.table.Len()
}

// number returns the group of each of n rows, until the next call.
func (g *grouper) number(keys []*vector.Vector, n int) []int32 {
	if len(keys) == 0 {
		g.ids = vector.Padded(g.ids, n)
		return g.ids
	}
	if !g.followDictionaries(keys) {
		return g.table.Add(keys...)
	}
	g.ids, g.unknown = vector.Padded(g.ids[:0], n), g.unknown[:0]
	ids := g.ids
	for _, key := range keys {
		size := int32(key.Dictionary.Len + 1)
		for i, code := range key.Codes[:n] {
			ids[i] = ids[i]*size + int32(code)
		}
		for i, null := range key.Nulls {
			if null {
				ids[i] += size - 1 - int32(key.Codes[i])
			}
		}
	}
	for i, codes := range ids {
		if group := g.byCodes[codes]; group != 0 {
			ids[i] = group - 1
		} else {
			g.unknown = append(g.unknown, int32(i))
		}
	}
	if len(g.unknown) > 0 {
		g.subset.Gather(&vector.Batch{Len: n, Columns: keys}, g.unknown)
		for i, group := range g.table.Add(g.subset.Columns...) {
			row := g.unknown[i]
			g.byCodes[ids[row]], ids[row] = group+1, group
		}
	}
	return ids
}

// followDictionaries reports whether the keys have few enough combinations of codes, and forgets those of earlier dictionaries.
func (g *grouper) followDictionaries(keys []*vector.Vector) bool {
	const limit = 1 << 16
	combinations, same := int64(1), true
	for i, key := range keys {
		if key.Dictionary == nil {
			return false
		}
		if combinations *= int64(key.Dictionary.Len + 1); combinations > limit {
			return false
		}
		same = same && key.Dictionary == g.dictionaries[i]
	}
	if !same {
		for i, key := range keys {
			g.dictionaries[i] = key.Dictionary
		}
		g.byCodes = vector.Padded(g.byCodes[:0], int(combinations))
	}
	return true
}
