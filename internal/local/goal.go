package local

import "math"

// To returns the goal of descending to a tolerance in at most so many steps, however high F stays.
func To(tolerance float64, steps int) Goal {
	return Goal{Tolerance: tolerance, Steps: steps, Beat: math.Inf(1)}
}
