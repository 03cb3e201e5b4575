package assess

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/local"
)

// An edgeFace is the constraints that a point just meets, and the directions that keep to them.
type edgeFace struct {
	// active lists independent constraints, and multipliers how hard F presses on each.
	active      []int
	multipliers []float64
	basis       [][]float64
	// tied lists the coordinates that any of them depends on, and pressed those that an inequality does.
	tied, pressed []int
}

// findEdge narrows a basis to the directions along the constraints that x lies on.
func (p *polisher) findEdge(x []float64, basis [][]float64) edgeFace {
	const mostLooks, negligible = 64, 1e-9 // constraints; of an entry's parts
	face, edge := edgeFace{basis: basis}, p.slope.Edge
	if edge == nil || len(basis) == 0 {
		return face
	}
	// Slopes are taken along the basis, in units.
	lengths, grad := make([]float64, len(basis)), make([]float64, p.Dim)
	for j, direction := range basis {
		kernel.Mul(grad, direction, p.units)
		lengths[j] = kernel.Norm(grad)
	}
	slopes := func() []float64 {
		along := make([]float64, len(basis))
		for j, direction := range basis {
			along[j] = lengths[j] * kernel.Dot(direction, grad)
		}
		return along
	}
	values := slices.Clone(edge.Values(x))
	var spaces []*linalg.HalfSpace
	var touched []int
	for _, i := range highest(values, mostLooks+4*p.Dim) {
		if edge.Touches(grad, i, x, values[i]) {
			spaces, touched = append(spaces, &linalg.HalfSpace{Normal: slopes(), Equal: i < edge.Equalities()}), append(touched, i)
		}
	}
	if touched == nil {
		return face
	}
	p.slope.Eval(grad, x)
	downhill := slopes()
	kernel.Affine(downhill, downhill, -1, 0)
	linalg.Nearest(downhill, spaces)
	for k, i := range touched {
		if !(spaces[k].Multiplier > 0 || spaces[k].Equal) {
			continue
		}
		face.active, face.multipliers = append(face.active, i), append(face.multipliers, spaces[k].Multiplier)
		edge.Gradient(grad, i, x)
		face.basis = eliminate(face.basis, grad, p.units, negligible)
		involved := landscape.Involved(grad)
		face.tied = append(face.tied, involved...)
		if !spaces[k].Equal {
			face.pressed = append(face.pressed, involved...)
		}
	}
	slices.Sort(face.pressed)
	face.pressed = slices.Compact(face.pressed)
	return face
}

// highest returns the places of up to count of the largest values, highest first.
func highest(values []float64, count int) (places []int) {
	for i, v := range values {
		if math.IsNaN(v) || len(places) == count && v <= values[places[count-1]] {
			continue
		}
		at, _ := slices.BinarySearchFunc(places, v, func(place int, v float64) int { return cmp.Compare(v, values[place]) })
		places = slices.Insert(places, at, i)
		places = places[:min(len(places), count)]
	}
	return places
}

// eliminate spends the direction that crosses a normal most steeply on making the others run across it.
func eliminate(basis [][]float64, normal, units []float64, negligible float64) (rest [][]float64) {
	scaled := make([]float64, len(normal))
	kernel.Mul(scaled, normal, units)
	pivot, steepest := -1, negligible*kernel.Norm(scaled) // below which it repeats an earlier normal
	for j, direction := range basis {
		kernel.Div(scaled, direction, units)
		if steepness := math.Abs(kernel.Dot(direction, normal)) / kernel.Norm(scaled); steepness > steepest {
			pivot, steepest = j, steepness
		}
	}
	if pivot < 0 {
		return basis
	}
	for j, direction := range basis {
		if j == pivot {
			continue
		}
		along := make([]float64, len(normal))
		kernel.AddScaled(along, basis[pivot], -kernel.Dot(direction, normal)/kernel.Dot(basis[pivot], normal), direction)
		for i, v := range along {
			if math.Abs(v) < negligible*math.Abs(direction[i]) {
				along[i] = 0
			}
		}
		rest = append(rest, along)
	}
	return rest
}

// lagrangian turns the gradient of F into one whose differences give the curvature along a face, which may bend.
func (p *polisher) lagrangian(face edgeFace, gradient Gradient) Gradient {
	if face.active == nil {
		return gradient
	}
	normal := make([]float64, p.Dim)
	return func(grad, x []float64) bool {
		x = slices.Clone(x)
		if p.Bounds.Outside(x) >= 0 || !p.slope.Edge.Restore(x) || !gradient(grad, x) {
			return false
		}
		for k, i := range face.active {
			p.slope.Edge.Gradient(normal, i, x)
			kernel.AddScaled(grad, normal, face.multipliers[k], grad)
		}
		return true
	}
}

// landOnBounds puts x on those that a descent along an edge has all but reached, and returns F.
func (p *polisher) landOnBounds(x []float64, f float64) float64 {
	const near, steps = 1e-9, 5 // the first in units
	if p.slope.Edge == nil {
		return f
	}
	landed, slots := slices.Clone(x), []int(nil)
	for i, v := range x {
		for _, bound := range [...]float64{p.Bounds.Lower[i], p.Bounds.Upper[i]} {
			if math.Abs(v-bound) < near*p.units[i] {
				landed[i], slots = bound, append(slots, i)
			}
		}
	}
	if slices.Equal(landed, x) {
		return f
	}
	there := p.descendHolding(landed, local.To(finest, steps), slots...)
	if !(there <= f+p.Resolution(f)) {
		return f
	}
	copy(x, landed)
	return there
}

// noteEdge lists the parameters that inequalities tie at the minimum, and returns those that any constraints fix.
func (p *polisher) noteEdge(v *Verdict) (fixed []int) {
	if p.slope.Edge == nil {
		return nil
	}
	face := p.findEdge(v.X, p.heldFace(v.X).Basis())
	v.OnEdge = face.pressed
	return slices.DeleteFunc(face.tied, func(slot int) bool {
		return slices.ContainsFunc(face.basis, func(direction []float64) bool { return direction[slot] != 0 })
	})
}
