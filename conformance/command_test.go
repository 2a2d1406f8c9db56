package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommand(t *testing.T) {
	const values = `SELECT 1 AS n, 'a,"b"|' || '\u001b' AS s, '' AS e, NULL AS z, 1.50 AS d, 0.1F AS f, DATE '2025-07-17' AS day, array(1) AS xs`
	script := filepath.Join(t.TempDir(), "saved.sql")
	must(0, os.WriteFile(script, []byte("\xff\xfeS\x00E\x00L\x00E\x00C\x00T\x00 \x007\x00;\x00\r\x00\n\x00"), 0o600))
	for _, c := range []struct {
		args        []string
		stdin, want string
		status      int
		mention     string
	}{
		{args: []string{"--format", "jsonl", "-c", values}, want: `{"n":1,"s":"a,\"b\"|\u001b","e":"","z":null,"d":1.50,"f":0.1,"day":"2025-07-17","xs":[1]}` + "\n"},
		{args: []string{"--format", "csv", "-c", values}, want: "n,s,e,z,d,f,day,xs\n1,\"a,\"\"b\"\"|\x1b\",\"\",,1.50,0.1,2025-07-17,[1]\n"},
		{args: []string{"--format", "json", "-c", "SELECT * FROM range(2); SELECT * FROM range(0)"}, want: "[\n{\"id\":0},\n{\"id\":1}\n]\n[\n]\n"},
		{args: []string{"--format", "markdown", "-c", "SELECT 1 AS n, 'a|b' AS s"}, want: "| n | s |\n| ---: | --- |\n| 1 | a\\|b |\n"},
		{args: []string{"-c", `SELECT '木\u001b' AS s`}, want: "┌────────┐\n│ s      │\n├────────┤\n│ 木\\x1b │\n└────────┘\n", mention: "1 row"},
		{args: []string{"--format", "csv", "-f", script}, want: "7\n7\n"},
		{args: []string{"--format=csv", "--threads", "3", "--time-zone", "+08:00", "-c", "SET threads; SET time_zone"}, want: "key,value\nthreads,3\nkey,value\ntime_zone,+08:00\n"},
		{args: []string{":memory:", "--format", "jsonl"}, stdin: "CREATE TABLE t (s STRING);\nBEGIN; INSERT INTO t VALUES (';\n'); COMMIT;\n-- a;\nSELECT * FROM t", want: `{"s":";\n"}` + "\n", mention: "1 row affected"},
		{args: []string{"--format", "jsonl"}, stdin: "SELECT 1 AS a;\n\n SELECT 2 AS b; SELECT oops;\nSELECT 3", want: "{\"a\":1}\n{\"b\":2}\n", status: 1, mention: "line 3:24"},
		{args: []string{"-c", "SELECT * FROM t"}, status: 1, mention: "holds no Hudi table"},
		{args: []string{"--read-only", "-c", "CREATE TABLE t (a INT)"}, status: 1, mention: "read-only"},
		{args: []string{"--format", "xml", "-c", "SELECT 1"}, status: 2, mention: "jsonl"},
		{args: []string{"--threads", "0", "-c", "SELECT 1"}, status: 2, mention: "threads"},
		{args: []string{"-c", "SELECT 1", "-f", script}, status: 2},
	} {
		var out, log strings.Builder
		cmd := command(t, c.args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &out, &log
		_ = cmd.Run()
		if out.String() != c.want || cmd.ProcessState.ExitCode() != c.status || !strings.Contains(log.String(), c.mention) {
			t.Errorf("%q: status %d\n got %q\nwant %q\n log %s", c.args, cmd.ProcessState.ExitCode(), out.String(), c.want, log.String())
		}
	}
}

func TestDemoRunsFromAnyFolder(t *testing.T) {
	inMemory, folder := command(t, "demo"), filepath.Join(t.TempDir(), "lake")
	if out := string(must(inMemory.Output())); !strings.Contains(out, "│ -D        │  1 │ NULL │ NULL │") || len(contents(t, inMemory.Dir)) > 0 {
		t.Errorf("the demo printed:\n%s", out)
	}
	must(0, command(t, "demo", folder).Run())
	for _, table := range []string{"orders_cow", "orders_mor"} {
		expect(t, open(t, folder), "SELECT order_id, status FROM "+table, "2001|PAID", "2002|CREATED", "2003|CREATED", "2004|CREATED")
	}
	if command(t, "demo", folder).Run() == nil {
		t.Error("the demo wrote into a folder that was not empty")
	}
}

// TestProgramInAnotherModule runs the README's program, which imports only the driver.
func TestProgramInAnotherModule(t *testing.T) {
	folder, root := t.TempDir(), must(filepath.Abs(".."))
	_, requirements, _ := strings.Cut(string(must(os.ReadFile("../go.mod"))), "\n")
	for name, content := range map[string]string{
		"go.mod":  "module example.test/app\n" + requirements + "\nrequire " + module + " v0.0.0\nreplace " + module + " => " + root + "\n",
		"go.sum":  string(must(os.ReadFile("../go.sum"))),
		"main.go": codeBlocks(t, "../README.md", "go")[0],
	} {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "+I 2001 CREATED\n-U 2001 CREATED\n+U 2001 PAID\n" {
		t.Errorf("%v: %s", err, out)
	}
}
