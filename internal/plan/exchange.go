package plan

import "github.com/hudisql/hudisql/internal/types"

// An Import reads files that are no Hudi table: read_parquet, read_csv or read_json.
type Import struct {
	Columns []types.Field
}

// Fields implements [Node].
func (n *Import) Fields() []types.Field { return n.Columns }

// Narrowed returns the import of only some columns, which ascend.
func (n *Import) Narrowed(columns []int) *Import {
	narrowed := *n
	narrowed.Columns = nil
	for _, at := range columns {
		narrowed.Columns = append(narrowed.Columns, n.Columns[at])
	}
	return &narrowed
}

// EstimatedRows guides the order of joins.
func (n *Import) EstimatedRows() float64 { return 1000 }

// String is the line of EXPLAIN.
func (n *Import) String() string { return "Import" }

// An Export is COPY … TO.
type Export struct {
	command
	Input Node
}
