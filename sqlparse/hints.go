package sqlparse

import (
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
)

// hints takes any /*+ … */ that come next.
func (s *stream) hints() (hints []ast.Hint) {
	for s.peek().kind == hintToken {
		for in := s.inner(); !in.done(); in.accept(",") {
			hints = append(hints, in.hint())
		}
	}
	return hints
}

func (s *stream) hint() ast.Hint {
	t := s.peek()
	if !t.isName() && t.kind != stringToken {
		s.unexpected("a hint such as query_type(snapshot)")
	}
	hint := ast.Hint{At: t.at(), Name: strings.ToLower(s.next().text)}
	switch {
	case s.accept("="):
		// Without parentheses, a value ends at the first space.
		n := 1
		for n < len(s.tokens) && s.tokens[n].start == s.tokens[n-1].end && !s.tokens[n].is(",") {
			n++
		}
		hint.Args = []ast.Argument{{Value: s.hintValue(n)}}
	case s.seesParens():
		s.parenList(true, func(in *stream) {
			var arg ast.Argument
			if in.peekAt(1).is("=") {
				arg.Name = in.next().text
				in.next()
			}
			n := 0
			for n < len(in.tokens) && !in.tokens[n].is(",") {
				n++
			}
			arg.Value = in.hintValue(n)
			hint.Args = append(hint.Args, arg)
		})
	}
	return hint
}

// hintValue takes n tokens as a parameter, a quoted literal, or else the text that they spell.
func (s *stream) hintValue(n int) ast.Expr {
	if s.done() || n == 0 {
		s.unexpected("a value")
	}
	value := &stream{parser: s.parser, tokens: s.tokens[:n], end: s.end}
	s.tokens = s.tokens[n:]
	at := value.peek().at()
	if last := value.tokens[n-1]; last.kind == stringToken || last.kind == parameterToken || value.sees(":") {
		if literal := value.literal(); literal != nil {
			value.finish()
			return literal
		}
	}
	return textLiteral(at, value.rest())
}
