package storage

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/store"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
	"github.com/hudisql/hudisql/storage/internal/avro"
	"github.com/hudisql/hudisql/storage/internal/bloom"
	"github.com/hudisql/hudisql/storage/internal/logfile"
	"github.com/hudisql/hudisql/storage/internal/parquet"
)

// A fileLayout is the fields of a table's data files, and where each is in the rows that a writer is given.
type fileLayout struct {
	userSchema, schema *avro.Schema
	sources            []int
}

func (t *table) fileLayout(ctx context.Context, at hudi.Cut) (*fileLayout, error) {
	stored, err := t.avroSchema(ctx, at)
	if err != nil {
		return nil, err
	}
	columns, err := t.Schema(ctx, at)
	if err != nil {
		return nil, err
	}
	full, err := t.StoresRowKinds(ctx)
	if err != nil {
		return nil, err
	}
	dropped := isTrue(t.config.Properties[keyDropPartition])
	keep := func(name string) bool {
		return !hudi.IsMeta(name) && (!dropped || !slices.Contains(t.config.PartitionFields, name))
	}
	l := &fileLayout{userSchema: stored}
	if slices.ContainsFunc(stored.Type.Fields, func(f types.Field) bool { return !keep(f.Name) }) {
		if l.userSchema, err = stored.Reshape(nil, keep, nil); err != nil {
			return nil, err
		}
	}
	if l.schema, err = stored.Reshape(hudi.MetaFields[:hudi.OperationAt+vector.Bit(full)], keep, nil); err != nil {
		return nil, err
	}
	given := slices.Concat(hudi.MetaFields, columns)
	for _, f := range l.schema.Type.Fields {
		l.sources = append(l.sources, types.Find(given, f.Name))
	}
	return l, nil
}

// A dataWriter is what base files and logs have in common.
type dataWriter struct {
	*write
	slice    *hudi.Slice
	path     string
	task     int
	file     store.Writer // nil once it is finished or closed
	buffered *bufio.Writer
	rows     int64

	meta, out *vector.Batch
}

// create marks a file before it exists, since a rollback deletes only what is marked.
func (c *write) create(ctx context.Context, slice *hudi.Slice, marker string, name func(token string) string) (*dataWriter, error) {
	c.mu.Lock()
	w := &dataWriter{write: c, slice: slice, task: c.files, meta: vector.NewBatch(hudi.MetaFields), out: &vector.Batch{}}
	c.files++
	c.mu.Unlock()
	w.path = path.Join(slice.Partition, name(fmt.Sprintf("%d-0-%d", w.task, rand.IntN(1_000_000))))
	if len(slice.DataFiles()) == 0 {
		depth := strings.Count(slice.Partition, "/") + int(vector.Bit(slice.Partition != ""))
		content := fmt.Appendf(nil, "#partition metadata\ncommitTime=%s\npartitionDepth=%d\n", c.time, depth)
		if err := ignoreExisting(c.publish(ctx, path.Join(slice.Partition, partitionMarker), content)); err != nil {
			return nil, err
		}
	}
	if err := c.publish(ctx, path.Join(markerFolder, c.time, w.path+".marker."+marker), nil); err != nil {
		return nil, err
	}
	var err error
	w.file, err = c.createFile(ctx, w.path)
	w.buffered = bufio.NewWriterSize(w.file, 64<<10)
	return w, writeError(c.name(w.path), err)
}

// stamp fills in the meta columns, and returns the rows with the file's fields.
func (w *dataWriter) stamp(rows *vector.Batch, fileName string) *vector.Batch {
	w.meta.Reset()
	given, meta := rows.Columns, w.meta.Columns
	var seqno []byte
	for row := 0; row < rows.Len && w.config.MetaFields; row++ {
		if given[hudi.CommitTimeAt].IsNull(row) {
			seqno = strconv.AppendInt(append(append(seqno[:0], w.time...), '_'), int64(w.task), 10)
			seqno = strconv.AppendInt(append(seqno, '_'), w.rows+int64(row), 10)
			meta[hudi.CommitTimeAt].AppendString(w.time)
			meta[hudi.CommitSeqnoAt].AppendBytes(seqno)
		} else {
			meta[hudi.CommitTimeAt].AppendRow(given[hudi.CommitTimeAt], row)
			meta[hudi.CommitSeqnoAt].AppendRow(given[hudi.CommitSeqnoAt], row)
		}
	}
	if w.config.MetaFields {
		meta[hudi.PartitionPathAt].Repeat(vector.OfString(types.String, w.slice.Partition), rows.Len)
		meta[hudi.FileNameAt].Repeat(vector.OfString(types.String, fileName), rows.Len)
	}
	w.rows += int64(rows.Len)
	w.out.Len, w.out.Columns = rows.Len, w.out.Columns[:0]
	for _, source := range w.layout.sources {
		column := given[source]
		if source < hudi.OperationAt && (source != hudi.RecordKeyAt || !w.config.MetaFields) {
			column = meta[source]
			column.AppendNulls(rows.Len - column.Len)
		}
		w.out.Columns = append(w.out.Columns, column)
	}
	return w.out
}

func (w *dataWriter) Close() {
	if w.file != nil {
		w.file.Abort()
		w.file = nil
	}
}

// seal makes the file durable.
func (w *dataWriter) seal() error {
	if err := w.buffered.Flush(); err != nil {
		return writeError(w.name(w.path), err)
	}
	err := w.file.Commit()
	w.file = nil
	return writeError(w.name(w.path), err)
}

func (w *dataWriter) finish(size int64, counts hudi.Counts, stat avro.Object) error {
	if err := w.seal(); err != nil {
		return err
	}
	maps.Copy(stat, avro.Object{
		"fileId": w.slice.FileID, "path": w.path, "partitionPath": w.slice.Partition, "totalWriteBytes": size, "fileSizeInBytes": size,
		"numWrites": w.rows, "numInserts": counts.Inserts, "numUpdateWrites": counts.Updates, "numDeletes": counts.Deletes, "totalWriteErrors": int64(0),
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	if logs := w.cdcStats[groupID{w.slice.Partition, w.slice.FileID}]; logs != nil {
		stat["cdcStats"] = logs
	}
	w.stats[w.slice.Partition] = append(w.stats[w.slice.Partition], stat)
	return nil
}

// baseInstant returns the instant that names a slice, or "" for a new file group.
func baseInstant(s *hudi.Slice) string {
	if files := s.DataFiles(); len(files) > 0 {
		return files[0].Instant
	}
	return ""
}

type baseWriter struct {
	*dataWriter
	parquet        *parquet.Writer
	filter         *bloom.Filter
	least, highest []byte
}

func (c *write) CreateBase(ctx context.Context, slice *hudi.Slice, rows int64) (hudi.FileWriter, error) {
	marker := map[bool]string{true: "CREATE", false: "MERGE"}[slice.Base == nil]
	data, err := c.create(ctx, slice, marker, func(token string) string { return slice.FileID + "_" + token + "_" + c.time + ".parquet" })
	if err != nil {
		return nil, err
	}
	w := &baseWriter{dataWriter: data, filter: bloom.New(rows)}
	if w.parquet, err = parquet.NewWriter(w.buffered, c.layout.schema.Type.Fields, c.options.Text(hudi.Codec), hudi.CommitSeqno, hudi.RecordKey); err != nil {
		w.Close()
		return nil, writeError(c.name(w.path), err)
	}
	return w, nil
}

func (w *baseWriter) Size() int64 { return w.parquet.Size() }

func (w *baseWriter) Write(rows *vector.Batch) error {
	stamped := w.stamp(rows, path.Base(w.path))
	for keys, row := stamped.Columns[hudi.RecordKeyAt], 0; row < rows.Len && w.config.MetaFields; row++ {
		key := keys.Text(row)
		if w.filter.Add(key); w.least == nil || hudi.CompareKeys(key, string(w.least)) < 0 {
			w.least = append(w.least[:0], key...)
		}
		if hudi.CompareKeys(key, string(w.highest)) > 0 {
			w.highest = append(w.highest[:0], key...)
		}
	}
	return writeError(w.name(w.path), w.parquet.Write(stamped))
}

func (w *baseWriter) Finish(counts hudi.Counts) error {
	footer := [][2]string{{"parquet.avro.schema", w.layout.schema.String()}, {"writer.model.name", "avro"}}
	if w.config.MetaFields {
		footer = append(footer, [2]string{footerFilter, w.filter.String()}, [2]string{footerFilterType, bloom.TypeCode})
	}
	if w.least != nil && utf8.Valid(w.least) && utf8.Valid(w.highest) {
		footer = append(footer, [2]string{footerMinKey, string(w.least)}, [2]string{footerMaxKey, string(w.highest)})
	}
	size, err := w.parquet.Close(footer...)
	if err != nil {
		return writeError(w.name(w.path), err)
	}
	return w.finish(size, counts, avro.Object{"prevCommit": cmp.Or(baseInstant(w.slice), "null")})
}

type logWriter struct {
	*dataWriter
	instant   string // in its name
	version   int
	size      int64
	encoder   *avro.Encoder
	positions []uint32
}

// CreateLog always starts a new file. Appending, as version 6 allows, would make a failed write hard to undo.
func (c *write) CreateLog(ctx context.Context, slice *hudi.Slice) (_ hudi.LogWriter, err error) {
	w, marker := &logWriter{instant: c.time, version: 1}, "CREATE"
	if c.config.Version < 8 {
		w.instant, marker = cmp.Or(slice.Compaction, baseInstant(slice), c.time), "APPEND"
		for _, log := range slice.Logs {
			if log.Instant == w.instant {
				w.version = max(w.version, parseDataFile(log.Path).version+1)
			}
		}
	}
	if w.encoder, err = avro.NewEncoder(c.layout.schema); err != nil {
		return nil, err
	}
	w.dataWriter, err = c.create(ctx, slice, marker, func(token string) string {
		return fmt.Sprintf(".%s_%s.log.%d_%s", slice.FileID, w.instant, w.version, token)
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (w *logWriter) Size() int64            { return w.size }
func (w *logWriter) Position(rows []uint32) { w.positions = rows }

func (w *logWriter) Write(rows *vector.Batch) error {
	stamped := w.stamp(rows, w.slice.FileID)
	var content logfile.AvroContent
	for row := range rows.Len {
		if err := content.Add(func(dst []byte) ([]byte, error) { return w.encoder.Append(dst, stamped, row) }); err != nil {
			return err
		}
	}
	return w.block(logfile.Avro, content.Bytes)
}

func (w *logWriter) Delete(keys *vector.Vector, ordering []*vector.Vector) error {
	return w.block(logfile.Delete, logfile.DeleteContent(keys, w.slice.Partition, ordering))
}

func (w *logWriter) block(kind logfile.Type, content []byte) (err error) {
	header := map[logfile.Key]string{logfile.InstantTime: w.time, logfile.Schema: w.layout.schema.String()}
	if w.positions != nil && w.config.Version >= 8 && w.options.Is(hudi.WritePositions, "true") {
		header[logfile.PositionsBaseInstant] = w.slice.Base.Instant
		if header[logfile.RecordPositions], err = logfile.EncodePositions(w.positions); err != nil {
			return err
		}
	}
	n, err := w.buffered.Write(logfile.AppendBlock(nil, kind, header, content))
	w.size, w.positions = w.size+int64(n), nil
	return writeError(w.name(w.path), err)
}

func (w *logWriter) Finish(counts hudi.Counts) error {
	base, logs := "", []any{}
	// Spark's CDC query compares a log with the files that its write stat names.
	if w.config.Version < 8 && w.slice.Compaction == "" || w.config.CDCMode() != hudi.NoCDC {
		base, logs = filesOf(w.slice, baseNameOf)
	}
	return w.finish(w.size, counts, avro.Object{
		"prevCommit": w.instant, "logVersion": w.version, "logOffset": int64(0), "baseFile": base, "logFiles": append(logs, path.Base(w.path)),
	})
}

func baseNameOf(parts ...string) string { return path.Base(path.Join(parts...)) }
