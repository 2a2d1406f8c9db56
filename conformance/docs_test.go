package conformance

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func codeBlocks(t *testing.T, file, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// TestExamplesInDocs runs the SQL of each page, in order, on the demo's tables.
func TestExamplesInDocs(t *testing.T) {
	ran := 0
	for _, page := range append(must(filepath.Glob("../docs/*.md")), "../README.md") {
		folder := t.TempDir()
		must(0, command(t, "demo", folder).Run())
		for _, block := range codeBlocks(t, page, "sql") {
			if out, err := command(t, folder, "-c", block).CombinedOutput(); err != nil {
				t.Errorf("%s:\n%s\n%s", page, block, out)
			}
			ran++
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if ran == 0 {
		t.Error("no example was found")
	}
}
