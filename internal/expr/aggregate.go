package expr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// An Aggregate is a call of an aggregate function.
type Aggregate struct {
	Name     string
	Type     *types.Type
	Args     []*Expr
	Distinct bool
	Filter   *Expr // nil for every row

	start func() Accumulator
}

// An Accumulator holds one aggregate's state for every group, for one goroutine.
type Accumulator interface {
	// Grow makes room for so many groups in all.
	Grow(groups int)
	// Update adds a batch of arguments, whose row i belongs to the group numbered groups[i].
	Update(groups []int32, args []*vector.Vector)
	// Merge adds the group from[i] of another accumulator of the same aggregate to groups[i], as later rows, in order.
	// Either list may repeat a group. It leaves the other unchanged, so several goroutines may merge from one.
	Merge(groups []int32, other Accumulator, from []int32)
	// Result appends a group's value. Update and Merge may follow, as in a window, unless the aggregate is DISTINCT.
	Result(out *vector.Vector, group int) error
	// Size returns the bytes held.
	Size() int64
}

// IsAggregate reports whether a lower-case name is an aggregate function's.
func IsAggregate(name string) bool { return registry[name] != nil && registry[name].aggregate != nil }

// Aggregate returns a call of an aggregate function.
func (env *Env) Aggregate(name string, args []*Expr, distinct bool, filter *Expr) (*Aggregate, error) {
	f, err := lookUp(name, len(args))
	if err != nil {
		return nil, err
	}
	a := &Aggregate{Name: name, Args: slices.Clone(args), Distinct: distinct, Filter: filter}
	return a, explain(f, args, f.aggregate(env, a))
}

// NewAccumulator returns an accumulator without groups.
func (a *Aggregate) NewAccumulator() Accumulator {
	if !a.Distinct {
		return a.start()
	}
	keys := []*types.Type{types.Int}
	for _, arg := range a.Args {
		keys = append(keys, arg.Type)
	}
	return &distinct{Accumulator: a.start(), seen: vector.NewKeyTable(keys...), groups: vector.New(types.Int)}
}

// Equal reports whether two aggregates are the same computation.
func (a *Aggregate) Equal(b *Aggregate) bool {
	return a.Name == b.Name && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, (*Expr).Equal) &&
		(a.Filter == b.Filter || a.Filter != nil && b.Filter != nil && a.Filter.Equal(b.Filter))
}

func (a *Aggregate) String() string {
	args := make([]string, len(a.Args))
	for i, arg := range a.Args {
		args[i] = arg.String()
	}
	text := cmp.Or(strings.Join(args, ", "), "*")
	if a.Distinct {
		text = "DISTINCT " + text
	}
	if text = a.Name + "(" + text + ")"; a.Filter != nil {
		text += " FILTER (WHERE " + a.Filter.String() + ")"
	}
	return text
}

// distinct collects each group's different arguments, and hands them on when the first result is wanted.
type distinct struct {
	Accumulator
	seen   *vector.KeyTable
	groups *vector.Vector
}

func (d *distinct) Size() int64 { return d.Accumulator.Size() + d.seen.Size() }

func (d *distinct) Update(groups []int32, args []*vector.Vector) {
	d.groups.Reset()
	for _, group := range groups {
		d.groups.AppendInt(int64(group))
	}
	d.seen.Add(append([]*vector.Vector{d.groups}, args...)...)
}

func (d *distinct) Merge(groups []int32, other Accumulator, from []int32) {
	into := make([]int32, len(from))
	for i, source := range from {
		into[source] = groups[i]
	}
	other.(*distinct).drain(func(theirs []int32, args []*vector.Vector) {
		for i, group := range theirs {
			theirs[i] = into[group]
		}
		d.Update(theirs, args)
	})
}

func (d *distinct) Result(out *vector.Vector, group int) error {
	d.drain(d.Accumulator.Update)
	return d.Accumulator.Result(out, group)
}

func (d *distinct) drain(into func(groups []int32, args []*vector.Vector)) {
	var part vector.Batch
	var rows []int32
	keys := d.seen.Keys
	for start := 0; start < keys.Len; start += vector.BatchRows {
		rows = vector.Sequence(rows, start, min(start+vector.BatchRows, keys.Len))
		part.Gather(keys, rows)
		for i, group := range part.Columns[0].Ints {
			rows[i] = int32(group)
		}
		into(rows, part.Columns[1:])
	}
	keys.Len = 0
}
