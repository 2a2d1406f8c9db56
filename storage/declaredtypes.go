package storage

import (
	"context"
	"slices"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/limits"
	"github.com/hudisql/hudisql/internal/types"
)

// Flink takes the unit of a timestamp from its own DDL and not from the files: milliseconds for up to three digits.
// Spark before Hudi 1.1 misreads milliseconds in logs. So only tables that are meant for Flink store them.
const (
	keyTimestampUnits = "hudisql.timestamp.units"
	flinkUnits        = "flink"
)

// declaredColumns returns the columns of a new table, and enters in its properties what their schema cannot hold.
func declaredColumns(d hudi.Definition, values map[string]string) (columns []types.Field, err error) {
	columns = d.Columns
	forFlink := d.Flink || values[keyConnector] != ""
	if d.Like != nil {
		like := d.Like.Config().Properties
		forFlink = forFlink || like[keyTimestampUnits] == flinkUnits
		if columns, err = limits.Restore(columns, like); err != nil {
			return nil, err
		}
	}
	if forFlink {
		values[keyTimestampUnits] = flinkUnits
		columns = inFlinkUnits(types.Struct(columns)).Fields
	}
	values[limits.Property] = limits.Encode(columns)
	return columns, nil
}

// inTableUnits returns changes whose new columns have Flink's units, if the table is meant for Flink.
func (t *table) inTableUnits(ctx context.Context, changes []types.Change) ([]types.Change, error) {
	if t.config.Properties[keyTimestampUnits] != flinkUnits {
		traces, err := t.findFlinkTraces(ctx)
		if err != nil || !traces.wrote {
			return changes, err
		}
	}
	changes = slices.Clone(changes)
	for i, c := range changes {
		if c.Action == types.AddColumn {
			changes[i].Type = inFlinkUnits(c.Type)
		}
	}
	return changes, nil
}

func inFlinkUnits(t *types.Type) *types.Type {
	const microsPerMilli = 1000
	stored := *t
	stored.Millis = t.Millis || t.Limit != nil && t.Limit.Micros >= microsPerMilli
	stored.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		stored.Fields[i].Type = inFlinkUnits(f.Type)
	}
	return &stored
}
