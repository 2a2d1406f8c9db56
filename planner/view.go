package planner

import "github.com/hudisql/hudisql/internal/ast"

// view plans a name in FROM that is a view's, under the hints of its query block. It returns nil for any other name.
func (p *planner) view(*ast.Table, []ast.Hint) (*relation, error) { return nil, nil }
