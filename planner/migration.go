package planner

import (
	"slices"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/types"
)

// createIndex checks the names, and builds nothing.
func (p *planner) createIndex(s *ast.CreateIndex) (plan.Node, error) {
	if err := p.checkWritable(); err != nil {
		return nil, err
	}
	table, err := p.table(&ast.Table{Name: *s.Table}, nil)
	for i := 0; i < len(s.Columns) && err == nil; i++ {
		_, err = p.bind(scope{relation: table}, &ast.Name{At: s.At, Parts: s.Columns[i : i+1]})
	}
	return nothing(), err
}

// nothing is the plan of a statement that has no effect.
func nothing() plan.Node { return &plan.SetVariables{} }

// restates reports whether a change gives a column the definition that it has, as an ORM's migration does each time.
// It must not make a commit, let alone turn on schema on read.
func restates(schema []types.Field, c types.Change) bool {
	at := types.Find(schema, c.Path[0])
	if at < 0 || c.Action != types.AlterColumn || len(c.Path) > 1 || c.Type == nil || c.Type.IsNested() || c.Name != "" || c.First || c.After != "" {
		return false
	}
	column := schema[at]
	sameType := c.Type.Equal(column.Type) || c.Type.IsInteger() && c.Type.Kind < types.KindInt && column.Type.Kind == types.KindInt // Hudi stores no narrower one
	return sameType && (column.Required || !c.Required) && (c.Comment == nil || *c.Comment == column.Comment)
}

func (p *planner) alterTable(s *ast.AlterTable) (plan.Node, error) {
	_, table, err := p.open(s.Table)
	if err != nil {
		return nil, err
	}
	if len(s.Changes) > 0 {
		schema, err := table.Schema(p.ctx, hudi.Cut{})
		if err != nil || !slices.ContainsFunc(s.Changes, func(c types.Change) bool { return !restates(schema, c) }) {
			return nothing(), err
		}
	}
	values, err := propertyMap(s.Properties)
	return &plan.AlterTable{Table: table, Changes: s.Changes, Properties: values}, err
}
