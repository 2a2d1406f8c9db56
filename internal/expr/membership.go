package expr

import (
	"math/bits"

	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// A KeySet stands for the keys of a join's build side. It holds every one of them, and few other values.
type KeySet struct {
	// Min and Max are the least and the greatest key, or nil if there is none or they have no use.
	Min, Max *vector.Vector

	// Integers of a narrow range have a bit each, from low. Other keys set three bits of one word, as a Bloom filter.
	words []uint64
	exact bool
	low   int64
}

// NewKeySet returns the set of a vector's values that are not NULL.
func NewKeySet(keys *vector.Vector) *KeySet {
	s := &KeySet{}
	if keys.Layout == vector.Ints && len(keys.High) == 0 {
		s.addIntegers(keys)
	} else if keys.Layout == vector.Bytes && keys.Len <= vector.BatchRows {
		s.findRange(keys)
	}
	if s.exact {
		return s
	}
	hashes := make([]uint64, keys.Len)
	vector.Hash(keys, hashes)
	s.words = make([]uint64, 1<<bits.Len(uint(keys.Len/6)))
	for _, hash := range hashes {
		s.words[hash>>32&uint64(len(s.words)-1)] |= pattern(hash)
	}
	return s
}

func pattern(hash uint64) uint64 { return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) }

func (s *KeySet) addIntegers(keys *vector.Vector) {
	low, high := keys.IntRange(0, keys.Len)
	if low > high {
		return
	}
	s.Min, s.Max = vector.OfInt(keys.Type, low), vector.OfInt(keys.Type, high)
	if s.exact = uint64(high-low) < uint64(max(1<<23, 32*keys.Len)); !s.exact {
		return
	}
	s.low, s.words = low, make([]uint64, (high-low)/64+1)
	for i, key := range keys.Ints {
		if !keys.IsNull(i) {
			s.words[(key-low)>>6] |= 1 << ((key - low) & 63)
		}
	}
}

func (s *KeySet) findRange(keys *vector.Vector) {
	for i := range keys.Len {
		if keys.IsNull(i) {
			continue
		}
		if s.Min == nil || vector.Compare(keys, i, s.Min, 0) < 0 {
			s.Min = vector.OfString(keys.Type, keys.Text(i))
		}
		if s.Max == nil || vector.Compare(keys, i, s.Max, 0) > 0 {
			s.Max = vector.OfString(keys.Type, keys.Text(i))
		}
	}
}

// Condition returns a condition that is true wherever a column's value is in the set.
// While most rows pass, it passes them all untested, and only samples the batches.
func (s *KeySet) Condition(column *Expr) *Expr {
	const skippedBatches = 32
	e := &Expr{Type: types.Boolean, Op: "join filter", Args: []*Expr{column}, form: func(e *Expr) form {
		out, allTrue, skip := vector.New(types.Boolean), NewProgram(Boolean(true)), 0
		var hashes []uint64
		return func(b *vector.Batch) (*vector.Vector, error) {
			if skip--; skip >= 0 {
				all, err := allTrue.Run(b)
				return all.Columns[0], err
			}
			out.Reset()
			out.Grow(b.Len)
			hashes = vector.Sized(hashes, b.Len)
			if passed := s.test(b.Columns[e.Args[0].Column], hashes, out.Ints); passed > int64(b.Len)*9/10 && b.Len > 256 {
				skip = skippedBatches
			}
			return out, nil
		}
	}}
	e.rehash()
	return e
}

func (s *KeySet) test(values *vector.Vector, hashes []uint64, verdicts []int64) (passed int64) {
	words := s.words
	if s.exact {
		for i, value := range values.Ints[:len(verdicts)] {
			at, verdict := uint64(value-s.low), int64(0)
			if at>>6 < uint64(len(words)) {
				verdict = int64(words[at>>6] >> (at & 63) & 1)
			}
			verdicts[i], passed = verdict, passed+verdict
		}
		return passed
	}
	clear(hashes)
	vector.Hash(values, hashes)
	for i, hash := range hashes {
		verdicts[i] = vector.Bit(pattern(hash)&^words[hash>>32&uint64(len(words)-1)] == 0)
		passed += verdicts[i]
	}
	return passed
}
