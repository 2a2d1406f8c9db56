package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// A chunkWriter takes the pages of one leaf in one row group, gives each its checksums, and holds them until the row
// group ends. arrow-go encodes and compresses the pages, but its own page writer has no way to add a checksum.
type chunkWriter struct {
	file.PageWriter // arrow-go's, which writes to encoded
	encoded         *pageBuffer

	sink *countingWriter
	meta *metadata.ColumnChunkMetaDataBuilder

	pages     [][]byte
	info      metadata.ChunkMetaInfo // with offsets from the start of the chunk, until it is closed
	encodings metadata.EncodingStats
	indexes   *chunkIndexes
}

// chunkIndexes are the page indexes of a chunk, which are written after the last row group.
type chunkIndexes struct {
	statistics metadata.ColumnIndexBuilder
	offsets    metadata.OffsetIndexBuilder
}

// A pageBuffer holds one page as arrow-go wrote it.
type pageBuffer struct{ bytes.Buffer }

func (b *pageBuffer) Tell() int64 { return int64(b.Len()) }

func newChunkWriter(w *Writer, meta *metadata.ColumnChunkMetaDataBuilder) (*chunkWriter, error) {
	column := meta.Descr().Path()
	c := &chunkWriter{
		encoded: &w.page,
		sink:    w.sink,
		meta:    meta,
		info:    metadata.ChunkMetaInfo{IndexPageOffset: -1},
		encodings: metadata.EncodingStats{
			DictEncodingStats: map[parquet.Encoding]int32{},
			DataEncodingStats: map[parquet.Encoding]int32{},
		},
	}
	codec, level := w.properties.CompressionFor(column), w.properties.CompressionLevelFor(column)
	pages, err := file.NewPageWriter(c.encoded, codec, level, meta, -1, -1, w.properties.Allocator(), false, nil, nil)
	if err != nil {
		return nil, err
	}
	if w.properties.PageIndexEnabledFor(column) {
		c.indexes = &chunkIndexes{statistics: metadata.NewColumnIndexBuilder(meta.Descr())}
		pages.SetIndexBuilders(c.indexes.statistics, nil)
	}
	c.PageWriter = pages
	return c, nil
}

// WriteDictionaryPage implements [file.PageWriter]. It comes before any data page.
func (c *chunkWriter) WriteDictionaryPage(page *file.DictionaryPage) (int64, error) {
	if _, err := c.PageWriter.WriteDictionaryPage(page); err != nil {
		return 0, err
	}
	size, err := c.keepEncodedPage()
	c.info.DataPageOffset = size
	c.encodings.DictEncodingStats[parquet.Encoding(page.Encoding())]++
	return size, err
}

// WriteDataPage implements [file.PageWriter].
func (c *chunkWriter) WriteDataPage(page file.DataPage) (int64, error) {
	if _, err := c.PageWriter.WriteDataPage(page); err != nil {
		return 0, err
	}
	offset := c.info.CompressedSize
	size, err := c.keepEncodedPage()
	if err == nil && c.indexes != nil {
		err = c.indexes.offsets.AddPage(offset, page.FirstRowIndex(), int32(size))
	}
	c.info.NumValues += int64(page.NumValues())
	c.encodings.DataEncodingStats[parquet.Encoding(page.Encoding())]++
	return size, err
}

// keepEncodedPage moves a page out of the buffer, and returns its size with the checksums.
func (c *chunkWriter) keepEncodedPage() (int64, error) {
	defer c.encoded.Reset()
	var h pageHeader
	encoded := c.encoded.Bytes()
	length := h.parse(encoded)
	if length == 0 || h.hasChecksum {
		return 0, errors.New("encoding Parquet: unexpected page header")
	}
	body := encoded[length:]
	header := seal(withBodyChecksum(encoded[:length], body))
	page := append(header, body...)
	c.pages = append(c.pages, page)
	c.info.CompressedSize += int64(len(page))
	c.info.UncompressedSize += int64(len(header)) + h.size
	return int64(len(page)), nil
}

// Close implements [file.PageWriter]. It writes the chunk to the file.
func (c *chunkWriter) Close(hasDictionary, fellBack bool) error {
	start := c.sink.size
	if len(c.encodings.DictEncodingStats) > 0 {
		c.info.DictPageOffset = start
	}
	c.info.DataPageOffset += start
	if err := c.meta.Finish(c.info, hasDictionary, fellBack, c.encodings); err != nil {
		return err
	}
	for _, page := range c.pages {
		if _, err := c.sink.Write(page); err != nil {
			return err
		}
	}
	c.pages = nil
	if c.indexes == nil {
		return nil
	}
	return cmp.Or(c.indexes.statistics.Finish(), c.indexes.offsets.Finish(start))
}

// writeSealed writes the Thrift struct that encode gives, and returns where it lies. Both are nil if there is none.
func (w *countingWriter) writeSealed(encode func(io.Writer) error) (offset *int64, length *int32, err error) {
	var encoded bytes.Buffer
	if err := encode(&encoded); err != nil || encoded.Len() == 0 {
		return nil, nil, err
	}
	start := w.size
	n, err := w.Write(seal(encoded.Bytes()))
	return &start, new(int32(n)), err
}
