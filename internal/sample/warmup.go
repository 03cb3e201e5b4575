package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// A window holds the states that the chains pass through, with a row for each, chain after chain.
type window struct {
	draws, slopes kernel.Matrix
	length        int // of each chain's part
}

func newMatrix(rows, cols int) kernel.Matrix {
	return kernel.Matrix{Data: make([]float64, rows*cols), Rows: rows, Cols: cols, Stride: cols}
}

// warmUp tunes every mode with all the chains, and then spreads those over the modes. Effort is 1 at first.
func (s *sampler) warmUp(effort int) {
	for k, m := range s.modes {
		if effort == 1 || len(s.modes) > 1 {
			s.each(1, func(c *chain) { c.enter(k) })
		}
		s.tune(m, effort)
	}
	if len(s.modes) > 1 {
		const settling = 30
		s.each(settling, func(c *chain) {
			c.enter(c.index % len(s.modes))
			for range settling {
				c.drawAdjusted()
			}
		})
	}
	s.forget()
}

// tune learns the metric and the trajectories' length in windows that grow until the metric stands still.
func (s *sampler) tune(m *mode, effort int) {
	const still, settled, lost, mostLost, mostWindows = 0.08, 0.25, 0.7, 25, 5
	rounds := effort * (5 + min(s.free, mostDense)/8)
	for grown, strayed := 0, 0; grown < mostWindows && s.work() < s.budget/3 && !s.halted.Load(); {
		w := s.explore(m, rounds)
		if s.halted.Load() {
			return
		}
		turn := w.leastTurn()
		change := w.refit(m)
		if change > lost && strayed < mostLost {
			strayed++ // the chains are still on their way, or the metric was far off
			continue
		}
		if turn < 1.65 || turn > idealLength {
			m.length = max(m.length*min(1.8/turn, 1.7), idealLength)
		}
		m.length = min(m.length, max(mostSteps/4*m.step, idealLength))
		if grown++; change < still && turn > 1.5 || change < settled && grown >= 3 {
			break
		}
		if rounds*s.free < 1<<18 {
			rounds *= 2
		}
	}
	s.explore(m, 14*effort)
}

// explore runs the chains in short rounds, and after each moves the step toward the wanted share of rejections.
func (s *sampler) explore(m *mode, rounds int) window {
	perRound := max(16/s.Chains, 2)
	w := window{length: rounds * perRound}
	w.draws, w.slopes = newMatrix(s.Chains*w.length, s.free), newMatrix(s.Chains*w.length, s.free)
	var round int
	advance := func(c *chain) {
		c.acceptance = 0
		for i := range perRound {
			c.acceptance += c.glide()
			row := c.index*w.length + round*perRound + i
			copy(w.draws.Row(row), c.here.u)
			copy(w.slopes.Row(row), c.here.grad)
		}
	}
	for round = range rounds {
		s.each(float64(perRound)*m.length/m.step, advance)
		rejection := 1.0
		for _, c := range s.chains {
			rejection -= c.acceptance / float64(perRound*s.Chains)
		}
		gain := 0.2 / math.Sqrt(1+float64(round)/2)
		if m.step *= math.Exp(gain * max(1-rejection/s.rejection, -8)); rejection > 0.9 {
			m.step /= 2
		}
		m.step = min(max(m.step, 1e-12), longestStep)
		s.report(0)
	}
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
	m.metric, change = m.refit(whitened(w.draws, m.whiten), whitened(w.slopes, m.whitenSlope))
	return change
}
