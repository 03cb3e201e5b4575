package fit

import "math"

// addRival keeps another minimum, if it lies outside the error bars of the best. Where there are none, it need only differ.
func (r *Result) addRival(other Rival) {
	const errorBars, ofValue = 3, 1e-3
	var apart []int
	for i, p := range r.Parameters {
		reach := errorBars * float64(p.Stderr)
		if !r.HasStatistics() {
			reach = ofValue * (math.Abs(float64(p.Value)) + math.Abs(float64(other.Values[i])))
		}
		if math.Abs(float64(other.Values[i]-p.Value)) > reach {
			apart = append(apart, i)
		}
	}
	if apart == nil {
		return
	}
	r.Rivals = append(r.Rivals, other)
	switch names := r.names(apart); {
	case len(r.Rivals) > 1:
	case r.HasStatistics():
		r.warn(RivalMinimum, names, "a different minimum fits about as well, with %s far outside the errors shown, so the data do not choose between them", list(names))
	default:
		r.warn(RivalMinimum, names, "a different minimum is just as low, with other values of %s", list(names))
	}
}
