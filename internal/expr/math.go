package expr

import (
	"math"
	"strconv"
	"time"

	"github.com/hudisql/hudisql/internal/decimal"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

func init() {
	scalar("negative(x)", "-x.", signed(func(bool) bool { return true }))
	scalar("abs(x)", "The magnitude of x.", signed(func(negative bool) bool { return negative }))
	scalar("positive(x)", "x, as a number.", func(env *Env, args []*Expr) (*Expr, error) { return env.numeric(args[0]) })
	scalar("round(x[, digits])", "x rounded half away from zero.", bindRound)
	scalar("floor(x)", "The greatest whole number not above x.", whole(-1, math.Floor))
	scalar("ceil|ceiling(x)", "The least whole number not below x.", whole(1, math.Ceil))
	scalar("sqrt(x)", "The square root of x.", ofDouble(math.Sqrt, false))
	scalar("exp(x)", "e to the power of x.", ofDouble(math.Exp, false))
	scalar("ln(x)", "The natural logarithm of x; NULL unless x is positive.", ofDouble(math.Log, true))
	scalar("log10(x)", "The logarithm of x to base 10; NULL unless x is positive.", ofDouble(log10, true))
	scalar("log2(x)", "The logarithm of x to base 2; NULL unless x is positive.", ofDouble(math.Log2, true))
	scalar("pow|power(x, y)", "x to the power of y.", typed(types.Double, each(func(out *vector.Vector, in []*vector.Vector, i int) error {
		out.Floats[i] = math.Pow(in[0].Floats[i], in[1].Floats[i])
		return nil
	}), types.Double))
	scalar("isnan(x)", "Whether x is NaN.", func(env *Env, args []*Expr) (*Expr, error) {
		return env.Call("<=>", args[0], Constant(vector.OfFloat(types.Double, math.NaN())))
	})
}

// log10 is exact for powers of ten, which the library's is not.
func log10(x float64) float64 {
	result := math.Log10(x)
	if nearest := math.Round(result); math.Pow10(int(nearest)) == x {
		return nearest
	}
	return result
}

func ofDouble(f func(float64) float64, positiveOnly bool) binder {
	return typed(types.Double, each(func(out *vector.Vector, in []*vector.Vector, i int) error {
		if out.Floats[i] = f(in[0].Floats[i]); positiveOnly && in[0].Floats[i] <= 0 {
			out.SetNull(i)
		}
		return nil
	}), types.Double)
}

// checked is each for a function of one number whose result may not fit.
func checked(set conversion) kernel {
	return each(func(out *vector.Vector, in []*vector.Vector, i int) error {
		if !set(out, in[0], i) {
			return sqlerr.New(sqlerr.OutOfRange, "overflow: the result for %s does not fit %s; cast to a wider type", in[0].Format(nil, i, time.UTC), out.Type)
		}
		return nil
	})
}

// signed binds a function that flips the sign of some values.
func signed(flips func(negative bool) bool) binder {
	return func(env *Env, args []*Expr) (_ *Expr, err error) {
		x := args[0]
		if !x.Type.IsInterval() {
			if x, err = env.numeric(x); err != nil {
				return nil, err
			}
		}
		return call(x.Type, checked(func(out, in *vector.Vector, i int) bool {
			if in.Layout == vector.Floats {
				if out.Floats[i] = in.Floats[i]; flips(math.Signbit(in.Floats[i])) {
					out.Floats[i] = -in.Floats[i]
				}
				return true
			}
			value := in.Decimal(i)
			if flips(value.Hi < 0) {
				value = value.Neg()
			}
			return setExact(out, i, value, in.Type.Scale)
		}), x), nil
	}
}

func bindRound(env *Env, args []*Expr) (_ *Expr, err error) {
	if args[0], err = env.numeric(args[0]); err != nil {
		return nil, err
	}
	t, digits := args[0].Type, 0
	if len(args) > 1 {
		if args[1].Value == nil || !args[1].Type.IsInteger() {
			return nil, sqlerr.New(sqlerr.TypeMismatch, "round takes its digits as an integer constant")
		}
		digits = int(min(max(args[1].Value.Ints[0], -400), 400))
	}
	if t.Kind == types.KindDecimal {
		scale := max(min(t.Scale, digits), 0)
		t = types.Decimal(min(max(t.Precision-t.Scale+1+scale, 1-digits), types.MaxPrecision), scale)
	}
	return call(t, checked(func(out, in *vector.Vector, i int) bool {
		if in.Layout == vector.Ints {
			kept := min(digits, in.Type.Scale)
			value, ok := in.Decimal(i).Rescale(kept - in.Type.Scale)
			if kept < 0 && ok {
				value, ok = value.Rescale(-kept)
			}
			return ok && setExact(out, i, value, max(kept, 0))
		}
		// Spark rounds the shortest decimal text of a float. What has no digits left to round stays.
		f := in.Floats[i]
		if rounded, ok := decimal.ParseAt(string(in.Format(nil, i, nil)), digits); ok {
			f, _ = strconv.ParseFloat(string(rounded.AppendText(nil, 0))+"e"+strconv.Itoa(-digits), 64)
		}
		return setFloat(out, i, f)
	}), args...), nil
}

func whole(direction int64, ofFloat func(float64) float64) binder {
	return func(env *Env, args []*Expr) (*Expr, error) {
		x, err := env.numeric(args[0])
		if err != nil {
			return nil, err
		}
		t := types.BigInt
		if x.Type.Kind == types.KindDecimal {
			t = types.Decimal(x.Type.Precision-x.Type.Scale+min(x.Type.Scale, 1), 0)
		}
		return call(t, checked(func(out, in *vector.Vector, i int) bool {
			if in.Layout == vector.Floats {
				return setFloat(out, i, ofFloat(in.Floats[i]))
			}
			value := in.Decimal(i).Truncate(in.Type.Scale)
			if back, _ := value.Rescale(in.Type.Scale); int64(in.Decimal(i).Cmp(back)) == direction {
				value, _ = value.Add(decimal.Of(direction))
			}
			return setExact(out, i, value, 0)
		}), x), nil
	}
}
