package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// A window holds the states that the chains pass through, with a row for each, chain after chain.
type window struct {
	Draws, Slopes kernel.Matrix
	Length        int // of each chain's part
}

func newMatrix(rows, cols int) kernel.Matrix {
	return kernel.Matrix{Data: make([]float64, rows*cols), Rows: rows, Cols: cols, Stride: cols}
}

// A tuning is how far a warm-up has come.
type tuning struct {
	Effort         int // 1 at first
	Mode           int
	Grown, Strayed int  // windows
	Settled        bool // the metric is fixed, and only the step is left
	Window         window
	Round, Rounds  int // of the window
}

// warmUp tunes every mode with all the chains, and then spreads those over the modes.
func (s *sampler) warmUp() {
	for t := s.tuning; t.Mode < len(s.modes); *t = (tuning{Effort: t.Effort, Mode: t.Mode + 1}) {
		if t.Rounds == 0 {
			if t.Rounds = t.Effort * (5 + min(s.free, mostDense)/8); t.Effort == 1 || len(s.modes) > 1 {
				s.each(1, func(c *chain) { c.enter(t.Mode) })
			}
		}
		s.tune(s.modes[t.Mode])
	}
	s.tuning = nil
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
func (s *sampler) tune(m *mode) {
	const still, settled, lost, mostLost, mostWindows = 0.08, 0.25, 0.7, 25, 5
	t := s.tuning
	for !t.Settled && (t.Round > 0 || t.Grown < mostWindows && s.work() < s.budget/3 && !s.halted.Load()) {
		w := s.explore(m)
		if s.halted.Load() {
			return
		}
		turn := w.leastTurn()
		change := w.refit(m)
		if change > lost && t.Strayed < mostLost {
			t.Strayed++ // the chains are still on their way, or the metric was far off
			continue
		}
		if turn < 1.65 || turn > idealLength {
			m.length = max(m.length*min(1.8/turn, 1.7), idealLength)
		}
		m.length = min(m.length, max(mostSteps/4*m.step, idealLength))
		if t.Grown++; change < still && turn > 1.5 || change < settled && t.Grown >= 3 {
			break
		}
		if t.Rounds*s.free < 1<<18 {
			t.Rounds *= 2
		}
	}
	t.Settled, t.Rounds = true, 14*t.Effort
	s.explore(m)
}

func (s *sampler) perRound() int { return max(16/s.Chains, 2) }

// explore runs the chains in short rounds, and after each moves the step toward the wanted share of rejections.
func (s *sampler) explore(m *mode) window {
	t, perRound := s.tuning, s.perRound()
	if length := t.Rounds * perRound; t.Round == 0 {
		t.Window = window{newMatrix(s.Chains*length, s.free), newMatrix(s.Chains*length, s.free), length}
	}
	w := t.Window
	advance := func(c *chain) {
		c.Acceptance = 0
		for i := range perRound {
			c.Acceptance += c.glide()
			row := c.index*w.Length + t.Round*perRound + i
			copy(w.Draws.Row(row), c.here.u)
			copy(w.Slopes.Row(row), c.here.grad)
		}
	}
	for t.Round < t.Rounds {
		s.each(float64(perRound)*m.length/m.step, advance)
		rejection := 1.0
		for _, c := range s.chains {
			rejection -= c.Acceptance / float64(perRound*s.Chains)
		}
		gain := 0.2 / math.Sqrt(1+float64(t.Round)/2)
		if m.step *= math.Exp(gain * max(1-rejection/s.rejection, -8)); rejection > 0.9 {
			m.step /= 2
		}
		m.step = min(max(m.step, 1e-12), longestStep)
		t.Round++
		s.report(0)
		s.rest()
	}
	t.Round = 0
	return w
}

// leastTurn returns the angle by which an accepted trajectory turns the slowest coordinate, from the correlation of its ends.
func (w window) leastTurn() float64 {
	dim := w.Draws.Cols
	mean, squares, jumps := meanRow(w.Draws), make([]float64, dim), make([]float64, dim)
	for row := 1; row < w.Draws.Rows; row++ {
		from, to := w.Draws.Row(row-1), w.Draws.Row(row)
		if row%w.Length == 0 || slices.Equal(from, to) {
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
	luck := math.Sqrt(2 * math.Log(float64(dim)) / float64(w.Draws.Rows))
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
	m.centre = meanRow(w.Draws)
	m.metric, change = m.refit(whitened(w.Draws, m.whiten), whitened(w.Slopes, m.whitenSlope))
	return change
}
