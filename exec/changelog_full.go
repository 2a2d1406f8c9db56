package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// openFull gives the starting state, if any, and then every stored record, a commit to a task.
func (r *run) openFull(ctx context.Context, scan *plan.Scan) source {
	state := r.openSlices(ctx, newReading(scan))
	return &chain{sources: []source{state, counted(len(scan.Commits), func(ctx context.Context, index, _ int, emit emitter) error {
		return r.readCommit(ctx, scan, scan.Commits[index], emit)
	})}}
}

// A written slice is the files of one group that one commit wrote.
type written struct {
	slice *hudi.Slice
	logs  *logRecords
	// The records of keys that leave for another partition, which go first, and the others.
	leaving, staying []int32
}

func (r *run) readCommit(ctx context.Context, scan *plan.Scan, slices []*hudi.Slice, emit emitter) (err error) {
	reading := newReading(scan)
	// A base file also holds the rows that its write only copied.
	reading.only, reading.removals = slices[0].Only.Position, true
	reader := reading.newReader()
	defer reader.close()
	groups := make([]*written, len(slices))
	for i, slice := range slices {
		claim := r.memory.Claim("reading the commit " + slice.Only.Requested)
		defer claim.Release()
		groups[i] = &written{slice: slice}
		if groups[i].logs, err = readLogs(ctx, scan.Table, slice, reading.rule, reading.logColumns(), -1, claim); err != nil {
			return err
		}
	}
	findMoves(groups)
	for _, g := range groups {
		if len(g.leaving) > 0 {
			if err := cmp.Or(readWrittenBase(ctx, reader, g, emit), reader.readRecords(ctx, g.slice.Partition, g.logs, g.leaving, emit)); err != nil {
				return err
			}
		}
	}
	for _, g := range groups {
		if len(g.leaving) == 0 {
			if err := readWrittenBase(ctx, reader, g, emit); err != nil {
				return err
			}
		}
		if err := reader.readRecords(ctx, g.slice.Partition, g.logs, g.staying, emit); err != nil {
			return err
		}
	}
	return nil
}

func readWrittenBase(ctx context.Context, reader *sliceReader, g *written, emit emitter) error {
	if g.slice.Base == nil {
		return nil
	}
	base, err := reader.Table.OpenBase(ctx, g.slice)
	if err != nil {
		return err
	}
	defer base.Close()
	return reader.readAll(ctx, &merged{slice: g.slice, base: base}, emit)
}

// findMoves picks out the keys that end the commit removed from one group while another group has them too.
// Which file was written first is not recorded, and a reader needs the removal before the new row.
func findMoves(groups []*written) {
	hasBase := slices.ContainsFunc(groups, func(g *written) bool { return g.slice.Base != nil })
	all, ids := vector.NewKeyTable(types.String), make([][]int32, len(groups))
	var holders []int32
	for i, g := range groups {
		if g.logs.keys != nil && len(groups) > 1 {
			ids[i] = slices.Clone(all.Add(g.logs.keys.Keys.Columns[0]))
			holders = vector.Padded(holders, all.Len())
			for _, id := range ids[i] {
				holders[id]++
			}
		}
	}
	for i, g := range groups {
		leaves := make([]bool, len(ids[i]))
		for index := 0; index < len(g.logs.targets) && ids[i] != nil; index++ {
			target := g.logs.targets[index]
			leaves[target] = g.logs.records[index].kind.removes() && (hasBase || holders[ids[i][target]] > 1)
		}
		for index, target := range g.logs.targets {
			if ids[i] != nil && leaves[target] {
				g.leaving = append(g.leaving, int32(index))
			} else {
				g.staying = append(g.staying, int32(index))
			}
		}
	}
}
