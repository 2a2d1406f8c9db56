package vector

import (
	"math/bits"

	"github.com/hudisql/hudisql/internal/types"
)

// A KeyTable numbers distinct keys in order of first appearance. NULL is a value like any other.
// It is a flat table with open addressing, filled and probed a batch at a time.
type KeyTable struct {
	Keys  *Batch   // row n is the key numbered n
	slots []uint64 // the hash's upper half above the key's number plus one; zero if free
	probe Probe
}

// A Probe is the scratch space of one goroutine's look-ups.
type Probe struct {
	hashes []uint64
	ids    []int32
}

// NewKeyTable returns an empty table for keys of these types.
func NewKeyTable(of ...*types.Type) *KeyTable {
	t := &KeyTable{Keys: &Batch{Columns: []*Vector{}}, slots: make([]uint64, 16)}
	for _, keyType := range of {
		t.Keys.Columns = append(t.Keys.Columns, New(keyType))
	}
	return t
}

// Len returns the number of keys.
func (t *KeyTable) Len() int { return t.Keys.Len }

// Size returns the bytes that t holds.
func (t *KeyTable) Size() int64 { return t.Keys.Size() + int64(8*len(t.slots)) }

// Add returns the number of each row's key, adding those that are new. The result lasts until the next Add.
func (t *KeyTable) Add(keys ...*Vector) []int32 {
	t.probe.hash(keys)
	t.loadHomes(&t.probe)
	for row, hash := range t.probe.hashes {
		// Keys often come in runs.
		if row > 0 && hash == t.probe.hashes[row-1] && EqualRows(keys, row, keys, row-1) {
			t.probe.ids[row] = t.probe.ids[row-1]
			continue
		}
		at := t.locate(hash, keys, row)
		if t.slots[at] == 0 {
			for c, column := range t.Keys.Columns {
				column.AppendRow(keys[c], row)
			}
			t.Keys.Len++
			t.slots[at] = hash>>32<<32 | uint64(t.Keys.Len)
		}
		t.probe.ids[row] = int32(t.slots[at]) - 1
		if 4*t.Keys.Len > 3*len(t.slots) {
			t.resize(2 * len(t.slots))
		}
	}
	return t.probe.ids
}

// Find returns the number of each row's key, or -1. Goroutines with their own probes may call it at once.
func (t *KeyTable) Find(p *Probe, keys ...*Vector) []int32 {
	p.hash(keys)
	t.loadHomes(p)
	for row, id := range p.ids {
		if id >= 0 {
			p.ids[row] = int32(t.slots[t.locate(p.hashes[row], keys, row)]) - 1
		}
	}
	return p.ids
}

// loadHomes reads every row's home slot in one loop, which lets the cache misses overlap, and settles most absent keys.
func (t *KeyTable) loadHomes(p *Probe) {
	mask := uint64(len(t.slots) - 1)
	for row, hash := range p.hashes {
		p.ids[row] = int32(t.slots[hash>>32&mask]) - 1
	}
}

func (p *Probe) hash(keys []*Vector) {
	p.hashes, p.ids = Padded(p.hashes[:0], keys[0].Len), Sized(p.ids, keys[0].Len)
	for _, key := range keys {
		Hash(key, p.hashes)
	}
}

// locate returns the slot that holds the row's key, or the free one where it belongs.
func (t *KeyTable) locate(hash uint64, keys []*Vector, row int) uint64 {
	mask := uint64(len(t.slots) - 1)
	for at := hash >> 32 & mask; ; at = (at + 1) & mask {
		slot := t.slots[at]
		if slot == 0 || slot>>32 == hash>>32 && EqualRows(keys, row, t.Keys.Columns, int(uint32(slot))-1) {
			return at
		}
	}
}

// Reserve makes room for n keys in all.
func (t *KeyTable) Reserve(n int) {
	t.Keys.Reserve(n - t.Len())
	t.resize(max(len(t.slots), 1<<bits.Len(uint(n+n/3))))
}

func (t *KeyTable) resize(slots int) {
	old := t.slots
	t.slots = make([]uint64, slots)
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> 32 & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = slot
	}
}
