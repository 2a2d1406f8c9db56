package storage

import (
	"context"
	"maps"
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

	if t.leavesNothingArchived(next, finished) {
		next.recent, next.checkedArchive = true, 0
	}
	h, err := next.history(ctx, next.archiveLimit())
	if err != nil {
		return poll, err
	}
	poll.Table = next
	for _, c := range t.active {
		if archived := next.recent && c.Requested < next.timeline.first; c.Position <= reached && !archived && h.byRequested[c.Requested] == nil {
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
	return (h.whole || t.recent) &&
		slices.ContainsFunc(next.active, func(c *commit) bool { return c.Position == position && c.Requested >= first }) &&
		!slices.ContainsFunc(h.commits, func(c *commit) bool { return c.Position > position && c.Requested < first }) &&
		!slices.ContainsFunc(t.timeline.instants, func(i *instant) bool { return isWrite(i.action) && i.state != completed && i.time < first })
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
