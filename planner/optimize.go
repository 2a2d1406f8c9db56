package planner

import (
	"slices"

	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/types"
)

// optimized returns the plan that runs. With the optimiser off, it takes only the steps without which nothing can.
func (p *planner) optimized(node plan.Node, err error) (plan.Node, error) {
	if err != nil {
		return nil, err
	}
	// From here on no node stands in two places, so the steps change nodes where they are.
	root, shared := p.inlineShared(p.unnested(node))
	// A projection names the result, whatever the steps make of the names below.
	names := types.Names(node.Fields())
	for _, r := range rootsOf(&root, shared) {
		if p.session.Optimize {
			*r = p.pushDown(*r, nil)
		}
		*r = p.withCatalogRows(*r, nil)
	}
	if following, err := p.followed(firstColumns(root, names)); following != nil || err != nil {
		return following, err
	}
	return p.finish(firstColumns(root, names), shared)
}

func rootsOf(root *plan.Node, shared []*plan.Shared) []*plan.Node {
	return append([]*plan.Node{root}, convert(shared, func(s *plan.Shared) *plan.Node { return &s.Input })...)
}

// finish takes the steps that depend on the tables' files.
func (p *planner) finish(root plan.Node, shared []*plan.Shared) (plan.Node, error) {
	names, roots := types.Names(root.Fields()), rootsOf(&root, shared)
	e := newEstimator(p.ctx)
	defer e.close()
	for _, r := range slices.Backward(roots) {
		if anyNode(*r, p.chooseFilesOf); p.failure != nil {
			return nil, p.failure
		}
		if p.session.Optimize {
			*r = p.orderJoins(e, *r)
		}
		if r != &root && p.session.Optimize {
			e.shared[r] = e.of(*r) // while its joins still have their conditions
		}
		*r = p.implementJoins(e, *r)
	}
	root = exactly(root, sequence(0, widthOf(root)))
	for _, s := range shared {
		s.Input = exactly(s.Input, s.Kept)
	}
	for _, r := range roots {
		if p.session.Optimize {
			*r = simplified(*r)
			anyNode(*r, linkJoinFilters)
		}
	}
	if project, ok := root.(*plan.Project); ok {
		project.Names = names
		return project, p.failure
	}
	return firstColumns(root, names), p.failure
}

// chooseFilesOf gives a scan its files, now that its conditions are known. It reports whether that failed.
func (p *planner) chooseFilesOf(node plan.Node) bool {
	if scan, ok := node.(*plan.Scan); ok && p.failure == nil {
		scan.Predicate = predicateOfAll(scan, scan.Conditions)
		p.fail(p.chooseFiles(scan))
	}
	return p.failure != nil
}

// simplified joins neighbouring projections, drops those that change nothing, and counts rows from footers.
func simplified(node plan.Node) plan.Node {
	for _, input := range plan.Inputs(node) {
		*input = simplified(*input)
	}
	switch n := node.(type) {
	case *plan.Project:
		return simplifiedProject(n)
	case *plan.Aggregate:
		scan, ok := n.Input.(*plan.Scan)
		if ok && scan.Read <= plan.ReadOptimized && len(scan.Conditions) == 0 && len(n.Keys) == 0 && len(n.Aggregates) == 1 && isCountOfRows(n.Aggregates[0]) {
			return &plan.CountRows{Scan: scan}
		}
	}
	return node
}

func isCountOfRows(a *expr.Aggregate) bool {
	return a.Name == "count" && a.Filter == nil && !slices.ContainsFunc(a.Args, func(arg *expr.Expr) bool { return arg.Value == nil || arg.Value.IsNull(0) })
}

func simplifiedProject(n *plan.Project) plan.Node {
	if below, ok := n.Input.(*plan.Project); ok && (areColumns(n.Exprs) || areColumns(below.Exprs)) {
		n.Input, n.Exprs = below.Input, convert(n.Exprs, func(e *expr.Expr) *expr.Expr { return substituted(e, below.Exprs) })
	}
	if !areColumns(n.Exprs) {
		return n
	}
	columns := convert(n.Exprs, func(e *expr.Expr) int { return e.Column })
	if join, ok := n.Input.(*plan.Join); ok {
		return join.Giving(pick(join.Outputs, columns))
	}
	if slices.Equal(columns, sequence(0, widthOf(n.Input))) {
		return n.Input
	}
	return n
}

func areColumns(exprs []*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return !e.IsColumn() })
}
