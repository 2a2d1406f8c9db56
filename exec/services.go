package exec

import (
	"context"
	"log/slog"

	"github.com/hudisql/hudisql/internal/hudi"
)

// report logs the failure of a service that followed a commit. The commit stands, and the next one tries again.
func report(ctx context.Context, table hudi.Table, service string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "hudisql: a table service failed after a commit", "table", table.Name(), "service", service, "error", err)
	}
}

// serveLocked runs the services that are due after a commit, and returns the compactions to run once the lock is free.
func (r *run) serveLocked(ctx context.Context, w hudi.Writer) (due []string) {
	options, table := w.Options(), w.Table()
	on := func(key string) bool { return options.Is(key, "true") && !w.Stale() && ctx.Err() == nil }
	if on(hudi.ClusterInline) && w.WritesSince(hudi.OpCluster) >= int(options.Int(hudi.ClusterAfter)) {
		var c clustering
		if _, chosen := options[hudi.ClusterAfter]; !chosen {
			// A tier fills only where files were written, and all before those writes was looked at then.
			c = clustering{tiered: true, partitions: w.WrittenLately(int(options.Int(hudi.ClusterAfter)) + 1)}
		}
		_, err := r.cluster(ctx, w, c)
		report(ctx, table, "clustering", err)
	}
	if table.Config().MergeOnRead && (on(hudi.CompactInline) || on(hudi.CompactSchedule)) && w.WritesSince(hudi.OpCompact) >= int(options.Int(hudi.CompactAfter)) {
		_, _, err := scheduleCompaction(ctx, w, nil)
		report(ctx, table, "compaction", err)
	}
	if on(hudi.CleanAutomatic) && w.WritesSince(hudi.OpClean) >= int(options.Int(hudi.CleanAfter)) {
		_, err := w.Clean(ctx, int(options.Int(hudi.CleanRetained)))
		report(ctx, table, "clean", err)
	}
	if on(hudi.ArchiveAuto) {
		_, err := archive(ctx, w, options)
		report(ctx, table, "archival", err)
	}
	if on(hudi.CompactInline) {
		var err error
		due, err = w.Compactions(ctx)
		report(ctx, table, "compaction", err)
	}
	return due
}

func (r *run) serveUnlocked(ctx context.Context, table hudi.Table, due []string) {
	if len(due) > 0 {
		_, err := r.compact(ctx, table, r.session.Options, compaction{execute: true, ifIdle: true})
		report(ctx, table, "compaction", err)
	}
}

// archive keeps more commits than the cleaner does, which counts them on the active timeline.
func archive(ctx context.Context, w hudi.Writer, options hudi.Options) (int, error) {
	keep, limit := int(options.Int(hudi.KeepMin)), int(options.Int(hudi.KeepMax))
	if retained := int(options.Int(hudi.CleanRetained)); keep <= retained && options.Is(hudi.CleanAutomatic, "true") {
		keep, limit = retained+1, retained+1+max(limit-keep, 1)
	}
	return w.Archive(ctx, keep, limit)
}
