package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/formula/vm"
)

// EffectDrawer draws the random effects of a forecast from their distributions. It serves one goroutine.
type EffectDrawer struct {
	forecast *Forecast
	// drawn lists the lowered parameters that get new values, and places has that of each in a point.
	drawn, places []int
	size          int // of a point
	// Where some are not normal, the machine gives each one's excess: in a lane, and one of the rows.
	machine *vm.Machine
	rows    vm.Batch
	lanes   [][]float64
	cells   map[int][2]int
}

// NewEffectDrawer returns one for the effects that the fit never saw or, unless it keeps the rest, for all.
func (f *Forecast) NewEffectDrawer(keepsSeen bool) *EffectDrawer {
	d := &EffectDrawer{forecast: f, size: len(f.fit.Parameters), cells: map[int][2]int{}}
	for _, i := range f.lowered.Effects {
		if f.slots[i] == newEffect {
			d.drawn, d.places, d.size = append(d.drawn, i), append(d.places, d.size), d.size+1
		} else if !keepsSeen {
			d.drawn, d.places = append(d.drawn, i), append(d.places, f.slots[i])
		}
	}
	standards, excesses := f.lowered.Excesses()
	if excesses == nil {
		return d
	}
	numbered := make([]float64, len(f.slots))
	for i := range numbered {
		numbered[i] = float64(i)
	}
	var rows []int
	for lane, members := range f.lowered.Module.Evaluate(numbered, standards...) {
		for row, member := range members {
			if _, isKnown := d.cells[int(member)]; !isKnown {
				d.cells[int(member)], rows = [2]int{lane, len(rows)}, append(rows, row)
			}
		}
	}
	d.rows.List(rows, len(f.Rows))
	for range excesses {
		d.lanes = append(d.lanes, make([]float64, len(rows)))
	}
	d.machine = f.lowered.Module.Lazy(func() vm.Spec { return vm.Spec{Lanes: excesses} })().NewMachine()
	return d
}

// Count is that of the effects that it draws.
func (d *EffectDrawer) Count() int { return len(d.drawn) }

// Draw returns x with new effects, of which those of new groups follow the parameters. Scores has a standard normal number for each.
func (d *EffectDrawer) Draw(x, scores []float64, random *rand.Rand) []float64 {
	x = append(slices.Clone(x[:len(d.forecast.fit.Parameters)]), make([]float64, d.size-len(d.forecast.fit.Parameters))...)
	for k, place := range d.places {
		x[place] = scores[k]
	}
	if d.machine != nil {
		d.correct(x, random)
	}
	return x
}

// correct takes the effects that are not normal to their own distributions, by Metropolis's rule with proposals from Cauchy's.
func (d *EffectDrawer) correct(x []float64, random *rand.Rand) {
	const steps = 30
	point, heights := d.forecast.point(x), slices.Repeat([]float64{math.Inf(1)}, len(d.drawn))
	for range steps {
		for _, i := range d.drawn {
			point[i] = math.Tan(math.Pi * (random.Float64() - 0.5))
		}
		d.machine.Run(&d.rows, point, d.lanes)
		for k, i := range d.drawn {
			cell, hasExcess := d.cells[i]
			z := point[i]
			if height := z*z/2 + d.lanes[cell[0]][cell[1]] - math.Log1p(z*z); hasExcess && height-random.ExpFloat64() < heights[k] {
				x[d.places[k]], heights[k] = z, height
			}
		}
	}
}
