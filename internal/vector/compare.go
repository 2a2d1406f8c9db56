package vector

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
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

// Hash mixes each row of v into hashes. Rows that compare equal hash equally.
func Hash(v *Vector, hashes []uint64) { HashFrom(v, 0, hashes) }

// HashFrom is Hash for the rows from first on.
func HashFrom(v *Vector, first int, hashes []uint64) {
	if v.Layout == Ints && len(v.Nulls) == 0 {
		for i, n := range v.Ints[first:][:len(hashes)] {
			hashes[i] = mix(hashes[i], uint64(n))
		}
		return
	}
	for i := range hashes {
		hashes[i] = hashRow(hashes[i], v, first+i)
	}
}

func hashRow(h uint64, v *Vector, i int) uint64 {
	if v.IsNull(i) {
		return mix(h, 0x5bd1e9955bd1e995)
	}
	switch v.Layout {
	case Ints:
		return mix(h, uint64(v.Ints[i]))
	case Floats:
		if f := v.Floats[i]; f != 0 && !math.IsNaN(f) {
			return mix(h, math.Float64bits(f))
		}
		return mix(h, 0)
	case Bytes:
		return mix(h, xxh3.Hash(v.Bytes(i)))
	}
	rows := Span{i, i + 1}
	if v.Layout == Lists {
		rows = v.Spans[i]
	}
	for row := rows.Start; row < rows.End; row++ {
		for _, child := range v.Children {
			h = hashRow(h, child, row)
		}
	}
	return h
}

func mix(h, n uint64) uint64 {
	hi, lo := bits.Mul64(h^n^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	return hi ^ lo
}
