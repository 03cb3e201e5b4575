package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// A window holds the states that the chains pass through, with a row for each, chain after chain.
type window struct {
	draws, gradients kernel.Matrix
	length           int // of each chain's part
}

func newMatrix(rows, cols int) kernel.Matrix {
	return kernel.Matrix{Data: make([]float64, rows*cols), Rows: rows, Cols: cols, Stride: cols}
}

// An adaptation is how far a warm-up has come.
type adaptation struct {
	effort         int // 1 at first
	mode           int
	grown, strayed int  // windows
	settled        bool // the metric is fixed, and only the step is left
	window         window
	round, rounds  int // of the window
}

// The windows' sizes. A round is a few transitions of each chain.
const (
	roundTransitions    = 16 // of all the chains together
	firstRounds         = 5
	coordinatesPerRound = 8       // that the first window has besides
	lastRounds          = 14      // which tune only the step
	largestWindow       = 1 << 18 // rounds times coordinates
)

// A window's change in the metric, as a logarithm, says when to stop.
const (
	stillChange                = 0.08
	smallChange, enoughWindows = 0.25, 3
	strayChange, mostStrayed   = 0.7, 25
	mostWindows                = 5
)

// The trajectories' length follows the angle by which they turn the slowest coordinate.
const (
	tolerableTurn, shortTurn, targetTurn = 1.5, 1.65, 1.8
	mostLengthening                      = 1.7
)

// The step follows the share of rejections, by stochastic approximation.
const (
	targetRejection   = 0.08
	hopelessRejection = 0.9 // halves the step at once
	firstGain         = 0.2
	mostExcess        = 8 // of the rejections over their target, as a multiple of it
)

// warmUp tunes every mode with all the chains, and then spreads those over the modes.
func (s *sampler) warmUp() {
	a := s.adaptation
	for a.mode < len(s.modes) {
		if a.rounds == 0 {
			a.rounds = a.effort * (firstRounds + min(s.free, mostDense)/coordinatesPerRound)
			if a.effort == 1 || len(s.modes) > 1 {
				s.each(1, func(c *chain) { c.enter(a.mode) })
			}
		}
		s.tune(s.modes[a.mode])
		*a = adaptation{effort: a.effort, mode: a.mode + 1}
	}
	s.adaptation = nil
	if len(s.modes) > 1 {
		const settling = 30
		s.each(settling, func(c *chain) {
			c.enter(c.index % len(s.modes))
			for range settling {
				c.drawAdjusted()
			}
		})
	}
	s.discardDraws()
}

// tune learns the metric and the trajectories' length in windows that grow until the metric stands still.
func (s *sampler) tune(m *mode) {
	a := s.adaptation
	mayBeginWindow := func() bool { return a.grown < mostWindows && s.work() < s.budget/3 && !s.halted.Load() }
	for !a.settled && (a.round > 0 || mayBeginWindow()) {
		w := s.fillWindow(m)
		if s.halted.Load() {
			return
		}
		turn := w.leastTurn()
		change := w.refit(m)
		if change > strayChange && a.strayed < mostStrayed {
			a.strayed++ // the chains are still on their way, or the metric was far off
			continue
		}
		if turn < shortTurn || turn > idealLength {
			m.length = max(m.length*min(targetTurn/turn, mostLengthening), idealLength)
		}
		m.length = min(m.length, max(mostSteps/4*m.step, idealLength))
		a.grown++
		if change < stillChange && turn > tolerableTurn || change < smallChange && a.grown >= enoughWindows {
			break
		}
		if a.rounds*s.free < largestWindow {
			a.rounds *= 2
		}
	}
	a.settled, a.rounds = true, lastRounds*a.effort
	s.fillWindow(m)
}

func (s *sampler) perRound() int { return max(roundTransitions/s.Chains, 2) }

// fillWindow runs the chains in short rounds, and after each moves the step toward the wanted share of rejections.
func (s *sampler) fillWindow(m *mode) window {
	a, perRound := s.adaptation, s.perRound()
	if a.round == 0 {
		length := a.rounds * perRound
		a.window = window{newMatrix(s.Chains*length, s.free), newMatrix(s.Chains*length, s.free), length}
	}
	w := a.window
	advance := func(c *chain) {
		c.acceptance = 0
		for i := range perRound {
			c.acceptance += c.transition()
			row := c.index*w.length + a.round*perRound + i
			copy(w.draws.Row(row), c.current.u)
			copy(w.gradients.Row(row), c.current.grad)
		}
	}
	for a.round < a.rounds {
		s.each(float64(perRound)*m.length/m.step, advance)
		rejection := 1.0
		for _, c := range s.chains {
			rejection -= c.acceptance / float64(perRound*s.Chains)
		}
		gain := firstGain / math.Sqrt(1+float64(a.round)/2)
		m.step *= math.Exp(gain * max(1-rejection/s.rejection, -mostExcess))
		if rejection > hopelessRejection {
			m.step /= 2
		}
		m.step = min(max(m.step, shortestStep), longestStep)
		a.round++
		s.report(0)
		s.saveIfDue()
	}
	a.round = 0
	return w
}

// leastTurn returns the angle by which an accepted trajectory turns the slowest coordinate, from the correlation of its ends.
func (w window) leastTurn() float64 {
	dim := w.draws.Cols
	mean, squares, jumps := meanRow(w.draws), make([]float64, dim), make([]float64, dim)
	for row := 1; row < w.draws.Rows; row++ {
		from, to := w.draws.Row(row-1), w.draws.Row(row)
		if row%w.length == 0 || slices.Equal(from, to) {
			continue
		}
		for i, centre := range mean {
			a, b := from[i]-centre, to[i]-centre
			squares[i] += a*a + b*b
			jumps[i] += (a - b) * (a - b)
		}
	}
	kernel.Div(jumps, jumps, squares)
	// The least of many estimates is low by chance.
	luck := math.Sqrt(2 * math.Log(float64(dim)) / float64(w.draws.Rows))
	if turn := math.Acos(max(1-slices.Min(jumps)-luck, -1)); turn > 0 {
		return turn
	}
	return idealLength
}

func meanRow(m kernel.Matrix) []float64 {
	mean := make([]float64, m.Cols)
	for i := range m.Rows {
		kernel.AddScaled(mean, m.Row(i), 1/float64(m.Rows), mean)
	}
	return mean
}

// refit moves a mode's centre and metric to fit the window, and returns how much the metric changed.
func (w window) refit(m *mode) (change float64) {
	whitened := func(rows kernel.Matrix, whiten func(dst, v []float64)) kernel.Matrix {
		mean, offset, columns := meanRow(rows), make([]float64, rows.Cols), newMatrix(rows.Cols, rows.Rows)
		for i := range rows.Rows {
			kernel.Sub(offset, rows.Row(i), mean)
			whiten(rows.Row(i), offset)
		}
		kernel.Transpose(columns, rows, nil)
		return columns
	}
	m.centre = meanRow(w.draws)
	m.metric, change = m.refit(whitened(w.draws, m.whiten), whitened(w.gradients, m.whitenGradient))
	return change
}
