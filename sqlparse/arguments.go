package sqlparse

import (
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
)

func (f *fragment) arguments(s *stream, call *ast.Call) {
	comma := func() { f.print(",", s.peek().at()) }
	switch {
	case s.done():
	case s.sees("*") && call.Name == "count":
		s.next()
	case call.Name == "extract" && s.peekAt(1).is("from"):
		f.value(textLiteral(s.peek().at(), s.next().text))
		s.next()
		comma()
		f.expression(s)
	case call.Name == "trim" && s.peek().is("both", "leading", "trailing") && len(s.tokens) > 1:
		call.Name = map[string]string{"both": "trim", "leading": "ltrim", "trailing": "rtrim"}[strings.ToLower(s.next().text)]
		if !s.sees("from") {
			f.expression(s)
			comma()
		}
		s.expect("from")
		f.expression(s)
	default:
		if len(s.tokens) > 1 && !s.peekAt(1).is(",", ".") {
			call.Distinct = s.acceptOne("distinct", "all") == "distinct"
		}
		for f.expressions(s); slices.Contains([]string{"trim", "substr", "substring"}, call.Name) && s.acceptOne("from", "for") != ""; {
			comma()
			f.expression(s)
		}
	}
}
