package local

import (
	"math"
	"slices"
)

// A kink cuts the rows in two, and each cut may have a minimum of its own. With the rows held to their
// sides the model is smooth, and often linear in more of its parameters, so a short descent finds that.

// AppendCuts appends levels that part the values of a switch otherwise than 0 does: all if they are few, and else
// the nearest and some others. Those lie evenly, from a shift between 0 and 1. It sorts the values.
func AppendCuts(cuts, values []float64, shift float64) []float64 {
	const nearest, others = 4, 8
	slices.Sort(values)
	values = slices.Compact(values)
	present, _ := slices.BinarySearch(values, 0)
	stride := len(values)/others + 1
	for place := range len(values) + 1 {
		isNear := max(place-present, present-place) <= nearest
		switch {
		case place == present || !isNear && len(values) > nearest+others && place%stride != int(shift*float64(stride)):
		case place == 0:
			cuts = append(cuts, math.Inf(-1))
		case place == len(values):
			cuts = append(cuts, math.Inf(1))
		default:
			cuts = append(cuts, (values[place-1]+values[place])/2)
		}
	}
	return cuts
}
