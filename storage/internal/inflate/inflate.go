// Package inflate decompresses gzip from one buffer into another of known size.
//
// Inflating is most of a scan of Hudi's default codec. Knowing both buffers
// whole spares the window, the streaming state and the byte-wise copies of a
// general decoder, which about halves the time.
package inflate

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// Slack is the room that the output needs beyond its size, since matches are copied a word at a time.
const Slack = 32

var (
	errCode     = errors.New("gzip data holds an invalid code")
	errShort    = errors.New("gzip data ends early")
	errSize     = errors.New("gzip data does not have the stated size")
	errChecksum = errors.New("gzip checksum does not match")
	errHeader   = errors.New("gzip header is invalid")
)

// A Decoder holds the code tables between calls. The zero value is ready.
type Decoder struct {
	lengths   [lengthTableSize]uint32
	distances [distanceTableSize]uint32

	src   []byte
	in    int    // the next byte to load; past the end, zeros are loaded
	bits  uint64 // loaded and not yet used, lowest first
	count uint   // how many of bits are valid

	dst        []byte // followed by Slack bytes of capacity
	start, out int    // where this stream began in dst, and where it stands
}

// deflate decodes one stream, and leaves in at the byte after it.
func (d *Decoder) deflate() error {
	d.start = d.out
	for final := false; !final; {
		final = d.take(1) == 1
		var err error
		switch d.take(2) {
		case 0:
			err = d.stored()
		case 1:
			d.fixedTables()
			err = d.compressed()
		case 2:
			if err = d.dynamicTables(); err == nil {
				err = d.compressed()
			}
		default:
			err = errCode
		}
		if d.in-int(d.count>>3) > len(d.src) {
			return errShort
		}
		if err != nil {
			return err
		}
	}
	d.align()
	return nil
}

// refill loads at least 56 bits, a byte at a time.
func (d *Decoder) refill() {
	d.bits &= 1<<d.count - 1
	for ; d.count < 56; d.count, d.in = d.count+8, d.in+1 {
		if d.in < len(d.src) {
			d.bits |= uint64(d.src[d.in]) << d.count
		}
	}
}

func (d *Decoder) take(n uint) int {
	if d.count < n {
		d.refill()
	}
	value := int(d.bits & (1<<n - 1))
	d.bits, d.count = d.bits>>n, d.count-n
	return value
}

// align gives back the whole bytes that were loaded, and drops the rest.
func (d *Decoder) align() {
	d.in -= int(d.count >> 3)
	d.bits, d.count = 0, 0
}

func (d *Decoder) stored() error {
	if d.align(); d.in+4 > len(d.src) {
		return errShort
	}
	size := binary.LittleEndian.Uint16(d.src[d.in:])
	if size != ^binary.LittleEndian.Uint16(d.src[d.in+2:]) {
		return errCode
	}
	if d.in += 4; int(size) > len(d.src)-d.in {
		return errShort
	}
	if int(size) > len(d.dst)-d.out {
		return errSize
	}
	d.out += copy(d.dst[d.out:], d.src[d.in:d.in+int(size)])
	d.in += int(size)
	return nil
}

// compressed decodes the symbols of a block, quickly where it can and carefully where it must.
func (d *Decoder) compressed() error {
	for {
		d.run()
		if done, err := d.symbol(); done || err != nil {
			return err
		}
	}
}

// symbol decodes one literal or match with every check.
func (d *Decoder) symbol() (endOfBlock bool, err error) {
	if d.refill(); d.in > len(d.src)+8 {
		return false, errShort
	}
	entry, length := d.lookup(d.lengths[:], lengthBits)
	switch {
	case entry&invalid != 0:
		return false, errCode
	case entry&end != 0:
		return true, nil
	case entry&literal != 0 && d.out < len(d.dst):
		d.dst[d.out] = byte(length)
		d.out++
		return false, nil
	case entry&literal != 0 || length > len(d.dst)-d.out:
		return false, errSize
	}
	entry, distance := d.lookup(d.distances[:], distanceBits)
	if entry&invalid != 0 || distance > d.out-d.start {
		return false, errCode
	}
	for stop := d.out + length; d.out < stop; d.out++ {
		d.dst[d.out] = d.dst[d.out-distance]
	}
	return false, nil
}

// lookup consumes a code and its extra bits, and returns its entry and value.
func (d *Decoder) lookup(table []uint32, width uint) (entry uint32, value int) {
	entry = table[d.bits&(1<<width-1)]
	if entry&subtable != 0 {
		entry = table[entry>>16+uint32(d.bits>>width)&(1<<(maxCodeBits-width)-1)]
	}
	return entry, int(entry>>16) + d.take(uint(entry&63))>>(entry>>8&15)
}

func load(p unsafe.Pointer, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p, at))[:])
}

func move(p unsafe.Pointer, to, from int) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(p, to))[:], load(p, from))
}

// run decodes common symbols, and stops before the first that is rare, wrong or near the end of a buffer.
// The loop's condition and the test of each distance are what keep its unchecked accesses in bounds.
func (d *Decoder) run() {
	src, dst := unsafe.Pointer(unsafe.SliceData(d.src)), unsafe.Pointer(unsafe.SliceData(d.dst))
	in, out, bits, count := d.in, d.out, d.bits, d.count
	for in <= len(d.src)-8 && out <= len(d.dst)-maxMatch {
		bits |= load(src, in) << (count & 63)
		in += int(7 - count>>3&7)
		count |= 56

		entry := d.lengths[bits&(1<<lengthBits-1)]
		if entry&literal != 0 {
			// Five literals of the first table fit the 56 bits.
			for range 5 {
				*(*byte)(unsafe.Add(dst, out)) = byte(entry >> 16)
				out++
				bits >>= entry & 63
				count -= uint(entry & 63)
				if entry = d.lengths[bits&(1<<lengthBits-1)]; entry&literal == 0 {
					break
				}
			}
			continue
		}
		if entry&(subtable|end|invalid) != 0 {
			break
		}
		rest := bits >> (entry & 63)
		length := int(entry>>16) + int((bits^rest<<(entry&63))>>(entry>>8&15))
		far := d.distances[rest&(1<<distanceBits-1)]
		if far&subtable != 0 {
			far = d.distances[(far>>16+uint32(rest>>distanceBits)&(1<<(maxCodeBits-distanceBits)-1))%distanceTableSize]
		}
		after := rest >> (far & 63)
		from := out - int(far>>16) - int((rest^after<<(far&63))>>(far>>8&15))
		if from < d.start || far&invalid != 0 {
			break
		}
		bits, count = after, count-uint((entry+far)&63)

		stop := out + length
		if step := out - from; step >= 8 {
			for {
				move(dst, out, from)
				move(dst, out+8, from+8)
				if out, from = out+16, from+16; out >= stop {
					break
				}
			}
		} else {
			// Repeat the short pattern across a word, and store the word at multiples of its period.
			word := load(dst, from) & (1<<(8*uint(step)&63) - 1) * patternFill[step&7]
			for stride := int(patternStride[step&7]); out < stop; out += stride {
				binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(dst, out))[:], word)
			}
		}
		out = stop
	}
	d.in, d.out, d.bits, d.count = in, out, bits, count
}

var (
	patternFill   = [8]uint64{0, 0x0101010101010101, 0x0001000100010001, 1 | 1<<24 | 1<<48, 1 | 1<<32, 1 | 1<<40, 1 | 1<<48, 1 | 1<<56}
	patternStride = [8]uint8{8, 8, 8, 6, 8, 5, 6, 7}
)
