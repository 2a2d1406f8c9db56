package main

import (
	"context"
	"database/sql"
	"runtime/debug"
)

// boundHeap has Go's collector keep the process near its memory_limit, which counts what statements hold and not their garbage.
// The driver leaves that to its host, since the setting is the whole process's.
func boundHeap(ctx context.Context, db *sql.DB) error {
	const fixed = 32 << 20 // the runtime, and the buffers of scans
	var name string
	var limit int64
	if err := db.QueryRowContext(ctx, "SET memory_limit").Scan(&name, &limit); err != nil {
		return err
	}
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), limit+fixed))
	return nil
}
