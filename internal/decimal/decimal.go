// Package decimal is exact arithmetic on the unscaled values of decimals of up to 38 digits.
package decimal

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// Int128 is a two's complement integer.
type Int128 struct {
	Hi int64
	Lo uint64
}

const maxDigits = 38

var powers = func() (p [maxDigits + 1]Int128) {
	p[0] = Of(1)
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].Mul(Of(10))
	}
	return p
}()

// Of widens n.
func Of(n int64) Int128 { return Int128{n >> 63, uint64(n)} }

// Pow10 returns 10 to the power of n, for n up to 38.
func Pow10(n int) Int128 { return powers[n] }

// IsInt64 reports whether the low word holds all of a.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Cmp orders a and b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Neg returns -a.
func (a Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, a.Lo, 0)
	return Int128{-a.Hi - int64(borrow), lo}
}

// Abs returns the magnitude of a.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// Add returns a+b, and whether it fits.
func (a Int128) Add(b Int128) (Int128, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi := a.Hi + b.Hi + int64(carry)
	return Int128{hi, lo}, (a.Hi^hi)&(b.Hi^hi) >= 0
}

// Mul returns a*b, and whether it fits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if x.Hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	over, cross := bits.Mul64(x.Lo, uint64(y.Hi))
	hi, carry := bits.Add64(hi, cross, 0)
	product := Int128{int64(hi), lo}
	ok := x.Hi == 0 && over == 0 && carry == 0 && product.Hi >= 0
	if a.Hi^b.Hi < 0 {
		product = product.Neg()
	}
	return product, ok
}

// Fits reports whether a has at most so many digits.
func (a Int128) Fits(precision int) bool {
	a = a.Abs()
	return a.Hi >= 0 && a.Cmp(powers[precision]) < 0
}

// Rescale multiplies a by 10 to the power of by. A negative power rounds half away from zero.
func (a Int128) Rescale(by int) (Int128, bool) {
	switch {
	case by >= 0 && by <= maxDigits:
		return a.Mul(powers[by])
	case by < 0 && by >= -18 && a.IsInt64():
		n, unit := int64(a.Lo), int64(powers[-by].Lo)
		return Of(n/unit + n%unit*2/unit), true
	}
	return Quotient(a.Big(), big.NewInt(1), by)
}

// Truncate drops the last so many digits.
func (a Int128) Truncate(digits int) Int128 {
	switch {
	case digits == 0:
		return a
	case digits <= 18 && a.IsInt64():
		return Of(int64(a.Lo) / int64(powers[digits].Lo))
	}
	whole, _ := FromBig(new(big.Int).Quo(a.Big(), powers[digits].Big()))
	return whole
}

// Quotient returns a/b times 10 to the power of by, rounded half away from zero.
func Quotient(a, b *big.Int, by int) (Int128, bool) {
	if by >= 0 {
		a = Shift(a, by)
	} else {
		b = Shift(b, -by)
	}
	q, r := new(big.Int).QuoRem(a, b, new(big.Int))
	if r.Lsh(r, 1).CmpAbs(b) >= 0 {
		q.Add(q, big.NewInt(int64(a.Sign()*b.Sign())))
	}
	return FromBig(q)
}

// Shift returns n times 10 to the power of by.
func Shift(n *big.Int, by int) *big.Int {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(by)), nil)
	return unit.Mul(unit, n)
}

// Big returns a with unlimited room.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(a.Lo))
}

// FromBig narrows n, and reports whether it fits.
func FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	var raw [16]byte
	a, _ := FromBytes(n.FillBytes(raw[:]))
	if n.Sign() < 0 {
		a = a.Neg()
	}
	return a, true
}

// FromBytes reads a big-endian two's complement integer, and reports whether it fits.
func FromBytes(raw []byte) (Int128, bool) {
	var a Int128
	if len(raw) > 0 {
		a = Of(int64(int8(raw[0])) >> 7)
	}
	for _, b := range raw {
		if a.Hi>>55 != a.Hi>>63 {
			return a, false
		}
		a = Int128{a.Hi<<8 | int64(a.Lo>>56), a.Lo<<8 | uint64(b)}
	}
	return a, true
}

// AppendBytes appends a as a big-endian two's complement integer of at most 16 bytes.
func (a Int128) AppendBytes(dst []byte, size int) []byte {
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:], uint64(a.Hi))
	binary.BigEndian.PutUint64(raw[8:], a.Lo)
	return append(dst, raw[16-size:]...)
}

// ByteSize returns the fewest bytes that hold every value of a precision.
func ByteSize(precision int) int { return powers[precision].Big().BitLen()/8 + 1 }

// AppendText appends a with scale digits after the point.
func (a Int128) AppendText(dst []byte, scale int) []byte {
	var scratch [48]byte
	var digits []byte
	if a.IsInt64() {
		digits = strconv.AppendInt(scratch[:0], int64(a.Lo), 10)
	} else {
		digits = a.Big().Append(nil, 10)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// Float returns the nearest float to a at a scale.
func (a Int128) Float(scale int) float64 {
	// One division of two exact floats rounds correctly.
	if n := int64(a.Lo); a.IsInt64() && n > -1<<53 && n < 1<<53 && scale <= 18 {
		return float64(n) / float64(powers[scale].Lo)
	}
	f, _ := strconv.ParseFloat(string(a.AppendText(nil, scale)), 64)
	return f
}

// ParseAt reads a number as an unscaled value at a scale, rounding half away from zero.
func ParseAt(text string, scale int) (Int128, bool) {
	whole, fraction, _ := strings.Cut(text, ".")
	if n, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil && !strings.ContainsAny(fraction, "+-") {
		return Of(n).Rescale(scale - len(fraction))
	}
	unscaled, given, ok := Parse(text)
	if !ok {
		return Int128{}, false
	}
	return Quotient(unscaled, big.NewInt(1), scale-given)
}

// Parse reads a number such as -1.5 or 2e3 as an unscaled value and its scale, which may be negative.
func Parse(text string) (unscaled *big.Int, scale int, ok bool) {
	// Far beyond any double, and small enough that the powers of ten stay cheap.
	const limit = 2000
	exponent := 0
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		var err error
		if exponent, err = strconv.Atoi(text[at+1:]); err != nil || exponent > limit || exponent < -limit {
			return nil, 0, false
		}
		text = text[:at]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(text) > limit || strings.ContainsAny(fraction, "+-") {
		return nil, 0, false
	}
	unscaled, ok = new(big.Int).SetString(whole+fraction, 10)
	return unscaled, len(fraction) - exponent, ok
}
