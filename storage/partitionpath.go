package storage

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/types"
)

const defaultPartition = "__HIVE_DEFAULT_PARTITION__"

// segments returns the part of a partition's path for each field, or nil if slashes in values hide which is which.
func (t *table) segments(partition string) []string {
	fields := t.config.PartitionFields
	parts := strings.Split(partition, "/")
	if len(parts) == len(fields) {
		return parts
	}
	parts = nil
	for i := range fields {
		if i == len(fields)-1 {
			return append(parts, partition)
		}
		part, _, found := strings.Cut(partition, "/"+fields[i+1]+"=")
		if !found {
			break
		}
		parts, partition = append(parts, part), partition[len(part)+1:]
	}
	return nil
}

// isVerbatim reports whether a partition field's folder is its value, and not a date derived from it.
func (t *table) isVerbatim(field int) bool {
	if t.generator() == customGenerator {
		return strings.HasSuffix(strings.ToUpper(splitList(t.config.Properties[keyPartition])[field]), ":SIMPLE")
	}
	return t.generator() == simpleGenerator || t.generator() == complexGenerator
}

// PartitionValues errs on the side of more, since writers differ in what they escape and what they call no value.
func (t *table) PartitionValues(partition string) map[string][]*string {
	values := map[string][]*string{}
	for i, segment := range t.segments(partition) {
		field := t.config.PartitionFields[i]
		if !t.isVerbatim(i) {
			continue
		}
		bare := strings.TrimPrefix(segment, field+"=")
		texts := []string{bare, unescapePath(bare), strings.ReplaceAll(bare, "/", "-")}
		if !isTrue(t.config.Properties[keyHiveStyle]) {
			texts = append(texts, segment, unescapePath(segment))
		}
		if bare == defaultPartition || bare == "default" || bare == "" {
			texts, values[field] = append(texts, ""), []*string{nil}
		}
		slices.Sort(texts)
		for _, text := range slices.Compact(texts) {
			values[field] = append(values[field], &text)
		}
	}
	return values
}

// valueFromPath returns the text of a column that a partition's files lack. Nil is NULL.
func (t *table) valueFromPath(partition string, field types.Field) *string {
	if field.Name == hudi.PartitionPath && t.config.MetaFields {
		return &partition
	}
	at := slices.IndexFunc(t.config.PartitionFields, func(name string) bool { return strings.EqualFold(name, field.Name) })
	segments := t.segments(partition)
	if at < 0 || at >= len(segments) {
		return field.Default
	}
	text := segments[at]
	if isTrue(t.config.Properties[keyHiveStyle]) {
		text = strings.TrimPrefix(text, t.config.PartitionFields[at]+"=")
	}
	if text == defaultPartition {
		return nil
	}
	if isTrue(t.config.Properties[keyURLEncode]) || field.Type.IsTimestamp() {
		text = unescapePath(text)
	}
	if micros, err := strconv.ParseInt(text, 10, 64); err == nil && field.Type.IsTimestamp() {
		text = time.UnixMicro(micros).UTC().Format(time.RFC3339Nano)
	}
	return &text
}

// unescapePath undoes Hive's escaping, which leaves + and a stray % alone.
func unescapePath(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				out, i = append(out, byte(code)), i+2
				continue
			}
		}
		out = append(out, text[i])
	}
	return string(out)
}
