package expr

import (
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/client"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
)

func init() {
	operator("collate(s, name)", func(env *Env, args []*Expr) (*Expr, error) {
		name := strings.ToLower(constantText(args[1]))
		charset, _, _ := strings.Cut(name, "_")
		text, err := env.Cast(args[0], types.String)
		switch {
		case err != nil:
			return nil, err
		case name == "binary" || client.IsUTF8(charset) && strings.HasSuffix(name, "_bin"):
			return text.collated(types.NamedByBytes), nil
		case client.IsUTF8(charset) && strings.HasSuffix(name, "_ci"):
			return text.collated(types.NamedCaseless), nil
		}
		return nil, sqlerr.New(sqlerr.Unsupported, "the collation %s is not supported; SHOW COLLATION lists those there are", sqlerr.Excerpt(name))
	})
}

func (e *Expr) collated(c types.Collation) *Expr {
	changed := *e
	changed.Type = types.Collated(c)
	return &changed
}

// The functions that compare their strings, and give none of them back.
var comparisons = strings.Fields("= <> < <= > >= <=> equal_null in between like locate instr position find_in_set field strcmp contains startswith endswith")

// CallCollated is Call for what a statement spells out: it heeds the collations of the arguments, and passes them on to a string.
// The calls that a plan makes for itself, as to match a subquery's rows with their keys, go by bytes.
func (env *Env) CallCollated(name string, args ...*Expr) (*Expr, error) {
	collation := types.ByBytes
	for _, arg := range args {
		collation = max(collation, arg.Type.Collation)
	}
	switch {
	case collation == types.ByBytes || name == "collate":
		return env.Call(name, args...)
	case !collation.IgnoresCase():
	case name == "nullif" && len(args) == 2:
		equal, err := env.CallCollated("=", args...)
		if err != nil {
			return nil, err
		}
		return env.CallCollated("if", equal, Null(types.Null), args[0])
	case slices.Contains(comparisons, name):
		args = slices.Clone(args)
		for i, arg := range args {
			args[i] = env.Folded(arg)
		}
	}
	e, err := env.Call(name, args...)
	if err == nil && e.Type.Kind == types.KindString {
		e = e.collated(collation)
	}
	return e, err
}

// Folded returns a string in the one case in which it compares, and any other value as it is.
func (env *Env) Folded(e *Expr) *Expr {
	if e.Type.Kind != types.KindString {
		return e
	}
	lower, err := env.Call("lower", e)
	if err != nil {
		return e // too large for any call, which the next one reports
	}
	return lower
}
