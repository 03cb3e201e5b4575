package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// maxDigits is how many decimal digits always fit in a uint64.
const maxDigits = 19

// Powers of ten that a float64 holds exactly, and of five that an int64 does.
var (
	powersOf10 = [...]float64{
		1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
		1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
	}
	powersOf5 = [...]uint64{
		1, 1e1 >> 1, 1e2 >> 2, 1e3 >> 3, 1e4 >> 4, 1e5 >> 5, 1e6 >> 6, 1e7 >> 7,
		1e8 >> 8, 1e9 >> 9, 1e10 >> 10, 1e11 >> 11, 1e12 >> 12, 1e13 >> 13, 1e14 >> 14,
		1e15 >> 15, 1e16 >> 16, 1e17 >> 17, 1e18 >> 18, 1e19 >> 19, 1e20 >> 20, 1e21 >> 21,
		1e22 >> 22, 1e23 >> 23, 1e24 >> 24, 1e25 >> 25, 1e26 >> 26, 1e27 >> 27,
	}
)

func isDigit(c byte) bool { return c-'0' < 10 }

// scanFloat reads the plain, finite number that starts at text[start], with the
// given decimal mark, and returns the index after it. It rounds correctly.
func scanFloat(text []byte, start int, mark byte) (v float64, end int, ok bool) {
	first, sign := scanSign(text, start)
	var mantissa uint64
	i := first
	for ; i < len(text) && isDigit(text[i]); i++ {
		mantissa = mantissa*10 + uint64(text[i]-'0')
	}
	digits, exponent := i-first, 0
	if i < len(text) && text[i] == mark {
		fraction := i + 1
		mantissa, i = scanDigits(text, fraction, mantissa)
		digits, exponent = digits+i-fraction, fraction-i
	}
	if digits == 0 {
		return 0, start, false
	}
	for j := first; digits > maxDigits && (text[j] == '0' || text[j] == mark); j++ {
		if text[j] == '0' {
			digits-- // leading zeros take no room
		}
	}
	if i < len(text) && text[i]|0x20 == 'e' {
		from, negative := scanSign(text, i+1)
		var power uint64
		if power, i = scanDigits(text, from, 0); i == from {
			return 0, start, false
		}
		if i-from > 4 {
			digits = math.MaxInt // the power may have overflowed
		}
		exponent += int(power) * (1 - 2*int(negative))
	}

	exact := digits <= 15 // so one operation, one rounding
	switch {
	case exact && -len(powersOf10) < exponent && exponent <= 0:
		v = float64(int64(mantissa)) / powersOf10[-exponent]
	case exact && 0 < exponent && exponent < len(powersOf10):
		v = float64(int64(mantissa)) * powersOf10[exponent]
	case digits <= maxDigits && -len(powersOf5) < exponent && exponent <= 0:
		v = divideByPowerOf10(mantissa, -exponent)
	default:
		v, ok = parseLong(text[start:i], mark)
		return v, i, ok
	}
	return math.Float64frombits(math.Float64bits(v) | sign<<63), i, true
}

// scanSign skips a sign, and returns 1 if it is a minus. Signs in data are
// random, so it is written to compile without a branch on them.
func scanSign(text []byte, i int) (end int, negative uint64) {
	if i >= len(text) {
		return i, 0
	}
	var width int
	if text[i] == '-' {
		negative = 1
	}
	if (text[i]-'+')&^2 == 0 { // '+' or '-'
		width = 1
	}
	return i + width, negative
}

// scanDigits appends the digits at text[i:] to n, eight at a time.
func scanDigits(text []byte, i int, n uint64) (_ uint64, end int) {
	const ones = 0x0101010101010101
	for i+8 <= len(text) {
		w := binary.LittleEndian.Uint64(text[i:]) ^ '0'*ones
		digits := bits.TrailingZeros64((w+0x76*ones|w)&(0x80*ones)) / 8 // up to the first byte above 9
		w <<= uint(64 - 8*digits)
		w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
		w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
		w = w * (10000<<32 + 1) >> 32
		n, i = n*(powersOf5[digits]<<digits)+w, i+digits
		if digits < 8 {
			return n, i
		}
	}
	for ; i < len(text) && isDigit(text[i]); i++ {
		n = n*10 + uint64(text[i]-'0')
	}
	return n, i
}

// fifths holds each power of five shifted to fill 64 bits, the shift, and 2¹²⁷ over it.
var fifths = func() (table [len(powersOf5)]struct{ filled, shift, inverse uint64 }) {
	for k, power := range powersOf5 {
		f := &table[k]
		f.shift = uint64(bits.LeadingZeros64(power))
		f.filled = power << f.shift
		f.inverse, _ = bits.Div64(1<<63-1, math.MaxUint64, f.filled)
	}
	return table
}()

// divideByPowerOf10 returns n/10^k. It finds n/5^k to at least 62 bits, by a product
// unless its error could change the rounding. Then it divides, and marks a remainder
// in the lowest bit, so that converting to float64 rounds as the exact quotient would.
func divideByPowerOf10(n uint64, k int) float64 {
	d, shift := &fifths[k], bits.LeadingZeros64(n)
	n <<= shift & 63
	quotient, _ := bits.Mul64(n, d.inverse)
	quotient >>= 1
	if uint8(quotient+2) <= 2 {
		var remainder uint64
		quotient, remainder = bits.Div64(n>>2, n<<62, d.filled)
		quotient |= min(remainder, 1)
	}
	return float64(int64(quotient)) * math.Float64frombits((1023+d.shift-uint64(shift+62+k))<<52)
}

// parseLong leaves very long numbers and large exponents to strconv.
func parseLong(number []byte, mark byte) (float64, bool) {
	plain := make([]byte, 0, 32)
	for _, c := range number {
		if c == mark {
			c = '.'
		}
		plain = append(plain, c)
	}
	v, err := strconv.ParseFloat(string(plain), 64)
	return v, err == nil
}
