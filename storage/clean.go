package storage

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/storage/internal/avro"
)

const cleanPolicy = "KEEP_LATEST_COMMITS"

func (w *writer) Clean(ctx context.Context, retain int) (done hudi.Cleaned, err error) {
	for _, i := range w.timeline.instants {
		if i.action == actionClean && i.state != completed {
			plan, err := w.readInstant(ctx, i, requested)
			if err == nil {
				_, err = w.runClean(ctx, i.time, plan)
			}
			if err != nil {
				return done, err
			}
		}
	}
	plan, err := w.planClean(ctx, retain)
	if plan == nil {
		return done, err
	}
	err = w.ordered(ctx, func(now *timeline) (err error) {
		if done.Instant, err = w.nextInstant(ctx, now); err != nil {
			return err
		}
		return w.startClean(ctx, done.Instant, plan)
	})
	if err != nil {
		return done, err
	}
	return w.runClean(ctx, done.Instant, plan)
}

func (w *writer) startClean(ctx context.Context, time string, plan avro.Object) error {
	content, err := encodeMetadata(cleanPlanSchema, plan)
	if err == nil {
		err = w.publish(ctx, w.instantFile(time, "", actionClean, requested), content)
	}
	if err != nil {
		return err
	}
	return w.publish(ctx, w.instantFile(time, "", actionClean, inflight), nil)
}

// planClean returns nil if there is nothing to delete.
func (w *writer) planClean(ctx context.Context, retain int) (avro.Object, error) {
	if len(w.active) <= retain {
		return nil, nil
	}
	earliest := w.active[len(w.active)-retain]
	view, err := w.fileView(ctx)
	if err != nil {
		return nil, err
	}
	// As in Hudi, the state just before the earliest retained commit stays, so its changes can be read.
	horizon, spared := earliest.Requested, map[*hudi.DataFile]bool{}
	for _, i := range w.timeline.instants {
		if isWrite(i.action) && i.state != completed && i.action != actionCompaction {
			horizon = min(horizon, i.time)
		} else if i.action == actionSavepoint {
			for _, s := range view.Slices(hudi.Cut{Requested: i.time}) {
				for _, f := range view.filesOf(s) {
					spared[f] = true
				}
			}
		}
	}
	partitions := avro.Object{}
	for _, g := range view.groups {
		for _, f := range slices.Concat(g.bases, g.logs, g.cdcLogs) {
			if by := g.supersededBy(f); !f.Missing && !spared[&f.DataFile] && by != nil && by.Position < horizon {
				files, _ := partitions[g.partition].([]any)
				partitions[g.partition] = append(files, avro.Object{"filePath": w.name(f.Path), "isBootstrapBaseFile": false})
			}
		}
	}
	if len(partitions) == 0 {
		return nil, nil
	}
	return cleanPlan(earliest.Requested, earliest.Action, w.active[len(w.active)-1].Requested, partitions), nil
}

func cleanPlan(earliest, earliestAction, latest string, partitions avro.Object) avro.Object {
	return avro.Object{
		"earliestInstantToRetain":      avro.Object{"timestamp": earliest, "action": earliestAction, "state": "COMPLETED"},
		"lastCompletedCommitTimestamp": latest, "policy": cleanPolicy, "version": 2,
		"filesToBeDeletedPerPartition": avro.Object{}, "filePathsToBeDeletedPerPartition": partitions, "partitionsToBeDeleted": []any{},
	}
}

func (w *writer) runClean(ctx context.Context, time string, plan avro.Object) (hudi.Cleaned, error) {
	files, metadata := cleanOutcome(time, plan)
	done := hudi.Cleaned{Instant: time, EarliestRetained: metadata.Text("earliestCommitToRetain"), Files: len(files)}
	if err := w.remove(ctx, files...); err != nil {
		return done, err
	}
	return done, w.ordered(ctx, func(now *timeline) error {
		floor, err := w.cleanInMetadata(ctx, now, time, files)
		if err != nil {
			return err
		}
		return cmp.Or(w.record(ctx, time, w.nextTime(now, floor), actionClean, cleanSchema, metadata), w.refresh(ctx))
	})
}

// cleanOutcome returns the files that a plan deletes, and the metadata of the clean once it has.
func cleanOutcome(time string, plan avro.Object) (files []string, metadata avro.Object) {
	planned, partitions := plan.Object("filePathsToBeDeletedPerPartition"), avro.Object{}
	for partition := range planned {
		names := []any{}
		for _, file := range planned.Objects(partition) {
			// The plan's paths are absolute, and the table may have been copied since.
			name := path.Base(file.Text("filePath"))
			if inTable := path.Join("/", partition, name)[1:]; parseDataFile(inTable) != nil {
				names, files = append(names, name), append(files, inTable)
			}
		}
		partitions[partition] = avro.Object{
			"partitionPath": partition, "policy": cleanPolicy, "deletePathPatterns": names, "successDeleteFiles": names, "isPartitionDeleted": false,
		}
	}
	return files, avro.Object{
		"startCleanTime": time, "timeTakenInMillis": 0, "totalFilesDeleted": len(files), "earliestCommitToRetain": plan.Object("earliestInstantToRetain").Text("timestamp"),
		"lastCompletedCommitTimestamp": plan.Text("lastCompletedCommitTimestamp"), "partitionMetadata": partitions, "version": 2,
	}
}
