package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// source plans an item of FROM, under the hints of its query block.
func (p *planner) source(source ast.Source, hints []ast.Hint) (r *relation, err error) {
	if table, ok := source.(*ast.Table); ok {
		if r, err = p.view(table, hints); r == nil && err == nil {
			r, err = p.table(table, hints)
		}
		if err != nil {
			return nil, sqlerr.Place(table.Pos(), err)
		}
		return r, r.rename(table, table.Alias)
	}
	if join, ok := source.(*ast.Join); ok {
		return nil, unsupported(join, join.Kind+" JOIN")
	}
	given, err := p.hints(hints)
	if err != nil {
		return nil, err
	}
	for _, hint := range given {
		return nil, sqlerr.At(hint.Pos(), sqlerr.BadValue, "this hint covers no table, since it applies only to the tables in its own FROM; move it beside the table's name")
	}
	var node plan.Node = &plan.Values{Rows: &vector.Batch{Len: 1}}
	var alias ast.Alias
	switch s := source.(type) {
	case *ast.Derived:
		node, err = p.query(s.Query)
		alias = s.Alias
	case *ast.TableFunction:
		node, err = p.tableFunction(s)
		alias = s.Alias
	}
	if err != nil {
		return nil, err
	}
	r = relationOf(node)
	return r, r.rename(source, alias)
}

func (p *planner) tableFunction(f *ast.TableFunction) (plan.Node, error) {
	if strings.HasPrefix(f.Name, "read_") {
		return p.importFiles(f)
	}
	if f.Name != "range" {
		return nil, unsupported(f, "the table function "+sqlerr.Excerpt(f.Name))
	}
	// Spark's fourth argument is a number of partitions, which changes no row.
	if len(f.Args) < 1 || len(f.Args) > 4 || slices.ContainsFunc(f.Args, func(arg ast.Argument) bool { return arg.Name != "" }) {
		return nil, sqlerr.At(f.Pos(), sqlerr.UnknownFunction, "write range(end), range(start, end) or range(start, end, step)")
	}
	values := []int64{0, 0, 1, 0}
	for i, arg := range f.Args {
		var err error
		if values[i], err = p.integer(arg.Value, "range"); err != nil {
			return nil, err
		}
	}
	if len(f.Args) == 1 {
		values[0], values[1] = 0, values[0]
	}
	if values[2] == 0 {
		return nil, sqlerr.At(f.Pos(), sqlerr.BadValue, "the step of range cannot be 0")
	}
	return &plan.Range{Start: values[0], End: values[1], Step: values[2]}, nil
}

// tableName tells a path from a name by its slashes, which no name has.
func (p *planner) tableName(name *ast.Name) (hudi.Name, error) {
	switch parts, last := name.Parts, name.Parts[len(name.Parts)-1]; {
	case strings.ContainsAny(last, `/\`) && (len(parts) == 1 || len(parts) == 2 && strings.EqualFold(parts[0], "hudi")):
		return hudi.Name{Path: last}, nil
	case len(parts) == 1:
		return hudi.Name{Database: p.session.Database, Table: last}, nil
	case len(parts) == 2 || len(parts) == 3 && strings.EqualFold(parts[0], "spark_catalog"):
		return hudi.Name{Database: parts[len(parts)-2], Table: last}, nil
	}
	return hudi.Name{}, sqlerr.At(name.Pos(), sqlerr.UnknownTable, "a table's name is table or database.table")
}

func (p *planner) open(name *ast.Name) (hudi.Name, hudi.Table, error) {
	resolved, err := p.tableName(name)
	if err != nil {
		return resolved, nil, err
	}
	table, err := p.session.Warehouse.Open(p.ctx, resolved)
	if err == nil && p.writing != nil && table.Location() == p.writing.Table.Location() {
		p.writing.ReadsTable = true
	}
	return resolved, table, sqlerr.Place(name.Pos(), err)
}

// table plans a scan of every column. Its files are chosen once its conditions are known.
func (p *planner) table(ref *ast.Table, blockHints []ast.Hint) (*relation, error) {
	hints, err := p.hints(blockHints)
	if err != nil {
		return nil, err
	}
	own, err := p.hints(ref.Hints)
	if err != nil {
		return nil, err
	}
	maps.Copy(hints, own)
	name, table, err := p.open(&ref.Name)
	if err != nil {
		return nil, err
	}
	r, err := p.scan(table, hints)
	if err == nil {
		r.qualifier = []string{name.Database, cmp.Or(name.Table, table.Name())}
	}
	return r, err
}

func (p *planner) scan(table hudi.Table, hints hintSet) (_ *relation, err error) {
	scan := &plan.Scan{Table: table}
	if err := p.chooseRead(scan, hints); err != nil {
		return nil, err
	}
	if scan.Schema, err = table.Schema(p.ctx, scan.End); err != nil {
		return nil, err
	}
	for _, field := range slices.Concat(scan.Schema, hudi.MetaFields) {
		// A key-only delete has NULL in every other column.
		field.Required = field.Required && !scan.Read.IsChangelog()
		scan.Columns = append(scan.Columns, plan.ScanColumn{Field: field})
	}
	kind := len(scan.Columns)
	for _, name := range []string{plan.RowKindColumn, plan.PositionColumn} {
		scan.Columns = append(scan.Columns, plan.ScanColumn{Field: types.Field{Name: name, Type: types.String, Required: true}, Computed: true})
	}
	scan.Outputs = len(scan.Columns)
	r := relationOf(scan)
	if r.star = r.star[:len(scan.Schema)]; scan.Read.IsChangelog() {
		r.star = append([]int{kind}, r.star...)
	}
	return r, nil
}
