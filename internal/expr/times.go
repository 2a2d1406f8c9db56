package expr

import (
	"cmp"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/calendar"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

var dateParts = map[string]func(time.Time) int{
	"year":       time.Time.Year,
	"quarter":    func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"month":      func(t time.Time) int { return int(t.Month()) },
	"weekofyear": func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"day":        time.Time.Day,
	"dayofmonth": time.Time.Day,
	"dayofweek":  func(t time.Time) int { return int(t.Weekday()) + 1 },
	"dayofyear":  time.Time.YearDay,
	"hour":       time.Time.Hour,
	"minute":     time.Time.Minute,
	"second":     time.Time.Second,
}

var unitAliases = map[string]string{
	"yyyy": "year", "yy": "year", "mm": "month", "mon": "month", "dd": "day", "dow": "dayofweek", "doy": "dayofyear",
}

func init() {
	for name, part := range dateParts {
		scalar(name+"(t)", "That part of a date or timestamp, as an INT.", onClock(types.Int, func(out *vector.Vector, i int, t time.Time) {
			out.Ints[i] = int64(part(t))
		}))
	}
	scalar("date_part|extract(unit, t)", "A part of a date or timestamp; also EXTRACT(unit FROM t).", bindDatePart)
	scalar("date_trunc(unit, t)", "A timestamp cut down to the year, quarter, month, week, day, hour, minute or second.", bindDateTrunc)
	scalar("current_timestamp|now()", "When the statement began.", func(env *Env, _ []*Expr) (*Expr, error) { return env.now(), nil })
	scalar("last_position()", "The position of this session's last commit, or NULL.", func(env *Env, _ []*Expr) (*Expr, error) {
		return env.Call("nullif", Text(env.LastPosition), Text(""))
	})
	scalar("current_date()", "The day on which the statement began.", func(env *Env, _ []*Expr) (*Expr, error) { return env.Cast(env.now(), types.Date) })
	scalar("date_add(date, days)", "The date so many days later.", shiftedDate("+", types.Days))
	scalar("date_sub(date, days)", "The date so many days earlier.", shiftedDate("-", types.Days))
	scalar("add_months(date, months)", "The date so many months later, or the last of that month.", shiftedDate("+", types.Months))
	scalar("datediff(end, start)", "The days from start to end.", typed(types.Int, exactKernel("-"), types.Date))
	scalar("to_date|date(s[, format])", "s as a DATE.", parsed(types.Date))
	scalar("to_timestamp|timestamp(s[, format])", "s as a TIMESTAMP.", parsed(types.Timestamp))
	scalar("date_format(t, format)", "A date or timestamp as text, by a Java pattern or, if it holds %, MySQL's.", bindDateFormat)
}

func (env *Env) now() *Expr { return Constant(vector.OfInt(types.Timestamp, env.Now.UnixMicro())) }

// temporal makes a TIMESTAMP of a STRING or NULL argument.
func (env *Env) temporal(args []*Expr) error {
	if args[0].Type.IsTemporal() {
		return nil
	}
	return env.coerceEach(args[:1], types.Timestamp)
}

// onClock binds a function of what the session's clock shows at its first argument.
func onClock(result *types.Type, set func(out *vector.Vector, i int, clock time.Time)) binder {
	return func(env *Env, args []*Expr) (*Expr, error) {
		return call(result, each(func(out *vector.Vector, in []*vector.Vector, i int) error {
			set(out, i, in[0].Time(i, env.Zone))
			return nil
		}), args...), env.temporal(args)
	}
}

func unitOf(e *Expr) string {
	unit := strings.TrimSuffix(strings.ToLower(constantText(e)), "s")
	return cmp.Or(unitAliases[unit], unit)
}

func errUnit(e *Expr) error {
	return sqlerr.New(sqlerr.BadValue, "the unit %s is not supported; use a constant such as 'year', 'month', 'week', 'day' or 'hour'", e)
}

func bindDatePart(env *Env, args []*Expr) (*Expr, error) {
	switch unit := unitOf(args[0]); {
	case unit == "second":
		return onClock(types.Decimal(8, 6), func(out *vector.Vector, i int, t time.Time) {
			out.Ints[i] = int64(t.Second()*1e6 + t.Nanosecond()/1e3)
		})(env, []*Expr{args[1], args[0]})
	case unit == "week":
		return env.Call("weekofyear", args[1])
	case dateParts[unit] != nil:
		return env.Call(unit, args[1])
	}
	return nil, errUnit(args[0])
}

func bindDateTrunc(env *Env, args []*Expr) (*Expr, error) {
	unit := unitOf(args[0])
	if _, ok := calendar.Truncate(0, unit); !ok {
		return nil, errUnit(args[0])
	}
	withinDay := unit == "hour" || unit == "minute" || unit == "second"
	return call(types.Timestamp, eachInt(func(in []*vector.Vector, i int) int64 {
		wall := wallClock(in[1], i, env.Zone)
		start, _ := calendar.Truncate(wall, unit)
		if in[1].Type.Kind == types.KindTimestamp && withinDay {
			return in[1].Ints[i] - (wall - start) // stays on its side of a change of the clocks
		}
		return calendar.FromWall(start, env.Zone)
	}), args...), env.temporal(args[1:])
}

func shiftedDate(op string, unit *types.Type) binder {
	return func(env *Env, args []*Expr) (*Expr, error) {
		if args[1].Type.IsInterval() {
			return env.Call(op, args...)
		}
		if err := env.coerceEach(args, types.Date, types.Int); err != nil {
			return nil, err
		}
		return env.Call(op, args[0], call(unit, retype, args[1]).finish("cast"))
	}
}

func parsed(t *types.Type) binder {
	return func(env *Env, args []*Expr) (*Expr, error) {
		if len(args) == 1 || args[0].Type.IsTemporal() {
			return env.Cast(args[0], t)
		}
		pattern, err := constantPattern(args[1])
		if err != nil {
			return nil, err
		}
		return typed(t, each(func(out *vector.Vector, in []*vector.Vector, i int) error {
			if wall, zone, ok := pattern.Parse(in[0].Text(i)); !ok || !setWall(out, i, wall, cmp.Or(zone, env.Zone)) {
				return sqlerr.New(sqlerr.BadCast, "cannot convert %s to %s by the format %s", sqlerr.Excerpt(in[0].Text(i)), t, args[1])
			}
			return nil
		}), types.String)(env, args)
	}
}

func constantPattern(e *Expr) (calendar.Pattern, error) {
	if constantText(e) == "" {
		return nil, sqlerr.New(sqlerr.Unsupported, "a date format that is not a constant string is not supported")
	}
	return calendar.Compile(constantText(e))
}

func bindDateFormat(env *Env, args []*Expr) (*Expr, error) {
	pattern, err := constantPattern(args[1])
	if err != nil {
		return nil, err
	}
	return typed(types.String, eachText(func(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
		return pattern.Format(dst, in[0].Time(i, env.Zone)), nil
	}), types.Timestamp, types.String)(env, args)
}

// Interval returns so many of a unit such as "day" or "months".
func (env *Env) Interval(count *Expr, unit string) (*Expr, error) {
	sizes := map[string]struct {
		t *types.Type
		n int64
	}{
		"year": {types.Months, 12}, "quarter": {types.Months, 3}, "month": {types.Months, 1}, "week": {types.Days, 7}, "day": {types.Days, 1},
		"hour": {types.Micros, 3600e6}, "minute": {types.Micros, 60e6}, "second": {types.Micros, 1e6},
		"millisecond": {types.Micros, 1e3}, "microsecond": {types.Micros, 1},
	}
	size, ok := sizes[unitOf(Text(unit))]
	if !ok {
		return nil, errUnit(Text(unit))
	}
	if value := Number(strings.TrimSpace(constantText(count))); value != nil {
		count = Constant(value)
	}
	if count.Type.Scale > 0 && size.t != types.Micros {
		return nil, sqlerr.New(sqlerr.BadValue, "an interval takes a whole number of %s", unit)
	}
	return env.Call("*", Constant(vector.OfInt(size.t, size.n)), count)
}

// timeArithmetic binds the operators on dates, timestamps and intervals.
func (env *Env) timeArithmetic(op string, a, b *Expr) (*Expr, error) {
	if op == "+" && (b.Type.IsTemporal() || b.Type.Kind == types.KindString) || op == "*" && b.Type.IsInterval() {
		a, b = b, a
	}
	args, additive := []*Expr{a, b}, op == "+" || op == "-"
	switch {
	case a.Type.Kind == types.KindNull || b.Type.Kind == types.KindNull:
		return Null(Common(a.Type, b.Type)), nil
	case op == "*" && a.Type.IsInterval() && isExact(b.Type):
		return call(a.Type, exactKernel(op), args...), nil
	case additive && a.Type.IsInterval() && b.Type.IsInterval():
		t, err := env.Unify(args)
		return call(t, exactKernel(op), args...), err
	case additive && a.Type.Kind == types.KindDate && (b.Type.IsInteger() || b.Type.Kind == types.KindDays):
		return call(types.Date, exactKernel(op), args...), nil
	case op == "-" && a.Type.Kind == types.KindDate && b.Type.Kind == types.KindDate:
		return call(types.Days, exactKernel(op), args...), nil
	case op == "-" && a.Type.IsTemporal() && b.Type.IsTemporal():
		return call(types.Micros, exactKernel(op), args...), env.coerceEach(args, types.TimestampNTZ)
	case !additive || !b.Type.IsInterval():
		return nil, errTypes
	}
	if a.Type.Kind == types.KindString || a.Type.Kind == types.KindDate && b.Type.Kind == types.KindMicros {
		args[0], _ = env.Cast(a, types.Timestamp)
	}
	if !args[0].Type.IsTemporal() {
		return nil, errTypes
	}
	sign := map[string]int64{"+": 1, "-": -1}[op]
	return call(args[0].Type, each(func(out *vector.Vector, in []*vector.Vector, i int) error {
		if !shift(out, in[0], i, sign*in[1].Ints[i], in[1].Type.Kind, env.Zone) {
			return sqlerr.New(sqlerr.OutOfRange, "overflow: %s %s %s is out of range", in[0].Format(nil, i, env.Zone), op, in[1].Format(nil, i, nil))
		}
		return nil
	}), args...), nil
}

// shift moves a time by whole months and days on the clock, and by the rest on the time line.
func shift(out, in *vector.Vector, i int, by int64, unit types.Kind, zone *time.Location) bool {
	const maxYears = 250_000 // what microseconds can count
	var months, days, micros int64
	switch unit {
	case types.KindMonths:
		months = by
	case types.KindDays:
		days = by
	default:
		days, micros = by/vector.MicrosPerDay, by%vector.MicrosPerDay
	}
	if out.Ints[i] = in.Ints[i]; months != 0 || days != 0 {
		t := calendar.AddMonths(time.UnixMicro(wallClock(in, i, zone)).UTC(), int(months)).AddDate(0, 0, int(days))
		if t.Year() > maxYears || t.Year() < -maxYears || !setWall(out, i, t.UnixMicro(), zone) {
			return false
		}
	}
	out.Ints[i] += micros
	return true
}
