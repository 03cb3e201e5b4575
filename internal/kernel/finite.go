package kernel

import "math"

// IsFinite reports whether v is neither infinite nor NaN.
func IsFinite(v float64) bool { return v-v == 0 }

// Norm returns the length of v, even where its square is outside float64. A length below 1e-305 counts as 0.
func Norm(v []float64) float64 {
	if square := Dot(v, v); square > 1e-280 && square < 1e280 {
		return math.Sqrt(square)
	}
	length := 0.0
	for _, entry := range v {
		length = math.Hypot(length, entry)
	}
	if length < 1e-305 {
		return 0
	}
	return length
}
