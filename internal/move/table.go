// Package move holds the ways in which a chain of the search finds a start, and leaves a basin.
package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/objective"
)

// A Move takes a chain from a minimum to a point from which it may descend to another.
type Move struct {
	Name string
	// refutes says that it is no usual move, but one for doubting what those have found.
	refutes bool
	// weight is how often to make a usual move, or the share of work of one that refutes. It is 0 where the move cannot serve.
	weight func(e *Explorer) float64
	// propose changes x, a minimum of value f, and reports whether it found anywhere to go.
	propose func(e *Explorer, x []float64, f float64) bool
	// learn, if set, is told how far F fell by the move and its descent, in multiples of what counts as a change.
	learn func(e *Explorer, gain float64)
}

// Strategy is the moves that a search makes, and how many candidates they screen.
type Strategy struct {
	Moves []Move
	// Draws are judged by F, and Shapes, at most, against the residuals.
	Draws, Shapes int
}

// makes reports whether it has a move, of which a start may make use too.
func (s *Strategy) makes(name string) bool {
	return slices.ContainsFunc(s.Moves, func(m Move) bool { return m.Name == name })
}

// Default is the strategy of every search. Leaving a move out of a copy measures what it earns.
var Default = Strategy{
	Moves: []Move{
		{Name: "anneal", weight: where(0.18, hasTerms), propose: (*Explorer).annealSquares},
		{Name: "anneal", weight: on(nil, annealing), propose: (*Explorer).annealGradient, learn: (*Explorer).adaptTemperature},
		{Name: "redraw", weight: where(1, hasTerms), propose: (*Explorer).refitTerms},
		{Name: "redraw", weight: on(nil, redrawing), propose: (*Explorer).redrawPart},
		{Name: "grow", weight: where(20, canGrow), propose: (*Explorer).grow},
		{Name: "recut", weight: where(0.4, hasCuts), propose: (*Explorer).recut},
		{Name: "volley", weight: where(0.3, hasVolleys), propose: (*Explorer).fireVolley},
		{Name: "sweep", weight: where(1, (*Explorer).hasGroups), propose: (*Explorer).sweep},
		{Name: "sweep", weight: where(1, (*Explorer).scoresGroups), propose: (*Explorer).sweepLikelihood},
		{Name: "reshare", weight: where(1, sharesShapes), propose: (*Explorer).reshare},
		{Name: "track", weight: on(tracking, nil), propose: (*Explorer).track},
		{Name: "restart", weight: on(nil, restarting), propose: (*Explorer).restart},
		{Name: "scan", weight: on(nil, scanning), propose: (*Explorer).scan, learn: (*Explorer).countScan},
		{Name: "jump", weight: on(nil, jumping), propose: (*Explorer).jump},
		{Name: "relocate", weight: on(nil, relocating), propose: (*Explorer).relocate},
		{Name: "reseed", weight: where(1, isNested), propose: (*Explorer).reseed},
		{Name: "trade", weight: on(nil, where(2, (*Explorer).HasEqualities)), propose: (*Explorer).trade},

		{Name: "recut", refutes: true, weight: where(1, hasCuts), propose: (*Explorer).recut},
		{Name: "track", refutes: true, weight: where(1, isShortRecurrence), propose: (*Explorer).trackSeries},
		{Name: "split", refutes: true, weight: where(0.5, hasKin), propose: (*Explorer).split},
		{Name: "nudge", refutes: true, weight: where(0.3, isGuided), propose: (*Explorer).nudge},
		{Name: "mirror", refutes: true, weight: on(nil, where(0.3, hasUnequalCopies)), propose: (*Explorer).mirror},
		{Name: "scatter", refutes: true, weight: where(0.5, (*Explorer).hasGroups), propose: (*Explorer).scatter},
		{Name: "anneal", refutes: true, weight: where(1, isNested), propose: (*Explorer).annealGradient, learn: (*Explorer).adaptTemperature},
		{Name: "fill", refutes: true, weight: where(0.25, isSmall), propose: (*Explorer).fill},
	},
	Draws:  32,
	Shapes: 1024,
}

// on joins a move's weight on residuals and that on gradients. Either may be nil. Groups that are scored, and nested objectives, have moves of their own.
func on(residuals, gradients func(*Explorer) float64) func(*Explorer) float64 {
	return func(e *Explorer) float64 {
		weight := gradients
		if e.squares != nil {
			weight = residuals
		}
		if weight == nil || e.scoresGroups() || isNested(e) {
			return 0
		}
		return weight(e)
	}
}

// where gives a move one weight wherever it serves.
func where(weight float64, serves func(*Explorer) bool) func(*Explorer) float64 {
	return func(e *Explorer) float64 {
		if !serves(e) {
			return 0
		}
		return weight
	}
}

func hasTerms(e *Explorer) bool { return e.squares != nil && !e.hasGroups() }
func sweeps(e *Explorer) bool   { return e.hasGroups() || e.scoresGroups() }
func hasKin(e *Explorer) bool   { return len(e.kin) > 0 }
func isGuided(e *Explorer) bool { return e.Form.Guided && !sweeps(e) }
func isSmall(e *Explorer) bool {
	return !e.IsLarge() && !e.IsCluster() && !sweeps(e) && !isNested(e)
}

func isNested(e *Explorer) bool { return e.Form.Nested != nil }

func hasUnequalCopies(e *Explorer) bool {
	hasPhase := func(b objective.Block) bool { return b.Phase >= 0 }
	return e.Form.Lopsided && (hasKin(e) || slices.ContainsFunc(e.Form.Blocks, hasPhase))
}

func tracking(e *Explorer) float64 {
	const weight = 0.67
	if (e.Form.Warped || e.Form.Evolving) && e.Form.Neighbours != nil {
		return weight
	}
	return 0
}

// annealing is favoured where the other moves are blind, and either crude or unrewarded.
func annealing(e *Explorer) float64 {
	const usual, favoured = 0.43, 2.33
	if !e.Form.Guided && (len(e.Parts[0]) > 1 || e.AnnealGains > 2*e.ScanGains+2) {
		return favoured
	}
	return usual
}

// restarting costs a redraw of every part, so it is rarer where there are many.
func restarting(e *Explorer) float64 {
	const most, perRound = 0.2, 1.6
	if !e.Form.Guided || e.IsLarge() {
		return 0
	}
	return min(most, perRound/float64(len(e.Parts)))
}

func redrawing(e *Explorer) float64 {
	const ofGroups = 0.18
	if e.Form.Guided && !e.IsLarge() {
		return 1 - restarting(e)
	}
	return e.blind(0, ofGroups)
}

func scanning(e *Explorer) float64 {
	const ofSingles = 0.75
	if e.HasEqualities() { // F exists nowhere else along a coordinate
		return 0
	}
	return e.blind(ofSingles, 0)
}

func jumping(e *Explorer) float64 {
	const ofSingles, ofGroups = 0.25, 0.1
	return e.blind(ofSingles, ofGroups)
}

func relocating(e *Explorer) float64 {
	const ofGroups = 0.72
	return e.blind(0, ofGroups)
}

// blind weighs a move that serves where there is no guide, by how many of the parts are single coordinates.
func (e *Explorer) blind(ofSingles, ofGroups float64) float64 {
	if e.Form.Guided || e.IsLarge() {
		return 0
	}
	return e.singles*ofSingles + (1-e.singles)*ofGroups
}

// Move makes one from x, a minimum of value f. It reports whether that found anywhere to go, and whether it was one that refutes.
func (e *Explorer) Move(x []float64, f float64) (moved, refutes bool) {
	work := e.Spent().Work
	if e.last >= 0 {
		e.workOf[e.last] += work - e.workBefore
	}
	e.last, e.workBefore = e.choose(), work
	e.moves++
	if e.last < 0 {
		return false, false
	}
	m := &e.Moves[e.last]
	if moved = m.propose(e, x, f); moved {
		e.learn, e.left = m.learn, f
	}
	return moved, m.refutes
}

// choose returns the refuting move that is furthest behind its share of the work, if those are behind as a whole.
// Otherwise it picks a usual move at random. It returns -1 if none serves.
func (e *Explorer) choose() int {
	usual, refuting := -1, -1
	var usualWork, refutingWork, total float64
	least := math.Inf(1)
	for i, m := range e.Moves {
		switch weight := m.weight(e); {
		case weight == 0:
		case m.refutes:
			refutingWork += e.workOf[i]
			// A little chance keeps short chains from all taking the same turns.
			if had := (e.workOf[i] + e.Random.Float64()) / weight; had < least {
				refuting, least = i, had
			}
		default:
			usualWork += e.workOf[i]
			total += weight
			if e.Chance(weight / total) {
				usual = i
			}
		}
	}
	if refuting >= 0 && e.Doubt > 0 && refutingWork <= e.Doubt*usualWork {
		return refuting
	}
	return usual
}
