package formats

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A meaning says how to read the values of a Parquet type.
// It is empty for a type that is not supported.
type meaning struct {
	number  func(parquet.Value) float64
	text    func([]byte, parquet.Value) []byte
	time    func(parquet.Value) time.Time
	isClock bool
	// These let a page be read whole: isPlain says that number only converts the value, and ofInteger is time for an integer one.
	isPlain   bool
	ofInteger func(int64) time.Time
}

func timeOfInteger(integer func(parquet.Value) int64, convert func(int64) time.Time) meaning {
	return meaning{ofInteger: convert, time: func(v parquet.Value) time.Time { return convert(integer(v)) }}
}

// meaningOf takes the logical type as declared too, because t omits FLOAT16.
func meaningOf(t parquet.Type, logical format.LogicalTypeValue) meaning {
	if _, isHalf := logical.(*format.Float16Type); isHalf {
		return meaning{number: half}
	}
	if known := t.LogicalType(); known != nil {
		logical = known.Value
	}
	integer := parquet.Value.Int64
	if t.Kind() == parquet.Int32 {
		integer = func(v parquet.Value) int64 { return int64(v.Int32()) }
	}
	switch logical := logical.(type) {
	case nil, *format.StringType, *format.EnumType:
	case *format.NullType:
		return meaning{number: func(parquet.Value) float64 { return math.NaN() }}
	case *format.IntType:
		if !logical.IsSigned {
			return unsigned(t.Kind())
		}
	case *format.DecimalType:
		return decimal(t.Kind(), integer, int(logical.Scale))
	case *format.DateType:
		return timeOfInteger(integer, func(days int64) time.Time { return time.Unix(days*24*60*60, 0) })
	case *format.TimestampType:
		return timeOfInteger(integer, since(time.Unix(0, 0), logical.Unit.Value.Duration()))
	case *format.TimeType:
		return elapsed(integer, logical.Unit.Value.Duration())
	case *format.UUIDType:
		return meaning{text: func(text []byte, v parquet.Value) []byte {
			id := v.ByteArray()
			return fmt.Appendf(text, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		}}
	default:
		return meaning{}
	}
	return physical(t.Kind(), integer)
}

// since reads a count of some unit, up to a second, from an origin.
func since(origin time.Time, unit time.Duration) func(int64) time.Time {
	perSecond, start := int64(time.Second/unit), origin.Unix()
	return func(count int64) time.Time { return time.Unix(start+count/perSecond, count%perSecond*int64(unit)) }
}

// elapsed reads times of day and durations.
func elapsed(integer func(parquet.Value) int64, unit time.Duration) meaning {
	m := timeOfInteger(integer, since(time.Time{}, unit))
	m.isClock = true
	return m
}

func physical(kind parquet.Kind, integer func(parquet.Value) int64) meaning {
	switch kind {
	case parquet.Boolean:
		return meaning{
			number: func(v parquet.Value) float64 { return float64(v.Byte()) },
			text:   func(text []byte, v parquet.Value) []byte { return strconv.AppendBool(text, v.Boolean()) },
		}
	case parquet.Int32, parquet.Int64:
		return meaning{
			isPlain: true,
			number:  func(v parquet.Value) float64 { return float64(integer(v)) },
			text:    func(text []byte, v parquet.Value) []byte { return strconv.AppendInt(text, integer(v), 10) },
		}
	case parquet.Float:
		return meaning{
			isPlain: true,
			number:  func(v parquet.Value) float64 { return float64(v.Float()) },
			text: func(text []byte, v parquet.Value) []byte {
				return strconv.AppendFloat(text, float64(v.Float()), 'g', -1, 32)
			},
		}
	case parquet.Double:
		return meaning{isPlain: true, number: parquet.Value.Double}
	case parquet.Int96:
		return meaning{time: julian}
	case parquet.ByteArray:
		return meaning{text: func(text []byte, v parquet.Value) []byte { return append(text, v.ByteArray()...) }}
	}
	return meaning{}
}

func unsigned(kind parquet.Kind) meaning {
	integer := parquet.Value.Uint64
	if kind == parquet.Int32 {
		integer = func(v parquet.Value) uint64 { return uint64(v.Uint32()) }
	}
	return meaning{
		number: func(v parquet.Value) float64 { return float64(integer(v)) },
		text:   func(text []byte, v parquet.Value) []byte { return strconv.AppendUint(text, integer(v), 10) },
	}
}

// julian reads the timestamps of Impala and Spark: nanoseconds, then a Julian day.
func julian(v parquet.Value) time.Time {
	const unixEpoch = 2440588
	words := v.Int96()
	return time.Unix((int64(words[2])-unixEpoch)*24*60*60, int64(words[1])<<32|int64(words[0]))
}

// half reads an IEEE 754 number of 16 bits.
func half(v parquet.Value) float64 {
	b := v.ByteArray()
	sign, exponent, fraction := 1-2*float64(b[1]>>7), int(b[1]>>2&31), float64(int(b[1]&3)<<8|int(b[0]))
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// decimal reads an integer times 10^-scale, rounded correctly.
func decimal(kind parquet.Kind, integer func(parquet.Value) int64, scale int) meaning {
	const maxScale = 76 // of 256 bits
	if scale < 0 || scale > maxScale {
		return meaning{}
	}
	var n, wrap big.Int // a column is read by one goroutine
	unscaled := func(v parquet.Value) *big.Int {
		if kind == parquet.Int32 || kind == parquet.Int64 {
			return n.SetInt64(integer(v))
		}
		b := v.ByteArray()
		n.SetBytes(b)
		if len(b) > 0 && b[0] >= 0x80 { // two's complement
			n.Sub(&n, wrap.Lsh(wrap.SetInt64(1), uint(8*len(b))))
		}
		return &n
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return meaning{
		number: func(v parquet.Value) float64 {
			n := unscaled(v)
			if n.BitLen() <= 53 && scale <= 22 { // both are exact, so there is one rounding
				return float64(n.Int64()) / math.Pow10(scale)
			}
			f, _ := new(big.Rat).SetFrac(n, divisor).Float64()
			return f
		},
		text: func(text []byte, v parquet.Value) []byte {
			return append(text, new(big.Rat).SetFrac(unscaled(v), divisor).FloatString(scale)...)
		},
	}
}
