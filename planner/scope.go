package planner

import (
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
)

// A relation is a node with the names by which its columns are known.
type relation struct {
	node      plan.Node
	fields    []types.Field
	star      []int    // the columns of *
	qualifier []string // [database, ]table, or an alias
}

func relationOf(node plan.Node) *relation {
	r := &relation{node: node, fields: slices.Clone(node.Fields())}
	for i := range r.fields {
		r.star = append(r.star, i)
	}
	return r
}

func (r *relation) column(i int) *expr.Expr {
	return expr.Column(i, r.fields[i].Name, r.fields[i].Type)
}

func (r *relation) rename(at ast.Node, alias ast.Alias) error {
	if alias.Name != "" {
		r.qualifier = []string{alias.Name}
	}
	if len(alias.Columns) > 0 && len(alias.Columns) != len(r.star) {
		return sqlerr.At(at.Pos(), sqlerr.Syntax, "%q has %d columns, and its alias names %d", alias.Name, len(r.star), len(alias.Columns))
	}
	for i, name := range alias.Columns {
		r.fields[r.star[i]].Name = name
	}
	return nil
}

// qualify names the relation: [database, ]table, or an alias.
func (r *relation) qualify(parts ...string) { r.qualifier = parts }

// isCalled reports whether a qualifier names the relation.
func (r *relation) isCalled(parts []string) bool {
	return len(parts) <= len(r.qualifier) && slices.EqualFunc(parts, r.qualifier[len(r.qualifier)-len(parts):], strings.EqualFold)
}

// find returns the column with which a name begins and the parts after it, or -1.
func (r *relation) find(name *ast.Name) (column int, rest []string, err error) {
	for skip := min(len(r.qualifier), len(name.Parts)-1); skip >= 0; skip-- {
		wanted := name.Parts[skip]
		if column = types.Find(r.fields, wanted); column < 0 || !r.isCalled(name.Parts[:skip]) {
			continue
		}
		// A table's own column hides a computed one of its name.
		_, isTable := r.node.(*plan.Scan)
		if !isTable && slices.ContainsFunc(r.fields[column+1:], func(f types.Field) bool { return f.Name == r.fields[column].Name }) {
			return 0, nil, sqlerr.At(name.Pos(), sqlerr.AmbiguousColumn, "several columns are named %q; give each its own alias", wanted)
		}
		return column, name.Parts[skip+1:], nil
	}
	return -1, nil, nil
}

func (r *relation) noSuchColumn(name *ast.Name) error {
	wanted, owner := name.Parts[0], "there is no column"
	if last := len(name.Parts) - 1; last > 0 && r.isCalled(name.Parts[:min(last, len(r.qualifier))]) {
		wanted = name.Parts[min(last, len(r.qualifier))]
	} else if last > 0 {
		wanted = strings.Join(name.Parts, ".")
	}
	if len(r.qualifier) > 0 {
		owner = "table " + sqlerr.Excerpt(r.qualifier[len(r.qualifier)-1]) + " has no column"
	}
	var shown []string
	for _, i := range r.star[:min(len(r.star), 20)] {
		shown = append(shown, r.fields[i].Name)
	}
	advice := "its columns are " + strings.Join(shown, ", ")
	if len(shown) == 0 {
		advice = "a string goes in quotes, and a column needs a FROM"
	}
	return sqlerr.At(name.Pos(), sqlerr.UnknownColumn, "%s %s%s", owner, sqlerr.Excerpt(wanted), sqlerr.Suggest(wanted, types.Names(r.fields), advice))
}

// A scope says what the names in an expression mean.
type scope struct {
	*relation
	// Aggregates are allowed if grouping is set. Each stands for a column after those of the relation.
	grouping *grouping
	// Names of the select list are tried after the relation's columns or, with outputsFirst, before.
	outputs      *outputs
	outputsFirst bool
}

// outputs is a select list.
type outputs struct {
	exprs []*expr.Expr
	names []string
}

func (o *outputs) add(e *expr.Expr, name string) {
	o.exprs, o.names = append(o.exprs, e), append(o.names, name)
}

func (o *outputs) find(name *ast.Name) (found *expr.Expr, err error) {
	for i := 0; o != nil && i < len(o.names); i++ {
		if !strings.EqualFold(o.names[i], name.Parts[0]) {
			continue
		}
		if found != nil && !found.Equal(o.exprs[i]) {
			return nil, sqlerr.At(name.Pos(), sqlerr.AmbiguousColumn, "several results are named %q; give each its own alias", name.Parts[0])
		}
		found = o.exprs[i]
	}
	return found, nil
}

// resolve returns what a name begins with and the parts after it, or nil.
func (s scope) resolve(name *ast.Name) (*expr.Expr, []string, error) {
	column, rest, err := s.find(name)
	if (column < 0 || s.outputsFirst) && (len(name.Parts) == 1 || column < 0) {
		if e, err := s.outputs.find(name); e != nil || err != nil {
			return e, name.Parts[1:], err
		}
	}
	if column < 0 || err != nil {
		return nil, nil, err
	}
	return s.column(column), rest, nil
}
