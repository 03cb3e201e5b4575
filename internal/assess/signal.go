package assess

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Signal compares a fit with the best constant.
type Signal struct {
	// Fit and Null are their sums of squares, or twice their negative log likelihoods.
	Fit, Null float64
	// Rows counts each of a likelihood's as often as its weight says.
	Rows         float64
	Parameters   int
	IsLikelihood bool
	// HasShapes says that the search for the fit had shapes to choose among, and so finds more in noise than its parameters suggest.
	HasShapes bool
}

// IsAbsent reports whether chance explains what the fit gains, by an F test or a test of the likelihood ratio.
func (s Signal) IsAbsent() bool {
	const (
		usualLevel, levelWithShapes = 0.05, 0.01
		// A shape can be tried in about so many places, each with its own chance.
		rowsPerPlace, mostPlaces = 4, 16
		// With few rows to spare a test has no power, so a fit that explains this share always counts.
		plainShare = 0.85
		// A gain in deviance of so much for each parameter is beyond any doubt.
		plainGain = 20
	)
	level, extra, spare := usualLevel, float64(s.Parameters-1), s.Rows-float64(s.Parameters)
	if s.HasShapes {
		level = levelWithShapes / min(max(s.Rows/rowsPerPlace, 1), mostPlaces)
	}
	switch gain := s.Null - s.Fit; {
	case extra < 1 || spare < 1 || math.IsNaN(gain):
		return false
	case gain <= 0 || s.Null == 0 && !s.IsLikelihood:
		return true
	case s.IsLikelihood:
		return gain < plainGain*extra && mathext.GammaIncRegComp(extra/2, gain/2) > level
	default:
		return gain < plainShare*s.Null && mathext.RegIncBeta(spare/2, extra/2, s.Fit/s.Null) > level
	}
}

// Weighed takes the same squares under the weights of their information, if those show more. Without
// them the noisiest rows hide a signal, and with them a constant passes close to those that count most.
func (s Signal) Weighed(fit, null float64) Signal {
	if fit*s.Null < s.Fit*null {
		s.Fit, s.Null = fit, null
	}
	return s
}

// Gaining takes the deviance that the fit gains, over its dispersion, if that shows more. Squares miss a fall through decades.
func (s Signal) Gaining(deviance float64) Signal {
	return s.Weighed(s.Rows, s.Rows+deviance)
}
