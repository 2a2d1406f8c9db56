package exec

import (
	"context"
	"slices"
	"unique"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/memory"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// openUpsert gives every removal, and then the rows that changed, so a key that moves leaves before it arrives.
// The rows are those of an incremental read, plus the older rows that became visible in the range.
func (r *run) openUpsert(ctx context.Context, scan *plan.Scan) (source, error) {
	diffs := make([]*partitionDiff, len(scan.Changes))
	err := r.each(ctx, len(diffs), func(ctx context.Context, index, _ int) error {
		diffs[index] = newPartitionDiff(r, scan, scan.Changes[index][0].Partition)
		return diffs[index].compare(ctx, scan.Changes[index])
	})
	if err != nil {
		return nil, err
	}
	rows := newReading(scan)
	for _, d := range diffs {
		if d.uncovered != nil {
			if rows.uncovered == nil {
				rows.uncovered = map[string]*uncoveredKeys{}
			}
			rows.uncovered[d.partition] = d.uncovered
		}
	}
	removals := counted(len(diffs), func(ctx context.Context, index, _ int, emit emitter) error {
		return diffs[index].emitRemovals(ctx, emit)
	})
	return &chain{sources: []source{removals, r.openSlices(ctx, rows)}}, nil
}

// uncoveredKeys are keys whose visible row changed to an older one, each with the position of that change.
type uncoveredKeys struct {
	keys      *vector.KeyTable
	positions []string
}

// A partitionDiff compares the two ends of a range in one partition, since clustering moves keys between its file groups.
type partitionDiff struct {
	run       *run
	partition string
	reading   *reading     // of the scan's columns
	keyReader *sliceReader // of the key and the position of every visible row
	claim     *memory.Claim

	keys  *vector.KeyTable
	fates []fate
	probe vector.Probe

	// The removals that won in the range, as stored or, for a row that just vanished, as its key alone.
	removals  *logRecords
	chosen    []int32
	uncovered *uncoveredKeys
}

// A fate is what the range did to a key. Each position is empty where there is none.
type fate struct {
	before, after string // of its visible row at each end
	changed       string // of the last commit to the group that has it at the end
	vanished      *hudi.Commit
	tombstone     int32 // its last winning removal, plus one
}

func newPartitionDiff(r *run, scan *plan.Scan, partition string) *partitionDiff {
	keyScan := &plan.Scan{Table: scan.Table, Schema: scan.Schema, Outputs: 2, Columns: []plan.ScanColumn{
		{Field: hudi.Meta(hudi.RecordKey).Field}, {Field: types.Field{Name: plan.PositionColumn, Type: types.String}, Computed: true},
	}}
	d := &partitionDiff{
		run: r, partition: partition, reading: newReading(scan), keyReader: newReading(keyScan).newReader(),
		keys: vector.NewKeyTable(types.String), claim: r.memory.Claim("changelog(upsert)"),
	}
	d.removals = &logRecords{rows: emptyBatch(d.reading.logColumns())}
	return d
}

func (d *partitionDiff) compare(ctx context.Context, changes []*hudi.GroupChange) error {
	defer d.keyReader.close()
	// First the keys that may have changed: those with a log record in the range, and all of a group that was rewritten.
	for _, change := range changes {
		for _, closed := range change.Closed {
			if err := d.noteLogs(ctx, closed.Slice); err != nil {
				return err
			}
		}
		if err := d.noteLogs(ctx, change.After); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if err := d.visit(ctx, change.Before, change.Closed != nil, func(f *fate, position string) { f.before = max(f.before, position) }); err != nil {
			return err
		}
	}
	for _, change := range changes {
		for _, closed := range change.Closed {
			if err := d.visit(ctx, closed.Slice, false, func(f *fate, _ string) {
				if f.vanished == nil || closed.By.Position > f.vanished.Position {
					f.vanished = closed.By
				}
			}); err != nil {
				return err
			}
		}
		if err := d.visit(ctx, change.After, change.Closed != nil && change.Before != nil, func(f *fate, position string) {
			f.after, f.changed = max(f.after, position), change.Last.Position
		}); err != nil {
			return err
		}
	}
	return d.conclude()
}

func (d *partitionDiff) add(keys *vector.Vector) ([]int32, error) {
	ids := d.keys.Add(keys)
	d.fates = vector.Padded(d.fates, d.keys.Len())
	return ids, d.claim.Resize(d.keys.Size() + int64(64*cap(d.fates)) + d.removals.rows.Size())
}

// noteLogs adds the keys that a slice's logs touch in the range, and keeps the removals among them that won.
func (d *partitionDiff) noteLogs(ctx context.Context, slice *hudi.Slice) error {
	if slice == nil || len(slice.Logs) == 0 {
		return nil
	}
	r := d.reading
	m, err := d.run.merge(ctx, r.Table, slice, r.rule, append(r.logColumns(), hudi.Meta(hudi.RecordKey)))
	if err != nil {
		return err
	}
	defer m.close()
	logs, keys := m.logs, vector.New(types.String)
	inRange := slices.DeleteFunc(vector.Sequence(nil, 0, len(logs.records)), func(index int32) bool {
		return logs.commits[logs.records[index].commit].Position <= r.Begin
	})
	keys.Gather(logs.rows.Columns[len(r.Columns)], inRange)
	ids, err := d.add(keys)
	for i, index := range inRange {
		removal := logs.records[index]
		if _, won := slices.BinarySearch(m.winners, index); won && removal.kind.removes() {
			if f, commit := &d.fates[ids[i]], logs.commits[removal.commit]; commit.Position >= d.removedAt(f) {
				f.tombstone = d.addRemoval(logs.rows, int(index), removal.kind, commit) + 1
			}
		}
	}
	return err
}

func (d *partitionDiff) removedAt(f *fate) string {
	if f.tombstone == 0 {
		return ""
	}
	return d.removals.commits[f.tombstone-1].Position
}

func (d *partitionDiff) addRemoval(rows *vector.Batch, row int, kind rowKind, commit *hudi.Commit) int32 {
	l, index := d.removals, int32(len(d.removals.records))
	l.rows.AppendRange(rows, row, row+1)
	l.records, l.commits = append(l.records, record{commit: index, kind: kind}), append(l.commits, commit)
	return index
}

// visit notes each visible row of a slice in the fate of its key. With addKeys, keys that have none get one.
func (d *partitionDiff) visit(ctx context.Context, slice *hudi.Slice, addKeys bool, note func(f *fate, position string)) error {
	if slice == nil || !addKeys && d.keys.Len() == 0 {
		return nil
	}
	r := d.keyReader.reading
	m, err := d.run.merge(ctx, r.Table, slice, r.rule, r.logColumns())
	if err != nil {
		return err
	}
	defer m.close()
	position := ""
	return d.keyReader.readAll(ctx, m, func(b *vector.Batch) (err error) {
		var ids []int32
		if addKeys {
			ids, err = d.add(b.Columns[0])
		} else {
			ids = d.keys.Find(&d.probe, b.Columns[0])
		}
		for row, id := range ids {
			if id < 0 {
				continue
			}
			if b.Columns[1].Text(row) != position {
				position = unique.Make(b.Columns[1].Text(row)).Value()
			}
			note(&d.fates[id], position)
		}
		return err
	})
}

// conclude turns the fates into removals and uncovered keys.
func (d *partitionDiff) conclude() error {
	r, keys := d.reading, d.keys.Keys.Columns[0]
	gone, revealed := vector.New(types.String), vector.New(types.String)
	var goneAt []*hudi.Commit
	var revealedAt []string
	for id := range d.fates {
		switch f := &d.fates[id]; {
		case f.after != "":
			if f.after <= r.since && f.after != f.before {
				revealed.AppendRow(keys, id)
				revealedAt = append(revealedAt, f.changed)
			}
		case f.tombstone != 0 && (f.vanished == nil || f.vanished.Service || f.vanished.Position <= d.removedAt(f)):
			d.chosen = append(d.chosen, f.tombstone-1)
		case f.vanished != nil && (f.before != "" || f.tombstone != 0):
			gone.AppendRow(keys, id)
			goneAt = append(goneAt, f.vanished)
		}
	}
	if revealed.Len > 0 {
		d.uncovered = &uncoveredKeys{vector.NewKeyTable(types.String), revealedAt}
		d.uncovered.keys.Add(revealed)
	}
	rows, err := r.Table.KeyColumns(gone, d.partition, r.logColumns())
	if err != nil {
		return err
	}
	for row, commit := range goneAt {
		d.chosen = append(d.chosen, d.addRemoval(rows, row, deletion, commit))
	}
	d.keys, d.fates = nil, nil
	return d.claim.Resize(d.removals.rows.Size())
}

func (d *partitionDiff) emitRemovals(ctx context.Context, emit emitter) error {
	defer d.claim.Release()
	return d.reading.newReader().readRecords(ctx, d.partition, d.removals, d.chosen, emit)
}
