package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// Parquet has a checksum only for the body of a page. To cover the rest, each page header, page index and footer that
// is written here is sealed: it ends in a Thrift field that holds the CRC-32 of the bytes before it. Other readers pass
// over a field that they do not know, and a program that rewrites the file drops it, so no stale seal survives.

// sealField begins a binary field with the id 32767, which the format leaves to extensions. A tag and the CRC follow.
const sealField = "\x08\xfe\xff\x03" + "\x08" + "hsql"

// sealSize includes the byte that ends the struct.
const sealSize = len(sealField) + crc32.Size + 1

// seal adds the checksum to a whole Thrift struct.
func seal(encoded []byte) []byte {
	fields := encoded[:len(encoded)-1]
	sum := crc32.ChecksumIEEE(fields)
	sealed := append(fields, sealField...)
	sealed = binary.LittleEndian.AppendUint32(sealed, sum)
	return append(sealed, 0)
}

// isSealed reports whether a Thrift struct ends in a checksum, right or wrong.
func isSealed(encoded []byte) bool {
	return len(encoded) >= sealSize && bytes.HasPrefix(encoded[len(encoded)-sealSize:], []byte(sealField))
}

// isIntact reports whether a Thrift struct ends in the right checksum.
func isIntact(encoded []byte) bool {
	if !isSealed(encoded) {
		return false
	}
	fields := encoded[:len(encoded)-sealSize]
	stored := encoded[len(fields)+len(sealField):]
	return crc32.ChecksumIEEE(fields) == binary.LittleEndian.Uint32(stored)
}

// withBodyChecksum returns a page header with the format's own checksum, which is its fourth field.
func withBodyChecksum(header, body []byte) []byte {
	const fieldsBefore, nextID = 3, 1 << 4
	c := cursor{data: header}
	for range fieldsBefore {
		c.bytes(1)
		c.uvarint()
	}
	out := slices.Clone(header[:len(header)-len(c.data)])
	out = append(out, nextID|thriftI32)
	out = binary.AppendVarint(out, int64(int32(crc32.ChecksumIEEE(body))))
	// A field's id is given as its distance from the one before, which is now nearer.
	out = append(out, c.data[0]-nextID)
	return append(out, c.data[1:]...)
}
