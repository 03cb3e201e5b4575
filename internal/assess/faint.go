package assess

import (
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/objective"
)

// HasFaintTerm reports whether some shape gains no more at z, on the chains' rows, than it might by fitting their noise.
// If those are a sample, they may then hide a far better place for it.
func HasFaintTerm(l *landscape.Landscape, z []float64, stop func() bool) (isFaint bool, work local.Tally) {
	const byChance = 15 // margins
	isShape := func(b objective.Block) bool { return b.Role == 0 && b.Pliant }
	if !slices.ContainsFunc(l.Form.Blocks, isShape) {
		return false, work
	}
	p := newPolisher(l, Control{Workers: 1, Stop: stop}, l.Form, l.Rows, z)
	f := p.slope.Value(z)
	isFaint = slices.ContainsFunc(l.Form.Blocks, func(b objective.Block) bool {
		limit := f + byChance*l.Margin(f)
		return isShape(b) && p.valueWithout(b, z, limit) < limit
	})
	return isFaint, p.spent()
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
