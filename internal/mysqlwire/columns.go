package mysqlwire

import (
	"database/sql/driver"
	"math"
	"strconv"
	"time"

	"github.com/hudisql/hudisql/internal/sqlerr"
)

// MySQL's types, as the protocol numbers them.
const (
	typeOldDecimal = 0
	typeTiny       = 1
	typeShort      = 2
	typeLong       = 3
	typeFloat      = 4
	typeDouble     = 5
	typeNull       = 6
	typeTimestamp  = 7
	typeLongLong   = 8
	typeInt24      = 9
	typeDate       = 10
	typeTime       = 11
	typeDateTime   = 12
	typeYear       = 13
	typeVarchar    = 15
	typeBit        = 16
	typeJSON       = 245
	typeDecimal    = 246
	typeEnum       = 247
	typeSet        = 248
	typeTinyBlob   = 249
	typeMediumBlob = 250
	typeLongBlob   = 251
	typeBlob       = 252
	typeVarString  = 253
	typeString     = 254
)

// integerSizes are in bytes, in a binary row or a parameter.
var integerSizes = [256]int{typeTiny: 1, typeShort: 2, typeYear: 2, typeLong: 4, typeInt24: 4, typeLongLong: 8}

const (
	charsetText   = 46 // utf8mb4_bin, since strings compare by their bytes
	charsetBinary = 63

	flagNotNull = 1
	flagBlob    = 16
	flagBinary  = 128

	anyDecimals = 31
)

// A column is described to a client in MySQL's terms.
type column struct {
	name     string
	kind     byte
	length   uint64 // the most bytes that its text has; clients work out the precision from it
	decimals byte
	text     bool
	flags    uint64
}

var textColumn = column{kind: typeVarString, length: 4 * math.MaxUint16, text: true}

// columnTypes is by the driver's names of types. Any other is sent as text.
var columnTypes = map[string]column{
	"NULL":          {kind: typeNull},
	"BOOLEAN":       {kind: typeTiny, length: 1},
	"TINYINT":       {kind: typeTiny, length: 4},
	"SMALLINT":      {kind: typeShort, length: 6},
	"INT":           {kind: typeLong, length: 11},
	"BIGINT":        {kind: typeLongLong, length: 20},
	"FLOAT":         {kind: typeFloat, length: 12, decimals: anyDecimals},
	"DOUBLE":        {kind: typeDouble, length: 22, decimals: anyDecimals},
	"DECIMAL":       {kind: typeDecimal},
	"BINARY":        {kind: typeBlob, length: math.MaxUint32, flags: flagBlob | flagBinary},
	"DATE":          {kind: typeDate, length: 10, flags: flagBinary},
	"TIMESTAMP":     {kind: typeTimestamp, length: 26, decimals: 6, flags: flagBinary},
	"TIMESTAMP_NTZ": {kind: typeDateTime, length: 26, decimals: 6, flags: flagBinary},
	"ARRAY":         jsonColumn,
	"MAP":           jsonColumn,
	"STRUCT":        jsonColumn,
}

var jsonColumn = column{kind: typeJSON, length: math.MaxUint32, text: true, flags: flagBlob}

// typedRows is what our driver's rows can do.
type typedRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeNullable
	driver.RowsColumnTypePrecisionScale
}

func columnsOf(rows typedRows) (columns []column) {
	for i, name := range rows.Columns() {
		c, known := columnTypes[rows.ColumnTypeDatabaseTypeName(i)]
		if !known {
			c = textColumn
		}
		if precision, scale, ok := rows.ColumnTypePrecisionScale(i); ok {
			const sign = 1
			c.length, c.decimals = uint64(sign+precision+min(scale, 1)), byte(scale)
		}
		if nullable, _ := rows.ColumnTypeNullable(i); !nullable {
			c.flags |= flagNotNull
		}
		c.name = name
		columns = append(columns, c)
	}
	return columns
}

// definition describes the column as one of a table, which a query's columns leave empty.
func (c *column) definition(table string) (b []byte) {
	for _, name := range []string{"def", "", table, table, c.name, c.name} {
		b = appendCounted(b, name)
	}
	const fixedPart = 12
	charset := uint64(charsetBinary)
	if c.text {
		charset = charsetText
	}
	b = appendFixed(appendFixed(append(b, fixedPart), charset, 2), c.length, 4)
	return append(appendFixed(append(b, c.kind), c.flags, 2), c.decimals, 0, 0)
}

// A rowFormat appends a row as the answer to a query has it, or that to a prepared statement.
type rowFormat func(dst []byte, columns []column, row []driver.Value) ([]byte, error)

func appendTextRow(dst []byte, columns []column, row []driver.Value) ([]byte, error) {
	const null = 0xfb
	var room [32]byte
	for i, value := range row {
		switch c := &columns[i]; v := value.(type) {
		case nil:
			dst = append(dst, null)
		case bool:
			dst = append(dst, 1, '0'+bit(v))
		case int64:
			dst = appendCounted(dst, strconv.AppendInt(room[:0], v, 10))
		case float64:
			dst = appendCounted(dst, appendFloat(room[:0], v, c.kind))
		case string:
			dst = appendCounted(dst, v)
		case []byte:
			dst = appendCounted(dst, v)
		case time.Time:
			if err := c.checkYear(v); err != nil {
				return dst, err
			}
			dst = appendCounted(dst, v.AppendFormat(room[:0], "2006-01-02 15:04:05.000000"[:c.length]))
		}
	}
	return dst, nil
}

func appendBinaryRow(dst []byte, columns []column, row []driver.Value) ([]byte, error) {
	const firstNullBit = 2
	nulls := len(dst) + 1
	dst = append(dst, make([]byte, 1+(firstNullBit+len(row)+7)/8)...)
	for i, value := range row {
		switch c := &columns[i]; v := value.(type) {
		case nil:
			dst[nulls+(firstNullBit+i)/8] |= 1 << ((firstNullBit + i) % 8)
		case bool:
			dst = append(dst, bit(v))
		case int64:
			dst = appendFixed(dst, uint64(v), integerSizes[c.kind])
		case float64:
			if c.kind == typeFloat {
				dst = appendFixed(dst, uint64(math.Float32bits(float32(v))), 4)
			} else {
				dst = appendFixed(dst, math.Float64bits(v), 8)
			}
		case string:
			dst = appendCounted(dst, v)
		case []byte:
			dst = appendCounted(dst, v)
		case time.Time:
			if err := c.checkYear(v); err != nil {
				return dst, err
			}
			dst = appendBinaryTime(dst, v, c.kind)
		}
	}
	return dst, nil
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// appendFloat spells what MySQL lacks so that Go, Python and Java all read it.
func appendFloat(dst []byte, f float64, kind byte) []byte {
	bits := 64
	if kind == typeFloat {
		bits = 32
	}
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case f == 0 || size >= 1e-5 && size < 1e15:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, bits)
}

func appendBinaryTime(dst []byte, t time.Time, kind byte) []byte {
	var room [16]byte
	year, month, day := t.Date()
	b := append(appendFixed(room[:0], uint64(year), 2), byte(month), byte(day))
	if kind != typeDate {
		hour, minute, second := t.Clock()
		b = appendFixed(append(b, byte(hour), byte(minute), byte(second)), uint64(t.Nanosecond()/1000), 4)
	}
	return appendCounted(dst, b)
}

func (c *column) checkYear(t time.Time) error {
	if year := t.Year(); year < 0 || year > 9999 {
		return sqlerr.New(sqlerr.OutOfRange, "%s has the year %d, which MySQL's protocol cannot carry; CAST it to STRING", sqlerr.Excerpt(c.name), year)
	}
	return nil
}
