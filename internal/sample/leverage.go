package sample

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// A few rows can hold all that is known of a parameter, as those with a rare predictor do. A uniform batch
// must then be huge to meet enough of them. They show by their leverage: their share of the whitened Hessian.

// A leverageProbe measures how far some rows' whitened gradient moves between the mode and points about it.
type leverageProbe struct {
	*chain
	points [][]float64
}

// heavyRows returns, in order, up to most rows whose leverage makes it cheaper to take them in every batch.
func (c *chain) heavyRows(most int) []int {
	const probes, block, worthOfChance = 3, 32, 0.25
	p, m := leverageProbe{chain: c}, c.modes[0]
	for range probes {
		point := make([]float64, c.free)
		m.colour(point, c.noise.Next())
		kernel.Add(point, point, m.centre)
		p.points = append(p.points, point)
	}
	// Leaving a row of leverage h to chance lengthens the batch in proportion to Nh².
	least := max(worthOfChance/math.Sqrt(float64(c.N)), 4*float64(c.free)/float64(c.N))
	var heavy []int
	leverages := map[int]float64{}
	for first := 0; first < c.N && !c.halted.Load(); first += block {
		rows := engine.Rows{First: first, Count: min(block, c.N-first)}
		if p.leverage(rows) < least {
			continue
		}
		for row := first; row < first+rows.Count; row++ {
			if h := p.leverage(engine.Rows{First: row, Count: 1}); h >= least {
				heavy, leverages[row] = append(heavy, row), h
			}
		}
	}
	slices.SortStableFunc(heavy, func(a, b int) int { return cmp.Compare(leverages[b], leverages[a]) })
	return slices.Sorted(slices.Values(heavy[:min(len(heavy), most)]))
}

func (p leverageProbe) leverage(rows engine.Rows) float64 {
	m, evaluator, atMode, moved := p.modes[0], p.potential.sum.Pick(rows), p.scratch, p.proposal.grad
	p.potential.evalOn(evaluator, rows.Count, atMode, m.centre)
	var squares float64
	for _, point := range p.points {
		p.potential.evalOn(evaluator, rows.Count, moved, point)
		kernel.Sub(moved, moved, atMode)
		m.whitenGradient(p.white, moved)
		squares += kernel.Dot(p.white, p.white)
	}
	return math.Sqrt(squares/float64(len(p.points))) * float64(rows.Count) / float64(p.N)
}
