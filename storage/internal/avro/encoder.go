package avro

import (
	"bytes"

	"github.com/linkedin/goavro/v2"

	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// An Encoder turns the rows of batches into bare records.
type Encoder struct {
	schema *Schema
	codec  *goavro.Codec
	record map[string]any
	unions []map[string]any // one for each field, reused from row to row
}

// NewEncoder returns an encoder for batches with the fields of a schema that ParseRecord gave.
func NewEncoder(s *Schema) (*Encoder, error) {
	codec, err := s.codec()
	e := &Encoder{schema: s, codec: codec, record: map[string]any{}}
	for range s.fields {
		e.unions = append(e.unions, map[string]any{})
	}
	return e, err
}

// Append appends one row as a record.
func (e *Encoder) Append(dst []byte, b *vector.Batch, row int) ([]byte, error) {
	for i, name := range e.schema.codecFields {
		e.record[name] = e.schema.children[i].native(b.Columns[i], row, e.unions[i])
	}
	dst, err := e.codec.BinaryFromNative(dst, e.record)
	if err != nil {
		return nil, sqlerr.New(sqlerr.BadValue, "a row does not fit the table's schema: %w", err)
	}
	return dst, nil
}

// native returns a row of v in goavro's form. A union goes in the map given, or in a new one.
func (s *Schema) native(v *vector.Vector, row int, union map[string]any) any {
	if v.IsNull(row) {
		return nil
	}
	switch s.kind {
	case kindUnion:
		if union == nil {
			union = map[string]any{}
		}
		branch, _ := s.nullable()
		union[branch.codecName] = branch.native(v, row, nil)
		return union
	case kindBoolean:
		return v.Ints[row] != 0
	case kindInt, kindLong:
		if s.nanos {
			return v.Ints[row] * 1000
		}
		return s.Type.Stored(v.Ints[row])
	case kindFloat, kindDouble:
		return v.Floats[row]
	case kindString:
		return v.Text(row)
	case kindEnum:
		return codecName(v.Text(row))
	case kindArray:
		items := []any{}
		for i := v.Spans[row].Start; i < v.Spans[row].End; i++ {
			items = append(items, s.children[0].native(v.Children[0], i, nil))
		}
		return items
	case kindMap:
		entries := map[string]any{}
		for i := v.Spans[row].Start; i < v.Spans[row].End; i++ {
			entries[v.Children[0].Text(i)] = s.children[0].native(v.Children[1], i, nil)
		}
		return entries
	case kindRecord:
		fields := map[string]any{}
		for i, name := range s.codecFields {
			fields[name] = s.children[i].native(v.Children[i], row, nil)
		}
		return fields
	}
	if s.Type.Kind != types.KindDecimal {
		return v.Bytes(row)
	}
	raw := v.Decimal(row).AppendBytes(nil, 16)
	if s.kind == kindBytes {
		return raw
	}
	sign := bytes.Repeat([]byte{byte(int8(raw[0]) >> 7)}, max(s.size-16, 0))
	return append(sign, raw[max(16-s.size, 0):]...)
}
