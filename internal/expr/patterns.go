package expr

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// A matcher is a compiled pattern. Goroutines may share it.
type matcher func(string) bool

func init() {
	operator("like(s, pattern[, escape])", func(env *Env, args []*Expr) (*Expr, error) {
		escape := `\`
		if len(args) > 2 {
			if escape = constantText(args[2]); utf8.RuneCountInString(escape) != 1 {
				return nil, sqlerr.New(sqlerr.BadValue, "ESCAPE takes a string of one character")
			}
		}
		return matching(func(pattern string) (matcher, error) { return compileLike(pattern, escape) })(env, args)
	})
	operator("ilike(s, pattern[, escape])", func(env *Env, args []*Expr) (_ *Expr, err error) {
		for i, arg := range args {
			if args[i], err = env.Call("lower", arg); err != nil {
				return nil, err
			}
		}
		return env.Call("like", args...)
	})
	scalar("rlike|regexp_like(s, pattern)", "Whether a regular expression, in RE2's syntax, matches part of s.", matching(compileRegexp))
}

func constantText(e *Expr) string {
	if e.Value == nil || e.Type.Kind != types.KindString {
		return ""
	}
	return e.Value.Text(0)
}

func matching(compile func(pattern string) (matcher, error)) binder {
	return func(env *Env, args []*Expr) (*Expr, error) {
		first := constantText(args[1])
		compiled, err := compile(first)
		if err != nil {
			return nil, err
		}
		return typed(types.Boolean, func(out *vector.Vector, in []*vector.Vector) (err error) {
			pattern, matches := first, compiled
			for i := range out.Len {
				if out.IsNull(i) {
					continue
				}
				if in[1].Text(i) != pattern {
					pattern = in[1].Text(i)
					if matches, err = compile(pattern); err != nil {
						return err
					}
				}
				out.Ints[i] = vector.Bit(matches(in[0].Text(i)))
			}
			return nil
		}, types.String)(env, args)
	}
}

func compileRegexp(pattern string) (matcher, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, sqlerr.New(sqlerr.BadValue, "the pattern %s is not in RE2's syntax, which has no look-around or back-references, or is too long", sqlerr.Excerpt(pattern))
	}
	return compiled.MatchString, nil
}

// compileLike searches for the pieces between the % signs. Only a pattern with _ needs a regular expression.
func compileLike(pattern, escape string) (matcher, error) {
	var piece, expression strings.Builder
	var pieces []string
	escaped, hasAny := false, false
	for _, r := range pattern {
		switch c := string(r); {
		case escaped && c != "%" && c != "_" && c != escape:
			return nil, sqlerr.New(sqlerr.BadValue, "in the LIKE pattern %s, %s may precede only %%, _ or itself", sqlerr.Excerpt(pattern), escape)
		case !escaped && c == escape:
			escaped = true
		case !escaped && c == "%":
			pieces = append(pieces, piece.String())
			piece.Reset()
			expression.WriteString(".*")
		case !escaped && c == "_":
			hasAny = true
			expression.WriteString(".")
		default:
			escaped = false
			piece.WriteString(c)
			expression.WriteString(regexp.QuoteMeta(c))
		}
	}
	if escaped {
		return nil, sqlerr.New(sqlerr.BadValue, "the LIKE pattern %s ends in its escape character; double it", sqlerr.Excerpt(pattern))
	}
	if hasAny {
		return compileRegexp(`(?s)^` + expression.String() + `$`)
	}
	last := piece.String()
	return func(s string) bool {
		if len(pieces) == 0 {
			return s == last
		}
		s, found := strings.CutPrefix(s, pieces[0])
		for i := 1; found && i < len(pieces); i++ {
			_, s, found = strings.Cut(s, pieces[i])
		}
		return found && strings.HasSuffix(s, last)
	}, nil
}
