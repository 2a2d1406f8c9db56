package planner

import (
	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/plan"
)

// importFiles plans read_parquet, read_csv or read_json.
func (p *planner) importFiles(f *ast.TableFunction) (plan.Node, error) {
	return nil, unsupported(f, f.Name)
}

func (p *planner) export(s *ast.Copy) (plan.Node, error) {
	return nil, unsupported(s, "COPY")
}
