package exec

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// A group is a file group as a write finds it.
type group struct {
	*hudi.Slice
	into    *destination
	rewrite bool // it gets a new base file, not a log
	logged  bool
}

// stored is what one file group holds of an identity.
type stored struct {
	group     *group
	position  int32 // its row in the base file, or -1
	base, log int32 // rows of the change set's values; -1 for a version that is absent
	record    record
	visible   int32    // how many rows the identity has; more than one if it has duplicates
	others    []*group // further groups that have one of them
	changed   bool     // since the transaction's snapshot
}

// A finding is a base row or a winning log record with a key that is looked for.
type finding struct {
	id                     int32
	key                    string // only of one that is deleted from every partition
	position               int32  // -1 in a log
	record                 record
	visible, afterSnapshot bool
}

// A finder looks in one file slice.
type finder struct {
	*changeSet
	group    *group
	snapshot string
	printer  *printer
	found    []finding
	ordering *vector.Batch // of each finding
	hits     []int32
}

// lookUp finds the stored versions of the identities, in the file groups whose key ranges and Bloom filters allow them.
func (r *run) lookUp(ctx context.Context, c *changeSet, table hudi.Table, groups []*group, snapshot string) (results []stored, err error) {
	finders, merger := make([]*finder, len(groups)), r.newMerger(1)
	err = r.each(ctx, len(groups), func(ctx context.Context, index, _ int) error {
		if g := groups[index]; c.keys[g.Partition] != nil || c.keys["/"] != nil {
			finders[index] = &finder{changeSet: c, group: g, snapshot: snapshot, printer: newPrinter(), ordering: emptyBatch(c.rule.ordering)}
			return finders[index].search(ctx, merger, table)
		}
		return nil
	})
	for i, f := range finders {
		if finders[i] = nil; f != nil && err == nil {
			results = f.note(results)
		}
	}
	return results, err
}

func (f *finder) search(ctx context.Context, g *merger, table hudi.Table) error {
	slice, inBase := *f.group.Slice, false
	for _, keys := range []*hudi.Keys{f.keys[slice.Partition], f.keys["/"]} {
		if keys != nil && slice.Base != nil && !inBase {
			var err error
			if inBase, _, err = table.MayHold(ctx, &slice, *keys); err != nil {
				return err
			}
		}
	}
	if !inBase {
		slice.Base = nil
	}
	m, err := g.merge(ctx, table, &slice, f.rule, slices.Concat([]hudi.Column{f.rule.key}, f.rule.ordering))
	if err != nil {
		return err
	}
	defer m.close()
	if m.base != nil {
		if err := f.searchBase(ctx, table, m); err != nil {
			return err
		}
	}
	var won vector.Batch
	return eachChosen(ctx, m.logs.chunks, m.winners, &chunkReader{}, func(_ *logChunk, b *vector.Batch, rows []int32) error {
		won.Gather(b, rows)
		for i, row := range f.match(won.Columns[0]) {
			found, record := &f.found[len(f.found)-len(f.hits)+i], recordOf(&won, row)
			found.position, found.record, found.visible = -1, record, !record.kind.removes()
			found.afterSnapshot = f.snapshot != "" && m.logs.commits[record.commit].Position > f.snapshot
		}
		f.ordering.Append(&vector.Batch{Columns: won.Columns[1:]}, f.hits)
		return nil
	})
}

// match starts a finding for each key that is looked for, and returns their rows.
func (f *finder) match(keys *vector.Vector) []int32 {
	ids := f.find(f.printer, f.group.Partition, keys)
	var everywhere []int32
	if f.everywhere.Len() > 0 {
		everywhere = f.everywhere.Find(&vector.Probe{}, keys)
	}
	f.hits = f.hits[:0]
	for row, id := range ids {
		if everywhere != nil && everywhere[row] >= 0 {
			f.found, f.hits = append(f.found, finding{id: id, key: strings.Clone(keys.Text(row))}), append(f.hits, int32(row))
		} else if id >= 0 {
			f.found, f.hits = append(f.found, finding{id: id}), append(f.hits, int32(row))
		}
	}
	return f.hits
}

func (f *finder) searchBase(ctx context.Context, table hudi.Table, m *merged) error {
	columns := slices.Concat([]hudi.Column{f.rule.key, hudi.Meta(hudi.Operation), hudi.Meta(hudi.CommitTime)}, f.rule.ordering)
	tasks, _, err := m.base.Plan(ctx, columns, f.keyPredicate(table))
	if err != nil {
		return err
	}
	reader, err := m.base.NewReader(columns)
	if err != nil {
		return err
	}
	defer reader.Close()
	read := make([]*vector.Vector, len(columns))
	return eachBatch(ctx, slices.Concat(tasks...), func(first int64, n int) (err error) {
		if read[0], err = reader.Read(ctx, 0, first, n); err != nil || len(f.match(read[0])) == 0 {
			return err
		}
		for c := 1; c < len(read) && err == nil; c++ {
			read[c], err = reader.Read(ctx, c, first, n)
		}
		for i := 0; i < len(f.hits) && err == nil; i++ {
			found, row := &f.found[len(f.found)-len(f.hits)+i], int(f.hits[i])
			found.position = int32(first) + int32(row)
			found.record.kind, err = kindOf(false, false, read[1], row)
			found.visible = !found.record.kind.removes() && (m.superseded == nil || !m.superseded.has(int64(found.position)))
			if f.snapshot != "" && err == nil {
				var position string
				position, err = table.PositionOf(ctx, cmp.Or(read[2].Text(row), m.slice.Base.Instant))
				found.afterSnapshot = position > f.snapshot
			}
		}
		if err == nil {
			f.ordering.Append(&vector.Batch{Columns: read[3:]}, f.hits)
		}
		return err
	})
}

// keyPredicate lets a few keys skip the pages that cannot hold them.
func (f *finder) keyPredicate(table hudi.Table) *hudi.Predicate {
	keys := f.keys[f.group.Partition]
	if keys == nil || keys.All == nil || keys.All.Len > 256 || f.keys["/"] != nil || !table.Config().MetaFields {
		return nil
	}
	either := &hudi.Predicate{}
	for i := range keys.All.Len {
		either.Any = append(either.Any, &hudi.Predicate{Field: f.rule.key.Field, Op: "=", Value: vector.OfString(types.String, keys.All.Text(i))})
	}
	return either
}

// note adds the findings to the change set. Of the groups that know an identity, one that shows it counts.
func (f *finder) note(results []stored) []stored {
	c, first := f.changeSet, int32(f.values.Len)
	c.values.AppendRange(f.ordering, 0, f.ordering.Len)
	local := map[int32]*stored{}
	for i, found := range f.found {
		if found.key != "" {
			key := vector.OfString(types.String, found.key)
			found.id = c.prints.Add(f.printer.identities(key, func(int) string { return f.group.Partition }))[0]
			c.identities = vector.Padded(c.identities, c.prints.Len())
			c.identities[found.id].place = c.placeOf(placeID{f.group.Partition, c.generator.Bucket(found.key)})
			c.addSibling(c.everywhere.Find(&f.printer.probe, key)[0], found.id)
		}
		x := &c.identities[found.id]
		if x.stored == 0 {
			results = append(results, stored{group: f.group, position: -1, base: -1, log: -1})
			x.stored = int32(len(results))
		}
		s := &results[x.stored-1]
		if s.group != f.group {
			if local[found.id] == nil {
				local[found.id] = &stored{group: f.group, position: -1, base: -1, log: -1}
			}
			s = local[found.id]
		}
		s.add(found, first+int32(i))
	}
	for id, here := range local {
		s := &results[c.identities[id].stored-1]
		here.changed = here.changed || s.changed
		switch s.changed = here.changed; {
		case s.visible > 0 && here.visible > 0:
			s.visible, s.others = s.visible+here.visible, append(s.others, here.group)
		case s.visible == 0 && (here.visible > 0 || here.position >= 0):
			*s = *here
		}
	}
	return results
}

func (s *stored) add(found finding, value int32) {
	s.visible += int32(vector.Bit(found.visible))
	s.changed = s.changed || found.afterSnapshot
	switch {
	case found.position < 0:
		s.log, s.record = value, found.record
	case s.position < 0:
		if s.position = found.position; !found.record.kind.removes() {
			s.base = value
		}
	}
}
