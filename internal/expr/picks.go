package expr

import (
	"github.com/hudisql/hudisql/internal/vector"
)

func init() {
	aggregate("min(x)", "The least value that is not NULL.", bindPick(-1))
	aggregate("max(x)", "The greatest value that is not NULL.", bindPick(1))
	aggregate("min_by(x, order)", "x in the row with the least order.", bindPick(-1))
	aggregate("max_by(x, order)", "x in the row with the greatest order.", bindPick(1))
	aggregate("any_value|first(x)", "x in some row.", bindPick(0))
	aggregate("bool_and|every(condition)", "Whether no value is false.", bindVerdict(-1))
	aggregate("bool_or(condition)", "Whether some value is true.", bindVerdict(1))
}

func bindVerdict(sign int) func(*Env, *Aggregate) error {
	return func(env *Env, a *Aggregate) (err error) {
		if a.Args[0], err = env.Condition(a.Args[0]); err != nil {
			return err
		}
		return bindPick(sign)(env, a)
	}
}

func bindPick(sign int) func(*Env, *Aggregate) error {
	return func(_ *Env, a *Aggregate) error {
		if sign != 0 && !a.Args[len(a.Args)-1].Type.IsComparable() {
			return errTypes
		}
		a.Type, a.start = a.Args[0].Type, func() Accumulator { return &picks{sign: sign, kept: &vector.Batch{}} }
		return nil
	}
}

// picks keeps the arguments of one row of each group: the row whose last argument is furthest in a direction.
type picks struct {
	sign int
	kept *vector.Batch
	// Both hold a row plus one, by group: of kept, and of the batch at hand.
	at, candidate []int32
	touched       []int32
}

func (p *picks) Size() int64 { return p.kept.Size() + int64(8*cap(p.at)) }

func (p *picks) Grow(groups int) {
	p.at, p.candidate = vector.Padded(p.at, groups), vector.Padded(p.candidate, groups)
}

// Update finds the batch's best rows first, so that ascending input does not copy every row.
func (p *picks) Update(groups []int32, args []*vector.Vector) {
	last := len(args) - 1
	order := args[last]
	p.touched = p.touched[:0]
	for i, group := range groups {
		switch best := p.candidate[group]; {
		case p.sign != 0 && order.IsNull(i):
		case best == 0:
			p.candidate[group], p.touched = int32(i+1), append(p.touched, group)
		case p.sign*vector.Compare(order, i, order, int(best-1)) > 0:
			p.candidate[group] = int32(i + 1)
		}
	}
	rows := &vector.Batch{Columns: args}
	for _, group := range p.touched {
		p.offer(group, rows, int(p.candidate[group]-1))
		p.candidate[group] = 0
	}
	if p.kept.Len > 2*len(p.at)+64 {
		old := p.kept
		p.kept = &vector.Batch{}
		for group, at := range p.at {
			if at > 0 {
				p.kept.AppendRange(old, int(at-1), int(at))
				p.at[group] = int32(p.kept.Len)
			}
		}
	}
}

func (p *picks) offer(group int32, rows *vector.Batch, row int) {
	last := len(rows.Columns) - 1
	if at := p.at[group]; at == 0 || p.sign*vector.Compare(rows.Columns[last], row, p.kept.Columns[last], int(at-1)) > 0 {
		p.kept.AppendRange(rows, row, row+1)
		p.at[group] = int32(p.kept.Len)
	}
}

func (p *picks) Merge(groups []int32, other Accumulator, from []int32) {
	theirs := other.(*picks)
	for i, source := range from {
		if at := theirs.at[source]; at > 0 {
			p.offer(groups[i], theirs.kept, int(at-1))
		}
	}
}

func (p *picks) Result(out *vector.Vector, group int) error {
	if at := p.at[group]; at > 0 {
		out.AppendRow(p.kept.Columns[0], int(at-1))
	} else {
		out.AppendNulls(1)
	}
	return nil
}
