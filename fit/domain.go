package fit

import "slices"

// warnOfEdge tells of the parameters that the edge of a domain ties together, but does not fix.
func (s *solution) warnOfEdge(r *Result) {
	tied := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.OnEdge, s.AtBound)))), s.isHeld)
	if names := r.names(tied); names != nil {
		r.warn(AtBound, names, "the best fit lies on a bound that is a formula or another parameter, or on the edge of a distribution's domain, as where a probability reaches 1 or a rate 0. "+
			"That is a bound on %s, whose standard errors hold only along the edge", list(names))
	}
}

// warnOfPole tells of the parameters that can make the likelihood infinite.
func (s *solution) warnOfPole(r *Result, names []string, outcome string) {
	cause := "goes to 0, where a component fits tied values exactly or effects lose their spread"
	remedy := "a lower bound or a prior that vanishes at 0, such as lognormal"
	scales := s.problem.Describe().Scales
	if slices.ContainsFunc(s.Collapsed, func(slot int) bool { return !slices.Contains(scales, slot) }) {
		cause, remedy = "runs into a pole, where the density of one value or a few is infinite", "a bound or a prior that keeps it away"
	}
	r.warn(NoMaximum, names, "the likelihood has no maximum: it grows without limit as %s %s. %s. To rule that out, give it %s",
		pick(len(names), names[0], "any of "+list(names)), cause, outcome, remedy)
}

// isHeld reports whether a bound holds a parameter still. Two that an ordering has brought together can still move as one.
func (s *solution) isHeld(slot int) bool {
	moves := func(axis []float64) bool { return axis[slot] != 0 }
	return slices.Contains(s.AtBound, slot) && (s.estimate != nil || !slices.ContainsFunc(s.axes, moves))
}
