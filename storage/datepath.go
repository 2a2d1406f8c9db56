package storage

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/calendar"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// A datePath derives a partition's folder from a time, as the timestamp key generator does.
type datePath struct {
	unit    time.Duration // of a number
	inputs  []calendar.Pattern
	output  calendar.Pattern
	in, out *time.Location
}

var timeUnits = map[string]time.Duration{
	"UNIX_TIMESTAMP": time.Second, "EPOCHMILLISECONDS": time.Millisecond, "EPOCHMICROSECONDS": time.Microsecond, "DATE_STRING": 0, "MIXED": time.Second,
	"SCALAR/": time.Second, "SCALAR/MICROSECONDS": time.Microsecond, "SCALAR/MILLISECONDS": time.Millisecond, "SCALAR/SECONDS": time.Second,
	"SCALAR/MINUTES": time.Minute, "SCALAR/HOURS": time.Hour, "SCALAR/DAYS": 24 * time.Hour,
}

func newDatePath(options hudi.Options) (d *datePath, err error) {
	option := func(name string) string { return options[hudi.TimeBased+name] }
	missing := func(name string) error {
		return sqlerr.New(sqlerr.WrongState, "its timestamp key generator has no valid %s%s; SET it to what the table's writers use", hudi.TimeBased, name)
	}
	kind := strings.ToUpper(option("timestamp.type"))
	if kind == "SCALAR" {
		kind += "/" + strings.ToUpper(option("timestamp.scalar.time.unit"))
	}
	unit, known := timeUnits[kind]
	switch d = (&datePath{unit: unit}); {
	case !known:
		return nil, missing("timestamp.type")
	case option("output.dateformat") == "":
		return nil, missing("output.dateformat")
	}
	if d.output, err = calendar.Compile(option("output.dateformat")); err != nil {
		return nil, err
	}
	zoned := unit != 0
	for format := range strings.SplitSeq(option("input.dateformat"), cmp.Or(option("input.dateformat.list.delimiter.regex"), ",")) {
		pattern, err := calendar.Compile(strings.TrimSpace(format))
		if err != nil {
			return nil, err
		}
		d.inputs, zoned = append(d.inputs, pattern), zoned || strings.Contains(format, "Z")
	}
	// Without a zone Java takes its own, which matters unless text without one is only respelt.
	in, out := cmp.Or(option("timezone"), option("input.timezone")), cmp.Or(option("timezone"), option("output.timezone"))
	if out == "" && in == "" && !zoned {
		out = "UTC"
	}
	if d.in, d.out = calendar.Zone(cmp.Or(in, out)), calendar.Zone(out); d.in == nil || d.out == nil {
		return nil, missing("timezone")
	}
	return d, nil
}

func (d *datePath) of(v *vector.Vector, row int) (string, error) {
	text := string(v.Format(nil, row, time.UTC))
	number, numberErr := strconv.ParseFloat(text, 64)
	var micros int64
	switch {
	case v.IsNull(row):
		micros = max(d.unit.Microseconds(), 1000) // Hudi takes NULL for the time 1
	case v.Type.IsTimestamp():
		micros = v.Ints[row]
	case v.Type.Kind == types.KindDate:
		micros = calendar.FromWall(v.Ints[row]*vector.MicrosPerDay, d.in)
	case numberErr == nil && d.unit != 0:
		micros = int64(number) * d.unit.Microseconds()
	default:
		parsed := false
		for i := 0; i < len(d.inputs) && !parsed; i++ {
			wall, zone, ok := d.inputs[i].Parse(text)
			micros, parsed = calendar.FromWall(wall, cmp.Or(zone, d.in)), ok
		}
		if !parsed {
			return "", sqlerr.New(sqlerr.BadCast, "%s does not match %sinput.dateformat", sqlerr.Excerpt(text), hudi.TimeBased)
		}
	}
	return string(d.output.Format(nil, time.UnixMicro(micros).In(d.out))), nil
}
