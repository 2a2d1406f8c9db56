package planner

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

func (p *planner) query(q *ast.Query) (node plan.Node, err error) {
	if len(q.With) > 0 {
		return nil, sqlerr.At(q.Pos(), sqlerr.Unsupported, "WITH is not supported; put the query in FROM, in parentheses")
	}
	block, isBlock := q.Body.(*ast.Select)
	switch body := q.Body.(type) {
	case *ast.Values:
		node, err = p.values(body, nil)
	case *ast.Query:
		node, err = p.query(body)
	case *ast.SetOperation:
		err = unsupported(body, body.Op)
	}
	if err != nil {
		return nil, err
	}
	var from *relation
	if isBlock {
		from, err = p.source(block.From, block.Hints)
	} else {
		from, block = relationOf(node), &ast.Select{Items: []ast.Item{{Expr: &ast.Star{}}}}
	}
	if err == nil {
		node, err = p.block(from, block, q.OrderBy)
	}
	if err != nil {
		return nil, err
	}
	return p.limit(node, q)
}

// block plans a query block, whose ORDER BY may use what its select list leaves out.
func (p *planner) block(from *relation, block *ast.Select, orderBy []ast.SortKey) (plan.Node, error) {
	where, err := p.condition(scope{relation: from}, block.Where)
	if err != nil {
		return nil, err
	}
	node, out, g := filtered(from.node, where), &outputs{}, &grouping{width: len(from.fields)}
	s := scope{relation: from, grouping: g, outputs: out}
	var places []ast.Node
	for _, item := range block.Items {
		if err := p.item(s, item); err != nil {
			return nil, err
		}
		for len(places) < len(out.exprs) {
			places = append(places, item.Expr)
		}
	}
	if err := p.groupBy(s, block); err != nil {
		return nil, err
	}
	having, err := p.having(s, block.Having)
	if err != nil {
		return nil, err
	}

	s.outputsFirst = true
	final := &plan.Project{Exprs: slices.Clone(out.exprs), Names: slices.Clone(out.names)}
	sort := &plan.Sort{Keep: -1}
	for _, key := range orderBy {
		e, err := p.keyOf(s, key.Expr, "ORDER BY")
		if err != nil {
			return nil, err
		}
		column := slices.IndexFunc(final.Exprs, e.Equal)
		if column < 0 && block.Distinct {
			return nil, sqlerr.At(key.Expr.Pos(), sqlerr.Grouping, "with DISTINCT, ORDER BY takes only what is selected; add %s to the select list", e)
		}
		if column < 0 {
			column, places = len(final.Exprs), append(places, key.Expr)
			final.Exprs, final.Names = append(final.Exprs, e), append(final.Names, e.String())
		}
		sort.Keys = append(sort.Keys, plan.SortKey{Column: column, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}

	if len(g.keys)+len(g.aggregates) > 0 || having != nil {
		node = &plan.Aggregate{Input: node, Keys: g.keys, Aggregates: g.aggregates}
		if having != nil {
			if having, err = g.lift(having, block.Having); err != nil {
				return nil, err
			}
		}
		for i, e := range final.Exprs {
			if final.Exprs[i], err = g.lift(e, places[i]); err != nil {
				return nil, err
			}
		}
	}
	final.Input = filtered(node, having)
	if node = final; block.Distinct {
		if err := checkComparable(block, "DISTINCT", final.Exprs...); err != nil {
			return nil, err
		}
		node = &plan.Aggregate{Input: node, Keys: firstColumns(node, out.names).Exprs}
	}
	if len(sort.Keys) > 0 {
		sort.Input, node = node, sort
	}
	if node == plan.Node(final) {
		return node, nil
	}
	return firstColumns(node, out.names), nil
}

func filtered(node plan.Node, condition *expr.Expr) plan.Node {
	if condition == nil {
		return node
	}
	return &plan.Filter{Input: node, Conditions: condition.Conjuncts()}
}

// firstColumns keeps as many of a node's columns as there are names.
func firstColumns(node plan.Node, names []string) *plan.Project {
	project := &plan.Project{Input: node, Names: names}
	for i, field := range node.Fields()[:len(names)] {
		project.Exprs = append(project.Exprs, expr.Column(i, names[i], field.Type))
	}
	return project
}

// item adds an entry of the select list to the scope's outputs.
func (p *planner) item(s scope, item ast.Item) error {
	star, isStar := item.Expr.(*ast.Star)
	if isStar && s.isCalled(star.Qualifier) {
		if len(s.star) == 0 {
			return sqlerr.At(star.Pos(), sqlerr.Syntax, "* needs a FROM")
		}
		for _, i := range s.star {
			s.outputs.add(s.column(i), s.fields[i].Name)
		}
		return nil
	}
	if isStar {
		return p.structStar(s, &ast.Name{At: star.At, Parts: star.Qualifier})
	}
	e, err := p.bind(s, item.Expr)
	if name, ok := item.Expr.(*ast.Name); ok {
		item.Text = name.Parts[len(name.Parts)-1]
	}
	s.outputs.add(e, cmp.Or(item.Alias, item.Text))
	return err
}

func (p *planner) structStar(s scope, name *ast.Name) error {
	record, err := p.bind(s, name)
	if err != nil {
		return err
	}
	if record.Type.Kind != types.KindStruct {
		return sqlerr.At(name.Pos(), sqlerr.TypeMismatch, "%s is %s; only a table or a struct takes .*", record, record.Type)
	}
	for _, field := range record.Type.Fields {
		e, err := p.env.Call("[]", record, expr.Text(field.Name))
		if err != nil {
			return err
		}
		s.outputs.add(e, field.Name)
	}
	return nil
}

// keyOf binds an item of GROUP BY or ORDER BY, where a number counts along the select list.
func (p *planner) keyOf(s scope, node ast.Expr, clause string) (*expr.Expr, error) {
	e, err := p.bind(s, node)
	if err != nil {
		return nil, err
	}
	if literal, ok := node.(*ast.Literal); ok && literal.Type == nil && e.Type.IsInteger() {
		n := e.Value.Ints[0]
		if n < 1 || n > int64(len(s.outputs.exprs)) {
			return nil, sqlerr.At(node.Pos(), sqlerr.UnknownColumn, "%s %d is not in the select list, which has %d columns", clause, n, len(s.outputs.exprs))
		}
		e = s.outputs.exprs[n-1]
	}
	return e, checkComparable(node, clause, e)
}

func checkComparable(at ast.Node, clause string, exprs ...*expr.Expr) error {
	for _, e := range exprs {
		if !e.Type.IsComparable() {
			return sqlerr.At(at.Pos(), sqlerr.TypeMismatch, "%s cannot take %s, since maps have no order or equality; use one of its values", clause, e)
		}
	}
	return nil
}

func (p *planner) limit(node plan.Node, q *ast.Query) (plan.Node, error) {
	if q.Limit == nil && q.Offset == nil {
		return node, nil
	}
	limit := &plan.Limit{Input: node, Count: -1}
	for _, part := range []struct {
		name  string
		given ast.Expr
		into  *int64
	}{{"LIMIT", q.Limit, &limit.Count}, {"OFFSET", q.Offset, &limit.Offset}} {
		if part.given == nil {
			continue
		}
		n, err := p.integer(part.given, part.name)
		if *part.into = n; err != nil {
			return nil, err
		}
		if n < 0 {
			return nil, sqlerr.At(part.given.Pos(), sqlerr.BadValue, "%s cannot be negative", part.name)
		}
	}
	if project, ok := node.(*plan.Project); ok && limit.Count >= 0 && limit.Count < math.MaxInt32 && limit.Offset < math.MaxInt32 {
		if sort, ok := project.Input.(*plan.Sort); ok {
			sort.Keep = limit.Offset + limit.Count
		}
	}
	return limit, nil
}

// values evaluates rows into columns of the types given, or else of each column's common type.
func (p *planner) values(values *ast.Values, into []types.Field) (*plan.Values, error) {
	node := &plan.Values{Rows: &vector.Batch{Len: len(values.Rows)}}
	cells := make([]*expr.Expr, len(values.Rows))
	for c := range values.Rows[0] {
		field := types.Field{Name: fmt.Sprintf("col%d", c+1)}
		var err error
		for r := 0; r < len(cells) && err == nil; r++ {
			if cells[r], err = p.bind(noColumns, values.Rows[r][c]); err == nil && into != nil {
				cells[r], err = p.assign(cells[r], into[c])
				err = sqlerr.Place(values.Rows[r][c].Pos(), err)
			}
		}
		if err == nil {
			field.Type, err = p.env.Unify(cells)
		}
		if err != nil {
			return nil, sqlerr.Place(values.Pos(), err)
		}
		column := vector.New(field.Type)
		for r, cell := range cells {
			value, err := expr.Evaluate(cell)
			if err != nil {
				return nil, sqlerr.Place(values.Rows[r][c].Pos(), err)
			}
			column.AppendRow(value, 0)
		}
		node.Columns, node.Rows.Columns = append(node.Columns, field), append(node.Rows.Columns, column)
	}
	return node, nil
}
