package inflate

import "math/bits"

// A table entry holds the bits to consume, extra bits included, in its low byte;
// the code's own length in bits 8 to 11; flags; and the base value in its upper half.
const (
	literal  = 1 << 15
	subtable = 1 << 14 // the value is where the entries of longer codes begin
	end      = 1 << 13
	invalid  = 1 << 12
)

const (
	maxCodeBits  = 15
	maxMatch     = 258
	lengthBits   = 11
	distanceBits = 9

	// A complete code has at least two symbols in each subtable.
	lengthTableSize   = 1<<lengthBits + 288/2<<(maxCodeBits-lengthBits)
	distanceTableSize = 2048
)

// What each symbol of the three alphabets means, as an entry without its code.
var lengthSymbols, distanceSymbols, headerSymbols = func() (l [288]uint32, d [32]uint32, h [19]uint32) {
	for i := range uint32(256) {
		l[i] = i<<16 | literal
	}
	for i, base := uint32(0), uint32(3); i < 28; i++ {
		extra := max(i/4, 1) - 1
		l[257+i], base = base<<16|extra, base+1<<extra
	}
	l[256], l[285], l[286], l[287] = end, maxMatch<<16, invalid, invalid
	for i, base := uint32(0), uint32(1); i < 30; i++ {
		extra := max(i/2, 1) - 1
		d[i], base = base<<16|extra, base+1<<extra
	}
	d[30], d[31] = invalid, invalid
	for i := range h {
		h[i] = uint32(i) << 16
	}
	return l, d, h
}()

// build fills a table from the code length of each symbol, and reports whether they form a code.
func build(table []uint32, width int, lengths []uint8, symbols []uint32) bool {
	var counts, next [maxCodeBits + 2]int
	for _, n := range lengths {
		counts[n]++
	}
	for n := 1; n <= maxCodeBits; n++ {
		next[n+1] = (next[n] + counts[n]) << 1
	}
	first := table[:1<<width]
	if used := len(lengths) - counts[0]; next[maxCodeBits+1] != 2<<maxCodeBits {
		// Only a code of no symbol, or of one with one bit, may be incomplete.
		if used > 1 || used != counts[1] {
			return false
		}
	}

	// The prefixes of long codes are consecutive, which numbers their subtables.
	firstPrefix, subSize := next[width+1]>>1, 1<<(maxCodeBits-width)
	var room [288]uint16
	sorted := byLength(room[:len(lengths)], lengths, &counts)[counts[0]:]
	first[0] = invalid
	for n := 1; len(sorted) > 0 || n <= width; n++ {
		if n <= width {
			copy(first[1<<(n-1):1<<n], first) // shorter codes do not look at the new bit
		}
		for i, symbol := range sorted[:counts[n]] {
			code := next[n] + i
			entry, at := symbols[symbol]+uint32(n)<<8+uint32(n), int(bits.Reverse16(uint16(code))>>(16-n))
			if n <= width {
				first[at] = entry
				continue
			}
			start := len(first) + (code>>(n-width)-firstPrefix)*subSize
			first[at&(len(first)-1)] = uint32(start)<<16 | subtable
			for at >>= width; at < subSize; at += 1 << (n - width) {
				table[start+at] = entry
			}
		}
		sorted = sorted[counts[n]:]
	}
	return true
}

// byLength sorts the symbols by the lengths of their codes, given how many have each.
func byLength(sorted []uint16, lengths []uint8, counts *[maxCodeBits + 2]int) []uint16 {
	var starts [maxCodeBits + 1]int
	for n := range maxCodeBits {
		starts[n+1] = starts[n] + counts[n]
	}
	for symbol, n := range lengths {
		sorted[starts[n]] = uint16(symbol)
		starts[n]++
	}
	return sorted
}

func (d *Decoder) fixedTables() {
	var lengths [288 + 32]uint8
	at := 0
	for _, run := range [][2]int{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {320, 5}} {
		for ; at < run[0]; at++ {
			lengths[at] = uint8(run[1])
		}
	}
	d.tables(lengths[:288], lengths[288:])
}

func (d *Decoder) tables(lengths, distances []uint8) bool {
	return build(d.lengths[:], lengthBits, lengths, lengthSymbols[:]) &&
		build(d.distances[:], distanceBits, distances, distanceSymbols[:])
}

var headerOrder = [19]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

func (d *Decoder) dynamicTables() error {
	const headerBits = 7
	literals := 257 + d.take(5)
	distances := 1 + d.take(5)
	var headerLengths [19]uint8
	for _, symbol := range headerOrder[:4+d.take(4)] {
		headerLengths[symbol] = uint8(d.take(3))
	}
	var header [1 << headerBits]uint32
	if literals > 286 || distances > 30 || !build(header[:], headerBits, headerLengths[:], headerSymbols[:]) {
		return errCode
	}

	var room [286 + 30]uint8
	lengths := room[:0]
	for len(lengths) < literals+distances {
		if d.count < headerBits {
			d.refill()
		}
		entry, length := d.lookup(header[:], headerBits)
		repeat := 1
		switch {
		case entry&invalid != 0 || length == 16 && len(lengths) == 0:
			return errCode
		case length == 16:
			length, repeat = int(lengths[len(lengths)-1]), 3+d.take(2)
		case length == 17:
			length, repeat = 0, 3+d.take(3)
		case length == 18:
			length, repeat = 0, 11+d.take(7)
		}
		if len(lengths)+repeat > literals+distances {
			return errCode
		}
		for range repeat {
			lengths = append(lengths, uint8(length))
		}
	}
	if !d.tables(lengths[:literals], lengths[literals:]) {
		return errCode
	}
	return nil
}
