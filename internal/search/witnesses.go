package search

import "math"

// A Witness is where one run ended: a chain, a descent or a population of points.
type Witness struct {
	F         float64
	Converged bool
	// Inherited says that it began at another's end, so that it can find a lower minimum, but cannot vouch for one.
	Inherited bool
	// Improper says that a scale has collapsed there, and Escaped that it ran to the edge of float64.
	Improper, Escaped bool
}

// Beats reports whether it is the better minimum. Any proper one is better than a collapse.
func (w Witness) Beats(other Witness) bool {
	if w.Improper != other.Improper && !math.IsInf(w.F+other.F, 1) {
		return other.Improper
	}
	return w.F < other.F
}

// Witnesses are the runs of any search that have ended. Each kind of search brings its own moves and descents, and all count agreement here.
type Witnesses struct {
	// Tolerance is how far apart two ends near f may lie, and still be one minimum.
	Tolerance func(f float64, converged bool) float64
	All       []Witness
	Best      Witness
}

// Agree reports whether two are at one minimum.
func (ws *Witnesses) Agree(a, b Witness) bool {
	switch {
	case a.Improper || b.Improper:
		return a.Improper == b.Improper
	case a.F == b.F || a.Escaped && b.Escaped:
		return true
	}
	return math.Abs(a.F-b.F) <= ws.Tolerance(b.F, a.Converged || b.Converged)
}

// Add reports whether the end is the new best.
func (ws *Witnesses) Add(w Witness) (isBest bool) {
	ws.All = append(ws.All, w)
	if isBest = len(ws.All) == 1 || w.Beats(ws.Best); isBest {
		ws.Best = w
	}
	return isBest
}

// Evidence counts those that agree with the best. The caller adds what it knows of the problem, and then asks whether that confirms.
func (ws *Witnesses) Evidence() Evidence {
	e := Evidence{F: ws.Best.F, Collapsed: ws.Best.Improper}
	for _, w := range ws.All {
		switch {
		case w.Inherited:
		case ws.Agree(w, ws.Best):
			e.Agreeing++
		default:
			e.Dissenting++
		}
	}
	e.Agreeing = max(e.Agreeing, min(len(ws.All), 1))
	return e
}
