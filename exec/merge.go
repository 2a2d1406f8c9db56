package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// A merged slice knows which of its rows count, so that its base file can be read in any order, pruned and filtered.
// A filter before the merge would be wrong: a base row that fails it may still defeat its update.
type merged struct {
	slice *hudi.Slice
	base  hudi.BaseFile // nil if there is none
	logs  *logRecords
	held  *holding

	winners    bitmap // the log records that won, removals too
	live       bitmap // those of them that are rows
	superseded bitmap // the base rows that they replace; nil if there are no log records
}

func (m *merged) close() {
	if m.base != nil {
		m.base.Close()
	}
	m.logs.close()
	m.held.release()
}

// win marks the record that decides its key. Goroutines may call it at once.
func (m *merged) win(number int64, r record) {
	if m.winners.set(number); !r.kind.removes() {
		m.live.set(number)
	}
}

// merge is the only merge: it folds the logs key by key, and then each key's winner meets its base row.
// Of the log records it keeps the columns given. Those that fail a condition still compete, but their columns may be dropped.
func (g *merger) merge(ctx context.Context, table hudi.Table, slice *hudi.Slice, rule *mergeRule, columns []hudi.Column, conditions ...*expr.Expr) (_ *merged, err error) {
	m := &merged{slice: slice, logs: &logRecords{}, held: g.hold()}
	defer func() {
		if err != nil {
			m.close()
		}
	}()
	var baseRows int64
	if slice.Base != nil {
		if m.base, err = table.OpenBase(ctx, slice); err != nil {
			return nil, err
		}
		baseRows = m.base.Rows()
	}
	logs, err := g.readLogs(ctx, table, slice, rule, columns, baseRows, conditions...)
	if err != nil {
		return nil, err
	}
	if m.logs = logs; len(logs.chunks) == 0 {
		return m, nil
	}
	if rule.Refusal != nil {
		return nil, fmt.Errorf("cannot read %s: %w", table.Name(), rule.Refusal)
	}
	m.winners, m.live, m.superseded = newBitmap(logs.end()), newBitmap(logs.end()), newBitmap(baseRows)
	m.held.resize(int64(8 * (2*len(m.winners) + len(m.superseded))))
	switch {
	case logs.blends:
		err = g.combine(ctx, m, rule, columns)
	case logs.byPosition:
		err = g.decideByPosition(ctx, m, rule)
	default:
		err = g.decideByKey(ctx, m, rule)
	}
	if err != nil {
		return nil, err
	}
	logs.dropControls()
	return m, nil
}

// decideByKey folds the records of as many keys at a time as fit.
func (g *merger) decideByKey(ctx context.Context, m *merged, rule *mergeRule) error {
	ceiling := rule.ceiling(m.base)
	pass := newKeyPass(g, func() *fold { return newFold(rule, ceiling) })
	defer pass.close()
	records := &keyStep[*fold]{adds: true, apply: (*fold).add}
	err := g.withSlot(ctx, func() error {
		return m.logs.drainControls(ctx, func(_ *logChunk, b *vector.Batch) error { return pass.feed(records, b) })
	})
	// A base row that is put off is its key, its number, and what a prober loads.
	rows := &keyStep[*fold]{apply: func(f *fold, b *vector.Batch, targets []int32) error {
		return f.meet(b.Columns[1].Ints, targets, func() ([]*vector.Vector, error) { return b.Columns[2:], nil })
	}}
	if err == nil && m.base != nil {
		err = g.probeBase(ctx, m, rule, func(ctx context.Context, p *prober, ranges []hudi.RowRange) error {
			return eachBatch(ctx, ranges, func(first int64, n int) error {
				p.start(ctx, first, n)
				keys, err := p.reader.Read(ctx, len(p.loaded), first, n)
				if err != nil {
					return err
				}
				targets := pass.keys.Find(&p.probe, keys)
				if err := pass.state.meet(p.rows.Ints, targets, p.load); err != nil || !pass.full() {
					return err
				}
				loaded, err := p.load()
				if err != nil {
					return err
				}
				return pass.putOff(rows, &vector.Batch{Len: n, Columns: append([]*vector.Vector{keys, p.rows}, loaded...)}, targets)
			})
		})
	}
	if err != nil {
		return err
	}
	return pass.finish(ctx, func(f *fold, _ *vector.Vector) error {
		f.conclude(m)
		return nil
	})
}

// decideByPosition folds the records of a window of base rows at a time, on each worker.
func (g *merger) decideByPosition(ctx context.Context, m *merged, rule *mergeRule) error {
	const bytesPerRow = 64 // at worst
	size := min(max(g.share/2/int64(g.run.threads)/bytesPerRow, 2*vector.BatchRows), 256<<10)
	ceiling := rule.ceiling(m.base)
	return g.probeBase(ctx, m, rule, func(ctx context.Context, p *prober, ranges []hudi.RowRange) error {
		if p.fold == nil {
			p.fold = newFold(rule, ceiling)
		}
		for _, r := range ranges {
			for ; r.Start < r.End; r.Start += size {
				if err := p.decideWindow(ctx, m, hudi.RowRange{Start: r.Start, End: min(r.Start+size, r.End)}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// probeBase shares out the rows of the base file among the workers, each with a prober.
func (g *merger) probeBase(ctx context.Context, m *merged, rule *mergeRule, probe func(context.Context, *prober, []hudi.RowRange) error) error {
	columns := append(slices.Clone(rule.ordering), hudi.Meta(hudi.Operation))
	if !m.logs.byPosition {
		columns = append(columns, rule.key)
	}
	tasks, _, err := m.base.Plan(ctx, columns, nil)
	if err != nil {
		return err
	}
	probers := make([]*prober, g.run.threads)
	defer func() {
		for _, p := range probers {
			if p != nil {
				p.reader.Close()
				p.held.release()
			}
		}
	}()
	return g.run.each(ctx, len(tasks), func(ctx context.Context, task, worker int) error {
		return g.withSlot(ctx, func() error {
			if probers[worker] == nil {
				reader, err := m.base.NewReader(columns)
				if err != nil {
					return err
				}
				probers[worker] = &prober{
					reader: reader, rows: vector.New(types.BigInt), loaded: make([]*vector.Vector, len(rule.ordering)+1),
					held: g.hold(),
				}
			}
			return probe(ctx, probers[worker], tasks[task])
		})
	})
}

// A prober brings parts of a base file to a fold.
type prober struct {
	reader hudi.BaseReader // of the ordering columns, the operation and the key
	probe  vector.Probe

	// The batch at hand.
	rows   *vector.Vector
	load   func() ([]*vector.Vector, error)
	loaded []*vector.Vector

	// The window at hand, when merging by position.
	fold          *fold
	held          *holding
	byRow, byItem []int32 // the target of each base row, and of each record of a chunk; or -1
	chunks        []*logChunk
	room          chunkReader
}

func (p *prober) start(ctx context.Context, first int64, n int) {
	countFrom(p.rows, first, n)
	p.load = func() (_ []*vector.Vector, err error) {
		for c := 0; c < len(p.loaded) && err == nil; c++ {
			p.loaded[c], err = p.reader.Read(ctx, c, first, n)
		}
		return p.loaded, err
	}
}

func (p *prober) decideWindow(ctx context.Context, m *merged, w hudi.RowRange) error {
	p.chunks = p.chunks[:0]
	for _, c := range m.logs.chunks {
		if c.least < w.End && c.greatest >= w.Start {
			p.chunks = append(p.chunks, c)
		}
	}
	if len(p.chunks) == 0 {
		return nil
	}
	p.fold.leaders, p.byRow = p.fold.leaders[:0], vector.Sized(p.byRow, int(w.End-w.Start))
	p.fold.values.Reset()
	for i := range p.byRow {
		p.byRow[i] = -1
	}
	err := eachControl(ctx, p.chunks, &p.room, func(b *vector.Batch) error {
		return p.fold.add(b, p.number(b.Columns[targetAt].Ints, w))
	})
	if err != nil {
		return err
	}
	err = eachBatch(ctx, []hudi.RowRange{w}, func(first int64, n int) error {
		p.start(ctx, first, n)
		return p.fold.meet(p.rows.Ints, p.byRow[first-w.Start:][:n], p.load)
	})
	p.fold.conclude(m)
	return err
}

// number returns the target of each position within a window, and makes one for each that is new.
func (p *prober) number(positions []int64, w hudi.RowRange) []int32 {
	targets := int32(len(p.fold.leaders))
	p.byItem = vector.Sized(p.byItem, len(positions))
	for i, row := range positions {
		if p.byItem[i] = -1; row < w.Start || row >= w.End {
			continue
		}
		if p.byRow[row-w.Start] < 0 {
			p.byRow[row-w.Start] = targets
			targets++
		}
		p.byItem[i] = p.byRow[row-w.Start]
	}
	p.held.resize(p.fold.grow(int(targets)) + int64(4*cap(p.byRow)))
	return p.byItem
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
