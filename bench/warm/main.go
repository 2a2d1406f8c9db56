// Command warm takes the measurements that need a running program with an open sql.DB, for bench/run.
// It reads a request from standard input and writes the answer to standard output, both as JSON.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log"
	"os"
	"time"

	_ "github.com/hudisql/hudisql/driver"
)

// A request with Keys is for look-ups, and any other for scanning the rows of Query.
type request struct {
	DSN, Query string
	Runs       int
	Keys       [][]any // the arguments of each look-up
	Whole      string  // the query that look-ups are held against
}

// An answer has two times in seconds, and rows for the caller to check.
type answer struct {
	Ours, Theirs float64
	Rows         [][]any
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	var r request
	if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
		return err
	}
	db, err := sql.Open("hudi", r.DSN)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	measure := scanRows
	if r.Keys != nil {
		measure = lookUp
	}
	a, err := measure(ctx, db, r)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(a)
}

// keepBest lowers best, which begins at zero, to the seconds that some work takes.
func keepBest(best *float64, work func() error) error {
	began := time.Now()
	err := work()
	if seconds := time.Since(began).Seconds(); *best == 0 || seconds < *best {
		*best = seconds
	}
	return err
}

func allValues(rows *sql.Rows) (all [][]any, err error) {
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		row, into := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		all, err = append(all, row), rows.Scan(into...)
	}
	return all, errors.Join(err, rows.Err())
}
