package storage

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/vector"
)

// A keyGenerator implements [hudi.KeyGenerator].
type keyGenerator struct {
	table            *table
	format           keyFormat
	keys, partitions []hudi.Column
	dates            *datePath // for the partition fields that are not verbatim
	micros           bool      // a timestamp's folder is its number, as Spark's DataFrame writer has it
	buckets          int
	hashed           []int // the key fields that choose the bucket
}

func (t *table) KeyGenerator(ctx context.Context, session hudi.Options) (_ hudi.KeyGenerator, err error) {
	options := t.Options(session)
	if err := t.checkWritable(ctx, options); err != nil {
		return nil, err
	}
	schema, err := t.Schema(ctx, hudi.Cut{})
	if err != nil {
		return nil, err
	}
	g := &keyGenerator{table: t, format: keyFormat{fields: t.config.KeyFields, named: len(t.config.KeyFields) > 1}}
	if g.keys, err = t.lookUpAll(schema, t.config.KeyFields); err != nil {
		return nil, err
	}
	if g.partitions, err = t.lookUpAll(schema, t.config.PartitionFields); err != nil {
		return nil, err
	}
	if named := t.config.Properties[keyGeneratorClass] + t.config.Properties[keyGeneratorType]; t.generator() == unknownGenerator && named != "" {
		return nil, unsupported("cannot write %s, since its key generator %s is not supported", t.Name(), named)
	}
	for i := range g.partitions {
		kind := strings.ToUpper(splitList(t.config.Properties[keyPartition])[i])
		if t.generator() == customGenerator && !strings.Contains(kind, ":") {
			return nil, unsupported("cannot write %s, since its properties do not say which partition fields are timestamps; write it with Spark", t.Name())
		}
		if g.dates == nil && (t.generator() == timestampGenerator || strings.HasSuffix(kind, ":TIMESTAMP")) {
			if g.dates, err = newDatePath(options); err != nil {
				return nil, fmt.Errorf("cannot write %s: %w", t.Name(), err)
			}
		}
	}
	return g, cmp.Or(g.chooseBuckets(options), g.followStored(ctx))
}

func (g *keyGenerator) chooseBuckets(options hudi.Options) error {
	if g.buckets = int(options.Int(hudi.Buckets)); g.buckets == 0 && !options.Is(hudi.IndexType, "bucket") {
		return nil
	}
	if g.buckets == 0 || len(g.keys) == 0 {
		return sqlerr.New(sqlerr.BadDefinition, "a bucket index needs a key and the table's bucket count; set %s", hudi.Buckets)
	}
	names := splitList(options.Text(hudi.BucketFields))
	for i, field := range g.format.fields {
		if len(names) == 0 || slices.Contains(names, field) {
			g.hashed = append(g.hashed, i)
		}
	}
	if len(g.hashed) < len(names) {
		return sqlerr.New(sqlerr.BadDefinition, "%s takes only key fields", hudi.BucketFields)
	}
	return nil
}

var bucketFileID = regexp.MustCompile(`^0000\d{4}-`)

// followStored settles what releases spell differently by looking at the table, since the wrong spelling duplicates rows.
func (g *keyGenerator) followStored(ctx context.Context) error {
	t := g.table
	encoding := t.config.Properties[keyComplexEncoding]
	oneOfComplex := len(g.keys) == 1 && t.config.MetaFields && (t.generator() == complexGenerator || t.generator() == unknownGenerator && len(g.partitions) > 1)
	isTimestamp := func(c hudi.Column) bool { return c.Type().IsTimestamp() }
	if oneOfComplex {
		g.format.named = encoding != "VALUE_ONLY"
	}
	if t.isOurs() {
		return nil
	}
	view, err := t.LatestFiles(ctx, nil)
	if err != nil {
		return err
	}
	all := view.Slices(hudi.Cut{})
	if len(all) == 0 {
		return nil
	}
	if g.buckets == 0 && !slices.ContainsFunc(all, func(s *hudi.Slice) bool { return !bucketFileID.MatchString(s.FileID) }) {
		return sqlerr.New(sqlerr.WrongState, "%s has a bucket index, whose count is stored nowhere; set %s to the one that its writers use", t.Name(), hudi.Buckets)
	}
	if at := slices.IndexFunc(g.partitions, isTimestamp); at >= 0 {
		g.micros = slices.ContainsFunc(all, func(s *hudi.Slice) bool {
			segments := t.segments(s.Partition)
			return at < len(segments) && isInteger(strings.TrimPrefix(segments[at], t.config.PartitionFields[at]+"="))
		})
	}
	timeKey := slices.IndexFunc(g.keys, isTimestamp)
	if (!oneOfComplex || encoding != "") && timeKey < 0 {
		return nil
	}
	key, err := t.storedKey(ctx, all)
	if key != "" && oneOfComplex && encoding == "" {
		g.format.named = strings.HasPrefix(key, g.format.fields[0]+":")
	}
	if key != "" && timeKey >= 0 {
		part, present := t.keyPart(key, timeKey)
		g.format.timesAsText = present && !isInteger(part)
	}
	return err
}

func isInteger(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}

func (g *keyGenerator) RecordKeys(out *vector.Vector, rows *vector.Batch) error {
	return g.format.appendKeys(out, hudi.ValuesOf(g.keys, rows))
}

func (g *keyGenerator) PartitionPaths(out *vector.Vector, rows *vector.Batch) error {
	values := hudi.ValuesOf(g.partitions, rows)
	for row := range rows.Len {
		if row > 0 && vector.CompareRows(values, row, values, row-1) == 0 && !slices.ContainsFunc(values, func(v *vector.Vector) bool { return v.Type.IsFloat() }) {
			previous := out.Spans[out.Len-1]
			out.AppendSpan(previous.Start, previous.End)
			continue
		}
		segments := make([]string, len(values))
		for i, v := range values {
			var err error
			if segments[i], err = g.segment(i, v, row); err != nil {
				return err
			}
		}
		out.AppendString(strings.Join(segments, "/"))
	}
	return nil
}

func (g *keyGenerator) Matches(partition string, values map[string]*vector.Vector) (bool, error) {
	segments := g.table.segments(partition)
	if segments == nil {
		return false, unsupported("the partition %q has more folders than fields, so its values cannot be told apart; use DELETE", partition)
	}
	for i, field := range g.table.config.PartitionFields {
		if value := values[field]; value != nil {
			if segment, err := g.segment(i, value, 0); err != nil || segment != segments[i] {
				return false, err
			}
		}
	}
	return true, nil
}

// segment returns one field's part of a partition's path.
func (g *keyGenerator) segment(field int, v *vector.Vector, row int) (text string, err error) {
	t := g.table
	name, escape := t.config.PartitionFields[field], isTrue(t.config.Properties[keyURLEncode])
	switch {
	case g.dates != nil && !t.isVerbatim(field):
		if text, err = g.dates.of(v, row); err != nil {
			return "", fmt.Errorf("the partition column %q: %w", name, err)
		}
	case v.IsNull(row):
	case v.Type.IsTimestamp() && !g.micros:
		text, escape = v.Time(row, time.UTC).Format(time.DateTime), true
	default:
		text = string(appendJavaText(nil, v, row))
	}
	bad := strings.HasPrefix(text, "/") || slices.Contains(strings.Split(text, "/"), "..")
	segment := cmp.Or(text, defaultPartition)
	if escape {
		segment = escapePath(segment)
	}
	if isTrue(t.config.Properties[keyHiveStyle]) {
		segment = name + "=" + segment
	}
	for part := range strings.SplitSeq(segment, "/") {
		bad = bad || part == "" || part == "." || strings.HasPrefix(part, metaFolder) || len(part) > 255 || !utf8.ValidString(part) ||
			strings.Contains(part, "\x00") || runtime.GOOS == "windows" && strings.ContainsAny(part, `\:`)
	}
	if bad {
		return "", sqlerr.New(sqlerr.BadValue, "the partition value %s of %q would leave the table's folder, or is no valid name for one; change it", sqlerr.Excerpt(text), name)
	}
	return segment, nil
}

// escapePath is Hive's escaping.
func escapePath(text string) string {
	var out []byte
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\x7f\"#%'*/:=?\\{[]^", c) >= 0 {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

func (g *keyGenerator) Bucket(key string) int {
	if g.buckets == 0 {
		return -1
	}
	h := int32(1)
	for _, field := range g.hashed {
		value, part := key, int32(0)
		if len(g.keys) > 1 {
			value, _ = g.table.keyPart(key, field)
			value = strings.TrimPrefix(value, nullKeyPart)
		}
		for _, unit := range utf16.Encode([]rune(value)) {
			part = 31*part + int32(unit)
		}
		h = 31*h + part
	}
	return int(h&0x7fffffff) % g.buckets
}
