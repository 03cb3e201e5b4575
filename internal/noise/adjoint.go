package noise

import "slices"

// The filter's adjoint goes back along the rows with the slopes of the negative log likelihood in the states' prediction, and in its covariance.
// Those also say how the later rows would correct that prediction, so the same pass smooths.

// A station is a row, as the adjoint comes to it.
type station struct {
	row        int32
	isObserved bool
	precision  float64
	gain       []float64
	// before has the states as the last row left them.
	before []float64
	// These are slopes: in the row's residual, in its variance, and in the covariances of the states with the value.
	ofResidual, ofVariance float64
	ofLeft                 []float64
	// These are the slopes in its prediction of the states, and in the covariance of that.
	ofStates, ofCovariance []float64
	// moved is A times the last row's D.
	moved []float64
}

func (f *filter) goBack(residuals []float64, visit func(*station)) {
	d, place := f.States, len(f.stepOf)
	f.means = slices.Grow(f.means[:0], place*(1+d))[:place*(1+d)]
	f.follow(func(place int, row int32, before []float64, predicted float64) float64 {
		own := f.means[place*(1+d):][:1+d]
		copy(own, before)
		own[d] = residuals[row] - predicted
		return own[d]
	})
	s := station{ofStates: f.vectors[0], ofLeft: f.vectors[1], ofCovariance: f.covariance}
	earlier := f.vectors[2]
	for _, rows := range slices.Backward(f.Rows) {
		clear(s.ofStates)
		clear(s.ofCovariance)
		for _, row := range slices.Backward(rows) {
			place--
			s.row, s.isObserved, s.before = row, f.Observed[row], f.means[place*(1+d):][:d]
			s.precision, s.gain, s.moved = f.step(f.stepOf[place])
			if s.isObserved {
				f.undoUpdate(&s, f.means[place*(1+d)+d])
			}
			read(f.transition, f.inputs[1:], row)
			visit(&s)
			clear(earlier)
			clear(f.other)
			for k, e := range f.Entries {
				earlier[e.Column] += f.transition[k] * s.ofStates[e.Row]
				addScaled(f.other[e.Column*d:][:d], s.ofCovariance[e.Row*d:], f.transition[k])
			}
			clear(s.ofCovariance)
			for k, e := range f.Entries {
				to, entry := s.ofCovariance[e.Column*d:][:d], f.transition[k]
				for j := range to {
					to[j] += entry * f.other[j*d+e.Row]
				}
			}
			s.ofStates, earlier = earlier, s.ofStates
		}
	}
}

// undoUpdate takes the slopes from after a row's observation to before it.
func (f *filter) undoUpdate(s *station, innovation float64) {
	d, weighed, pull := f.States, innovation*s.precision, dot(s.gain, s.ofStates)
	s.ofResidual, s.ofVariance = weighed+pull, (s.precision-weighed*weighed)/2-pull*weighed
	for j := range s.ofLeft {
		along := dot(s.gain, s.ofCovariance[j*d:])
		s.ofLeft[j] = weighed*s.ofStates[j] + 2*along
		s.ofVariance -= s.gain[j] * along
	}
	for _, head := range f.Heads {
		s.ofLeft[head] += s.ofVariance
		s.ofStates[head] -= s.ofResidual
	}
	for _, head := range f.Heads {
		for j, slope := range s.ofLeft {
			s.ofCovariance[head*d+j] -= slope / 2
			s.ofCovariance[j*d+head] -= slope / 2
		}
	}
}

func (f *filter) Scores(dst [][]float64, residuals []float64) {
	d, carried := f.States, f.change // from rows that are not observed, and so have no term to put it in
	ofEntries, ofCovariances := dst[2:][:len(f.Entries)], dst[2+len(f.Entries):]
	clear(carried)
	f.goBack(residuals, func(s *station) {
		for k, e := range f.Entries {
			slope := carried[k] + s.ofStates[e.Row]*s.before[e.Column]
			for j, v := range s.ofCovariance[e.Row*d:][:d] {
				slope += 2 * v * s.moved[j*d+e.Column]
			}
			carried[k] = slope
			if s.isObserved {
				ofEntries[k][s.row], carried[k] = slope, 0
			}
		}
		if s.isObserved {
			dst[0][s.row], dst[1][s.row] = s.ofResidual, s.ofVariance
			for j, slope := range s.ofLeft {
				ofCovariances[j][s.row] = slope
			}
		}
	})
}

func (f *filter) Condition(means, variances, residuals []float64) {
	d, predicted := f.States, f.vectors[3]
	f.goBack(residuals, func(s *station) {
		clear(predicted)
		f.apply(predicted, f.transition, s.before)
		correction, bend := -dot(s.gain, s.ofStates)/s.precision, 0.0
		for j, gain := range s.gain {
			bend += 2 * gain * dot(s.gain, s.ofCovariance[j*d:]) / (s.precision * s.precision)
		}
		means[s.row] = f.value(predicted) + correction
		if variances != nil {
			variances[s.row] = max(f.value(s.gain)/s.precision-correction*correction+bend, 0)
		}
	})
}
