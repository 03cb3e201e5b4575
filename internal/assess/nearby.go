package assess

import (
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
)

// Follow moves x, the minimum of a problem much like this one, to the nearby minimum of this.
// F had unit curvature there along some axes.
func Follow(problem engine.Problem, x []float64, axes [][]float64, stop func() bool) {
	const tolerance, steps = 1e-12, 200
	units := spreads(axes, len(x))
	completeUnits(problem, units, x, 1)
	l := landscape.New(problem, units, 0)
	slope := l.NewLBFGS(l.Form, l.Rows, units, 1)
	slope.Stop = stop
	if kernel.IsFinite(slope.Value(x)) {
		slope.Descend(x, local.To(tolerance, steps))
	}
}
