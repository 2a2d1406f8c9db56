package bench

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/hudisql/hudisql/driver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(b *testing.B, folder string) *sql.DB {
	db := must(sql.Open("hudi", folder))
	b.Cleanup(func() { must(0, db.Close()) })
	return db
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

// events returns a function that inserts one new row into a new table with the default services.
func events(b *testing.B, tableType string) (insert func()) {
	db := open(b, b.TempDir())
	must(db.ExecContext(b.Context(), `CREATE TABLE events (id BIGINT, note STRING, ts BIGINT) USING hudi
		TBLPROPERTIES (type='`+tableType+`', primaryKey='id', preCombineField='ts')`))
	var last atomic.Int64
	return func() {
		id := last.Add(1)
		must(db.ExecContext(b.Context(), "INSERT INTO events VALUES (?, ?, ?)", id, fmt.Sprint("event ", id), id))
	}
}

func onBothTypes(b *testing.B, measure func(b *testing.B, tableType string)) {
	for _, tableType := range []string{"cow", "mor"} {
		b.Run(tableType, func(b *testing.B) {
			for b.Loop() {
				measure(b, tableType)
			}
		})
	}
}

func BenchmarkSharedCommits(b *testing.B) {
	onBothTypes(b, func(b *testing.B, tableType string) {
		rate := func(goroutines int) float64 {
			insert, end := events(b, tableType), time.Now().Add(4*time.Second)
			var rows atomic.Int64
			var writers sync.WaitGroup
			elapsed := timed(func() {
				for range goroutines {
					writers.Go(func() {
						for ; time.Now().Before(end); rows.Add(1) {
							insert()
						}
					})
				}
				writers.Wait()
			})
			return float64(rows.Load()) / elapsed.Seconds()
		}
		one, many := rate(1), rate(256)
		b.ReportMetric(one, "rows/s-of-1")
		b.ReportMetric(many, "rows/s-of-256")
		b.ReportMetric(many/one, "ratio")
	})
}

// bareCommit makes the files and the twelve syncs of our commit, with nothing to list, read or compute.
// If lean, it makes only the five that keep the commit itself, and not those that let a cut one be found and undone.
func bareCommit(table string, instant int, lean bool) {
	path := func(format string) string { return filepath.Join(table, fmt.Sprintf(format, instant)) }
	write := func(name string, size int, durable bool) {
		file := must(os.Create(name))
		must(file.Write(make([]byte, size)))
		if durable {
			must(0, file.Sync())
		}
		must(0, file.Close())
	}
	syncFolder := func(name string) {
		folder := must(os.Open(filepath.Join(table, name)))
		must(0, folder.Sync())
		must(0, folder.Close())
	}
	syncForRecovery := func(name string) {
		if !lean {
			syncFolder(name)
		}
	}
	write(path("heartbeat/%d.tmp"), 8, !lean)
	must(0, os.Rename(path("heartbeat/%d.tmp"), path("heartbeat/%d")))
	syncForRecovery("heartbeat")
	write(path("timeline/%d.requested"), 0, false)
	syncForRecovery("timeline")
	write(path("timeline/%d.inflight"), 0, false)
	syncFolder("timeline")
	must(0, os.Mkdir(path("markers/%d"), 0o700))
	syncForRecovery("markers")
	write(path("markers/%d/marker"), 0, false)
	syncForRecovery(fmt.Sprint("markers/", instant))
	write(path("%d.parquet"), 8<<10, true)
	syncFolder(".")
	write(path("timeline/%d.tmp"), 2<<10, true)
	must(0, os.Rename(path("timeline/%d.tmp"), path("timeline/%d.commit")))
	syncFolder("timeline")
	must(0, os.RemoveAll(path("markers/%d")))
	must(0, os.Remove(path("heartbeat/%d")))
	syncForRecovery("markers")
	syncForRecovery("heartbeat")
}

func BenchmarkLoneInsert(b *testing.B) {
	onBothTypes(b, func(b *testing.B, tableType string) {
		insert, table := events(b, tableType), b.TempDir()
		for _, folder := range []string{"heartbeat", "timeline", "markers"} {
			must(0, os.Mkdir(filepath.Join(table, folder), 0o700))
		}
		var ours, bare, lean []time.Duration
		for instant := range 300 {
			ours = append(ours, timed(insert))
			bare = append(bare, timed(func() { bareCommit(table, 2*instant, false) }))
			lean = append(lean, timed(func() { bareCommit(table, 2*instant+1, true) }))
		}
		b.ReportMetric(median(ours)*1e3, "ms-insert")
		b.ReportMetric(median(bare)*1e3, "ms-bare")
		b.ReportMetric(median(ours)/median(bare), "ratio")
		b.ReportMetric(median(ours)/median(lean), "ratio-to-lean")
	})
}

// BenchmarkAgeing compares the hundred commits around the 5,000th with those around the 50th, services included.
func BenchmarkAgeing(b *testing.B) {
	onBothTypes(b, func(b *testing.B, tableType string) {
		young, old := events(b, tableType), events(b, tableType)
		for range 4950 {
			old()
		}
		var early, late time.Duration
		for range 100 {
			early += timed(young)
			late += timed(old)
		}
		b.ReportMetric(early.Seconds()*10, "ms-at-50")
		b.ReportMetric(late.Seconds()*10, "ms-at-5000")
		b.ReportMetric(late.Seconds()/early.Seconds(), "ratio")
	})
}
