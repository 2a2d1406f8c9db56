//go:build seaweedfs

package conformance

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/hudisql/hudisql/internal/store/s3test"
)

// TestSeaweedFS runs S3's tests against a real server.
func TestSeaweedFS(t *testing.T) {
	endpoint := s3test.StartSeaweedFS(t)
	for name, test := range map[string]func(*testing.T, s3Bucket){
		"Statements":          checkS3Statements,
		"CommitWithoutAReply": checkCommitWithoutAReply,
		"RaceOnCopyOnWrite":   func(t *testing.T, b s3Bucket) { raceOnS3(t, b, "cow", 2, 2, 4) },
		"RaceOnMergeOnRead":   func(t *testing.T, b s3Bucket) { raceOnS3(t, b, "mor", 2, 2, 4) },
		"SweepCopyOnWrite":    func(t *testing.T, b s3Bucket) { sweepS3(t, b, "cow", 0.05) },
		"SweepMergeOnRead":    func(t *testing.T, b s3Bucket) { sweepS3(t, b, "mor", 0.05) },
		"Corpus":              checkCorpusOnS3,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, s3Bucket{func() *s3test.Server { return s3test.Proxy(t, endpoint) }, name})
		})
	}
}

func checkCorpusOnS3(t *testing.T, b s3Bucket) {
	server := b.front()
	checkFolderAt(t, filepath.Join("testdata", "corpus"), func(t *testing.T, warehouse string) string {
		for name, content := range contents(t, warehouse) {
			if filepath.Ext(name) != ".crc" { // which Hadoop writes only on a local disk
				must(0, s3test.Send(server.URL, http.MethodPut, t.Name()+"/"+name, []byte(content)))
			}
		}
		return server.DSN(t.Name())
	})
}
