package storage

import (
	"maps"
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

func (t *table) PartitionValues(partition string) map[string][]*string {
	if t.mirrorsAnotherFormat() {
		return t.adoptedPartitionValues(partition)
	}
	values := map[string][]*string{}
	for i, segment := range t.segments(partition) {
		if t.isVerbatim(i) {
			values[t.config.PartitionFields[i]] = t.textsOf(i, segment)
		}
	}
	return values
}

// textsOf errs on the side of more, since writers differ in what they escape and what they call no value.
func (t *table) textsOf(field int, segment string) (values []*string) {
	bare := strings.TrimPrefix(segment, t.config.PartitionFields[field]+"=")
	texts := []string{bare, unescapePath(bare), strings.ReplaceAll(bare, "/", "-")}
	if !isTrue(t.config.Properties[keyHiveStyle]) {
		texts = append(texts, segment, unescapePath(segment))
	}
	if bare == defaultPartition || bare == "default" || bare == "" {
		texts, values = append(texts, ""), []*string{nil}
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		values = append(values, &text)
	}
	return values
}

// FolderValues gives each field one or more parts of the folder, since values with slashes nest.
func (t *table) FolderValues(folder string, schema []types.Field) (ways []map[string]hudi.PathValue) {
	const maxParts = 6 // the ways double with each
	if t.mirrorsAnotherFormat() {
		return nil // its folders follow the other format's rules
	}
	fields, hiveStyle := t.config.PartitionFields, isTrue(t.config.Properties[keyHiveStyle])
	var assign func(field int, parts []string, way map[string]hudi.PathValue)
	assign = func(field int, parts []string, way map[string]hudi.PathValue) {
		if len(parts) == 0 {
			ways = append(ways, way)
		}
		for n := 1; n <= len(parts) && field < len(fields); n++ {
			segment := strings.Join(parts[:n], "/")
			with := func(open bool) map[string]hudi.PathValue {
				more := maps.Clone(way)
				if t.isVerbatim(field) {
					more[fields[field]] = hudi.PathValue{Texts: t.textsOf(field, segment), Open: open}
				}
				return more
			}
			assign(field+1, parts[n:], with(false))
			nextBegins := hiveStyle && n < len(parts) && field+1 < len(fields) && strings.HasPrefix(parts[n], fields[field+1]+"=")
			if nextBegins || !t.mayGoOn(field, segment, schema) {
				return
			}
			if n == len(parts) {
				ways = append(ways, with(true))
			}
		}
	}
	if parts := strings.Split(folder, "/"); len(parts) <= maxParts {
		assign(0, parts, map[string]hudi.PathValue{})
	}
	return ways
}

// mayGoOn reports whether a slash and more may follow a segment within the value of one field.
func (t *table) mayGoOn(field int, segment string, schema []types.Field) bool {
	name := t.config.PartitionFields[field]
	column, found := hudi.Lookup(schema, name)
	switch {
	case !found || !t.isVerbatim(field):
		return true
	case column.Type().Kind == types.KindDate:
		return len(strings.TrimPrefix(segment, name+"=")) < len(time.DateOnly)
	}
	return !column.Type().IsInteger() && column.Type().Kind != types.KindBoolean
}

// valueFromPath returns the text of a column that a partition's files lack. Nil is NULL.
func (t *table) valueFromPath(partition string, field types.Field) *string {
	if field.Name == hudi.PartitionPath && t.config.MetaFields {
		return &partition
	}
	if text, found := t.adoptedColumnValue(partition, field.Name); found && t.mirrorsAnotherFormat() {
		return text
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
