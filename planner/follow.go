package planner

import "github.com/hudisql/hudisql/internal/plan"

// followed returns the plan of a query that follows a table, or nil for any other.
func (p *planner) followed(plan.Node) (plan.Node, error) { return nil, nil }
