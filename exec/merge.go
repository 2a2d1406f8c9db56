package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/memory"
	"github.com/hudisql/hudisql/internal/vector"
)

// A merged slice knows which of its rows count, so that its base file can be read in any order, pruned and filtered.
// A filter before the merge would be wrong: a base row that fails it may still defeat its update.
type merged struct {
	slice *hudi.Slice
	base  hudi.BaseFile // nil if there is none
	logs  *logRecords
	claim *memory.Claim

	winners    []int32 // the log records that won, removals too, in written order
	superseded bitmap  // the base rows that they replace
}

type bitmap []uint64

func (b bitmap) has(row int64) bool { return b[row>>6]>>(row&63)&1 != 0 }
func (b bitmap) set(row int64)      { b[row>>6] |= 1 << (row & 63) }

func (m *merged) close() {
	if m.base != nil {
		m.base.Close()
	}
	m.claim.Release()
}

// merge is the only merge: it folds the logs key by key, and then each key's winner meets its base row.
// Of the log records it keeps the columns given.
func (r *run) merge(ctx context.Context, table hudi.Table, slice *hudi.Slice, rule *mergeRule, columns []hudi.Column) (_ *merged, err error) {
	m := &merged{slice: slice, claim: r.memory.Claim("merging the logs of file group " + slice.FileID)}
	defer func() {
		if err != nil {
			m.close()
		}
	}()
	baseRows := int64(-1)
	if slice.Base != nil {
		if m.base, err = table.OpenBase(ctx, slice); err != nil {
			return nil, err
		}
		baseRows = m.base.Rows()
	}
	err = r.withSlot(ctx, func() (err error) {
		m.logs, err = readLogs(ctx, table, slice, rule, columns, baseRows, m.claim)
		return err
	})
	if err != nil || len(m.logs.records) == 0 {
		return m, err
	}
	if rule.Refusal != nil {
		return nil, fmt.Errorf("cannot read %s: %w", table.Name(), rule.Refusal)
	}
	best := m.logs.fold(baseRows)
	if m.base != nil {
		if err := r.meetBase(ctx, m, best); err != nil {
			return nil, err
		}
	}
	for index, target := range m.logs.targets {
		if best[target] == int32(index+1) {
			m.winners = append(m.winners, int32(index))
		}
	}
	return m, nil
}

// fold returns the winning record of each target, plus one.
func (l *logRecords) fold(baseRows int64) []int32 {
	targets := int(baseRows)
	if l.keys != nil {
		targets = l.keys.Len()
	}
	best := make([]int32, targets)
	for index, target := range l.targets {
		if older := best[target]; older == 0 || l.rule.beatsLog(l.version(int32(index)), l.version(older-1)) {
			best[target] = int32(index + 1)
		}
	}
	return best
}

// A meeting is a base row for which the logs have a winner.
type meeting struct {
	row, target int32
	logWins     bool
}

// meetBase marks the base rows that lose, and takes the log records that lose out of best.
func (r *run) meetBase(ctx context.Context, m *merged, best []int32) error {
	rule := m.logs.rule
	columns := append(slices.Clone(rule.ordering), hudi.Meta(hudi.Operation))
	if m.logs.keys != nil {
		columns = append(columns, rule.key)
	}
	tasks, _, err := m.base.Plan(ctx, columns, nil)
	if err != nil {
		return err
	}
	meetings, probers := make([][]meeting, len(tasks)), make([]*prober, r.threads)
	err = r.each(ctx, len(tasks), func(ctx context.Context, task, worker int) (err error) {
		if probers[worker] == nil {
			reader, err := m.base.NewReader(columns)
			if err != nil {
				return err
			}
			probers[worker] = &prober{merged: m, best: best, reader: reader, ordering: make([]*vector.Vector, len(rule.ordering))}
		}
		return r.withSlot(ctx, func() error {
			return eachBatch(ctx, tasks[task], func(first int64, n int) (err error) {
				meetings[task], err = probers[worker].probe(ctx, first, n, meetings[task])
				return err
			})
		})
	})
	for _, p := range probers {
		if p != nil {
			p.reader.Close()
		}
	}
	// Where the base file repeats a key, only its first row meets the logs, as in Spark.
	m.superseded = make(bitmap, m.base.Rows()/64+1)
	met := make(bitmap, len(best)/64+1)
	for _, part := range meetings {
		for _, meeting := range part {
			if met.has(int64(meeting.target)) {
				continue
			}
			if met.set(int64(meeting.target)); meeting.logWins {
				m.superseded.set(int64(meeting.row))
			} else {
				best[meeting.target] = 0
			}
		}
	}
	return err
}

// A prober finds the meetings in parts of a base file. It reads a column only where that decides something.
type prober struct {
	*merged
	best     []int32
	reader   hudi.BaseReader // of the ordering columns, the operation and the key
	scratch  vector.Probe
	ordering []*vector.Vector
}

func (p *prober) probe(ctx context.Context, first int64, n int, meetings []meeting) ([]meeting, error) {
	known := len(meetings)
	if p.logs.keys == nil {
		for i, winner := range p.best[first:][:n] {
			if row := int32(first) + int32(i); winner != 0 {
				meetings = append(meetings, meeting{row: row, target: row})
			}
		}
	} else {
		keys, err := p.reader.Read(ctx, len(p.ordering)+1, first, n)
		if err != nil {
			return nil, err
		}
		for i, target := range p.logs.keys.Find(&p.scratch, keys) {
			if target >= 0 {
				meetings = append(meetings, meeting{row: int32(first) + int32(i), target: target})
			}
		}
	}
	var operations *vector.Vector
	for i := known; i < len(meetings); i++ {
		winner, row := p.logs.version(p.best[meetings[i].target]-1), int(int64(meetings[i].row)-first)
		if meetings[i].logWins = p.logs.rule.alwaysBeatsBase(winner); meetings[i].logWins {
			continue
		}
		var err error
		if operations == nil {
			for c := 0; c < len(p.ordering) && err == nil; c++ {
				p.ordering[c], err = p.reader.Read(ctx, c, first, n)
			}
			if err == nil {
				operations, err = p.reader.Read(ctx, len(p.ordering), first, n)
			}
			if err != nil {
				return nil, err
			}
		}
		// Some releases compact a removal into the base file. It is no row, and no longer competes.
		kind, err := kindOf(false, false, operations, row)
		if err != nil {
			return nil, err
		}
		meetings[i].logWins = kind.removes() || notOlder(winner, version{ordering: p.ordering, row: row})
	}
	return meetings, nil
}

// eachBatch cuts ranges of rows into batches.
func eachBatch(ctx context.Context, ranges []hudi.RowRange, visit func(first int64, n int) error) error {
	for _, r := range ranges {
		for first := r.Start; first < r.End; first += vector.BatchRows {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(first, int(min(r.End-first, vector.BatchRows))); err != nil {
				return err
			}
		}
	}
	return nil
}
