package mixed

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
)

// quadrature corrects the value of each component. For a gradient, it adds the mean slopes of the terms to that and to pull, and leaves twice M in the inverse.
//
// The nodes are z + Aξ, where A = L⁻ᵀ. With C the mean of ξ times the slopes along A's columns, M is A·W·Aᵀ,
// where W is symmetric, and its lower triangle is that of (I − C)/2.
func (w *worker) quadrature(r *rule, withGradient bool) {
	clear(resize(&w.axes, w.squares))
	clear(resize(&w.skew, w.squares))
	w.grids = w.grids[:0]
	for i := range w.components {
		c := &w.components[i]
		w.grids = append(w.grids, r.bySize[c.Size])
		for j := range c.Size {
			axis := c.squareIn(w.axes)[j*c.Size:][:c.Size]
			axis[j] = 1
			c.Colour(c.cellsIn(w.factor), axis)
		}
	}
	masses, totals := w.weighNodes(r)
	for i, total := range totals {
		w.components[i].value -= math.Log(total)
	}
	if !withGradient {
		return
	}
	for k := range r.count {
		w.addSlopesAt(k, masses[k*len(totals):], totals)
	}
	for i := range w.components {
		w.bend(&w.components[i])
	}
}

// weighNodes returns each component's mass at each node, node after node, and in all. They are shares of that by Laplace's approximation.
func (w *worker) weighNodes(r *rule) (masses, totals []float64) {
	count := len(w.components)
	resize(&w.heights, (r.count+1)*count)
	masses, totals = w.heights[count:], w.heights[:count]
	clear(totals)
	for k := range r.count {
		w.goTo(k, nil)
		terms, own := w.run(termValues, &w.batch)[0], masses[k*count:][:count]
		for i := range w.components {
			c := &w.components[i]
			if own[i] = w.grids[i].offsets[k] + c.height - c.heightOf(terms, w.node); math.IsNaN(own[i]) {
				own[i] = math.Inf(-1)
			}
		}
		kernel.Exp(own, own, 1)
		kernel.Add(totals, totals, own)
	}
	return masses, totals
}

// goTo puts every component at its k'th node. One with a share of 0 stays at its mode, since its slopes need not exist out there.
func (w *worker) goTo(k int, shares []float64) {
	copy(w.node, w.z)
	for i := range w.components {
		if shares != nil && shares[i] == 0 {
			continue
		}
		c := &w.components[i]
		node, axes := c.effectsIn(w.node), c.squareIn(w.axes)
		for j, coordinate := range w.grids[i].nodes[k] {
			for e, v := range axes[j*len(node):][:j+1] {
				node[e] += coordinate * v
			}
		}
	}
	w.setEffects(w.node)
}

// addSlopesAt turns the masses at a node into shares, and adds so much of its slopes.
func (w *worker) addSlopesAt(k int, masses, totals []float64) {
	const negligible = 1e-13
	shares, matters := masses[:len(totals)], false
	for i, total := range totals {
		if shares[i] /= total; shares[i] < negligible {
			shares[i] = 0
		}
		matters = matters || shares[i] != 0
	}
	if !matters {
		return
	}
	w.goTo(k, shares)
	weights := w.coefficient(0)
	for i, share := range shares {
		c := &w.components[i]
		for row := c.firstRow; row < c.endRow; row++ {
			weights[row] = share
		}
		for e := c.firstEffect; e < c.firstEffect+c.Size; e++ {
			w.slope[e] = share * w.node[e]
		}
	}
	w.differentiate(slopesOfTerms, w.slope)
	kernel.Add(w.pull, w.pull, w.slope)
	for i := range w.components {
		c := &w.components[i]
		slope, axes, skew, node := c.effectsIn(w.slope), c.squareIn(w.axes), c.squareIn(w.skew), w.grids[i].nodes[k]
		for axis := range node {
			along := 0.0
			for e, v := range axes[axis*len(node):][:axis+1] {
				along += v * slope[e]
			}
			for j := axis; j < len(node); j++ {
				skew[axis*len(node)+j] += node[j] * along
			}
		}
	}
}

// bend puts twice M in the cells of a component's inverse that its rows read. Axes has the columns of A, and skew those of C.
func (w *worker) bend(c *component) {
	size, axes, skew := c.Size, c.squareIn(w.axes), c.squareIn(w.skew)
	twice := resize(&w.scratch, size*size+size)
	clear(twice)
	bent := twice[size*size:]
	for i := range size {
		copy(bent, axes[i*size:])
		for j := range size {
			for e, v := range axes[j*size:][:j+1] {
				bent[e] -= skew[min(i, j)*size+max(i, j)] * v
			}
		}
		for a, v := range axes[i*size:][:i+1] {
			for b, other := range bent {
				twice[a*size+b] += v * other
			}
		}
	}
	c.isInverted = false
	for k, pair := range w.pairs {
		for row := c.firstRow; row < c.endRow; row++ {
			a, b := int(w.part.members[pair[0]][row])-c.firstEffect, int(w.part.members[pair[1]][row])-c.firstEffect
			w.inverse[w.cells[k][row]] = twice[a*size+b]
		}
	}
}
