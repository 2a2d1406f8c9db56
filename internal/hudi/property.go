package hudi

import "strings"

// IsTrue reads a flag among a table's properties, where anything but true is false.
func IsTrue(value string) bool { return strings.EqualFold(strings.TrimSpace(value), "true") }

// SplitList reads a list of names among a table's properties.
func SplitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}
