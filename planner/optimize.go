package planner

import (
	"slices"

	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/plan"
)

// optimized moves conditions down, drops the columns that nothing uses, and chooses the files to read.
func (p *planner) optimized(node plan.Node, err error) (plan.Node, error) {
	if err != nil {
		return nil, err
	}
	all := make([]int, len(node.Fields()))
	for i := range all {
		all[i] = i
	}
	node, _, err = p.narrow(pushDown(node, nil), all)
	return node, err
}

// pushDown returns a node with conditions applied to it, as far down as they keep their meaning.
func pushDown(node plan.Node, conditions []*expr.Expr) plan.Node {
	switch n := node.(type) {
	case *plan.Filter:
		return pushDown(n.Input, slices.Concat(n.Conditions, conditions))
	case *plan.Scan:
		n.Conditions = conditions
		return n
	case *plan.Project:
		// The order stays, since an earlier condition may be what keeps a later one from failing.
		var below []*expr.Expr
		for len(conditions) > 0 && !slices.ContainsFunc(expr.Columns(conditions[0]), func(c int) bool { return !n.Exprs[c].IsColumn() }) {
			below, conditions = append(below, conditions[0].Rewrite(func(part *expr.Expr) *expr.Expr {
				if part.IsColumn() {
					return n.Exprs[part.Column]
				}
				return nil
			})), conditions[1:]
		}
		n.Input = pushDown(n.Input, below)
	case *plan.Aggregate:
		n.Input = pushDown(n.Input, nil)
	case *plan.Sort:
		n.Input = pushDown(n.Input, nil)
	case *plan.Limit:
		n.Input = pushDown(n.Input, nil)
	}
	if len(conditions) == 0 {
		return node
	}
	return &plan.Filter{Input: node, Conditions: conditions}
}

// A renumbering gives the new index of each column that was kept.
type renumbering func(int) int

func among(columns []int) renumbering {
	return func(column int) int {
		at, _ := slices.BinarySearch(columns, column)
		return at
	}
}

func (r renumbering) all(exprs []*expr.Expr) []*expr.Expr {
	renumbered := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		renumbered[i] = e.Renumber(r)
	}
	return renumbered
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func pick[T any](items []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, at := range indexes {
		picked[i] = items[at]
	}
	return picked
}

// narrow leaves a node with at least the needed columns, which ascend.
func (p *planner) narrow(node plan.Node, needed []int) (_ plan.Node, moved renumbering, err error) {
	switch n := node.(type) {
	case *plan.Scan:
		return n, among(needed), p.narrowScan(n, needed)
	case *plan.Import:
		return n.Narrowed(needed), among(needed), nil
	case *plan.Project:
		n.Exprs, n.Names = pick(n.Exprs, needed), pick(n.Names, needed)
		if n.Input, moved, err = p.narrow(n.Input, expr.Columns(n.Exprs...)); err == nil {
			n.Exprs = moved.all(n.Exprs)
		}
		return n, among(needed), err
	case *plan.Filter:
		if n.Input, moved, err = p.narrow(n.Input, union(needed, expr.Columns(n.Conditions...))); err == nil {
			n.Conditions = moved.all(n.Conditions)
		}
		return n, moved, err
	case *plan.Limit:
		n.Input, moved, err = p.narrow(n.Input, needed)
		return n, moved, err
	case *plan.Sort:
		for _, key := range n.Keys {
			needed = union(needed, []int{key.Column})
		}
		n.Input, moved, err = p.narrow(n.Input, needed)
		for i := 0; i < len(n.Keys) && err == nil; i++ {
			n.Keys[i].Column = moved(n.Keys[i].Column)
		}
		return n, moved, err
	case *plan.Aggregate:
		err = p.narrowAggregate(n)
	}
	return node, func(column int) int { return column }, err
}

func (p *planner) narrowAggregate(n *plan.Aggregate) error {
	used := slices.Clone(n.Keys)
	for _, a := range n.Aggregates {
		used = append(append(used, a.Args...), a.Filter)
	}
	input, moved, err := p.narrow(n.Input, expr.Columns(used...))
	if err != nil {
		return err
	}
	n.Input, n.Keys = input, moved.all(n.Keys)
	for _, a := range n.Aggregates {
		if a.Args = moved.all(a.Args); a.Filter != nil {
			a.Filter = a.Filter.Renumber(moved)
		}
	}
	return nil
}

func (p *planner) narrowScan(scan *plan.Scan, needed []int) error {
	kept := slices.Clone(needed)
	for _, column := range expr.Columns(scan.Conditions...) {
		if !slices.Contains(needed, column) {
			kept = append(kept, column)
		}
	}
	scan.Columns, scan.Outputs = pick(scan.Columns, kept), len(needed)
	scan.Conditions = renumbering(func(column int) int { return slices.Index(kept, column) }).all(scan.Conditions)
	scan.Predicate = allOf(scan, scan.Conditions)
	return p.chooseFiles(scan)
}
