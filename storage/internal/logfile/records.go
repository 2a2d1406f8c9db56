package logfile

import (
	"context"
	"encoding/binary"

	"github.com/hudisql/hudisql/internal/vector"
)

// A run of records is short enough to stay in the processor's nearest cache while each field is decoded in turn.
const (
	runRecords = 128
	runBytes   = 24 << 10
)

// RecordRuns calls read with consecutive records of an Avro block, as spans of data. Both are on loan.
func (b *Block) RecordRuns(ctx context.Context, read func(data []byte, records []vector.Span) error) error {
	w := &window{ctx: ctx, file: b.Content, readAhead: contentReadAhead, limit: b.Content.Size()}
	w.int32() // the version
	records := make([]vector.Span, 0, runRecords)
	for count := w.int32(); count > 0; count -= int64(len(records)) {
		first := w.take(w.int32())
		if w.short {
			break
		}
		// The records that follow it are taken as far as the buffer holds them whole.
		data, end := w.buffer[w.at-w.start-int64(len(first)):], len(first)
		records = append(records[:0], vector.Span{End: end})
		for int64(len(records)) < min(count, runRecords) && end < runBytes && end+4 <= len(data) {
			size := binary.BigEndian.Uint32(data[end:])
			if int64(size) > int64(len(data)-end-4) {
				break
			}
			records = append(records, vector.Span{Start: end + 4, End: end + 4 + int(size)})
			end += 4 + int(size)
		}
		w.at += int64(end - len(first))
		if err := read(data[:end], records); err != nil {
			return err
		}
	}
	if w.err == nil && (w.short || w.at != w.limit) {
		return corrupt("the records of the block at byte %d do not match its size", b.Start)
	}
	return w.err
}

// Records calls read with each record of an Avro block, on loan.
func (b *Block) Records(ctx context.Context, read func(record []byte) error) error {
	return b.RecordRuns(ctx, func(data []byte, records []vector.Span) (err error) {
		for i := 0; i < len(records) && err == nil; i++ {
			err = read(data[records[i].Start:records[i].End])
		}
		return err
	})
}
