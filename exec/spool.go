package exec

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/vector"
)

// A spill is the temporary file of some spools, which they use once they hold enough in memory.
// One goroutine adds to them, and then any number may read.
type spill struct {
	folder     string
	file       *os.File
	size, held int64
	buffer     []byte
}

func (s *spill) close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name())
		s.file = nil
	}
}

func spillError(folder string, err error) error {
	if err == nil {
		return nil
	}
	return sqlerr.New(sqlerr.StoreFailed, "cannot keep a large write in %s: %w; free some space, or choose another temp_dir", folder, err)
}

// A spool holds rows in order.
type spool struct {
	spill     *spill
	chunkRows int
	chunks    []chunk
	open      *vector.Batch
	shape     vector.Batch // without rows
	rows      int64
}

// A chunk is in memory, or else in the file.
type chunk struct {
	batch        *vector.Batch
	offset, size int64
}

// add copies some rows of b.
func (s *spool) add(b *vector.Batch, rows []int32) error {
	for s.shape.Append(b, nil); len(rows) > 0; {
		if s.open == nil {
			s.open = &vector.Batch{}
		}
		n := min(len(rows), s.chunkRows-s.open.Len)
		s.open.Append(b, rows[:n])
		if rows, s.rows = rows[n:], s.rows+int64(n); s.open.Len == s.chunkRows {
			if err := s.seal(); err != nil {
				return spillError(s.spill.folder, err)
			}
		}
	}
	return nil
}

func (s *spool) seal() (err error) {
	const inMemory = 32 << 20
	f := s.spill
	if f.held < inMemory {
		f.held += s.open.Size()
		s.chunks, s.open = append(s.chunks, chunk{batch: s.open}), nil
		return nil
	}
	if f.file == nil {
		if f.file, err = os.CreateTemp(f.folder, "hudisql-"); err != nil {
			return err
		}
		_ = os.Remove(f.file.Name()) // where the system allows it, a crash then leaves nothing behind
	}
	f.buffer = s.open.AppendBinary(f.buffer[:0])
	s.chunks = append(s.chunks, chunk{offset: f.size, size: int64(len(f.buffer))})
	s.open.Reset()
	_, err = f.file.WriteAt(f.buffer, f.size)
	f.size += int64(len(f.buffer))
	return err
}

// each hands over the rows.
func (s *spool) each(ctx context.Context, emit emitter) error {
	var room vector.Batch
	var buffer []byte
	for _, c := range append(slices.Clip(s.chunks), chunk{batch: cmp.Or(s.open, &s.shape)}) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if c.batch == nil {
			buffer = vector.Sized(buffer, int(c.size))
			if _, err := s.spill.file.ReadAt(buffer, c.offset); err != nil {
				return spillError(s.spill.folder, err)
			}
			room.Append(&s.shape, nil)
			room.ReadBinary(buffer)
			c.batch = &room
		}
		if err := c.batch.Each(emit); err != nil {
			return err
		}
	}
	return nil
}
