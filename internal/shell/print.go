package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// A Format is a way to print rows.
type Format string

// Formats lists the formats.
var Formats = []Format{"table", "csv", "jsonl", "json", "markdown"}

// A printer writes one result. Its writer keeps the first error, for the final flush to report.
type printer interface {
	row(values []any) error
	// pause writes all that it has of the rows so far, in whole lines.
	pause()
	// end follows the last row of a result that is whole.
	end()
}

// A column is what printing needs to know of one.
type column struct {
	name string
	kind types.Kind
}

func (c column) isNumber() bool { return c.kind >= types.KindTinyInt && c.kind <= types.KindDouble }

func (s *Shell) print(rows *sql.Rows, follows bool) (err error) {
	defer func() { err = cmp.Or(err, rows.Close()) }()
	described, err := rows.ColumnTypes()
	if err != nil || len(described) == 0 {
		return err
	}
	columns, values, pointers := make([]column, len(described)), make([]any, len(described)), make([]any, len(described))
	for i, d := range described {
		columns[i].name, pointers[i] = d.Name(), &values[i]
		for columns[i].kind < types.KindStruct && columns[i].kind.String() != d.DatabaseTypeName() {
			columns[i].kind++
		}
	}
	out, count := bufio.NewWriterSize(s.Out, 64<<10), int64(0)
	var p printer
	start := func() {
		if p == nil {
			if p = newPrinter(s.Format, out, columns); follows {
				p = &livePrinter{inner: p, out: out}
			}
		}
	}
	for ; err == nil && rows.Next(); count++ {
		if err = rows.Scan(pointers...); err == nil {
			start()
			err = p.row(values)
		}
	}
	if follows && p != nil {
		p.pause()
	}
	// An interrupt is how following ends.
	if err = cmp.Or(err, rows.Err()); follows && errors.Is(err, context.Canceled) {
		err = nil
	}
	if err == nil {
		start()
		p.end()
	}
	if err = cmp.Or(err, out.Flush()); err == nil && s.Format == "table" {
		s.logf("%s\n", rowCount(count))
	}
	return err
}

func newPrinter(format Format, out *bufio.Writer, columns []column) printer {
	switch format {
	case "csv":
		return newCSVPrinter(out, columns)
	case "jsonl", "json":
		return newJSONPrinter(out, columns, format == "json")
	}
	return &tablePrinter{out: out, columns: columns, markdown: format == "markdown"}
}

// appendText appends a value that is not NULL as JSON spells it, but without quotes or escapes.
func (c column) appendText(dst []byte, value any) []byte {
	switch v := value.(type) {
	case bool:
		return strconv.AppendBool(dst, v)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case float64:
		return append(dst, bytes.Trim(c.appendJSON(nil, v), `"`)...)
	case time.Time:
		return v.AppendFormat(dst, vector.JSONTimeLayout(c.kind))
	case []byte:
		if c.kind == types.KindBinary {
			return base64.StdEncoding.AppendEncode(dst, v)
		}
		return append(dst, v...)
	}
	return append(dst, value.(string)...)
}

func (c column) appendJSON(dst []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, "null"...)
	case float64:
		if c.kind == types.KindFloat {
			return vector.AppendJSONFloat(dst, v, 32)
		}
		return vector.AppendJSONFloat(dst, v, 64)
	case string:
		if c.kind != types.KindDecimal {
			return vector.AppendJSONString(dst, v)
		}
	}
	if c.kind <= types.KindDouble || c.kind >= types.KindArray {
		return c.appendText(dst, value)
	}
	return append(c.appendText(append(dst, '"'), value), '"')
}

// Printable escapes what a terminal would obey or reorder in a message, and keeps its lines.
func Printable(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printableLine(line)
	}
	return strings.Join(lines, "\n")
}

func printableLine(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
