package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/objective"
)

// These moves rearrange the terms of a model without asking F first. A screened redraw is greedy,
// so it puts a term back where it was, and never finds a place that pays only once the rest have moved.

// findTerms lists the blocks that are whole terms over all the rows.
func (e *Explorer) findTerms() (terms []*objective.Block) {
	for b := range e.Form.Blocks {
		if block := &e.Form.Blocks[b]; block.Role == 0 && e.Form.Guided {
			terms = append(terms, block)
		}
	}
	return terms
}

func areAlike(a, b *objective.Block) bool {
	return a != b && a.Kind == b.Kind && len(a.Shape) == len(b.Shape)
}

// findKin lists the terms that have another like them.
func (e *Explorer) findKin() []*objective.Block {
	terms := e.findTerms()
	return slices.DeleteFunc(slices.Clone(terms), func(a *objective.Block) bool {
		return !slices.ContainsFunc(terms, func(b *objective.Block) bool { return areAlike(a, b) })
	})
}

// likeOf returns a term like the given one: the nearest of a few that are picked at random.
func (e *Explorer) likeOf(x []float64, term *objective.Block, picks int) (like *objective.Block) {
	distance := func(b *objective.Block) float64 { return math.Abs(x[b.Position] - x[term.Position]) }
	for picks > 0 {
		if other := e.anyKin(); areAlike(term, other) {
			picks--
			if like == nil || distance(other) < distance(like) {
				like = other
			}
		}
	}
	return like
}

func (e *Explorer) anyKin() *objective.Block { return e.kin[e.Random.IntN(len(e.kin))] }

// haveAmplitudes reports whether two terms have amplitudes that can be pooled.
func haveAmplitudes(a, b *objective.Block) bool {
	return len(a.Amplitudes) > 0 && len(a.Amplitudes) == len(b.Amplitudes)
}

// free merges a term into a near one, and returns it, with next to no amplitude.
func (e *Explorer) free(x []float64) *objective.Block {
	const left = 1e-3
	freed := e.anyKin()
	kept := e.likeOf(x, freed, len(e.kin))
	share := 0.5
	if haveAmplitudes(kept, freed) {
		a, b := math.Abs(x[kept.Amplitudes[0]]), math.Abs(x[freed.Amplitudes[0]])
		share = b / (a + b)
		for k, slot := range freed.Amplitudes {
			x[kept.Amplitudes[k]] += (1 - left) * x[slot]
			x[slot] *= left
		}
	}
	if share > 0 && e.Chance(0.5) { // else the other goes on as it is
		for k, slot := range kept.Shape {
			x[slot] += share * (x[freed.Shape[k]] - x[slot])
		}
	}
	return freed
}

// split merges two terms, and with the one that this frees divides another.
func (e *Explorer) split(x []float64, _ float64) bool {
	const closest, furthest, leastShare = 0.01, 0.3, 0.1
	freed := e.free(x)
	host := e.likeOf(x, freed, 1)
	copy(e.point, x)
	copy(e.best, x)
	e.Draw(e.point, host.Shape)
	e.Draw(e.best, host.Shape)
	apart, nested := e.LogUniform(closest, furthest), e.Chance(0.5)
	for k, slot := range host.Shape {
		step := apart * (e.point[slot] - e.best[slot])
		if slices.Contains(e.Scales, slot) {
			step = 0
		}
		x[freed.Shape[k]] = x[slot] + step
		if !nested {
			x[slot] -= step
		}
	}
	if nested {
		e.narrowTerm(x, freed)
	}
	if haveAmplitudes(host, freed) {
		share := e.LogUniform(leastShare, 0.5)
		for k, slot := range host.Amplitudes {
			x[freed.Amplitudes[k]] += share * x[slot]
			x[slot] *= 1 - share
		}
	}
	e.Confine(x)
	return true
}

// narrowTerm shrinks a term's scale. If none is known, it shrinks or grows any parameter but the position.
func (e *Explorer) narrowTerm(x []float64, term *objective.Block) {
	const narrowest, widest = 0.05, 0.6
	factor := e.LogUniform(narrowest, widest)
	if k := slices.IndexFunc(term.Shape, func(slot int) bool { return slices.Contains(e.Scales, slot) }); k >= 0 {
		x[term.Shape[k]] *= factor
		return
	}
	slot := term.Shape[e.Random.IntN(len(term.Shape))]
	if slot == term.Position && len(term.Shape) > 1 {
		slot = term.Shape[(slices.Index(term.Shape, slot)+1)%len(term.Shape)]
	}
	if e.Chance(0.5) {
		factor = 1 / factor
	}
	x[slot] *= factor
}

// nudge draws some of a part anew, and keeps the rest, such as the period of an orbit whose shape changes.
func (e *Explorer) nudge(x []float64, _ float64) bool {
	const keepsPosition = 0.75
	params := e.anyPart()
	if len(e.Form.Blocks) > 0 && e.squares != nil {
		params = e.Form.Blocks[e.Random.IntN(len(e.Form.Blocks))].Shape
	}
	isPosition := func(slot int) bool {
		return slices.ContainsFunc(e.Form.Blocks, func(b objective.Block) bool { return b.Position == slot })
	}
	if others := slices.DeleteFunc(slices.Clone(params), isPosition); len(others) > 0 && e.Chance(keepsPosition) {
		params = others
	}
	params = e.some(params)
	e.bestDraw(x, params, 1<<e.Random.IntN(3), e.value)
	return true
}

// mirror goes to a copy of x that has the same residuals, and that only a prior or a constraint tells from it:
// a term changes places with one like it, or a wave changes its sign and gains half a turn.
func (e *Explorer) mirror(x []float64, _ float64) bool {
	term := &e.Form.Blocks[e.Random.IntN(len(e.Form.Blocks))]
	switch {
	case slices.Contains(e.kin, term) && (term.Phase < 0 || e.Chance(0.5)):
		like := e.likeOf(x, term, 1)
		landscape.Swap(x, term.Shape, like.Shape)
		if haveAmplitudes(term, like) {
			landscape.Swap(x, term.Amplitudes, like.Amplitudes)
		}
	case term.Phase >= 0 && term.Amplitudes != nil:
		x[term.Amplitudes[0]] *= -1
		x[term.Phase] += math.Pi / term.Turn
	default:
		return false
	}
	e.Confine(x)
	return true
}
