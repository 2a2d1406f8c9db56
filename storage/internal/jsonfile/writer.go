package jsonfile

import (
	"io"

	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

// A Writer writes an object a line.
type Writer struct {
	to    io.Writer
	row   vector.Vector // a struct of the columns
	lines []byte
}

// NewWriter returns a writer of rows with these columns.
func NewWriter(to io.Writer, fields []types.Field) *Writer {
	return &Writer{to: to, row: *vector.New(types.Struct(fields))}
}

// Write appends a batch.
func (w *Writer) Write(b *vector.Batch) error {
	w.row.Len, w.row.Children, w.lines = b.Len, b.Columns, w.lines[:0]
	for i := range b.Len {
		w.lines = append(w.row.FormatJSON(w.lines, i), '\n')
	}
	_, err := w.to.Write(w.lines)
	return err
}

// Close ends the rows, which takes nothing.
func (w *Writer) Close() error { return nil }
