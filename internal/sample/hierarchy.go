package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// Each member of a hierarchy is measured from where it would lie, given the level's location and scale, if what the data say of it
// were normal (Kleppe, 2019). That is the centred form where the data say much, and the non-centred one where they say little.

// Levels returns those of a problem that can be straightened, each after any that it depends on.
func Levels(p engine.Problem) (ordered []objective.Level) {
	const manyRows, rowsPerMember = 50_000, 20 // with which the centred form is the better, and lets the chains take batches
	taken := make([]bool, p.Dim)
	var left []objective.Level
	isNonCentred := func(l objective.Level) bool { return l.NonCentred }
	centred := slices.DeleteFunc(slices.Clone(p.Levels), isNonCentred)
	others := slices.DeleteFunc(slices.Clone(p.Levels), func(l objective.Level) bool { return !l.NonCentred })
	for _, l := range append(centred, others...) {
		isUnsuitable := func(slot int) bool {
			isFree := !p.Bounds.Limits(slot)
			if l.Logarithmic {
				isFree = p.Bounds.Lower[slot] == 0 && math.IsInf(p.Bounds.Upper[slot], 1)
			}
			return taken[slot] || !isFree || p.Bounds.Ties(slot) || slices.Contains(l.Above, slot)
		}
		if slices.ContainsFunc(l.Members, isUnsuitable) || p.N >= max(manyRows, rowsPerMember*len(l.Members)) {
			continue
		}
		for _, slot := range l.Members {
			taken[slot] = true
		}
		left = append(left, l)
	}
	for {
		next := slices.IndexFunc(left, func(l objective.Level) bool {
			return !slices.ContainsFunc(l.Above, func(slot int) bool { return taken[slot] })
		})
		if next < 0 {
			return ordered
		}
		for _, slot := range left[next].Members {
			taken[slot] = false
		}
		ordered, left = append(ordered, left[next]), slices.Delete(left, next, next+1)
	}
}

// WithScalesHeld returns bounds under which some levels have no funnel, whose neck would be the minimum of F.
func WithScalesHeld(p engine.Problem, levels []objective.Level) *objective.Bounds {
	held := p.Bounds.Bounds
	held.Lower, held.Upper = slices.Clone(held.Lower), slices.Clone(held.Upper)
	for _, l := range levels {
		if l.NonCentred {
			continue
		}
		for _, slot := range l.Scales {
			value := 0.0
			switch lower, upper := p.Bounds.Lower[slot], p.Bounds.Upper[slot]; {
			case p.Bounds.Ties(slot):
				continue
			case lower >= 0:
				value = lower + min(magnitude(p, slot), (upper-lower)/2)
			default:
				value = p.Bounds.Clamp(slot, 0)
			}
			held.Lower[slot], held.Upper[slot] = value, value
		}
	}
	return &held
}

// An opinion is what the rest of the model says of each member of a level: a precision, and that times a value.
type opinion struct{ Precision, Pull []float64 }

// A level is the map of one, for one goroutine. It keeps the state of its last place.
type level struct {
	objective.Level
	*opinion
	location, scale             objective.Evaluator
	mu, sigma                   float64
	ofLocation, ofScale, scores []float64
}

func (s *sampler) newLevels() (levels []*level) {
	for i, l := range s.levels {
		own := &level{Level: l, opinion: &s.opinions[i], ofLocation: make([]float64, s.Dim), ofScale: make([]float64, s.Dim), scores: make([]float64, len(l.Members))}
		own.location, own.scale = l.NewPrior()
		levels = append(levels, own)
	}
	return levels
}

func (l *level) evaluate(x []float64) {
	var err error
	l.mu, err = l.location.Eval(l.ofLocation, x)
	engine.Must(err)
	l.sigma, err = l.scale.Eval(l.ofScale, x)
	engine.Must(err)
}

// conditional returns where a member would lie and how widely, and the share of its precision that is the prior's.
func (l *level) conditional(j int) (mean, sd, share float64) {
	variance := l.sigma * l.sigma
	share = 1 / (1 + l.Precision[j]*variance)
	if l.NonCentred {
		return share * (l.Pull[j] - l.Precision[j]*l.mu) * l.sigma, math.Sqrt(share), share
	}
	return share * (l.mu + l.Pull[j]*variance), l.sigma * math.Sqrt(share), share
}

// normal and natural convert a member to and from the scale on which its prior is normal.
func (l *level) normal(v float64) float64 {
	if l.Logarithmic {
		return math.Log(v)
	}
	return v
}

func (l *level) natural(v float64) float64 {
	if l.Logarithmic {
		return math.Exp(v)
	}
	return v
}

// place turns the members in x from standard scores into parameters, and returns the logarithm of the Jacobian.
func (l *level) place(x []float64) (logJacobian float64) {
	const chunk = 8 // factors, whose product takes one logarithm
	l.evaluate(x)
	product := 1.0
	for j, slot := range l.Members {
		mean, sd, _ := l.conditional(j)
		l.scores[j] = l.normal(x[slot])
		v := mean + sd*l.scores[j]
		if l.Logarithmic {
			logJacobian += v - l.scores[j]
		}
		x[slot] = l.natural(v)
		product *= sd
		if j%chunk == chunk-1 {
			logJacobian, product = logJacobian+math.Log(product), 1
		}
	}
	if !(l.sigma > 0) && !l.NonCentred {
		return math.NaN()
	}
	return logJacobian + math.Log(product)
}

// pullBack turns a gradient in the parameters x into that of f less the log Jacobian, in what place was given.
func (l *level) pullBack(grad, x []float64) {
	var ofMu, ofSigma float64
	for j, slot := range l.Members {
		mean, sd, share := l.conditional(j)
		slope := grad[slot]
		grad[slot] = slope * sd
		if l.NonCentred {
			ofMu -= slope * share * l.Precision[j] * l.sigma
			ofSigma += share * (slope*(l.Pull[j]-l.Precision[j]*l.mu)*(2*share-1) + l.Precision[j]*l.sigma*(1-slope*l.scores[j]*sd))
			continue
		}
		if l.Logarithmic {
			slope = slope*x[slot] - 1
			grad[slot] = (slope*sd + 1) * math.Exp(-l.scores[j])
		}
		ofMu += slope * share
		ofSigma += share * (2*slope*l.sigma*(l.Pull[j]-l.Precision[j]*mean) + (slope*l.scores[j]*sd-1)/l.sigma)
	}
	for _, slot := range l.Above {
		grad[slot] += ofMu*l.ofLocation[slot] + ofSigma*l.ofScale[slot]
	}
}

// score undoes place, given the parameters x.
func (l *level) score(scored, x []float64) {
	l.evaluate(x)
	for j, slot := range l.Members {
		mean, sd, _ := l.conditional(j)
		scored[slot] = l.natural((l.normal(x[slot]) - mean) / sd)
	}
}

// formOpinions takes the curvature and the slope in each member at x, less those of its prior.
func (s *sampler) formOpinions(x []float64) {
	const nudge, negligible = 1e-4, 1e-4 // of the prior's scale, and of its precision
	p := s.whole
	for _, l := range p.levels {
		l.evaluate(x)
		// The prior of a member, and the line that takes it to what the opinion is about.
		centre, spread, offset, factor := l.mu, l.sigma, 0.0, 1.0
		if l.NonCentred {
			centre, spread, offset, factor = 0, 1, l.mu, l.sigma
		}
		step, prior := nudge*spread, 1/(spread*spread)
		slopes := func(shift float64) []float64 {
			moved, own := slices.Clone(x), make([]float64, len(l.Members))
			for _, slot := range l.Members {
				moved[slot] = l.natural(l.normal(x[slot]) + shift)
			}
			p.energy(p.gradient, moved)
			for j, slot := range l.Members {
				own[j] = p.gradient[slot]
				if l.Logarithmic {
					own[j] = own[j]*moved[slot] - 1
				}
			}
			return own
		}
		before, after := slopes(-step), slopes(step)
		for j, slot := range l.Members {
			v := l.normal(x[slot])
			precision := (after[j]-before[j])/(2*step) - prior
			pull := precision*v - (after[j]+before[j])/2 + (v-centre)*prior
			l.Precision[j] = precision / (factor * factor)
			l.Pull[j] = pull/factor + l.Precision[j]*offset
			if !(precision > negligible*prior) || !kernel.IsFinite(l.Precision[j]+l.Pull[j]) {
				l.Precision[j], l.Pull[j] = 0, 0
			}
		}
	}
}

// straighten forms opinions at the search's minimum, and again at the peak that it then leads to, which it returns.
func (s *sampler) straighten(x []float64) []float64 {
	s.formOpinions(x)
	if m := s.laplace(x, nil); m != nil {
		x = m.peak
		s.formOpinions(x)
	}
	return x
}
