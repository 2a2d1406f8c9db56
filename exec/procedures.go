package exec

import (
	"cmp"
	"context"
	"strings"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
)

// call runs a table service by name.
func (r *run) call(ctx context.Context, n *plan.Service) (*plan.Values, error) {
	args, options := n.Args, n.Options
	if n.Procedure == "run_compaction" {
		op := cmp.Or(args["op"], "run")
		return r.compact(ctx, n.Table, options, compaction{schedule: op != "execute" && args["timestamp"] == "", execute: op != "schedule", instant: args["timestamp"]})
	}
	w, err := n.Table.Lock(ctx, options)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	list := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) }
	result := ""
	switch n.Procedure {
	case "run_clustering":
		var c clustering
		if args["order"] != "" {
			c.order = list(strings.ReplaceAll(args["order"], " ", ""))
		}
		if args["selected_partitions"] != "" {
			c.partitions = list(args["selected_partitions"])
		}
		return r.cluster(ctx, w, c)
	case "run_clean":
		done := plan.Listing("start_clean_time, total_files_deleted:count, earliest_commit_to_retain")
		cleaned, err := w.Clean(ctx, int(w.Options().Int(hudi.CleanRetained)))
		if cleaned.Instant != "" {
			done.Add(cleaned.Instant, int64(cleaned.Files), cleaned.EarliestRetained)
		}
		return done, err
	case "archive_commits":
		done := plan.Listing("result:count, archived_commits:count")
		count, err := archive(ctx, w, w.Options())
		done.Add(int64(0), int64(count))
		return done, err
	case "create_savepoint":
		result, err = "create_savepoint_result", w.Savepoint(ctx, args["commit_time"], args["user"], args["comments"])
	case "delete_savepoint":
		result, err = "delete_savepoint_result", w.DeleteSavepoint(ctx, args["instant_time"])
	case "rollback_to_savepoint":
		result, err = "rollback_savepoint_result", w.Restore(ctx, args["instant_time"])
	default:
		result, err = "rollback_result", w.Rollback(ctx, args["instant_time"])
	}
	done := plan.Listing(result + ":flag")
	done.Add(int64(1))
	return done, err
}
