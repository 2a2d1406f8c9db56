package plan

import (
	"strings"

	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// Listing returns Values without rows, from two comma lists: of its STRING columns, and of the BIGINT ones that follow.
func Listing(texts, counts string) *Values {
	var fields []types.Field
	add := func(list string, t *types.Type) {
		for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
			fields = append(fields, types.Field{Name: name, Type: t})
		}
	}
	add(texts, types.String)
	add(counts, types.BigInt)
	return &Values{Columns: fields, Rows: vector.NewBatch(fields)}
}

// Add appends a row of strings and int64s to a listing.
func (n *Values) Add(row ...any) {
	for i, value := range row {
		if text, ok := value.(string); ok {
			n.Rows.Columns[i].AppendString(text)
		} else {
			n.Rows.Columns[i].AppendInt(value.(int64))
		}
	}
	n.Rows.Len++
}
