package jsontree

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzParseAndFind(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, {"b\u00e9": null}, [true]], 'c': 'it\'s'}`, "$.a[*][*]['b'][0]")
	f.Fuzz(func(t *testing.T, text, path string) {
		v, ok := Parse(text)
		if !ok && json.Valid([]byte(text)) && strings.Count(text, "[")+strings.Count(text, "{") <= MaxDepth {
			t.Fatal("valid JSON was not read")
		}
		if p, isPath := ParsePath(path); ok && isPath {
			p.Find(v)
		}
	})
}
