package keygen

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/hudisql/hudisql/internal/hudi"
)

func TestBucketsAgreeWithHudi(t *testing.T) {
	content, err := os.ReadFile("testdata/buckets.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		key, hashed := fields[0], hudi.SplitList(fields[1])
		for i, rule := range []bucketRule{splitAtCommas, splitAtNames} {
			got, want := strconv.Itoa(bucketOf(rule(key, hashed), 997)), fields[2+i]
			if got != want && want != "error" {
				t.Errorf("%q by %s in Hudi %d.x: got bucket %s, want %s", key, hashed, i, got, want)
			}
		}
	}
}
