package assess

import (
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/objective"
)

// HasFaintTerm reports whether some shape gains no more at z, on the chains' rows, than it might by fitting their noise.
// If those are a sample, they may then hide a far better place for it.
func HasFaintTerm(l *landscape.Landscape, z []float64, stop func() bool) (isFaint bool, work local.Tally) {
	const byChance = 15 // margins
	return hasTermWorthLess(l, z, stop, func(f float64) float64 { return byChance * l.Margin(f) })
}

func isShape(b objective.Block) bool { return b.Role == 0 && b.Pliant }

// hasTermWorthLess reports whether F, on the chains' rows, rises by less than some amount without one of its shapes.
func hasTermWorthLess(l *landscape.Landscape, z []float64, stop func() bool, worth func(f float64) float64) (has bool, work local.Tally) {
	if !slices.ContainsFunc(l.Form.Blocks, isShape) {
		return false, work
	}
	p := newPolisher(l, Control{Workers: 1, Stop: stop}, l.Form, l.Rows, z)
	f := p.slope.Value(z)
	limit := f + worth(f)
	has = slices.ContainsFunc(l.Form.Blocks, func(b objective.Block) bool { return isShape(b) && p.valueWithout(b, z, limit) < limit })
	return has, p.spent()
}

// StrayRows lists rows of the whole table that z leaves far off, if they may be worth more than one of its shapes.
// A line too narrow for the sample to show is made of such rows.
func StrayRows(l *landscape.Landscape, z []float64, stop func() bool) (rows []int, work local.Tally) {
	const farOff, most, stretch = 3.5, 2000, 1 << 12 // the first in standard deviations
	const spare = 3                                  // for the flanks of a line, which are lost in the noise
	if l.Form.Statements != 1 || !slices.ContainsFunc(l.Form.Blocks, isShape) {
		return nil, work
	}
	jacobian := l.Jacobians.Take(l.Form, l.Dim)
	defer l.Jacobians.Return(jacobian)
	residuals := func(rows engine.Rows) []float64 {
		jacobian.Select(rows)
		return jacobian.Fill(z, nil, objective.LinearColumns).Row(0)[:rows.Count]
	}
	sample := residuals(l.EvenRows())
	variance := kernel.Dot(sample, sample) / float64(len(sample))
	limit, excess := farOff*farOff*variance, 0.0
	for first := 0; first < l.N && !stop(); first += stretch {
		for i, r := range residuals(engine.Rows{First: first, Count: min(stretch, l.N-first)}) {
			if r*r > limit {
				rows, excess = append(rows, first+i), excess+r*r-limit
			}
		}
	}
	share := spare * excess / (variance * float64(l.N))
	mayWin, work := hasTermWorthLess(l, z, stop, func(f float64) float64 {
		if l.HasResiduals() {
			return share * f
		}
		return share / 2
	})
	work.Work += l.Cost(l.N)
	if !mayWin || rows == nil {
		return nil, work
	}
	if len(rows) > most {
		rows = engine.Stratified(engine.Rows{Count: len(rows), List: rows}, most, rand.New(rand.NewPCG(1, 1))).List
	}
	return rows, work
}

// valueWithout returns F with a term taken out, and the others making up for it if they can beat a limit. One that has no amplitude is put anywhere instead.
func (p *polisher) valueWithout(block objective.Block, z []float64, limit float64) float64 {
	const draws, tolerance, steps = 5, 1e-6, 2
	x := slices.Clone(z)
	if block.Amplitudes != nil {
		for _, slot := range block.Amplitudes {
			x[slot] = p.Bounds.Clamp(slot, 0)
		}
		return p.descendHolding(x, local.Goal{Tolerance: tolerance, Steps: steps, Beat: limit}, block.All...)
	}
	drawer, values := p.NewDrawer(rand.New(rand.NewPCG(1, 1))), make([]float64, draws)
	drawer.Select(p.Rows)
	for i := range values {
		drawer.Draw(x, block.Shape)
		p.Bounds.Project(x)
		values[i] = p.value(x)
	}
	return rank.Median(values)
}
