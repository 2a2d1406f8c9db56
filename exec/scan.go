package exec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/vector"
)

func (r *run) openScan(ctx context.Context, scan *plan.Scan) (source, error) {
	switch scan.Read {
	case plan.ChangelogFull:
		return r.openFull(ctx, scan), nil
	case plan.ChangelogUpsert:
		return r.openUpsert(ctx, scan)
	}
	return r.openSlices(ctx, newReading(scan)), nil
}

// withSlot keeps the workers that merge ahead and those that scan within the statement's threads, together.
func (r *run) withSlot(ctx context.Context, work func() error) error {
	if r.slots == nil {
		return work()
	}
	if err := send(ctx, r.slots, struct{}{}); err != nil {
		return err
	}
	defer func() { <-r.slots }()
	return work()
}

// A sliceSource gives the rows of file slices. It merges a few slices ahead, and cuts each into tasks.
type sliceSource struct {
	run     *run
	reading *reading
	readers []*sliceReader

	ctx     context.Context // of the merges
	cancel  context.CancelFunc
	merging sync.WaitGroup
	ahead   []*openSlice
	started int
	tasks   []task
	open    sync.Map // of the *openSlice that are not closed
}

// An openSlice is closed by the last of its tasks.
type openSlice struct {
	*merged
	ready  chan struct{}
	ranges [][]hudi.RowRange
	err    error
	left   atomic.Int64
}

func (r *run) openSlices(ctx context.Context, reading *reading) source {
	s := &sliceSource{reading: reading, readers: make([]*sliceReader, r.threads)}
	s.run = &run{threads: r.threads, memory: r.memory, slots: make(chan struct{}, r.threads)}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s
}

func (s *sliceSource) next(ctx context.Context) (task, error) {
	for len(s.tasks) == 0 {
		for ; s.started < len(s.reading.Slices) && len(s.ahead) < s.run.threads; s.started++ {
			o, slice := &openSlice{ready: make(chan struct{})}, s.reading.Slices[s.started]
			s.ahead = append(s.ahead, o)
			s.merging.Go(func() { s.prepare(o, slice) })
		}
		if len(s.ahead) == 0 {
			return nil, nil
		}
		o := s.ahead[0]
		select {
		case <-o.ready:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if o.err != nil {
			return nil, o.err
		}
		s.ahead[0], s.ahead, s.tasks = nil, s.ahead[1:], s.tasksOf(o)
	}
	t := s.tasks[0]
	s.tasks[0], s.tasks = nil, s.tasks[1:]
	return t, nil
}

func (s *sliceSource) prepare(o *openSlice, slice *hudi.Slice) {
	defer close(o.ready)
	defer sqlerr.Recover(&o.err)
	r := s.reading
	if o.merged, o.err = s.run.merge(s.ctx, r.Table, slice, r.rule, r.logColumns()); o.err != nil {
		return
	}
	if s.open.Store(o, nil); o.base != nil {
		o.ranges, _, o.err = o.base.Plan(s.ctx, r.stored[:len(r.Columns)], r.Predicate)
	}
}

func (s *sliceSource) tasksOf(o *openSlice) (tasks []task) {
	add := func(read func(context.Context, *sliceReader, emitter) error) {
		o.left.Add(1)
		tasks = append(tasks, func(ctx context.Context, worker int, emit emitter) error {
			defer s.release(o)
			if s.readers[worker] == nil {
				s.readers[worker] = s.reading.newReader()
			}
			return s.run.withSlot(ctx, func() error { return read(ctx, s.readers[worker], emit) })
		})
	}
	o.left.Add(1)
	defer s.release(o)
	for _, ranges := range o.ranges {
		add(func(ctx context.Context, r *sliceReader, emit emitter) error {
			return r.readBase(ctx, o.merged, ranges, emit)
		})
	}
	for records := range slices.Chunk(o.live(), 64*vector.BatchRows) {
		add(func(ctx context.Context, r *sliceReader, emit emitter) error {
			return r.readRecords(ctx, o.slice.Partition, o.logs, records, emit)
		})
	}
	return tasks
}

func (s *sliceSource) release(o *openSlice) {
	if o.left.Add(-1) == 0 {
		s.open.Delete(o)
		o.close()
	}
}

func (s *sliceSource) close() {
	s.cancel()
	s.merging.Wait()
	for o := range s.open.Range {
		o.(*openSlice).close()
	}
	for _, reader := range s.readers {
		if reader != nil {
			reader.close()
		}
	}
}
