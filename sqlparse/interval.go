package sqlparse

import (
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
)

func isUnit(t token) bool {
	return t.kind == wordToken && slices.Contains(
		[]string{"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"},
		strings.TrimSuffix(strings.ToLower(t.text), "s"))
}

// seesInterval tells the keyword from a column of that name.
func (s *stream) seesInterval() bool {
	count := s.peekAt(1)
	return count.kind == stringToken || count.kind == numberToken || isUnit(s.peekAt(2)) || count.is("-", ":") && isUnit(s.peekAt(3))
}

// interval takes INTERVAL 1 DAY 2 HOURS, INTERVAL '1' DAY (3) or INTERVAL '1 day'.
func (s *stream) interval() (sum ast.Expr) {
	at := s.next().at()
	add := func(count ast.Expr, unit string) {
		var part ast.Expr = &ast.Interval{At: at, Count: count, Unit: unit}
		if sum != nil {
			part = &ast.Call{At: at, Name: "+", Args: []ast.Expr{sum, part}}
		}
		sum = part
	}
	const maxUnits = 10
	if s.peek().kind == stringToken && !isUnit(s.peekAt(1)) {
		words := strings.Fields(s.peek().text)
		if len(words) == 0 || len(words)%2 != 0 || len(words) > 2*maxUnits {
			s.unexpected("an interval such as '90 days'")
		}
		for pair := range slices.Chunk(words, 2) {
			add(textLiteral(at, pair[0]), pair[1])
		}
		s.next()
		return sum
	}
	for units := 0; units == 0 || units < maxUnits && s.peek().kind == numberToken && isUnit(s.peekAt(1)); units++ {
		count := s.literal()
		if count == nil && s.seesParens() {
			in := s.inner()
			count = in.expression()
			in.finish()
		} else if count == nil {
			count = s.name()
		}
		if !isUnit(s.peek()) {
			s.unexpected("a unit such as DAY")
		}
		if add(count, s.next().text); s.seesParens() {
			s.sizes(1)
		}
		if s.sees("to") {
			s.unsupported("an interval of the form DAY TO SECOND")
		}
	}
	return sum
}
