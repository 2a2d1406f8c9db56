package storage

import (
	"context"
	"slices"
	"sync"

	"github.com/hudisql/hudisql/internal/store"
)

// archivedFiles remembers the data files that the state at the end of the archive needs.
// They grow with the table and not with its age, so every snapshot can look for them without going through the history.
type archivedFiles struct {
	mu      sync.Mutex
	archive []store.Entry
	byGroup map[groupID][]*dataFile
}

func (t *table) archivedFiles(ctx context.Context) (map[groupID][]*dataFile, error) {
	known := &t.cache.archivedFiles
	known.mu.Lock()
	defer known.mu.Unlock()
	err := retryIfGone(func() error {
		archive, _, err := t.listArchive(ctx)
		if err != nil || slices.Equal(archive, known.archive) {
			return err
		}
		commits, err := t.readArchive(ctx, archive)
		if err == nil {
			known.archive, known.byGroup = archive, t.filesLeftBy(newHistory("", true, commits...))
		}
		return err
	})
	return known.byGroup, err
}

// filesLeftBy returns the files of the last slice of each file group.
func (t *table) filesLeftBy(h *history) map[groupID][]*dataFile {
	byGroup := map[groupID][]*dataFile{}
	for _, c := range h.commits {
		for _, stat := range c.stats {
			f := parseDataFile(stat.path)
			if f == nil {
				continue
			}
			if t.config.Version >= 8 {
				f.commit = c
			}
			byGroup[f.group] = append(slices.DeleteFunc(byGroup[f.group], func(old *dataFile) bool {
				return old.Path == f.Path || !f.isLog && old.joins() < f.Instant
			}), f)
		}
		for _, id := range c.replaced {
			delete(byGroup, id)
		}
	}
	return byGroup
}

// lacksArchivedFile reports whether a view that knows only the active commits misses a file of its latest state.
func (t *table) lacksArchivedFile(ctx context.Context, v *fileView, l *listing, listed map[string]*dataFile) (bool, error) {
	byGroup, err := t.archivedFiles(ctx)
	replaced := map[groupID]bool{}
	for _, c := range v.history.commits {
		for _, id := range c.replaced {
			replaced[id] = true
		}
	}
	for id, files := range byGroup {
		g := v.byID[id]
		for _, f := range files {
			if listed[f.Path] == nil && l.covers(id.partition) && !replaced[id] && (g == nil || g.supersededBy(f) == nil) {
				return true, err
			}
		}
	}
	return false, err
}
