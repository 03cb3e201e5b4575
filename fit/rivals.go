package fit

import "math"

// addRival keeps another minimum, if it lies outside the error bars of the best.
func (r *Result) addRival(other Rival) {
	const errorBars = 3 // standard errors
	var apart []int
	for i, p := range r.Parameters {
		if math.Abs(float64(other.Values[i]-p.Value)) > errorBars*float64(p.Stderr) {
			apart = append(apart, i)
		}
	}
	if apart == nil {
		return
	}
	r.Rivals = append(r.Rivals, other)
	if len(r.Rivals) == 1 {
		r.warn(RivalMinimum, r.names(apart), "a different minimum fits about as well, with %s far outside the errors shown, so the data do not choose between them",
			list(r.names(apart)))
	}
}
