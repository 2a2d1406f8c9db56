package sqlparse

import "github.com/hudisql/hudisql/internal/ast"

func (s *stream) copyTo(at ast.At) ast.Node {
	s.unsupported("COPY")
	return &ast.Copy{At: at}
}
