package logfile

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// The header holds a portable 64-bit Roaring bitmap: a count of 32-bit bitmaps, each after its upper half.
// No base file has 2^32 rows, so there is just one.
var positionsPrefix = append(binary.LittleEndian.AppendUint64(nil, 1), 0, 0, 0, 0)

// Positions returns the base-file rows of a block's records in ascending order,
// or nil unless the header has exactly one for each record.
func (b *Block) Positions(records int64) (rows []uint32) {
	defer func() {
		if recover() != nil { // the library trusts its input; keys give the same answer
			rows = nil
		}
	}()
	raw, err := base64.StdEncoding.DecodeString(b.Header[RecordPositions])
	raw, ok := bytes.CutPrefix(raw, positionsPrefix)
	if err != nil || !ok {
		return nil
	}
	bitmap := roaring.New()
	if _, err := bitmap.FromBuffer(raw); err != nil || bitmap.GetCardinality() != uint64(records) {
		return nil
	}
	rows = bitmap.ToArray()
	for i := 1; i < len(rows); i++ {
		if rows[i] <= rows[i-1] {
			return nil
		}
	}
	return rows
}

// EncodePositions returns the header entry for distinct rows.
func EncodePositions(rows []uint32) (string, error) {
	raw, err := roaring.BitmapOf(rows...).ToBytes()
	return base64.StdEncoding.EncodeToString(slices.Concat(positionsPrefix, raw)), err
}
