package decimal

import "math/bits"

// A Rounding says which way a value goes that lies between two others.
type Rounding uint8

// The roundings.
const (
	HalfUp Rounding = iota // a half goes away from zero
	HalfEven
	Floor
	Ceiling
	Down // toward zero
)

// Round drops the last so many digits.
func (a Int128) Round(digits int, mode Rounding) Int128 {
	if digits <= 0 {
		return a
	}
	var kept Int128
	rest, half := a, -1
	if digits <= maxDigits {
		kept = a.Truncate(digits)
		back, _ := kept.Rescale(digits)
		rest, _ = a.Add(back.Neg())
		midpoint, _ := powers[digits-1].Mul(Of(5))
		half = rest.Abs().Cmp(midpoint)
	}
	sign := rest.Cmp(Int128{})
	if mode.movesAway(sign, half, kept.Lo&1 == 1) {
		kept, _ = kept.Add(Of(int64(sign)))
	}
	return kept
}

// movesAway decides from the sign of what is dropped, how that compares with a half, and the last digit kept.
func (mode Rounding) movesAway(sign, half int, odd bool) bool {
	switch mode {
	case HalfUp:
		return half >= 0
	case HalfEven:
		return half > 0 || half == 0 && odd
	case Floor:
		return sign < 0
	case Ceiling:
		return sign > 0
	}
	return false
}

// Divide returns a/b times 10 to the power of by, rounded half away from zero. b is not zero.
func (a Int128) Divide(b Int128, by int) (Int128, bool) {
	if by < 0 || by > maxDigits || b.Abs().Hi != 0 {
		return Quotient(a.Big(), b.Big(), by)
	}
	scaled, ok := a.Abs().Mul(powers[by])
	if !ok {
		return Quotient(a.Big(), b.Big(), by)
	}
	divisor := b.Abs().Lo
	lo, rest := bits.Div64(uint64(scaled.Hi)%divisor, scaled.Lo, divisor)
	q := Int128{int64(uint64(scaled.Hi) / divisor), lo}
	if rest >= divisor-rest {
		q, ok = q.Add(Of(1))
	}
	if a.Hi^b.Hi < 0 {
		q = q.Neg()
	}
	return q, ok
}
