package main

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// lookUp gives the median time of the look-ups, each of another key, and the best of the whole query.
func lookUp(ctx context.Context, db *sql.DB, r request) (a answer, err error) {
	statement, err := db.PrepareContext(ctx, r.Query)
	if err != nil {
		return a, err
	}
	defer func() { _ = statement.Close() }()
	times := make([]float64, len(r.Keys))
	for i, key := range r.Keys {
		for j, part := range key {
			if number, ok := part.(float64); ok {
				key[j] = int64(number)
			}
		}
		if err := keepBest(&times[i], func() error { return a.collect(statement.QueryContext(ctx, key...)) }); err != nil {
			return a, err
		}
	}
	slices.Sort(times)
	a.Ours = times[len(times)/2]
	found := len(a.Rows)
	for i := 0; i < r.Runs && err == nil; i++ {
		a.Rows = a.Rows[:found]
		err = keepBest(&a.Theirs, func() error { return a.collect(db.QueryContext(ctx, r.Whole)) })
	}
	return a, err
}

// collect adds the rows of a query, with dates as text.
func (a *answer) collect(rows *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	all, err := allValues(rows)
	for _, row := range all {
		for i, value := range row {
			if date, ok := value.(time.Time); ok {
				row[i] = date.Format(time.DateOnly)
			}
		}
	}
	a.Rows = append(a.Rows, all...)
	return err
}
