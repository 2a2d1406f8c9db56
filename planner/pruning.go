package planner

import (
	"slices"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

func predicateOfAll(scan *plan.Scan, conditions []*expr.Expr) *hudi.Predicate {
	all := &hudi.Predicate{}
	for _, condition := range conditions {
		if part := predicateOf(scan, condition); part != nil {
			all.All = append(all.All, part)
		}
	}
	if all.All == nil {
		return nil
	}
	return all
}

// predicateOf returns what statistics can test of a condition, or nil.
func predicateOf(scan *plan.Scan, e *expr.Expr) *hudi.Predicate {
	// Each branch is tested against every page, so a very long list costs more than it saves.
	const maxBranches = 1000
	test := func(column *expr.Expr, op string, value *vector.Vector) *hudi.Predicate {
		if !column.IsColumn() || scan.Columns[column.Column].Computed || column.Type.IsNested() {
			return nil
		}
		return &hudi.Predicate{Field: scan.Columns[column.Column].Field, Op: op, Value: value}
	}
	either := &hudi.Predicate{}
	switch column, op, value := e.Comparison(); {
	case column != nil && op != "<>":
		return test(column, op, value)
	case e.Op == "isnull" || e.Op == "isnotnull":
		return test(e.Args[0], e.Op, nil)
	case e.Op == "and":
		return predicateOfAll(scan, e.Args)
	case e.Op == "or" && len(e.Args) <= maxBranches:
		for _, branch := range e.Args {
			either.Any = append(either.Any, predicateOf(scan, branch))
		}
	case e.Op == "in" && len(e.Args) <= maxBranches:
		for _, item := range e.Args[1:] {
			if !item.Value.IsNull(0) {
				either.Any = append(either.Any, test(e.Args[0], "=", item.Value))
			}
		}
	}
	if either.Any == nil || slices.Contains(either.Any, nil) {
		return nil
	}
	return either
}

// A partitionFilter tells the partitions in which the conditions of a scan can hold.
type partitionFilter struct {
	scan     *plan.Scan
	filters  []*expr.Filter
	columns  [][]int // of each filter
	verdicts map[string]bool
}

func newPartitionFilter(scan *plan.Scan) *partitionFilter {
	f := &partitionFilter{scan: scan, verdicts: map[string]bool{}}
	for _, condition := range scan.Conditions {
		f.filters, f.columns = append(f.filters, expr.NewFilter([]*expr.Expr{condition})), append(f.columns, expr.Columns(condition))
	}
	return f
}

func (f *partitionFilter) keeps(partition string) bool {
	verdict, known := f.verdicts[partition]
	if !known {
		verdict = f.mayMatch(partition)
		f.verdicts[partition] = verdict
		f.scan.Partitions++
		f.scan.PartitionsKept += int(vector.Bit(verdict))
	}
	return verdict
}

// mayMatch tries each condition on every combination of the values that the partition's rows may hold.
func (f *partitionFilter) mayMatch(partition string) bool {
	if len(f.filters) == 0 {
		return true
	}
	texts := f.scan.Table.PartitionValues(partition)
	for i, filter := range f.filters {
		if b := f.combinations(partition, texts, f.columns[i]); b != nil {
			if rows, err := filter.Select(b, vector.Sequence(nil, 0, b.Len)); err == nil && len(rows) == 0 {
				return false
			}
		}
	}
	return true
}

// combinations returns nil unless the partition tells the values of all of the columns.
func (f *partitionFilter) combinations(partition string, texts map[string][]*string, columns []int) *vector.Batch {
	b, choices := &vector.Batch{Len: 1, Columns: make([]*vector.Vector, len(f.scan.Columns))}, map[int]*vector.Vector{}
	for _, c := range columns {
		if choices[c] = f.values(partition, texts, f.scan.Columns[c]); choices[c] == nil || b.Len > vector.BatchRows {
			return nil
		}
		b.Len *= choices[c].Len
	}
	stride := 1
	for c, values := range choices {
		b.Columns[c] = vector.New(values.Type)
		for row := range b.Len {
			b.Columns[c].AppendRow(values, row/stride%values.Len)
		}
		stride *= values.Len
	}
	return b
}

func (f *partitionFilter) values(partition string, texts map[string][]*string, column plan.ScanColumn) *vector.Vector {
	t := column.Type
	if column.Name == hudi.PartitionPath && f.scan.Table.Config().MetaFields {
		return vector.OfString(t, partition)
	}
	// Writers spell other types in several ways, and some lose digits.
	if column.Computed || t.Kind != types.KindString && t.Kind != types.KindDate && t.Kind != types.KindBoolean && !t.IsInteger() {
		return nil
	}
	values, value, convert := vector.New(t), vector.New(t), expr.Converter(types.String, t)
	for field, spellings := range texts {
		if !strings.EqualFold(field, column.Name) {
			continue
		}
		for _, text := range spellings {
			if text == nil {
				values.AppendNulls(1)
			} else if (t.Kind != types.KindDate || len(*text) == len(time.DateOnly)) && convert(value, vector.OfString(types.String, *text)) == nil {
				values.AppendRow(value, 0)
			}
		}
	}
	if values.Len == 0 {
		return nil
	}
	if f.scan.Read.IsChangelog() {
		values.AppendNulls(1) // as in a key-only delete
	}
	return values
}
