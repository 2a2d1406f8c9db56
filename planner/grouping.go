package planner

import (
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

// A grouping collects the keys and the aggregates of a query block.
type grouping struct {
	width      int // of the input; aggregate i is bound as column width+i
	keys       []*expr.Expr
	aggregates []*expr.Aggregate
}

func (g *grouping) isAggregated(e *expr.Expr) bool {
	columns := expr.Columns(e)
	return len(columns) > 0 && columns[len(columns)-1] >= g.width
}

func (p *planner) aggregate(s scope, n *ast.Call) (*expr.Expr, error) {
	g, inner := s.grouping, scope{relation: s.relation}
	args, err := p.bindAll(inner, n.Args)
	if err != nil {
		return nil, err
	}
	filter, err := p.condition(inner, n.Filter)
	if err != nil {
		return nil, err
	}
	if n.Distinct {
		if err := checkComparable(n, "DISTINCT", args...); err != nil {
			return nil, err
		}
	}
	a, err := p.env.Aggregate(n.Name, args, n.Distinct, filter)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(g.aggregates, a.Equal)
	if at < 0 {
		at, g.aggregates = len(g.aggregates), append(g.aggregates, a)
	}
	return expr.Column(g.width+at, a.String(), a.Type), nil
}

func (p *planner) groupBy(s scope, block *ast.Select) error {
	g := s.grouping
	for _, node := range block.GroupBy {
		key, err := p.keyOf(s, node, "GROUP BY")
		if err != nil {
			return err
		}
		if g.isAggregated(key) {
			return sqlerr.At(node.Pos(), sqlerr.Grouping, "GROUP BY cannot take the aggregate %s; group by plain columns", key)
		}
		g.keys = append(g.keys, key)
	}
	if block.GroupByAll {
		g.keys = slices.DeleteFunc(slices.Clone(s.outputs.exprs), g.isAggregated)
	}
	return checkComparable(block, "GROUP BY", g.keys...)
}

// having prefers a grouping column to a result of the same name, and a result to any other column.
func (p *planner) having(s scope, node ast.Expr) (*expr.Expr, error) {
	names := &outputs{}
	for i, name := range s.outputs.names {
		if !slices.ContainsFunc(s.grouping.keys, func(key *expr.Expr) bool { return key.IsColumn() && strings.EqualFold(key.Name, name) }) {
			names.add(s.outputs.exprs[i], name)
		}
	}
	s.outputs, s.outputsFirst = names, true
	return p.condition(s, node)
}

// lift rewrites an expression over the input as one over the keys and the aggregates.
func (g *grouping) lift(e *expr.Expr, at ast.Node) (_ *expr.Expr, err error) {
	lifted := e.Rewrite(func(part *expr.Expr) *expr.Expr {
		switch key := slices.IndexFunc(g.keys, part.Equal); {
		case part.Value != nil:
		case key >= 0:
			return expr.Column(key, part.String(), part.Type)
		case part.IsColumn() && part.Column >= g.width:
			return expr.Column(len(g.keys)+part.Column-g.width, part.Name, part.Type)
		case part.IsColumn() && err == nil:
			err = sqlerr.At(at.Pos(), sqlerr.Grouping, "the column %q is neither in GROUP BY nor in an aggregate; add it there, or wrap it in any_value()", part.Name)
		}
		return nil
	})
	return lifted, err
}
