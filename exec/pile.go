package exec

import (
	"context"

	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/vector"
)

// A pile is rows that several workers have put aside, each in a spool of its own.
type pile []*spool

// collect runs a node into a pile, which is in memory as far as that fits. The result frees it.
func (r *run) collect(ctx context.Context, node plan.Node, purpose string) (pile, func(), error) {
	file, all := r.newSpill(), make(pile, r.threads)
	for i := range all {
		all[i] = file.newSpool()
		all[i].claim = r.memory.Claim(purpose)
	}
	free := func() {
		file.close()
		all.unclaim()
		clear(all)
	}
	err := r.consume(ctx, node, func(worker, _ int, b *vector.Batch) error { return all[worker].addAll(b) })
	for i := 0; i < len(all) && err == nil; i++ {
		err = all[i].flush()
	}
	if err != nil {
		free()
	}
	return all, free, err
}

func (p pile) unclaim() {
	for _, s := range p {
		if s != nil {
			s.claim.Release()
		}
	}
}

func (p pile) rows() (rows int64) {
	for _, s := range p {
		rows += s.rows
	}
	return rows
}

func (p pile) size() (size int64) {
	for _, s := range p {
		size += s.size()
	}
	return size
}

func (p pile) each(ctx context.Context, emit emitter) error {
	for _, s := range p {
		if err := s.each(ctx, emit); err != nil {
			return err
		}
	}
	return nil
}

// source gives the rows of a flushed pile.
func (p pile) source() source {
	const taskChunks = 32
	all := &chain{}
	for _, s := range p {
		all.sources = append(all.sources, counted((len(s.chunks)+taskChunks-1)/taskChunks, func(ctx context.Context, index, _ int, emit emitter) error {
			return s.eachOf(ctx, index*taskChunks, min((index+1)*taskChunks, len(s.chunks)), emit)
		}))
	}
	return all
}
