package anatomy

import (
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// layers are linear changes of coordinates, each of its own parameters.
type layers []objective.Coordinates

func (ls layers) ToPlain(z []float64) {
	for _, l := range ls {
		l.ToPlain(z)
	}
}

func (ls layers) FromPlain(x []float64) {
	for _, l := range ls {
		l.FromPlain(x)
	}
}

func (ls layers) Tangent(direction, _ []float64) { ls.ToPlain(direction) }

func (ls layers) PullBack(grad, x []float64) {
	for _, l := range ls {
		l.PullBack(grad, x)
	}
}

// A layer is a frame that all the planes of a dot share. A small batch converts at every step, so it does so by one matrix product.
type layer struct {
	slots []int32 // plane by plane
	// Each of these multiplies a plane from the right.
	toPlain, fromPlain, pullBack kernel.Matrix
	scratch                      sync.Pool
}

// newLayer takes the columns of the upper triangle R.
func newLayer(slots []int32, r [][]float64) *layer {
	k := len(r)
	square := func() kernel.Matrix { return kernel.Matrix{Data: make([]float64, k*k), Rows: k, Cols: k, Stride: k} }
	l := &layer{slots: slots, toPlain: square(), fromPlain: square(), pullBack: square()}
	l.scratch.New = func() any { return new(make([]float64, 2*len(slots))) }
	for j, column := range r {
		copy(l.fromPlain.Row(j), column)
		unit := l.toPlain.Row(j)
		unit[j] = 1
		for i, earlier := range slices.Backward(r[:j+1]) {
			unit[i] /= earlier[i]
			kernel.AddScaled(unit[:i], earlier, -unit[i], unit)
		}
	}
	kernel.Transpose(l.pullBack, l.toPlain, nil)
	return l
}

func (l *layer) ToPlain(z []float64)            { l.multiply(z, l.toPlain) }
func (l *layer) FromPlain(x []float64)          { l.multiply(x, l.fromPlain) }
func (l *layer) Tangent(direction, _ []float64) { l.ToPlain(direction) }
func (l *layer) PullBack(grad, _ []float64)     { l.multiply(grad, l.pullBack) }

func (l *layer) multiply(x []float64, by kernel.Matrix) {
	scratch := l.scratch.Get().(*[]float64)
	defer l.scratch.Put(scratch)
	count := len(l.slots)
	planes := func(data []float64) kernel.Matrix {
		return kernel.Matrix{Data: data, Rows: count / by.Rows, Cols: by.Rows, Stride: by.Rows}
	}
	before, after := (*scratch)[:count], (*scratch)[count:]
	kernel.Gather(before, x, l.slots)
	kernel.Product(planes(after), planes(before), by, nil)
	for i, slot := range l.slots {
		x[slot] = after[i]
	}
}

// columnScales multiplies each of some weights by the size of its column.
type columnScales struct {
	slots []int
	sizes []float64
}

func (s columnScales) ToPlain(z []float64) {
	for i, slot := range s.slots {
		z[slot] /= s.sizes[i]
	}
}

func (s columnScales) FromPlain(x []float64) {
	for i, slot := range s.slots {
		x[slot] *= s.sizes[i]
	}
}

func (s columnScales) Tangent(direction, _ []float64) { s.ToPlain(direction) }
func (s columnScales) PullBack(grad, _ []float64)     { s.ToPlain(grad) }
