package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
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
	sink       *countingWriter
	fields     []types.Field
	properties *parquet.WriterProperties
	footer     *metadata.FileMetaDataBuilder
	indexes    [][]*chunkIndexes // by row group and leaf
	shredder   shredder
	page       pageBuffer

	// The row group that is being filled, if any.
	group     *metadata.RowGroupMetaDataBuilder
	leaves    []file.ColumnChunkWriter
	groupRows int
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
	w = &Writer{sink: &countingWriter{to: to}, fields: fields, properties: parquet.NewWriterProperties(properties...)}
	defer w.sink.settle(&err)
	root := group("record", parquet.Repetitions.Required, nil, fields)
	w.footer = metadata.NewFileMetadataBuilder(schema.NewSchema(root), w.properties, nil)
	_, err = io.WriteString(w.sink, magic)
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
	if w.bufferedSize() > rowGroupSize || w.groupRows >= rowGroupRows {
		if err := w.endGroup(); err != nil {
			return err
		}
	}
	if w.group == nil {
		if err := w.startGroup(); err != nil {
			return err
		}
	}
	w.groupRows += b.Len
	leaves := w.leaves
	for i, column := range b.Columns {
		err := w.shredder.shred(w.fields[i], column, func(t *types.Type, values *vector.Vector, rows []int32, definitions, repetitions []int16) error {
			to := leaves[0]
			leaves = leaves[1:]
			return w.shredder.write(to, t, values, rows, definitions, repetitions)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) startGroup() error {
	w.group = w.footer.AppendRowGroup()
	indexes := make([]*chunkIndexes, w.group.NumColumns())
	for leaf := range indexes {
		meta := w.group.NextColumnChunk()
		chunk, err := newChunkWriter(w, meta)
		if err != nil {
			return err
		}
		indexes[leaf] = chunk.indexes
		w.leaves = append(w.leaves, file.NewColumnChunkWriter(meta, chunk, w.properties))
	}
	w.indexes = append(w.indexes, indexes)
	return nil
}

// endGroup writes the row group that is being filled, if there is one.
func (w *Writer) endGroup() error {
	if w.group == nil {
		return nil
	}
	for _, leaf := range w.leaves {
		if err := leaf.Close(); err != nil {
			return err
		}
	}
	w.group.SetNumRows(w.groupRows)
	err := w.group.Finish(w.bufferedSize(), int16(len(w.indexes)-1))
	w.group, w.leaves, w.groupRows = nil, nil, 0
	return err
}

func (w *Writer) bufferedSize() (size int64) {
	for _, leaf := range w.leaves {
		size += leaf.TotalBytesWritten()
	}
	return size
}

// Size returns about how large the file is so far.
func (w *Writer) Size() int64 {
	size := w.sink.size + w.bufferedSize()
	for _, leaf := range w.leaves {
		size += leaf.TotalCompressedBytes()
	}
	return size
}

// Close writes the footer with these pairs of key and value, and returns the file's size.
func (w *Writer) Close(properties ...[2]string) (size int64, err error) {
	defer w.sink.settle(&err)
	if err := w.endGroup(); err != nil {
		return 0, err
	}
	for _, pair := range properties {
		if err := w.footer.AppendKeyValueMetadata(pair[0], pair[1]); err != nil {
			return 0, err
		}
	}
	footer, err := w.footer.Finish()
	if err != nil {
		return 0, err
	}
	if err := w.writeIndexes(footer); err != nil {
		return 0, err
	}
	_, length, err := w.sink.writeSealed(func(to io.Writer) error {
		_, err := footer.WriteTo(to, nil)
		return err
	})
	if err != nil {
		return 0, err
	}
	_, err = w.sink.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(*length)), magic...))
	return w.sink.size, err
}

// writeIndexes writes all column indexes and then all offset indexes, as readers expect, and enters them in the footer.
func (w *Writer) writeIndexes(footer *metadata.FileMetaData) (err error) {
	if !w.properties.PageIndexEnabled() {
		return nil
	}
	for g, group := range footer.RowGroups {
		for leaf, column := range group.Columns {
			column.ColumnIndexOffset, column.ColumnIndexLength, err = w.sink.writeSealed(func(to io.Writer) error {
				_, err := w.indexes[g][leaf].statistics.WriteTo(to, nil)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	for g, group := range footer.RowGroups {
		for leaf, column := range group.Columns {
			column.OffsetIndexOffset, column.OffsetIndexLength, err = w.sink.writeSealed(func(to io.Writer) error {
				_, err := w.indexes[g][leaf].offsets.WriteTo(to, nil)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
