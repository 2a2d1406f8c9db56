package expr

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// A Function is an entry of the registry.
type Function struct {
	Name, Usage, Help string

	least, most int // arguments; most is -1 for any number
	scalar      binder
	aggregate   func(env *Env, a *Aggregate) error // checks the arguments, and sets the type and the accumulator
}

// A binder checks a call's arguments and returns the call, or another expression that means the same.
type binder func(env *Env, args []*Expr) (*Expr, error)

var registry = map[string]*Function{}

// register adds a function under each of its names. A usage such as "substr|substring(s, from[, length])"
// also gives the number of arguments.
func register(usage, help string, f Function) {
	names, parameters, _ := strings.Cut(strings.TrimSuffix(usage, ")"), "(")
	required, _, _ := strings.Cut(parameters, "[")
	f.least = len(strings.Fields(strings.ReplaceAll(required, "…", "")))
	if f.most = len(strings.Fields(parameters)); strings.Contains(parameters, "…") {
		f.most = -1
	}
	aliases := strings.Split(names, "|")
	if strings.Trim(names, "|") == "" {
		aliases = []string{names}
	}
	for _, name := range aliases {
		entry := f
		entry.Name, entry.Usage, entry.Help = name, name+"("+parameters+")", help
		registry[name] = &entry
	}
}

func scalar(usage, help string, bind binder) { register(usage, help, Function{scalar: bind}) }

// operator adds what SQL spells with syntax of its own. Having no help, it is not listed.
func operator(usage string, bind binder) { scalar(usage, "", bind) }

// Functions lists the functions by name.
func Functions() []*Function {
	var functions []*Function
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		if registry[name].Help != "" {
			functions = append(functions, registry[name])
		}
	}
	return functions
}

func lookUp(name string, args int) (*Function, error) {
	f := registry[name]
	if f == nil {
		var names []string
		for _, f := range Functions() {
			names = append(names, f.Name)
		}
		return nil, sqlerr.New(sqlerr.UnknownFunction, "the function %s is unknown or not supported%s",
			sqlerr.Excerpt(name), sqlerr.Suggest(name, names, "SHOW FUNCTIONS lists those there are"))
	}
	if args < f.least || f.most >= 0 && args > f.most {
		return nil, sqlerr.New(sqlerr.UnknownFunction, "%s does not take %d arguments; write %s", name, args, f.Usage)
	}
	return f, nil
}

// errTypes is what a binder returns for arguments of the wrong types; Call adds the details.
var errTypes = sqlerr.New(sqlerr.TypeMismatch, "wrong types")

func explain(f *Function, args []*Expr, err error) error {
	if !errors.Is(err, errTypes) {
		return err
	}
	var given []string
	for _, arg := range args[:min(len(args), 10)] {
		given = append(given, arg.Type.String())
	}
	return sqlerr.New(sqlerr.TypeMismatch, "%s does not take (%s); add a CAST", strings.ToUpper(f.Name), strings.Join(given, ", "))
}

// Call returns a call of a scalar function or an operator, whose name is in lower case.
func (env *Env) Call(name string, args ...*Expr) (*Expr, error) {
	f, err := lookUp(name, len(args))
	if err != nil {
		return nil, err
	}
	if f.scalar == nil {
		return nil, sqlerr.New(sqlerr.Grouping, "the aggregate %s cannot stand here; filter on aggregates with HAVING, and nest them with a derived table", name)
	}
	e, err := f.scalar(env, slices.Clone(args))
	if err != nil {
		return nil, explain(f, args, err)
	}
	// BETWEEN and its like repeat an operand, so nesting them doubles the work at each level.
	const maxSize = 4_000_000
	if e = e.finish(name); e.size > maxSize {
		return nil, sqlerr.New(sqlerr.TooLarge, "an expression exceeds the limit of %d parts; compute some of it in a derived table", maxSize)
	}
	return e, nil
}

func call(t *types.Type, k kernel, args ...*Expr) *Expr { return &Expr{Type: t, Args: args, kernel: k} }

// typed binds a function with one signature. The last parameter stands for any further ones.
func typed(result *types.Type, k kernel, parameters ...*types.Type) binder {
	return func(env *Env, args []*Expr) (*Expr, error) {
		return call(result, k, args...), env.coerceEach(args, parameters...)
	}
}

// each makes a kernel from what it does for one row that is not NULL.
func each(row func(out *vector.Vector, in []*vector.Vector, i int) error) kernel {
	return func(out *vector.Vector, in []*vector.Vector) error {
		for i := range out.Len {
			if !out.IsNull(i) {
				if err := row(out, in, i); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// eachInt is each for a result held as an integer, and a function that cannot fail.
func eachInt(value func(in []*vector.Vector, i int) int64) kernel {
	return each(func(out *vector.Vector, in []*vector.Vector, i int) error {
		out.Ints[i] = value(in, i)
		return nil
	})
}

// maxText is the most that one function may build for one batch, so that a runaway is an error and not a crash.
const maxText = 1 << 30

var errTextSize = sqlerr.New(sqlerr.TooLarge, "a function built more than 1 GiB of text for one batch of rows")

// eachText is each for a result that is appended to dst.
func eachText(value func(dst []byte, in []*vector.Vector, i int) ([]byte, error)) kernel {
	return func(out *vector.Vector, in []*vector.Vector) (err error) {
		for i := range out.Len {
			start := len(out.Data)
			if !out.IsNull(i) {
				if out.Data, err = value(out.Data, in, i); err != nil {
					return err
				}
			}
			if out.Spans[i] = (vector.Span{Start: start, End: len(out.Data)}); len(out.Data) > maxText {
				return errTextSize
			}
		}
		return nil
	}
}
