package storage

import (
	"cmp"
	"context"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/store"
)

const partitionMarker = ".hoodie_partition_metadata"

var (
	baseName = regexp.MustCompile(`^([^._][^_]*)_(\d+-\d+-\d+[^_.]*)_(\d+)\.(parquet|orc|hfile|lance)$`)
	logName  = regexp.MustCompile(`^\.([^._][^_]*)_(\d+)\.log\.(\d+)(?:_(\d+-\d+-\d+))?$`)
)

// A dataFile is a file of a file group.
type dataFile struct {
	hudi.DataFile
	group   groupID
	isLog   bool
	isCDC   bool // a CDC log, which is neither a base file nor merged into one
	version int  // of a log
	token   string
	// commit wrote it. A version 6 log has none, since any commit may append to it.
	commit *commit
}

// parseDataFile returns nil for a stray.
func parseDataFile(name string) *dataFile {
	partition, base := path.Split(name)
	f := &dataFile{DataFile: hudi.DataFile{Path: name}, group: groupID{partition: strings.TrimSuffix(partition, "/")}}
	if match := baseName.FindStringSubmatch(base); match != nil {
		f.group.fileID, f.token, f.Instant = match[1], match[2], match[3]
	} else if match := logName.FindStringSubmatch(strings.TrimSuffix(base, cdcSuffix)); match != nil {
		f.group.fileID, f.Instant, f.token, f.isCDC = match[1], match[2], match[4], strings.HasSuffix(base, cdcSuffix)
		f.isLog = !f.isCDC
		f.version, _ = strconv.Atoi(match[3])
	} else {
		return nil
	}
	return f
}

// joins returns the instant that decides a file's slice: the one of the greatest base instant not above it.
func (f *dataFile) joins() string {
	if f.isLog && f.commit != nil {
		return f.commit.Position
	}
	return f.Instant
}

// walk lists a folder and all below it, since the unencoded partition values a and a/b nest.
func (t *table) walk(ctx context.Context, folder string, depth int, found func(f *dataFile, inPartition bool)) error {
	const maxDepth = 32
	if depth > maxDepth {
		return storeError(t.name(folder), corrupt("folders nest deeper than %d, so a symbolic link may lead back up", maxDepth))
	}
	entries, err := store.ListIfAny(ctx, t.store, t.name(folder))
	if err != nil {
		return storeError(t.name(folder), err)
	}
	if depth > 0 && slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Folder && e.Name == metaFolder }) {
		return nil // another table
	}
	marked := slices.ContainsFunc(entries, func(e store.Entry) bool { return strings.HasPrefix(e.Name, partitionMarker) })
	for _, entry := range entries {
		name := path.Join(folder, entry.Name)
		if entry.Folder && name != metaFolder {
			if err := t.walk(ctx, name, depth+1, found); err != nil {
				return err
			}
		} else if f := parseDataFile(name); f != nil && !entry.Folder {
			f.Size = entry.Size
			found(f, marked)
		}
	}
	return nil
}

func (t *table) Files(ctx context.Context) (hudi.Files, error) { return t.fileView(ctx) }

func (t *table) fileView(ctx context.Context) (*fileView, error) {
	h, err := t.history(ctx, t.checkedArchive)
	t.mu.Lock()
	view := t.files
	t.mu.Unlock()
	if view != nil || err != nil {
		return view, err
	}
	listed, marked := map[string]*dataFile{}, map[string]bool{}
	err = t.walk(ctx, "", 0, func(f *dataFile, inPartition bool) { listed[f.Path], marked[f.group.partition] = f, inPartition })
	if err != nil {
		return nil, err
	}
	if !h.whole && !t.locked {
		if err := t.checkNotOvertaken(ctx); err != nil {
			return nil, err
		}
	}
	view = t.joinCommits(h, listed, marked)
	needsArchive := !h.whole && t.config.Version >= 8 && slices.ContainsFunc(view.groups, h.needsCompletion)
	if !h.whole && !t.locked && !needsArchive {
		if needsArchive, err = t.lacksArchivedFile(ctx, view, listed); err != nil {
			return nil, err
		}
	}
	if needsArchive {
		if _, err := t.history(ctx, math.MaxInt64); err != nil {
			return nil, err
		}
		return t.fileView(ctx)
	}
	if view.floor, err = t.historyFloor(ctx, view); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known == h {
		t.files = view
	}
	return view, nil
}

// checkNotOvertaken fails if a clean since the table was opened may have deleted files that only the archive lists.
func (t *table) checkNotOvertaken(ctx context.Context) error {
	return retryIfGone(func() error {
		now, err := listTimeline(ctx, t.place, t.config)
		if err != nil || len(t.active) == 0 {
			return err
		}
		for _, i := range slices.Backward(now.instants) {
			if i.action != actionClean || t.timeline.find(i.time) != nil {
				continue
			}
			plan, err := t.readInstant(ctx, i, requested)
			if earliest := plan.Object("earliestInstantToRetain").Text("timestamp"); err == nil && (earliest == "" || earliest > t.active[len(t.active)-1].Requested) {
				err = sqlerr.New(sqlerr.Cleaned, "the snapshot of %s that this statement began with was cleaned meanwhile; run it again", t.Name())
			}
			return err
		}
		return nil
	})
}

// needsCompletion reports whether an archived log began before the newest base file, and so may have finished after it.
func (h *history) needsCompletion(g *fileGroup) bool {
	return len(g.bases) > 0 && slices.ContainsFunc(g.logs, func(log *dataFile) bool {
		return h.byRequested[log.Instant] == nil && log.Instant < g.bases[len(g.bases)-1].Instant
	})
}

// pathInTable spells a write stat's path as a listing does.
func pathInTable(name string) string { return strings.TrimPrefix(path.Clean("/"+name), "/") }

// joinCommits keeps the files that completed commits wrote, and adds as missing those that they list in vain.
func (t *table) joinCommits(h *history, files map[string]*dataFile, marked map[string]bool) *fileView {
	type attempt struct {
		group   groupID
		instant string
		version int
	}
	reported := map[attempt]bool{}
	report := func(name string, write hudi.FileWrite) {
		f := files[name]
		if f == nil {
			if f = parseDataFile(name); f == nil {
				return
			}
			f.Missing, files[name] = true, f
		}
		if f.Writes = append(f.Writes, write); !f.isCDC {
			reported[attempt{f.group, f.Instant, f.version}] = true
		}
	}
	for _, c := range h.commits {
		for _, stat := range c.stats {
			report(pathInTable(stat.path), hudi.FileWrite{Commit: &c.Commit, Start: stat.start, End: stat.end})
			for name, size := range stat.cdcLogs {
				report(pathInTable(name), hudi.FileWrite{Commit: &c.Commit, End: size})
			}
		}
	}

	groups := map[groupID]*fileGroup{}
	for _, f := range files {
		unlisted := len(f.Writes) == 0
		if f.isCDC || unlisted && !marked[f.group.partition] {
			continue
		}
		if !f.isLog || t.config.Version >= 8 {
			// A task that was retried leaves a file that its commit does not list.
			if f.commit = h.committed(f.Instant); f.commit == nil || unlisted && (reported[attempt{f.group, f.Instant, f.version}] || !f.isLog && len(f.commit.stats) > 0) {
				continue
			}
			if unlisted {
				f.Writes = []hudi.FileWrite{{Commit: &f.commit.Commit}}
			}
		}
		if groups[f.group] == nil {
			groups[f.group] = &fileGroup{groupID: f.group}
		}
		groups[f.group].add(f)
	}
	for _, f := range files {
		if g := groups[f.group]; f.isCDC && g != nil && h.committed(f.Instant) != nil {
			g.cdcLogs = append(g.cdcLogs, f)
		}
	}
	for _, c := range slices.Backward(h.commits) {
		for _, id := range c.replaced {
			if groups[id] != nil {
				groups[id].replacedBy = c
			}
		}
	}
	view := &fileView{table: t, history: h, byID: groups, groups: slices.Collect(maps.Values(groups))}
	for _, g := range view.groups {
		g.sort()
	}
	// Older groups first, so that rows tend to come in the order in which they were written.
	slices.SortFunc(view.groups, func(a, b *fileGroup) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.oldest(), b.oldest()), cmp.Compare(a.fileID, b.fileID))
	})
	return view
}
