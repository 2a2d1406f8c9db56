package conformance

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var rewriteFunctions = flag.Bool("rewrite-functions", false, "write the lists in docs/functions.md from SHOW FUNCTIONS")

// functionLists returns a table for each kind of function, in which aliases share a row.
func functionLists(t *testing.T) string {
	rows, _, err := scanAll(t.Context(), open(t, ":memory:"), "SHOW FUNCTIONS")
	if err != nil {
		t.Fatal(err)
	}
	type entry struct{ parameters, help string }
	order, names := map[string][]entry{}, map[entry][]string{}
	for _, row := range rows {
		name, kind := row[0].(string), row[3].(string)
		e := entry{strings.TrimPrefix(row[1].(string), name), row[2].(string)}
		if names[e] = append(names[e], name); len(names[e]) == 1 {
			order[kind] = append(order[kind], e)
		}
	}
	var text strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(order)) {
		fmt.Fprintf(&text, "\n### %s\n\n| Function | Gives |\n|---|---|\n", kind)
		for _, e := range order[kind] {
			fmt.Fprintf(&text, "| `%s%s` | %s |\n", strings.Join(names[e], "`, `"), e.parameters, strings.NewReplacer("*", `\*`, "<", `\<`, "$", `\$`).Replace(e.help))
		}
	}
	return text.String()
}

func TestDocsListEveryFunction(t *testing.T) {
	const page, heading = "../docs/functions.md", "\n## All functions\n"
	prose, got, _ := strings.Cut(string(must(os.ReadFile(page))), heading)
	if want := functionLists(t); *rewriteFunctions {
		must(0, os.WriteFile(page, []byte(prose+heading+want), 0o644))
	} else if got != want {
		t.Errorf("%s is out of date; run go test ./conformance -run TestDocsListEveryFunction -rewrite-functions", page)
	}
}
