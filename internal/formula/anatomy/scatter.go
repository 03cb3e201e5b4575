package anatomy

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
)

// Where each evaluation is dear, exploring a likelihood by its gradient is too slow, so the residuals must be true to it.

// weighByScatter divides each stand-in by its noise σ, if all have one, and reports whether their squares are then all of F.
// An estimated σ adds two residuals: one whose square is 2 log σ and a constant, and one that is 0, but completes Fisher's information.
func (s *analysis) weighByScatter() (isClose bool) {
	const leastNoise = 1e-9 // of the observations' size, which keeps that square positive
	g := s.g
	if len(s.Residuals) > 0 || len(s.Responses) == 0 || slices.ContainsFunc(s.Responses, func(r lower.Response) bool { return r.Scatter == graph.None }) {
		return false
	}
	var centres []graph.ID
	for _, centre := range s.Centres {
		centres = append(centres, centre.Expected)
	}
	s.plain.residuals, s.noiseLevels = nil, map[int]float64{}
	s.solvedNoises = s.solveNoises(s.parametersOf(centres...))
	for i, centre := range s.Centres {
		if c := s.Responses[i].Correlation; c == nil {
			s.findNoiseLevels(s.Responses[i].Scatter, centre.Observed, s.parametersOf(centres...))
		} else {
			for _, size := range c.Sizes {
				s.findNoiseLevels(size, centre.Observed, s.parameters(c.Mean))
			}
		}
		noise := g.Substitute(s.solvedNoises, s.Responses[i].Scatter)[0]
		s.plain.residuals = append(s.plain.residuals, g.Div(g.Sub(centre.Expected, centre.Observed), noise))
		if !g.At(noise).Varies {
			continue
		}
		log := g.Apply(graph.Log, noise)
		above := g.Shift(-math.Log(leastNoise*math.Sqrt(s.size)), log)
		s.plain.residuals = append(s.plain.residuals, g.Apply(graph.Sqrt, g.Scale(2, above)))
		if !s.parameters(noise).empty() {
			s.plain.residuals = append(s.plain.residuals, g.Sub(log, g.Apply(graph.Hold, log)))
		}
	}
	s.size, s.variation = 0, 0
	return !s.BareVaries && !g.At(s.Prior).Varies && !slices.ContainsFunc(s.Responses, s.hasFewCounts)
}

// hasFewCounts reports whether a response is counts, too many of which are too small to tell their own noise.
func (s *analysis) hasFewCounts(r lower.Response) bool {
	const enough = 10 // as a median
	if r.Spread == graph.None {
		return false
	}
	noise := rank.Median(s.Module.Sample(r.Scatter, &s.sample))
	return !(noise*noise > enough)
}

// findNoiseLevels gives each parameter of the noise alone the value at which it would account for a fair share of the observations' spread.
func (s *analysis) findNoiseLevels(noise, observed graph.ID, others set) {
	const share = 0.5
	slots, x := s.parameters(noise).minus(others).list(), make([]float64, s.dim)
	if len(slots) == 0 {
		return
	}
	for slot := range x {
		x[slot] = s.bounds.Clamp(slot, 1)
	}
	ids := []graph.ID{observed, noise}
	for _, slot := range slots {
		ids = append(ids, s.jacobian(noise, graph.Careful)[slot])
	}
	values := s.Module.Evaluate(x, ids...)
	for k, slot := range slots {
		var count, sum, squares, slope, level float64
		for row, own := range values[2+k] {
			if y := values[0][row]; own != 0 {
				count, sum, squares, slope, level = count+1, sum+y, squares+y*y, slope+own, level+values[1][row]
			}
		}
		// Unless the noise grows in step with the parameter, as it does not with its logarithm, the usual draws serve.
		isProportional := slope*x[slot] > 0 && slope*x[slot] <= level*(1+1e-9) && s.bounds.Lower[slot] >= 0
		if typical := share * math.Sqrt(count*squares-sum*sum) / slope; isProportional && typical > 0 && kernel.IsFinite(typical) {
			s.noiseLevels[slot] = typical
		}
	}
}

// balanceStandIns divides those of several likelihoods by the spreads of their responses, which may be in any units.
func (s *analysis) balanceStandIns() {
	if len(s.Residuals) > 0 || len(s.Centres) < 2 {
		return
	}
	balanced := *s.Lowered
	balanced.Centres = slices.Clone(s.Centres)
	for i, c := range s.Centres {
		if n := s.g.At(c.Observed); n.Varies || !n.HasLanes() {
			continue
		}
		if _, spread := s.measure(c.Observed); spread > 0 {
			balanced.Centres[i].Root, balanced.Centres[i].Difference = s.g.Scale(1/spread, c.Root), s.g.Scale(1/spread, c.Difference)
		}
	}
	s.Lowered = &balanced
}

// solveNoises returns, for each parameter that is all the noise of some rows and nothing else, its best value given the others. That has no slope,
// since F has none in it there.
func (s *analysis) solveNoises(others set) map[graph.ID]graph.ID {
	g, solved := s.g, map[graph.ID]graph.ID{}
	// A sum across rows would take in those that have no term.
	if s.Module.Data.Order != nil || slices.ContainsFunc(s.Responses, func(r lower.Response) bool { return r.Correlation != nil }) {
		return nil
	}
	overAll := func(id graph.ID) graph.ID { return g.Across(graph.Whole, graph.Span{By: graph.Plain}, id) }
	for slot := range s.dim {
		squares, count, isAlone := g.Const(0), g.Const(0), !others.has(slot) && !s.bounds.Ties(slot)
		for i := 0; i < len(s.Centres) && isAlone; i++ {
			noise := s.Responses[i].Scatter
			slope := s.jacobian(noise, graph.Careful)[slot]
			if isAlone = !g.At(slope).Varies && s.isAllOf(noise, slope, slot); !isAlone || g.Is(slope, 0) {
				continue
			}
			isOwn := g.Apply(graph.Less, g.Const(0), slope)
			squares = g.Add(squares, g.Apply(graph.Select, isOwn, g.Square(g.Div(g.Sub(s.Centres[i].Expected, s.Centres[i].Observed), slope)), g.Const(0)))
			count = g.Add(count, g.Mul(isOwn, g.Ones(graph.Rows)))
		}
		if isAlone && !g.Is(count, 0) {
			best := g.Apply(graph.Sqrt, g.Div(overAll(g.Apply(graph.Hold, squares)), overAll(count)))
			solved[g.Param(slot)] = g.Apply(graph.Hold, g.Apply(graph.Min, g.Apply(graph.Max, best, g.Const(s.bounds.Lower[slot])), g.Const(s.bounds.Upper[slot])))
		}
	}
	return solved
}

// isAllOf reports whether a noise is a parameter times its slope, in every row where that is not 0.
func (s *analysis) isAllOf(noise, slope graph.ID, slot int) bool {
	x := make([]float64, s.dim)
	for i := range x {
		x[i] = 2 + math.Sin(float64(i))
	}
	values := s.Module.Evaluate(x, noise, slope)
	for row, own := range values[1] {
		if own != 0 && !(math.Abs(values[0][row]/(own*x[slot])-1) < 1e-12) {
			return false
		}
	}
	return true
}

// completion returns a form's Complete, given the parameters that it fits.
func (s *analysis) completion(fitted []int) func(x []float64) {
	if len(s.solvedNoises) == 0 || len(fitted)+len(s.solvedNoises) < s.dim {
		return nil
	}
	var slots []int
	var values []graph.ID
	for slot := range s.dim {
		if value, isSolved := s.solvedNoises[s.g.Param(slot)]; isSolved {
			slots, values = append(slots, slot), append(values, value)
		}
	}
	return func(x []float64) {
		for k, column := range s.Module.Evaluate(x, values...) {
			x[slots[k]] = column[0]
		}
	}
}

// isDrawnForNoiseAlone reports whether there is correlated noise, about means that are sums of parameters times data. Each draw then costs a factor.
func (s *analysis) isDrawnForNoiseAlone() bool {
	return !slices.ContainsFunc(s.Responses, func(r lower.Response) bool { return r.Correlation == nil || !s.isPolynomial(r.Correlation.Mean) })
}
