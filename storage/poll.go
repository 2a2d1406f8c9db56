package storage

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

func (t *table) Poll(ctx context.Context, finished, reached string) (hudi.Poll, error) {
	now, err := listTimeline(ctx, t.place, t.config)
	if err != nil {
		return hudi.Poll{}, err
	}
	poll := hudi.Poll{Table: t, Settled: now.latestPosition()}
	if maps.Equal(now.states(), t.timeline.states()) {
		return poll, nil
	}
	next, err := openTable(ctx, t.place, t.cache)
	if err != nil {
		return poll, err
	}
	if (t.config.Version < 8) != (next.config.Version < 8) {
		return poll, sqlerr.New(sqlerr.WrongState, "%s went from version %d to %d, where positions mean something else; follow it again with begin(snapshot)",
			t.Name(), t.config.Version, next.config.Version)
	}

	caughtUp := t.leavesNothingArchived(next, finished)
	if caughtUp {
		view, err := t.fileView(ctx)
		if err != nil {
			return poll, err
		}
		next.known = newHistory(next.timeline.first, true, slices.Concat(next.active, view.stillNeeded(finished, next.timeline.first))...)
	}
	h, err := next.history(ctx, math.MaxInt64)
	if err != nil {
		return poll, err
	}
	poll.Table = next
	for _, c := range t.active {
		if archived := caughtUp && c.Requested < next.timeline.first; c.Position <= reached && !archived && h.byRequested[c.Requested] == nil {
			poll.Undone = append(poll.Undone, &c.Commit)
		}
	}
	for _, c := range next.active {
		if before := t.timeline.find(c.Requested); c.Position <= reached && (before == nil || before.state != completed) {
			poll.Late = append(poll.Late, &c.Commit)
		}
	}
	return poll, nil
}

// leavesNothingArchived reports whether the commit at a position, and every one after it, is still active on a later timeline.
// A follower then has no need of the archive, which grows without end.
func (t *table) leavesNothingArchived(next *table, position string) bool {
	t.mu.Lock()
	h := t.known
	t.mu.Unlock()
	first := next.timeline.first
	return h.whole && len(h.commits) > 0 &&
		slices.ContainsFunc(next.active, func(c *commit) bool { return c.Position == position && c.Requested >= first }) &&
		!slices.ContainsFunc(h.commits, func(c *commit) bool { return c.Position > position && c.Requested < first }) &&
		!slices.ContainsFunc(t.timeline.instants, func(i *instant) bool { return isWrite(i.action) && i.state != completed && i.time < first })
}

// stillNeeded returns what the states from a position on need of the commits before an instant. It stands in for the archive,
// and grows with the table's files instead of its age.
func (v *fileView) stillNeeded(position, before string) (kept []*commit) {
	live, remains := map[string]bool{}, map[groupID]bool{}
	for _, s := range v.Slices(hudi.Cut{Position: position}) {
		for _, f := range s.DataFiles() {
			live[f.Path] = true
		}
	}
	for _, g := range v.groups {
		remains[g.groupID] = slices.ContainsFunc(slices.Concat(g.bases, g.logs), func(f *dataFile) bool { return !f.Missing })
	}
	// The first commit shows that no history is lost.
	first := slices.MinFunc(v.history.commits, func(a, b *commit) int { return cmp.Compare(a.Requested, b.Requested) })
	schemaSource := v.history.schemaSource(hudi.Cut{Position: position})
	for _, c := range v.history.commits {
		if c.Requested >= before {
			continue
		}
		part := *c
		part.stats = slices.DeleteFunc(slices.Clone(c.stats), func(s writeStat) bool { return !live[s.path] })
		part.replaced = slices.DeleteFunc(slices.Clone(c.replaced), func(id groupID) bool { return !remains[id] })
		if len(part.stats)+len(part.replaced) > 0 || c == first || c == schemaSource {
			kept = append(kept, &part)
		}
	}
	return kept
}

// states returns how far each action has come.
func (t *timeline) states() map[[2]string]state {
	states := make(map[[2]string]state, len(t.instants))
	for _, i := range t.instants {
		states[[2]string{i.time, i.action}] = i.state
	}
	return states
}

func (t *timeline) latestPosition() string {
	latest := hudi.Start
	for _, i := range t.instants {
		if isWrite(i.action) && i.state == completed {
			latest = max(latest, i.time, i.completion)
		}
	}
	return latest
}
