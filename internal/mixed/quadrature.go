package mixed

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/langevin/langevin/internal/kernel"
)

// A rule is Gauss and Hermite's, in each of a component's effects.
type rule struct {
	order int
	nodes [][]float64
	// offsets has the logarithm of each node's weight, over the standard normal density there.
	offsets []float64
}

// newRule returns nil if it would have too many nodes.
func newRule(order, effects int) *rule {
	const mostNodes, negligible = 700, 1e-9
	if math.Pow(float64(order), float64(effects)) > mostNodes {
		return nil
	}
	points, weights := make([]float64, order), make([]float64, order)
	quad.Hermite{}.FixedLocations(points, weights, math.Inf(-1), math.Inf(1))
	r := &rule{order: order}
	var extend func(node []float64, weight float64)
	extend = func(node []float64, weight float64) {
		if len(node) == effects {
			r.nodes, r.offsets = append(r.nodes, node), append(r.offsets, math.Log(weight)+kernel.Dot(node, node)/2)
			return
		}
		for i, point := range points {
			if next := weight * weights[i] / math.SqrtPi; next > negligible || effects == 1 {
				extend(append(node[:len(node):len(node)], math.Sqrt2*point), next)
			}
		}
	}
	extend(nil, 1)
	return r
}

// quadrature corrects the part's value. For a gradient, it adds the mean slopes of the terms to that and to pull, and leaves twice M in the inverse.
//
// The nodes are z + Aξ, where A = L⁻ᵀ. With C the mean of ξ times the slopes along A's columns, M is A·W·Aᵀ,
// where W is symmetric, and its lower triangle is that of (I − C)/2.
func (w *worker) quadrature(r *rule, withGradient bool) {
	size, count := len(r.nodes[0]), len(w.components)
	clear(resize(&w.axes, count*size*size))
	clear(resize(&w.skew, count*size*size))
	for i := range w.components {
		for j := range size {
			axis := w.axes[(i*size+j)*size:][:size]
			axis[j] = 1
			w.components[i].Colour(w.components[i].cellsIn(w.factor), axis)
		}
	}
	masses, totals := w.weighNodes(r)
	for _, total := range totals {
		w.value -= math.Log(total)
	}
	if !withGradient {
		return
	}
	for k, node := range r.nodes {
		w.goTo(node)
		weights := w.coefficient(0)
		for i := range w.components {
			c, share := &w.components[i], masses[k*count+i]/totals[i]
			for row := c.firstRow; row < c.endRow; row++ {
				weights[row] = share
			}
			for e := i * size; e < (i+1)*size; e++ {
				w.slope[e] = share * w.node[e]
			}
		}
		w.differentiate(slopesOfTerms, w.slope)
		kernel.Add(w.pull, w.pull, w.slope)
		for axis := range count * size {
			along, first := 0.0, axis/size*size
			for e, v := range w.axes[axis*size:][:size] {
				along += v * w.slope[first+e]
			}
			for j, coordinate := range node {
				w.skew[axis*size+j] += coordinate * along
			}
		}
	}
	for i := range w.components {
		w.bend(&w.components[i], w.axes[i*size*size:], w.skew[i*size*size:])
	}
}

// weighNodes returns each component's mass at each node, node after node, and in all. They are shares of that by Laplace's approximation.
func (w *worker) weighNodes(r *rule) (masses, totals []float64) {
	count := len(w.components)
	resize(&w.heights, (len(r.nodes)+1)*count)
	masses, totals = w.heights[count:], w.heights[:count]
	clear(totals)
	for k, node := range r.nodes {
		w.goTo(node)
		terms, own := w.run(termValues, &w.batch)[0], masses[k*count:][:count]
		for i := range w.components {
			c := &w.components[i]
			if own[i] = r.offsets[k] + c.height - c.heightOf(terms, w.node); math.IsNaN(own[i]) {
				own[i] = math.Inf(-1)
			}
		}
		kernel.Exp(own, own, 1)
		kernel.Add(totals, totals, own)
	}
	return masses, totals
}

// goTo puts every component at one node.
func (w *worker) goTo(node []float64) {
	size := len(node)
	copy(w.node, w.z)
	for first := 0; first < len(w.node); first += size {
		for j, coordinate := range node {
			for e, v := range w.axes[(first+j)*size:][:j+1] {
				w.node[first+e] += coordinate * v
			}
		}
	}
	w.setEffects(w.node)
}

// bend puts twice M in a component's inverse. Axes has the columns of A, and skew those of C.
func (w *worker) bend(c *component, axes, skew []float64) {
	size, cells := c.Size, c.cellsIn(w.inverse)
	c.isInverted = false
	for a := range size {
		for b := range a + 1 {
			sum := 0.0
			for i := range size {
				sum += axes[i*size+a] * axes[i*size+b]
				for j := range size {
					sum -= axes[i*size+a] * skew[min(i, j)*size+max(i, j)] * axes[j*size+b]
				}
			}
			cells[c.Cell(a, b)] = sum
		}
	}
}

// chooseRules returns a rule that is fine enough to find the maximum with, and one for the value there, with about how far off that is.
// That is 0 if it is exact, and NaN if there is no telling.
func (l *marginal) chooseRules(fixed []float64) (coarse, fine *rule, uncertainty float64) {
	const perComponent, work = 1e-3, 3e7 // a height, and rows times nodes
	size, components := l.parts[0].components[0].Size, 0
	for _, p := range l.parts {
		components += len(p.components)
		for _, c := range p.components {
			if c.Size != size || c.Tail > 0 {
				size = math.MaxInt8
			}
		}
	}
	if l.model.isQuadratic {
		return nil, nil, 0
	}
	value, uncertainty := l.eval(nil, fixed), math.NaN()
	for _, order := range [...]int{3, 5, 9, 15, 25} {
		finer := newRule(order, size)
		if finer == nil || fine != nil && float64(len(finer.nodes)*l.count) > work {
			break
		}
		l.use(finer)
		next := l.eval(nil, fixed)
		if math.IsInf(next, 0) {
			break
		}
		coarse, fine = fine, finer
		if value, uncertainty = next, math.Abs(next-value); coarse != nil && uncertainty < perComponent*float64(components) {
			if len(fine.nodes)*l.count > cheapWork {
				return coarse, fine, uncertainty
			}
			break
		}
	}
	return fine, fine, uncertainty
}

// cheapWork is the rows times nodes that are not worth saving.
const cheapWork = 5e4
