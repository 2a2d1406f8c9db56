package storage

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

const nullKeyPart, emptyKeyPart = "__null__", "__empty__"

// A generator is a kind of key generator.
type generator uint8

const (
	unknownGenerator generator = iota
	simpleGenerator
	complexGenerator
	unpartitionedGenerator
	timestampGenerator
	customGenerator
)

// generator returns the one that the properties name, by its class or by its type.
func (t *table) generator() generator {
	name := t.config.Properties[keyGeneratorType]
	if class, ours := strings.CutPrefix(t.config.Properties[keyGeneratorClass], "org.apache.hudi.keygen."); ours {
		name = class
	}
	name = strings.ToLower(strings.ReplaceAll(name, "_", ""))
	for i, prefix := range []string{"simple", "complex", "nonpartition", "timestamp", "custom"} {
		if strings.HasPrefix(name, prefix) {
			return simpleGenerator + generator(i)
		}
	}
	return unknownGenerator
}

// A keyFormat spells record keys.
type keyFormat struct {
	fields []string
	named  bool // f1:v1,f2:v2 and not the bare value
	// Spark's bulk insert spells a timestamp as text, and its other writers as a number.
	timesAsText bool
}

// appendKeys appends the record key of each row.
func (f keyFormat) appendKeys(out *vector.Vector, values []*vector.Vector) error {
	for row := range values[0].Len {
		start, present := len(out.Data), false
		for i, v := range values {
			if i > 0 {
				out.Data = append(out.Data, ',')
			}
			if f.named {
				out.Data = append(append(out.Data, f.fields[i]...), ':')
			}
			switch {
			case v.IsNull(row):
				out.Data = append(out.Data, nullKeyPart...)
			case v.Layout == vector.Bytes && len(v.Bytes(row)) == 0:
				out.Data = append(out.Data, emptyKeyPart...)
			case f.timesAsText && v.Type.IsTimestamp():
				text := v.Format(nil, row, time.UTC)
				if !bytes.ContainsRune(text, '.') {
					text = append(text, ".0"...)
				}
				out.Data, present = append(out.Data, text...), true
			default:
				out.Data, present = appendJavaText(out.Data, v, row), true
			}
		}
		if !present {
			return sqlerr.New(sqlerr.NullViolation, "a row's key (%s) is NULL or empty; give every row a key", strings.Join(f.fields, ", "))
		}
		out.AppendSpan(start, len(out.Data))
	}
	return nil
}

// appendJavaText appends a value as Hudi spells it in keys and paths.
func appendJavaText(dst []byte, v *vector.Vector, row int) []byte {
	switch t := v.Type; {
	case t.IsTimestamp():
		return strconv.AppendInt(dst, t.Stored(v.Ints[row]), 10)
	case t.Kind == types.KindDecimal:
		// BigDecimal turns to an exponent below a millionth.
		digits := v.Decimal(row).Abs().AppendText(nil, 0)
		if exponent := len(digits) - 1 - t.Scale; exponent < -6 {
			return strconv.AppendInt(append(v.Decimal(row).AppendText(dst, len(digits)-1), 'E'), int64(exponent), 10)
		}
	}
	return v.Format(dst, row, time.UTC)
}

// keyColumn returns a column's values for rows of which only the record keys are stored.
func (t *table) keyColumn(keys *vector.Vector, partition string, column hudi.Column) (*vector.Vector, error) {
	out := vector.New(column.Type())
	part := slices.IndexFunc(t.config.KeyFields, func(name string) bool { return strings.EqualFold(name, column.Field.Name) })
	convert := expr.Converter(types.String, out.Type)
	switch {
	case column.Field.Name == hudi.PartitionPath:
		out.Repeat(vector.OfString(types.String, partition), keys.Len)
		return out, nil
	case part < 0 || convert == nil:
		out.AppendNulls(keys.Len)
		return out, nil
	}
	texts := vector.New(types.String)
	for row := range keys.Len {
		text, ok := t.keyPart(keys.Text(row), part)
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && out.Type.IsTimestamp() {
			if out.Type.Millis {
				n *= 1000
			}
			text = time.UnixMicro(n).UTC().Format(time.RFC3339Nano)
		}
		if texts.AppendString(text); !ok {
			texts.SetNull(row)
		}
	}
	if err := convert(out, texts); err != nil {
		return nil, corrupt("a record key does not match the key fields: %w", err)
	}
	return out, nil
}

// keyPart returns the text of one key field, and whether it is not NULL.
// Nothing in a key is escaped, so a value ends only where the next field's name follows.
func (t *table) keyPart(key string, part int) (string, bool) {
	fields := t.config.KeyFields
	if len(fields) == 1 {
		if t.generator() == complexGenerator && t.config.Properties[keyComplexEncoding] != "VALUE_ONLY" {
			key = strings.TrimPrefix(key, fields[0]+":")
		}
		return key, true
	}
	rest, value := strings.TrimPrefix(key, fields[0]+":"), ""
	for i := 0; i <= part; i++ {
		if value = rest; i+1 < len(fields) {
			value, rest, _ = strings.Cut(rest, ","+fields[i+1]+":")
		}
	}
	if value == emptyKeyPart {
		return "", true
	}
	return value, value != nullKeyPart
}

const keyComplexEncoding = "hoodie.table.complex.keygenerator.encoding"

func (t *table) KeyColumns(keys *vector.Vector, partition string, columns []hudi.Column) (_ *vector.Batch, err error) {
	b := &vector.Batch{Len: keys.Len, Columns: make([]*vector.Vector, len(columns))}
	for i, column := range columns {
		if b.Columns[i] = keys; column.Field.Name != hudi.RecordKey {
			if b.Columns[i], err = t.keyColumn(keys, partition, column); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
}
