package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/memory"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// logRecords are the records of a slice's logs, in the order in which they apply.
type logRecords struct {
	rule    *mergeRule
	records []record
	commits []*hudi.Commit
	rows    *vector.Batch // the columns that were asked for
	values  *vector.Batch // the ordering values

	// Each record is for a target: a row of the base file if all blocks say which, and otherwise a numbered key.
	targets []int32
	keys    *vector.KeyTable // nil when the targets are rows
}

func (l *logRecords) version(index int32) version {
	return version{l.records[index], l.values.Columns, int(index)}
}

func (l *logRecords) size() int64 {
	size := l.rows.Size() + l.values.Size() + int64(12*cap(l.records))
	if l.keys != nil {
		size += l.keys.Size()
	}
	return size
}

func emptyBatch(columns []hudi.Column) *vector.Batch {
	b := &vector.Batch{Columns: make([]*vector.Vector, len(columns))}
	for i, column := range columns {
		b.Columns[i] = vector.New(column.Type())
	}
	return b
}

// readLogs decodes a slice's logs. Its keys are decoded only if positions cannot stand in for them, or baseRows is negative.
func readLogs(ctx context.Context, table hudi.Table, slice *hudi.Slice, rule *mergeRule, columns []hudi.Column, baseRows int64, claim *memory.Claim) (*logRecords, error) {
	l := &logRecords{rule: rule, rows: emptyBatch(columns), values: emptyBatch(rule.ordering)}
	if len(slice.Logs) == 0 {
		return l, nil
	}
	logs, err := table.OpenLogs(ctx, slice)
	if err != nil {
		return nil, err
	}
	defer logs.Close()
	blocks := logs.Blocks()
	byPosition, err := l.takePositions(ctx, blocks, baseRows)
	if err != nil {
		return nil, err
	}
	wanted := slices.Concat(columns, rule.controls())
	if !byPosition {
		l.targets, l.keys, wanted = nil, vector.NewKeyTable(types.String), append(wanted, rule.key)
	}
	// A writer of FULL tables repeats a D record in a delete block, for Spark's sake. The record is the better of the two.
	var deleted map[int32]bool
	for _, block := range blocks {
		if len(l.commits) == 0 || l.commits[len(l.commits)-1].Requested != block.Commit().Requested {
			l.commits, deleted = append(l.commits, block.Commit()), map[int32]bool{}
		}
		err := block.Read(ctx, wanted, func(b *vector.Batch) error {
			return cmp.Or(l.add(b, block, deleted), claim.Resize(l.size()))
		})
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

// takePositions reports whether every block has valid positions. One without sends the whole slice back to keys.
func (l *logRecords) takePositions(ctx context.Context, blocks []hudi.Block, baseRows int64) (bool, error) {
	for _, block := range blocks {
		if baseRows < 0 || block.Has(hudi.Operation) {
			return false, nil
		}
		positions, err := block.Positions(ctx)
		if len(positions) == 0 || int64(positions[len(positions)-1]) >= baseRows {
			return false, err
		}
		l.targets = slices.Grow(l.targets, len(positions))
		for _, position := range positions {
			l.targets = append(l.targets, int32(position))
		}
	}
	l.records = make([]record, 0, len(l.targets))
	l.rows.Reserve(len(l.targets))
	l.values.Reserve(len(l.targets))
	return true, nil
}

// add takes a batch of the wanted columns, the rule's controls and, if merging is by key, the key.
func (l *logRecords) add(b *vector.Batch, block hudi.Block, deleted map[int32]bool) (err error) {
	controls := b.Columns[len(l.rows.Columns):]
	flags, ordering := controls[1:][:len(l.rule.flags)], controls[1+len(l.rule.flags):][:len(l.rule.ordering)]
	var ids []int32
	if l.keys != nil {
		ids = l.keys.Add(controls[len(controls)-1])
	}
	kept, hasKinds := make([]int32, 0, b.Len), block.Has(hudi.Operation)
	for row := range b.Len {
		r := record{commit: int32(len(l.commits) - 1), nullPayload: block.IsDelete(), flagged: l.rule.isFlagged(flags, row)}
		if r.kind, err = kindOf(r.nullPayload, r.flagged, controls[0], row); err != nil {
			return err
		}
		if ids != nil {
			if r.nullPayload && deleted[ids[row]] {
				continue
			}
			if l.targets = append(l.targets, ids[row]); hasKinds && (r.kind == deletion || len(deleted) > 0) {
				deleted[ids[row]] = r.kind == deletion || deleted[ids[row]]
			}
		}
		l.records, kept = append(l.records, r), append(kept, int32(row))
	}
	l.rows.Append(b, kept)
	l.values.Append(&vector.Batch{Columns: ordering}, kept)
	return nil
}
