package conformance

import (
	"testing"

	"github.com/hudisql/hudisql/internal/store/s3test"
	_ "github.com/hudisql/hudisql/storage/s3"
)

func TestS3WritesWhatALocalReaderReads(t *testing.T) {
	folder := t.TempDir()
	db := open(t, s3test.Serve(t, folder).DSN("lake"))
	run(t, db, "CREATE TABLE t (k INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) TBLPROPERTIES (type='mor', primaryKey='k')",
		"INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'y')", "UPDATE t SET v = 'c' WHERE k = 2")
	expect(t, db, "SELECT * FROM t", "1|a|x", "2|c|y")
	expect(t, open(t, folder+"/lake"), "SELECT * FROM t", "1|a|x", "2|c|y")
}
