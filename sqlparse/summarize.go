package sqlparse

import (
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
)

func (s *stream) summarize(at ast.At) ast.Node {
	if s.peek().is("select", "with", "values") || s.seesParens() {
		return &ast.Summarize{At: at, Query: s.query()}
	}
	if len(s.tokens) > 1 && s.peekAt(1).isName() {
		s.accept("table")
	}
	all := &ast.Select{At: at, Items: []ast.Item{{Expr: &ast.Star{At: at}}}}
	if t := s.peek(); t.kind == wordToken && s.peekAt(1).kind == parensToken {
		all.From = &ast.TableFunction{At: t.at(), Name: strings.ToLower(s.next().text), Args: s.namedArguments()}
	} else {
		all.From = s.table(true)
	}
	return &ast.Summarize{At: at, Query: &ast.Query{At: at, Body: all}}
}
