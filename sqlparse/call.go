package sqlparse

import (
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
)

// call prints every function alike, so that none of MySQL's special forms applies.
func (f *fragment) call(s *stream) {
	t := s.next()
	call, in := &ast.Call{At: t.at(), Name: strings.ToLower(t.text)}, s
	index := len(f.marks)
	f.print(f.add(mark{})+"(", t.at())
	build := func(args []ast.Expr) ast.Expr {
		call.Args = args
		return call
	}
	if call.Name == "exists" && s.seesQuery() {
		f.operand(s)
	} else if in = s.inner(); call.Name == "cast" || call.Name == "try_cast" {
		f.expression(in)
		in.expect("as")
		build = castTo(in, t.at(), call.Name == "try_cast")
		in.finish()
	} else {
		f.arguments(in, call)
		in.refuse("ignore nulls", "respect nulls", "order by")
		in.finish()
	}
	f.marks[index].call = build
	f.print(")", ast.At(s.consumed))
	if s.sees("filter") && s.peekAt(1).kind == parensToken {
		s.next()
		in := s.inner()
		in.expect("where")
		call.Filter = in.expression()
		in.finish()
	}
	if s.refuse("within group", "ignore nulls", "respect nulls"); s.sees("over") && (s.peekAt(1).kind == parensToken || s.peekAt(1).isName() && !s.peekAt(1).is("from")) {
		s.unsupported("a window function (OVER)")
	}
}
