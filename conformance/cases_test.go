package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestCasesByCommand runs the scripts of testdata/cases, each in a process and on a warehouse of its own.
// They have the corpus's form, but most of them write. A file of checks without a zip starts from nothing.
func TestCasesByCommand(t *testing.T) {
	for _, name := range must(filepath.Glob(filepath.Join("testdata", "cases", "*.json"))) {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".json"), func(t *testing.T) {
			t.Parallel()
			var file struct{ Checks []check }
			readJSON(t, name, &file)
			for _, c := range file.Checks {
				runCase(t, strings.TrimSuffix(name, ".json")+".zip", c)
			}
		})
	}
}

// echoedSQL matches the lines in which the command repeats a failed statement.
var echoedSQL = regexp.MustCompile(`(?m)^  .*`)

func runCase(t *testing.T, archive string, c check) {
	warehouse := t.TempDir()
	if _, err := os.Stat(archive); err == nil {
		unzip(t, archive, warehouse)
	}
	var stdout, stderr bytes.Buffer
	cmd := command(t, warehouse, "--format", "jsonl", "-c", c.SQL)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()

	// Neither the statement nor the table's name may be what matches.
	table := strings.TrimSuffix(filepath.Base(archive), ".zip")
	message := strings.ReplaceAll(echoedSQL.ReplaceAllString(stderr.String(), ""), table, "")
	pattern := cmp.Or(c.Error, c.OrError)
	if pattern != "" && cmd.ProcessState.ExitCode() == 1 && regexp.MustCompile("(?is)"+pattern).MatchString(message) {
		return
	}
	if err != nil || c.Error != "" {
		t.Errorf("%s: got %v: %s; want the error /%s/", c.SQL, err, &stderr, pattern)
		return
	}
	var got []string
	for line := range bytes.Lines(stdout.Bytes()) {
		got = append(got, spellJSON(json.RawMessage(line)))
	}
	compareRows(t, c, got)
}
