//go:build spark

package spark

import "testing"

func TestSparkReadsFullChangelogTables(t *testing.T) {
	m := newModel(t)
	m.create(modelColumns, modelProperties("mor")+", 'changelog.enabled'='true'")
	m.ourTurn(m.upsert(1, 2, 3, 4, 5))
	m.ourTurn(m.update(1), m.remove(2), m.remove(3), m.upsert(3))

	const change = "INSERT INTO {t} (_row_kind, id, name, ts, part) VALUES "
	m.ourTurn(change + "('+I', 6, 'brief', 1, 'p0'), ('-D', 6, 'brief', 1, 'p0')")

	// Before Hudi 1.1, Spark takes a -U for a live row until the key's next change or a compaction.
	m.exec(change + "('-U', 4, 'n4.1', 1, 'p0'), ('-U', 5, 'n5.1', 1, 'p1')")
	delete(m.rows, 4)
	delete(m.rows, 5)
	if release == "1.1.1" {
		m.check()
	}
	m.exec(m.upsert(4))

	m.ourTurn(compact)
	m.checkCompacted()
	m.ourTurn(m.update(3), m.remove(1), m.upsert(2, 7))
	m.ourTurn(compact)
}
