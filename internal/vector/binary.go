package vector

import (
	"encoding/binary"
	"unsafe"
)

// AppendBinary appends b in a form that only ReadBinary in this process can read. It is for temporary files.
func (b *Batch) AppendBinary(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(b.Len))
	for _, v := range b.Columns {
		dst = binary.AppendUvarint(dst, uint64(v.Len))
		dst = appendSlice(appendSlice(appendSlice(dst, v.Nulls), v.Ints), v.High)
		dst = appendSlice(appendSlice(appendSlice(dst, v.Floats), v.Spans), v.Data)
		dst = (&Batch{Columns: v.Children}).AppendBinary(dst)
	}
	return dst
}

// ReadBinary sets b, which has the same columns, to what AppendBinary wrote. It returns the rest of src.
func (b *Batch) ReadBinary(src []byte) []byte {
	b.Reset()
	b.Len, src = readLength(src)
	for _, v := range b.Columns {
		v.Len, src = readLength(src)
		src = readSlice(&v.High, readSlice(&v.Ints, readSlice(&v.Nulls, src)))
		src = readSlice(&v.Data, readSlice(&v.Spans, readSlice(&v.Floats, src)))
		src = (&Batch{Columns: v.Children}).ReadBinary(src)
	}
	return src
}

type flat interface {
	bool | byte | int64 | float64 | Span
}

func bytesOf[T flat](s []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(one)))
}

func appendSlice[T flat](dst []byte, s []T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), bytesOf(s)...)
}

func readLength(src []byte) (int, []byte) {
	n, size := binary.Uvarint(src)
	return int(n), src[size:]
}

func readSlice[T flat](into *[]T, src []byte) []byte {
	n, src := readLength(src)
	*into = Sized(*into, n)
	return src[copy(bytesOf(*into), src):]
}
