package planner

import (
	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

// hudiFunction plans a table function whose name begins with hudi_.
func (p *planner) hudiFunction(f *ast.TableFunction) (*relation, error) {
	return nil, unsupported(f, "the table function "+sqlerr.Excerpt(f.Name))
}
