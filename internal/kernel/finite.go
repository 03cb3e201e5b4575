package kernel

// IsFinite reports whether v is neither infinite nor NaN.
func IsFinite(v float64) bool { return v-v == 0 }
