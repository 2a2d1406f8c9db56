package planner

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

// Flink's options that choose rows.
const (
	flinkStart     = "read.start-commit"
	flinkEnd       = "read.end-commit"
	flinkStreaming = "read.streaming.enabled"
	flinkInterval  = "read.streaming.check-interval"
	flinkQueryType = "hoodie.datasource.query.type"
	flinkChangelog = "changelog.enabled"
	flinkCDC       = "cdc.enabled"
)

// flinkWords holds the words that each of those takes. One with none takes a time or a number.
var flinkWords = map[string][]string{
	flinkStart: nil, flinkEnd: nil, flinkInterval: nil,
	flinkStreaming: {"true", "false"}, flinkChangelog: {"true", "false"}, flinkCDC: {"true", "false"},
	flinkQueryType: {"snapshot", "read_optimized", "incremental"},
	// Of these we have only the default.
	"hoodie.datasource.merge.type": {"payload_combine"}, "read.streaming.skip_insertoverwrite": {"false"},
}

// These choose how Flink does its work. Without the first two it may repeat rows, which we never do.
var flinkTuning = strings.Fields("read.streaming.skip_compaction read.streaming.skip_clustering read.tasks read.commits.limit read.splits.limit " +
	"read.rate.limit read.data.skipping.enabled read.cdc.from.changelog metadata.enabled source.parallelism scan.parallelism")

// addFlinkOptions puts the options of an OPTIONS hint into a set, under Flink's names.
func (p *planner) addFlinkOptions(set hintSet, h ast.Hint) error {
	for _, arg := range h.Args {
		key, at := strings.ToLower(arg.Name), arg.Value.Pos()
		if key == "changelog.enable" {
			key = flinkChangelog
		}
		words, known := flinkWords[key]
		value, err := p.constant(arg.Value, nil)
		switch {
		case err != nil:
			return err
		case key == "" || value.IsNull(0):
			return sqlerr.At(at, sqlerr.BadValue, "write OPTIONS('key'='value', …)")
		case slices.Contains(flinkTuning, key):
			continue
		case !known:
			names := slices.Sorted(maps.Keys(flinkWords))
			return sqlerr.At(at, sqlerr.Unsupported, "the option %s is unknown or not supported%s", sqlerr.Excerpt(key), sqlerr.Suggest(key, names, "those that choose rows are "+strings.Join(names, ", ")))
		}
		text := strings.ToLower(strings.TrimSpace(string(value.Format(nil, 0, p.env.Zone))))
		if words != nil && !slices.Contains(words, text) {
			return sqlerr.At(at, sqlerr.Unsupported, "%s=%s is not supported; it takes %s", key, sqlerr.Excerpt(text), strings.Join(words, ", "))
		}
		if seconds, _ := strconv.ParseUint(text, 10, 31); key == flinkInterval && seconds == 0 {
			return sqlerr.At(at, sqlerr.BadValue, "%s takes a whole number of seconds above 0", key)
		}
		set[key] = hint{At: ast.At(at), value: text, moment: p.momentOf([]ast.Argument{arg})}
	}
	return nil
}

// translateFlink adds the hints that Flink's options stand for.
func translateFlink(hints hintSet, config *hudi.Config) (err error) {
	imply := func(from hint, name, value string) {
		if own, given := hints[name]; given && !own.is(value) {
			err = sqlerr.At(own.Pos(), sqlerr.BadValue, "the hint %s cannot stand with OPTIONS that mean %[1]s(%s); drop one of them", name, value)
		}
		hints[name] = hint{At: from.At, value: value, moment: from.moment, inclusive: name == "begin"}
	}
	start, hasStart := hints[flinkStart]
	end, hasEnd := hints[flinkEnd]
	streaming, queryType := hints[flinkStreaming], hints[flinkQueryType]
	if interval, given := hints[flinkInterval]; given {
		imply(interval, hudi.PollInterval, interval.value+"s")
	}
	if !hasStart && !hasEnd && !streaming.is("true") && !queryType.is("incremental") {
		if queryType.value != "" {
			imply(queryType, "query_type", queryType.value)
		}
		return err
	}
	if streaming.is("true") {
		if imply(streaming, "follow", "true"); queryType.is("read_optimized") {
			return sqlerr.At(queryType.Pos(), sqlerr.BadValue, "a streaming read cannot be read_optimized; drop one of the options")
		}
	}
	// Only a streaming read of logs gives Flink's user the deletes, unless they ask for CDC.
	switch _, chosen := hints["changelog"]; {
	case hints[flinkCDC].is("true"):
		imply(hints[flinkCDC], "changelog", "cdc")
	case streaming.is("true") && config.MergeOnRead && hints[flinkChangelog].is("true"):
		imply(hints[flinkChangelog], "changelog", "full")
	case streaming.is("true") && config.MergeOnRead && !chosen:
		imply(streaming, "changelog", "upsert")
	}
	switch _, chosen := hints["begin"]; {
	case start.is("earliest") && streaming.is("true") && !hints["changelog"].is("full"):
		imply(start, "begin", "snapshot")
	case hasStart:
		imply(start, "begin", start.value)
	case !chosen:
		imply(start, "begin", "latest") // and so the newest commit
	}
	if hasEnd {
		imply(end, "end", end.value)
	}
	return err
}

// includeStart moves the beginning of a range back, so that the commit which stood at it is within.
func (p *planner) includeStart(scan *plan.Scan, begin hint) error {
	if !begin.inclusive || scan.FromState {
		return nil
	}
	commits, err := scan.Table.History(p.ctx)
	first := scan.Begin
	for _, c := range commits {
		if begin.is("latest") && !c.Service && c.Position <= scan.Begin {
			first = c.Position
		}
	}
	for i, c := range commits {
		if c.Position == first {
			if scan.Begin = hudi.Start; i > 0 {
				scan.Begin = commits[i-1].Position
			}
			break
		}
	}
	return err
}
