package sqlparse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
)

// The type that each suffix gives a number. A decimal gets its size from its digits.
var numberSuffixes = map[string]*types.Type{
	"": nil, "Y": types.TinyInt, "S": types.SmallInt, "L": types.BigInt, "F": types.Float, "D": types.Double, "BD": types.Decimal(0, 0),
}

var typedLiterals = map[string]*types.Type{
	"date": types.Date, "timestamp": types.Timestamp, "timestamp_ltz": types.Timestamp, "timestamp_ntz": types.TimestampNTZ,
	"decimal": types.Decimal(0, 0),
}

func textLiteral(at ast.At, text string) *ast.Literal {
	return &ast.Literal{At: at, Type: types.String, Text: text}
}

func (f *fragment) operand(s *stream) {
	t, after := s.peek(), s.peekAt(1)
	if value := s.literal(); value != nil {
		f.value(value)
		return
	}
	switch {
	case s.seesQuery():
		f.value(&ast.Subquery{At: t.at(), Query: s.inner().wholeQuery()})
	case t.kind == parensToken:
		in := s.inner()
		f.print("(", t.at())
		if f.expression(in); in.sees(",") {
			in.unsupported("a row of several values in parentheses")
		}
		in.finish()
		f.print(")", ast.At(t.end))
	case s.accept("case"):
		f.caseExpression(s, t.at())
	case t.is("interval") && s.seesInterval():
		f.value(s.interval())
	case t.is("@"):
		s.unsupported("a variable")
	case !t.isName() || t.is("select", "from", "where", "having", "and", "or", "as", "on", "when", "then", "else", "union", "join", "distinct") ||
		t.is("group", "order") && after.is("by"):
		s.unexpected("an expression")
	case t.kind == wordToken && after.kind == parensToken:
		f.call(s)
	default:
		f.value(s.name())
	}
}

// literal takes a literal or a parameter, or returns nil.
func (s *stream) literal() ast.Expr {
	t, after := s.peek(), s.peekAt(1)
	switch {
	case t.kind == stringToken:
		return textLiteral(t.at(), s.string())
	case t.kind == binaryToken:
		return &ast.Literal{At: t.at(), Type: types.Binary, Text: s.next().text}
	case t.kind == numberToken || t.is("-") && after.kind == numberToken:
		text := s.acceptOne("-") + s.next().text
		digits := strings.TrimRight(text, "YSLFDByslfdb")
		return &ast.Literal{At: t.at(), Type: numberSuffixes[strings.ToUpper(text[len(digits):])], Text: digits}
	case s.accept("null"):
		return &ast.Literal{At: t.at(), Type: types.Null}
	case t.is("true", "false"):
		return &ast.Literal{At: t.at(), Type: types.Boolean, Text: s.next().text}
	case t.kind == wordToken && after.kind == stringToken && typedLiterals[strings.ToLower(t.text)] != nil:
		return &ast.Literal{At: t.at(), Type: typedLiterals[strings.ToLower(s.next().text)], Text: s.string()}
	}
	return s.parameter()
}

func (s *stream) parameter() ast.Expr {
	t, after := s.peek(), s.peekAt(1)
	if t.is(":") && after.kind == wordToken && after.start == t.end {
		s.next()
		if name := s.next().text; !slices.Contains(s.parsed.Names, name) {
			s.parsed.Names = append(s.parsed.Names, name)
		}
		return &ast.Parameter{At: t.at(), Name: after.text}
	}
	if t.kind != parameterToken {
		return nil
	}
	ordinal, err := strconv.Atoi(t.text)
	if err != nil || ordinal < 1 || ordinal > maxTokens {
		s.unexpected("a parameter from $1 up")
	}
	s.anonymous, s.numbered = s.anonymous || s.text[t.start] == '?', s.numbered || s.text[t.start] == '$'
	if s.anonymous && s.numbered {
		fail(int(t.start), sqlerr.Syntax, "a statement cannot mix ? and $n parameters; use one kind")
	}
	s.next()
	s.parsed.Ordinals = max(s.parsed.Ordinals, ordinal)
	return &ast.Parameter{At: t.at(), Ordinal: ordinal}
}

func (f *fragment) caseExpression(s *stream, at ast.At) {
	if f.print("CASE", at); !s.sees("when") {
		f.expression(s)
	}
	part := func(keyword string) {
		f.print(keyword, s.peek().at())
		s.expect(keyword)
		f.expression(s)
	}
	for first := true; first || s.sees("when"); first = false {
		part("when")
		part("then")
	}
	if s.sees("else") {
		part("else")
	}
	f.print("END", s.peek().at())
	s.expect("end")
}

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
