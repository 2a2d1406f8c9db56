package planner

import (
	"fmt"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/types"
)

func (p *planner) write(statement ast.Node) (plan.Node, error) {
	return nil, unsupported(statement, "writing")
}

// assign casts a value for storing in a column.
func (p *planner) assign(e *expr.Expr, column types.Field) (*expr.Expr, error) {
	e, err := p.env.Assign(e, column.Type)
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", column.Name, err)
	}
	return e, nil
}
