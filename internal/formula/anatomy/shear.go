package anatomy

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A factor is a parameter, its reciprocal, or 1 if the slot is noSlot.
type factor struct {
	slot     int
	inverted bool
}

const noSlot = -1

var one = factor{slot: noSlot}

func (f factor) value(x []float64) float64 {
	switch {
	case f == one:
		return 1
	case f.inverted:
		return 1 / x[f.slot]
	}
	return x[f.slot]
}

// slope is the derivative in the parameter.
func (f factor) slope(x []float64) float64 {
	if f.inverted {
		return -1 / (x[f.slot] * x[f.slot])
	}
	return 1
}

// An expression gives a graph's nodes for some parameters, and leaves the rest as they are.
type expression map[graph.ID]graph.ID

func (e expression) of(g *graph.Graph, f factor) graph.ID {
	if f == one {
		return g.Const(1)
	}
	id := g.Param(f.slot)
	if image, ok := e[id]; ok {
		id = image
	}
	if f.inverted {
		return g.Apply(graph.Recip, id)
	}
	return id
}

// A shear makes up for a new origin of the data. It adds a multiple of a factor to one parameter, or,
// for the amplitudes of a sine and a cosine, turns the two by that angle. The factor stays as it is, so it may have bounds.
type shear struct {
	to     int
	amount float64
	by     factor
	// cosine is the other amplitude, or noSlot.
	cosine int
}

// apply goes from the plain parameters if way is 1, and back if it is −1.
func (s shear) apply(x []float64, way float64) {
	change := way * s.amount * s.by.value(x)
	if s.cosine == noSlot {
		x[s.to] += change
		return
	}
	s.turn(x, change)
}

func (s shear) turn(v []float64, angle float64) {
	sin, cos := math.Sincos(angle)
	v[s.to], v[s.cosine] = v[s.to]*cos-v[s.cosine]*sin, v[s.to]*sin+v[s.cosine]*cos
}

// express is apply, in a graph.
func (s shear) express(g *graph.Graph, e expression, way float64) {
	change, a := g.Scale(way*s.amount, e.of(g, s.by)), e.of(g, factor{slot: s.to})
	if s.cosine == noSlot {
		e[g.Param(s.to)] = g.Add(a, change)
		return
	}
	sin, cos, b := g.Apply(graph.Sin, change), g.Apply(graph.Cos, change), e.of(g, factor{slot: s.cosine})
	e[g.Param(s.to)] = g.Sub(g.Mul(a, cos), g.Mul(b, sin))
	e[g.Param(s.cosine)] = g.Add(g.Mul(a, sin), g.Mul(b, cos))
}

// tangent carries a direction back to the plain point x.
func (s shear) tangent(direction, x []float64) {
	var change float64
	if s.by != one {
		change = s.amount * s.by.slope(x) * direction[s.by.slot]
	}
	if s.cosine == noSlot {
		direction[s.to] -= change
		return
	}
	s.turn(direction, -s.amount*s.by.value(x))
	direction[s.to] += change * x[s.cosine]
	direction[s.cosine] -= change * x[s.to]
}

// pullBack is the transpose of tangent.
func (s shear) pullBack(grad, x []float64) {
	pull := grad[s.to]
	if s.cosine != noSlot {
		pull = grad[s.cosine]*x[s.to] - grad[s.to]*x[s.cosine]
		s.turn(grad, s.amount*s.by.value(x))
	}
	if s.by != one {
		grad[s.by.slot] -= s.amount * s.by.slope(x) * pull
	}
}

// expressAll returns the sheared parameters in terms of the plain ones if way is 1, and the reverse if it is −1.
func expressAll(g *graph.Graph, shears []shear, way float64) expression {
	e, order := expression{}, slices.All(shears)
	if way < 0 {
		order = slices.Backward(shears)
	}
	for _, s := range order {
		s.express(g, e, way)
	}
	return e
}

// coordinates are shears, and then frames. No shear changes an inverted parameter, or an
// amplitude or the angle of another's turn, so the plain point serves for all their derivatives.
type coordinates struct {
	shears []shear
	frames frames
}

func (c coordinates) FromPlain(x []float64) {
	for _, s := range c.shears {
		s.apply(x, 1)
	}
	c.frames.FromPlain(x)
}

func (c coordinates) ToPlain(z []float64) {
	c.frames.ToPlain(z)
	for _, s := range slices.Backward(c.shears) {
		s.apply(z, -1)
	}
}

func (c coordinates) Tangent(direction, z []float64) {
	c.frames.Tangent(direction, z)
	x := slices.Clone(z)
	c.ToPlain(x)
	for _, s := range slices.Backward(c.shears) {
		s.tangent(direction, x)
	}
}

func (c coordinates) PullBack(grad, x []float64) {
	for _, s := range c.shears {
		s.pullBack(grad, x)
	}
	c.frames.PullBack(grad, x)
}
