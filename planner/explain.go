package planner

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
)

func (p *planner) explain(s *ast.Explain) (plan.Node, error) {
	if s.Analyze {
		return nil, unsupported(s, "EXPLAIN ANALYZE")
	}
	node, err := p.optimized(p.query(s.Query))
	if err != nil {
		return nil, err
	}
	e := &explainer{planner: p, out: plan.Listing("plan")}
	return e.out, e.node(node, 0)
}

type explainer struct {
	*planner
	out *plan.Values
}

func (e *explainer) line(depth int, format string, args ...any) {
	e.out.Add(strings.Repeat("  ", depth) + fmt.Sprintf(format, args...))
}

func joined[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}

func (e *explainer) node(node plan.Node, depth int) error {
	var input plan.Node
	switch n := node.(type) {
	case *plan.Scan:
		return e.scan(n, depth)
	case *plan.Values:
		e.line(depth, "Values: %d rows", n.Rows.Len)
	case *plan.Import:
		e.line(depth, "%s", n)
	case *plan.Range:
		e.line(depth, "Range: from %d to %d by %d", n.Start, n.End, n.Step)
	case *plan.Filter:
		input = n.Input
		e.line(depth, "Filter: %s", joined(n.Conditions, "; "))
	case *plan.Project:
		input = n.Input
		e.line(depth, "Project: %s", joined(n.Exprs, ", "))
	case *plan.Aggregate:
		input = n.Input
		e.line(depth, "Aggregate: [%s] by [%s]", joined(n.Aggregates, ", "), joined(n.Keys, ", "))
	case *plan.Limit:
		input = n.Input
		e.line(depth, "Limit: %s after %d", count(n.Count), n.Offset)
	case *plan.Sort:
		var keys []string
		for _, key := range n.Keys {
			keys = append(keys, n.Fields()[key.Column].Name+map[bool]string{true: " DESC"}[key.Descending])
		}
		input = n.Input
		e.line(depth, "Sort: %s; keep %s", strings.Join(keys, ", "), count(n.Keep))
	}
	if input == nil {
		return nil
	}
	return e.node(input, depth+1)
}

func count(n int64) string {
	if n < 0 {
		return "all"
	}
	return strconv.FormatInt(n, 10)
}

func (e *explainer) scan(scan *plan.Scan, depth int) error {
	read := scan.Read.String()
	if end := cmp.Or(scan.End.Position, scan.End.Requested); scan.Read >= plan.Incremental {
		read += fmt.Sprintf(" over (%s, %s]", scan.Begin, cmp.Or(end, "latest"))
	} else if end != "" {
		read += " as of " + end
	}
	e.line(depth, "Scan %s: %s", scan.Table.Name(), read)
	depth++
	var names []string
	for _, column := range scan.Columns {
		names = append(names, column.Name)
	}
	e.line(depth, "columns: [%s], of %d in the table", strings.Join(names, ", "), len(scan.Schema))
	if len(scan.Conditions) > 0 {
		e.line(depth, "filter: %s", joined(scan.Conditions, "; "))
	}
	all := slices.Concat(append([][]*hudi.Slice{scan.Slices}, scan.Commits...)...)
	e.line(depth, "partitions: %d of %d, %d pruned", scan.PartitionsKept, scan.Partitions, scan.Partitions-scan.PartitionsKept)
	e.line(depth, "file slices: %d", len(all))
	const shown = 100
	for _, slice := range all[:min(len(all), shown)] {
		e.line(depth+1, "slice %s", path.Join(slice.Partition, slice.FileID))
		if err := e.base(scan, slice, depth+2); err != nil {
			return err
		}
		for _, log := range slice.Logs {
			e.line(depth+2, "log %s: %d bytes", path.Base(log.Path), log.Size)
		}
	}
	if len(all) > shown {
		e.line(depth+1, "and %d more", len(all)-shown)
	}
	return nil
}

func (e *explainer) base(scan *plan.Scan, slice *hudi.Slice, depth int) error {
	if slice.Base == nil {
		return nil
	}
	base, err := scan.Table.OpenBase(e.ctx, slice)
	if err != nil {
		return err
	}
	defer base.Close()
	_, pruning, err := base.Plan(e.ctx, nil, scan.Predicate)
	e.line(depth, "base %s: %d of %d row groups; %d of %d rows after pruning pages",
		path.Base(slice.Base.Path), pruning.RowGroupsKept, pruning.RowGroups, pruning.RowsKept, pruning.Rows)
	return err
}
