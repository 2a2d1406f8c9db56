//go:build spark

package spark

import (
	"fmt"
	"strings"
	"testing"
)

// Spark compares a delete's ordering value with the rows' own, and throws if their Java classes differ.
func TestOrderingColumnTypes(t *testing.T) {
	for _, c := range []struct{ kind, literal string }{
		{"INT", "%d"},
		{"DOUBLE", "%d.5"},
		{"DECIMAL(5,2)", "%d.25"},
		{"STRING", "'v%d'"},
		{"DATE", "DATE '2024-01-0%d'"},
		{"TIMESTAMP", "TIMESTAMP '2024-01-02 03:04:0%d'"},
	} {
		t.Run(c.kind, func(t *testing.T) {
			tb := newTable(t)
			upsert := func(ts int, name string, ids ...int) {
				t.Helper()
				var tuples []string
				for _, id := range ids {
					tuples = append(tuples, fmt.Sprintf("(%d, '%s', "+c.literal+")", id, name, ts))
				}
				tb.exec("INSERT INTO {t} VALUES " + strings.Join(tuples, ", "))
			}
			tb.create("(id INT, name STRING, ts "+c.kind+") USING hudi", modelProperties("mor"))
			upsert(2, "first", 1, 2, 3, 4, 5)
			upsert(3, "second", 1, 2, 3)
			tb.exec("DELETE FROM {t} WHERE id IN (2, 3, 4)")
			upsert(4, "back", 3)
			upsert(1, "late", 1, 5)
			want := []string{"1|second", "3|back", "5|first"}
			tb.expect("id, name", want...)
			tb.attach()
			tb.sparkSQL(compact)
			tb.expect("id, name", want...)
		})
	}
}
