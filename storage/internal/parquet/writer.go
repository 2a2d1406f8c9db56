package parquet

import (
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/hudisql/hudisql/internal/decimal"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

const (
	// A row group is buffered whole, once for each file being written.
	rowGroupSize   = 32 << 20
	rowGroupRows   = 1 << 20
	pageSize       = 48 << 10 // small, since a look-up or a changed row costs a page of each column
	dictionarySize = 256 << 10
)

var codecsByName = map[string]compress.Compression{
	"gzip": compress.Codecs.Gzip, "snappy": compress.Codecs.Snappy, "zstd": compress.Codecs.Zstd,
	"uncompressed": compress.Codecs.Uncompressed, "none": compress.Codecs.Uncompressed,
}

// A Writer writes batches as one Parquet file, with the types laid out as Spark lays them out.
type Writer struct {
	sink      *countingWriter
	file      *file.Writer
	fields    []types.Field
	group     file.BufferedRowGroupWriter
	groupRows int
	shredder  shredder
}

// A countingWriter also keeps the first error, since arrow-go flattens errors into text and panics.
type countingWriter struct {
	to   io.Writer
	size int64
	err  error
}

func (w *countingWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.to.Write(p)
		w.size += int64(n)
	}
	return n, w.err
}

// settle, when deferred, reports the sink's failure in place of what arrow-go made of it.
func (w *countingWriter) settle(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("encoding Parquet: %v", cause)
	}
	if w.err != nil {
		*err = w.err
	}
}

// NewWriter starts a file in one of the codecs above. The columns named as unique get no dictionary.
func NewWriter(to io.Writer, fields []types.Field, codec string, unique ...string) (*Writer, error) {
	properties := []parquet.WriterProperty{
		parquet.WithCompression(codecsByName[strings.ToLower(codec)]), parquet.WithDataPageSize(pageSize),
		parquet.WithPageIndexEnabled(true), parquet.WithBatchSize(vector.BatchRows), parquet.WithRootName("record"),
		parquet.WithDictionaryPageSizeLimit(dictionarySize),
	}
	for _, name := range unique {
		properties = append(properties, parquet.WithDictionaryFor(name, false))
	}
	return newWriter(to, fields, properties...)
}

func newWriter(to io.Writer, fields []types.Field, properties ...parquet.WriterProperty) (w *Writer, err error) {
	w = &Writer{sink: &countingWriter{to: to}, fields: fields}
	defer w.sink.settle(&err)
	root := group("record", parquet.Repetitions.Required, nil, fields)
	w.file, err = file.NewParquetWriterWithError(w.sink, root, file.WithWriterProps(parquet.NewWriterProperties(properties...)))
	return w, err
}

func group(name string, repetition parquet.Repetition, logical schema.LogicalType, fields []types.Field) *schema.GroupNode {
	children := make(schema.FieldList, len(fields))
	for i, f := range fields {
		children[i] = schemaNode(f)
	}
	return schema.MustGroup(schema.NewGroupNodeLogical(name, repetition, children, logical, -1))
}

func schemaNode(f types.Field) schema.Node {
	repetition, t := parquet.Repetitions.Optional, f.Type
	if f.Required {
		repetition = parquet.Repetitions.Required
	}
	list := func(logical schema.LogicalType, entry string) schema.Node {
		entries := schema.FieldList{group(entry, parquet.Repetitions.Repeated, nil, t.Fields)}
		return schema.MustGroup(schema.NewGroupNodeLogical(f.Name, repetition, entries, logical, -1))
	}
	physical, logical, width := parquet.Types.Int32, schema.LogicalType(schema.NoLogicalType{}), -1
	switch t.Kind {
	case types.KindStruct:
		return group(f.Name, repetition, nil, t.Fields)
	case types.KindArray:
		return list(schema.ListLogicalType{}, "list")
	case types.KindMap:
		return list(schema.MapLogicalType{}, "key_value")
	case types.KindBoolean:
		physical = parquet.Types.Boolean
	case types.KindBigInt:
		physical = parquet.Types.Int64
	case types.KindFloat:
		physical = parquet.Types.Float
	case types.KindDouble:
		physical = parquet.Types.Double
	case types.KindBinary:
		physical = parquet.Types.ByteArray
	case types.KindString:
		physical, logical = parquet.Types.ByteArray, schema.StringLogicalType{}
	case types.KindDate:
		logical = schema.DateLogicalType{}
	case types.KindDecimal:
		physical, width = parquet.Types.FixedLenByteArray, decimal.ByteSize(t.Precision)
		logical = schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))
	case types.KindTimestamp, types.KindTimestampNTZ:
		unit := schema.TimeUnitMicros
		if t.Millis {
			unit = schema.TimeUnitMillis
		}
		physical, logical = parquet.Types.Int64, schema.NewTimestampLogicalType(t.Kind == types.KindTimestamp, unit)
	}
	return schema.MustPrimitive(schema.NewPrimitiveNodeLogical(f.Name, repetition, logical, physical, width, -1))
}

// Write appends a batch.
func (w *Writer) Write(b *vector.Batch) (err error) {
	defer w.sink.settle(&err)
	if b.Len == 0 {
		return nil
	}
	if w.group == nil || w.group.TotalBytesWritten() > rowGroupSize || w.groupRows >= rowGroupRows {
		if w.group, err = w.file.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
		w.groupRows = 0
	}
	w.groupRows += b.Len
	leaf := 0
	for i, column := range b.Columns {
		err := w.shredder.shred(w.fields[i], column, func(t *types.Type, values *vector.Vector, rows []int32, definitions, repetitions []int16) error {
			to, err := w.group.Column(leaf)
			if leaf++; err != nil {
				return err
			}
			return w.shredder.write(to, t, values, rows, definitions, repetitions)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Size returns about how large the file is so far.
func (w *Writer) Size() int64 {
	if w.group == nil {
		return w.sink.size
	}
	return w.sink.size + w.group.TotalBytesWritten() + w.group.TotalCompressedBytes()
}

// Close writes the footer with these pairs of key and value, and returns the file's size.
func (w *Writer) Close(properties ...[2]string) (size int64, err error) {
	defer w.sink.settle(&err)
	for _, pair := range properties {
		if err := w.file.AppendKeyValueMetadata(pair[0], pair[1]); err != nil {
			return 0, err
		}
	}
	err = w.file.Close()
	return w.sink.size, err
}
