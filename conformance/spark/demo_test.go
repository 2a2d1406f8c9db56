//go:build spark

package spark

import (
	"os/exec"
	"testing"
)

func TestSparkReadsTheDemo(t *testing.T) {
	if tableVersion == "6" {
		t.Skip("the demo's tables are version 8, which Hudi 0.15 predates")
	}
	warehouse := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), command, "demo", warehouse).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{"orders_cow", "orders_mor"} {
		t.Run(name, func(t *testing.T) {
			openTable(t, warehouse, name).expect("order_id, status, amount, ts, dt",
				"2001|PAID|120.50|3|2025-07-17",
				"2002|CREATED|80.00|1|2025-07-17",
				"2003|CREATED|45.90|1|2025-07-17",
				"2004|CREATED|60.00|2|2025-07-17")
		})
	}
	// The demo ends by deleting the only key of these.
	for _, name := range []string{"changes_full", "changes_upsert"} {
		t.Run(name, func(t *testing.T) { openTable(t, warehouse, name).expect("id, v, ts") })
	}
}
