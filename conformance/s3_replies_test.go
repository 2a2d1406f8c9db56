package conformance

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hudisql/hudisql/internal/store/s3test"
)

func TestS3EmptyReplyToACompletionIsNoSuccess(t *testing.T) {
	server := mockBucket(t).front()
	var spoilt atomic.Bool
	server.SetFaults(func(r s3test.Request) s3test.Fault {
		if r.Method == http.MethodPost && strings.Contains(r.Query, "uploadId") && !spoilt.Swap(true) {
			return s3test.EmptyBefore
		}
		return s3test.None
	})
	db := open(t, server.DSN("lake")+"&s3.timeout=1m")
	run(t, db, "CREATE TABLE t (b BINARY) TBLPROPERTIES ('hoodie.parquet.compression.codec'='uncompressed')",
		"INSERT INTO t SELECT CAST(repeat(uuid(), 300) AS BINARY) FROM range(999)")
	expect(t, db, "SELECT count(*), min(length(b)) FROM t", "999|10800")
	if !spoilt.Load() {
		t.Error("the file was too small to go up in parts")
	}
}

func TestS3MisspeltFolder(t *testing.T) {
	db := open(t, mockBucket(t).front().DSN("misspelt")+"&read_only=true")
	if err := db.PingContext(t.Context()); codeOf(err) != "3D000" {
		t.Errorf("Ping: %v", err)
	}
	refuse(t, db, "SHOW TABLES", "3D000", "s3://"+s3test.Bucket+"/misspelt")
}
