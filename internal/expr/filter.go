package expr

import (
	"math"

	"github.com/hudisql/hudisql/internal/vector"
)

// A Filter selects the rows for which conditions hold, for one goroutine.
// Each condition sees only the rows that passed those before it.
type Filter struct{ tests []*test }

type test struct {
	*partial
	volatile bool

	// A comparison of an integer column with a constant is a range.
	isRange   bool
	low, high int64

	// A condition on one column is evaluated once for each entry of its dictionary, and last for NULL.
	dictionary *vector.Vector
	verdicts   []int64
}

// NewFilter compiles conditions.
func NewFilter(conditions []*Expr) *Filter {
	f := &Filter{}
	for _, e := range conditions {
		t := &test{partial: newPartial(e), volatile: e.volatile}
		t.low, t.high, t.isRange = integerRange(e)
		f.tests = append(f.tests, t)
	}
	return f
}

// Comparison splits column-operator-constant, where the two sides compare as they are stored.
func (e *Expr) Comparison() (column *Expr, op string, value *vector.Vector) {
	if _, ok := orders[e.Op]; !ok || !e.Args[0].isColumnRef || e.Args[1].Value == nil ||
		e.Args[1].Value.IsNull(0) || e.Args[0].Type.Scale != e.Args[1].Type.Scale {
		return nil, "", nil
	}
	return e.Args[0], e.Op, e.Args[1].Value
}

func integerRange(e *Expr) (low, high int64, ok bool) {
	_, op, value := e.Comparison()
	if value == nil || value.Layout != vector.Ints || len(value.High) > 0 {
		return 0, 0, false
	}
	switch n := value.Ints[0]; op {
	case "=":
		return n, n, true
	case "<=":
		return math.MinInt64, n, true
	case ">=":
		return n, math.MaxInt64, true
	case "<":
		return math.MinInt64, n - 1, n > math.MinInt64
	case ">":
		return n + 1, math.MaxInt64, n < math.MaxInt64
	}
	return 0, 0, false
}

// Select keeps those of rows, which ascend, that pass. It reuses their room.
func (f *Filter) Select(b *vector.Batch, rows []int32) (_ []int32, err error) {
	for _, t := range f.tests {
		if len(rows) == 0 {
			break
		}
		if rows, err = t.keep(b, rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// The loops below store every row and advance by the verdict, which spares a branch that cannot be predicted.
func (t *test) keep(b *vector.Batch, rows []int32) ([]int32, error) {
	kept := 0
	if len(t.columns) == 1 && !t.volatile {
		column := b.Columns[t.columns[0]]
		if t.isRange && len(column.High) == 0 {
			values, low, width := column.Ints, t.low, uint64(t.high-t.low)
			for _, row := range rows {
				rows[kept] = row
				kept += int(vector.Bit(uint64(values[row]-low) <= width))
			}
			return withoutNulls(column, rows[:kept]), nil
		}
		if verdicts := t.judge(b, column.Dictionary); verdicts != nil {
			for _, row := range rows {
				code := int(column.Codes[row])
				if column.IsNull(int(row)) {
					code = len(verdicts) - 1
				}
				rows[kept] = row
				kept += int(verdicts[code])
			}
			return rows[:kept], nil
		}
	}
	verdicts, err := t.run(b, rows)
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		rows[kept] = row
		kept += int(vector.Bit(verdicts.IsTrue(i)))
	}
	return rows[:kept], nil
}

func withoutNulls(column *vector.Vector, rows []int32) []int32 {
	if len(column.Nulls) == 0 {
		return rows
	}
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += int(vector.Bit(!column.Nulls[row]))
	}
	return rows[:kept]
}

// judge returns the verdicts on a dictionary, or nil if there is none or an entry makes the condition fail.
func (t *test) judge(b *vector.Batch, dictionary *vector.Vector) []int64 {
	if dictionary == t.dictionary {
		return t.verdicts
	}
	if t.dictionary, t.verdicts = dictionary, nil; dictionary == nil || dictionary.Len > 8*vector.BatchRows {
		return nil
	}
	entries := vector.New(b.Columns[t.columns[0]].Type)
	entries.AppendRange(dictionary, 0, dictionary.Len)
	entries.AppendNulls(1)
	input := &vector.Batch{Len: entries.Len, Columns: make([]*vector.Vector, len(b.Columns))}
	input.Columns[t.columns[0]] = entries
	if out, err := t.program.Run(input); err == nil {
		for i := range out.Len {
			t.verdicts = append(t.verdicts, vector.Bit(out.Columns[0].IsTrue(i)))
		}
	}
	return t.verdicts
}
