package mixed

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin/internal/kernel"
)

// A rule has the same number of nodes for each component. They are in units of the curvature at its mode.
type rule struct {
	count int
	// order is that of Gauss and Hermite's rule in each effect, or 0 for one with heavy tails.
	order  int
	bySize map[int]*grid
}

// isForKinks reports whether a rule, which may be nil, samples single effects. Those need that only where they have kinks or several modes.
// Its nodes then jump with the mode, which ripples the integral.
func (r *rule) isForKinks() bool {
	return r != nil && r.order == 0 && len(r.bySize) == 1 && r.bySize[1] != nil
}

// A grid is the nodes for components of one size. Offsets has the logarithm of each one's weight, over the standard normal density there.
type grid struct {
	nodes   [][]float64
	offsets []float64
}

// gaussHermite returns nil if it would have too many nodes.
func gaussHermite(order, size int) *rule {
	const mostNodes, negligible = 750, 1e-9
	if math.Pow(float64(order), float64(size)) > mostNodes {
		return nil
	}
	points, weights := make([]float64, order), make([]float64, order)
	quad.Hermite{}.FixedLocations(points, weights, math.Inf(-1), math.Inf(1))
	g := new(grid)
	var extend func(node []float64, weight float64)
	extend = func(node []float64, weight float64) {
		if len(node) == size {
			g.nodes, g.offsets = append(g.nodes, node), append(g.offsets, math.Log(weight)+kernel.Dot(node, node)/2)
			return
		}
		for i, point := range points {
			if next := weight * weights[i] / math.SqrtPi; next > negligible || size == 1 {
				extend(append(node[:len(node):len(node)], math.Sqrt2*point), next)
			}
		}
	}
	extend(nil, 1)
	return &rule{count: len(g.nodes), order: order, bySize: map[int]*grid{size: g}}
}

// importance returns a rule that samples, at the points of a lattice with a prime number of them, from a distribution with heavy tails.
// It serves where a component is far from normal, and in any number of effects.
func importance(prime int, sizes []int) *rule {
	r := &rule{count: prime - 1, bySize: map[int]*grid{}} // the origin stands for infinity
	for _, size := range sizes {
		r.bySize[size] = newLattice(prime, size)
	}
	return r
}

func newLattice(prime, size int) *grid {
	places, logSlopes := make([]float64, prime), make([]float64, prime)
	for k := 1; k < prime; k++ {
		places[k], logSlopes[k] = spreadOut(float64(k)/float64(prime), size)
	}
	g, generator, masses := new(grid), korobov(prime, size), make([]float64, prime-1)
	for k := 1; k < prime; k++ {
		node, offset := make([]float64, size), 0.0
		for j, step := range generator {
			node[j], offset = places[k*step%prime], offset+logSlopes[k*step%prime]
		}
		g.nodes, g.offsets, masses[k-1] = append(g.nodes, node), append(g.offsets, offset), offset-kernel.Dot(node, node)/2
	}
	floats.AddConst(-floats.LogSumExp(masses), g.offsets) // so that it is exact for a normal integrand
	return g
}

// spreadOut maps a share onto the real line, and returns the logarithm of the map's slope, up to a constant. The fewer the effects, the further it can afford to reach.
func spreadOut(share float64, size int) (place, logSlope float64) {
	const reach, tameness = 6, 0.9
	if size == 1 {
		t := reach * (2*share - 1)
		return math.Sinh(t), math.Log(math.Cosh(t))
	}
	score, bend := mathext.NormalQuantile(share), tameness*math.Sqrt(float64(size))
	return bend * math.Sinh(score/bend), math.Log(math.Cosh(score/bend)) + score*score/2
}

// korobov returns the powers of the best of some multipliers, by the worst error on periodic functions.
func korobov(prime, size int) (best []int) {
	const tries, weight = 40, 2 * math.Pi * math.Pi
	random, least := rand.New(rand.NewPCG(uint64(prime), uint64(size))), math.Inf(1)
	for range min(tries, (size-1)*tries+1) {
		generator, multiplier := []int{1}, 2+random.IntN(prime/2-1)
		for len(generator) < size {
			generator = append(generator, generator[len(generator)-1]*multiplier%prime)
		}
		sum, at := 0.0, make([]int, size)
		for range prime / 2 {
			product := 1.0
			for j, step := range generator {
				if at[j] += step; at[j] >= prime {
					at[j] -= prime
				}
				share := float64(at[j]) / float64(prime)
				product *= 1 + weight/float64(size)*(share*share-share+1.0/6)
			}
			sum += product
		}
		if sum < least {
			best, least = generator, sum
		}
	}
	return best
}
