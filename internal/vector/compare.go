package vector

import (
	"bytes"
	"cmp"
	"math"
)

// Compare orders row i of a and row j of b, which have one type, as Spark does:
// NULL is least, NaN is greatest and equals itself, and the two zeros are equal.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if x, y := a.IsNull(i), b.IsNull(j); x || y {
		return int(Bit(y) - Bit(x))
	}
	switch a.Layout {
	case Ints:
		if len(a.High)+len(b.High) > 0 {
			return a.Decimal(i).Cmp(b.Decimal(j))
		}
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case Floats:
		return CompareFloats(a.Floats[i], b.Floats[j])
	case Bytes:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case Lists:
		s, t := a.Spans[i], b.Spans[j]
		for ; s.Start < s.End && t.Start < t.End; s.Start, t.Start = s.Start+1, t.Start+1 {
			if order := CompareRows(a.Children, s.Start, b.Children, t.Start); order != 0 {
				return order
			}
		}
		return cmp.Compare(s.End-s.Start, t.End-t.Start)
	}
	return CompareRows(a.Children, i, b.Children, j)
}

// CompareRows compares several columns, left to right.
func CompareRows(a []*Vector, i int, b []*Vector, j int) int {
	for c := range a {
		if order := Compare(a[c], i, b[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// EqualRows reports whether CompareRows finds no difference.
func EqualRows(a []*Vector, i int, b []*Vector, j int) bool {
	for c, x := range a {
		switch y := b[c]; {
		case len(x.Nulls)+len(y.Nulls)+len(x.High)+len(y.High) > 0 || x.Layout != Ints && x.Layout != Bytes:
			if Compare(x, i, y, j) != 0 {
				return false
			}
		case x.Layout == Ints && x.Ints[i] != y.Ints[j], x.Layout == Bytes && x.Text(i) != y.Text(j):
			return false
		}
	}
	return true
}

// MarkUnequal sets differ[i] where Compare finds a difference between row left[i] of a and row right[i] of b.
func MarkUnequal(a *Vector, left []int32, b *Vector, right []int32, differ []bool) {
	right, differ = right[:len(left)], differ[:len(left)]
	switch {
	case a.Layout == Ints && len(a.High)+len(b.High) == 0:
		xs, ys, nulls := a.Ints, b.Ints, a.Nulls
		for i, row := range left {
			if (len(nulls) == 0 || !nulls[row]) && xs[row] != ys[right[i]] {
				differ[i] = true
			}
		}
		markUnequalNulls(a.Nulls, left, b.Nulls, right, differ)
	case a.Layout == Bytes && len(a.Nulls)+len(b.Nulls) == 0:
		coded := a.Dictionary != nil && a.Dictionary == b.Dictionary
		for i, row := range left {
			if (!coded || a.Codes[row] != b.Codes[right[i]]) && a.Text(int(row)) != b.Text(int(right[i])) {
				differ[i] = true
			}
		}
	default:
		for i, row := range left {
			differ[i] = differ[i] || Compare(a, int(row), b, int(right[i])) != 0
		}
	}
}

func markUnequalNulls(a []bool, left []int32, b []bool, right []int32, differ []bool) {
	for i := 0; i < len(left) && len(a)+len(b) > 0; i++ {
		if (len(a) > 0 && a[left[i]]) != (len(b) > 0 && b[right[i]]) {
			differ[i] = true
		}
	}
}

// IntRange returns the least and the greatest integer in a range of rows. If all are NULL, the first is the greater.
func (v *Vector) IntRange(start, end int) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	for i, n := range v.Ints[start:end] {
		if !v.IsNull(start + i) {
			low, high = min(low, n), max(high, n)
		}
	}
	return low, high
}

// CompareFloats is Compare for two floats.
func CompareFloats(x, y float64) int {
	// The library puts NaN first; mirroring both sides puts it last.
	return cmp.Compare(-y, -x)
}
