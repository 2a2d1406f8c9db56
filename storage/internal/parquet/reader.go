package parquet

import (
	"context"
	"fmt"

	"github.com/hudisql/hudisql/internal/vector"
)

// A Reader reads one column. Rows that it is not asked for are skipped, by the page where possible.
type Reader struct {
	file   *File
	root   *node
	leaves []*leafReader
}

// NewReader returns a reader of Fields[column].
func (f *File) NewReader(column int) *Reader {
	r := &Reader{file: f, root: f.columns[column]}
	r.root.leaves(func(leaf *node) {
		r.leaves = append(r.leaves, &leafReader{file: f, node: leaf, group: -1, buffers: pageBuffers.Get().(*buffers)})
	})
	return r
}

// Close gives the reader's buffers to the next one.
func (r *Reader) Close() {
	for _, leaf := range r.leaves {
		pageBuffers.Put(leaf.buffers)
	}
	r.leaves = nil
}

// Read sets out, which has the column's type, to n rows from the row first on.
func (r *Reader) Read(ctx context.Context, first int64, n int, out *vector.Vector) error {
	out.Reset()
	if err := r.read(ctx, r.root, first, n, out); err != nil {
		return err
	}
	if out.Len != n {
		return corrupt("column %s has levels that do not match its rows", r.leaves[0].name())
	}
	return nil
}

// read decodes the leaves below a node, and builds the node from the levels of the first.
func (r *Reader) read(ctx context.Context, n *node, first int64, rows int, out *vector.Vector) error {
	leaf := r.leaves[n.leaf-r.root.leaf]
	if len(n.children) == 0 {
		if err := leaf.read(ctx, first, rows, n != r.root, out); err != nil {
			return fmt.Errorf("column %s: %w", leaf.name(), err)
		}
		return nil
	}
	for i, child := range n.children {
		if err := r.read(ctx, child, first, rows, out.Children[i]); err != nil {
			return err
		}
	}
	isList, elements := out.Layout == vector.Lists, 0
	for i, definition := range leaf.definitions {
		repetition := leaf.repetitions[i]
		if definition < n.slot.definition || repetition > n.slot.repetition+1 {
			continue
		}
		if repetition <= n.slot.repetition {
			row := out.Grow(1)
			if isList {
				out.Spans[row] = vector.Span{Start: elements, End: elements}
			}
			if definition < n.defined {
				out.SetNull(row)
			}
		}
		if isList && definition > n.defined && out.Len > 0 {
			elements++
			out.Spans[out.Len-1].End = elements
		}
	}
	if !isList {
		elements = out.Len
	}
	for _, child := range out.Children {
		if child.Len != elements {
			return corrupt("column %s has levels that do not match its neighbours'", leaf.name())
		}
	}
	return nil
}
