package lower

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A stationary covariance is what the language calls a kernel. Its formulas are for a height of 1, and take the arguments after that.
type stationary struct {
	arguments []string
	// A kernel with a state has the matrix that moves that on by a step, and the covariance of each part with the first.
	transition func(g algebra, step graph.ID, a []graph.ID) [][]graph.ID
	withValue  []float64
	// Any other has its correlation at a distance.
	correlation func(g algebra, distance graph.ID, a []graph.ID) graph.ID
	// likeness shows what its arguments do along an axis from 0.
	likeness func(g algebra, axis graph.ID, a []graph.ID) graph.ID
	// cycle sorts all the arguments of one that has a period. Such a kernel is no covariance of distances in a plane.
	cycle func(a []graph.ID) Cycle
}

var kernels = map[string]*stationary{
	"matern12": {arguments: []string{"length"}, likeness: fading, withValue: []float64{1}, transition: matern(1, nil)},
	"matern32": {arguments: []string{"length"}, likeness: fading, withValue: []float64{1, 0}, transition: matern(3, [][]float64{{1, 1}, {-1, -1}})},
	"matern52": {arguments: []string{"length"}, likeness: fading, withValue: []float64{1, 0, -1.0 / 3}, transition: matern(5, [][]float64{{1, 1, 0}, {0, 1, 1}, {-1, -3, -2}})},
	"sho": {arguments: []string{"period", "Q"}, withValue: []float64{1, 0}, transition: oscillator,
		cycle: func(a []graph.ID) Cycle { return Cycle{Height: a[0], Period: a[1], Shape: a[2]} },
		likeness: func(g algebra, axis graph.ID, a []graph.ID) graph.ID {
			const usualQuality = 3
			return g.Mul(g.swinging(axis, a[0]), g.Apply(graph.Exp, g.Div(g.Const(-usualQuality), a[1])))
		}},
	"exp_quad": {arguments: []string{"length"}, likeness: fading,
		correlation: func(g algebra, distance graph.ID, a []graph.ID) graph.ID {
			return g.Apply(graph.Exp, g.Mul(g.Square(distance), g.Div(g.Const(-0.5), g.Square(a[0]))))
		}},
	"periodic": {arguments: []string{"length", "period"},
		cycle: func(a []graph.ID) Cycle { return Cycle{Height: a[0], Shape: a[1], Period: a[2], HasHarmonics: true} },
		correlation: func(g algebra, distance graph.ID, a []graph.ID) graph.ID {
			sine := g.Apply(graph.Sin, g.Mul(distance, g.Div(g.Const(math.Pi), a[1])))
			return g.Apply(graph.Exp, g.Mul(g.Square(sine), g.Div(g.Const(-2), g.Square(a[0]))))
		},
		likeness: func(g algebra, axis graph.ID, a []graph.ID) graph.ID {
			return g.Mul(g.swinging(axis, a[1]), g.Apply(graph.Exp, g.Neg(a[0])))
		}},
}

func (k *stationary) correlationAt(g algebra, distance graph.ID, a []graph.ID) graph.ID {
	if k.transition == nil {
		return k.correlation(g, distance, a)
	}
	sum := g.Const(0)
	for j, entry := range k.transition(g, distance, a)[0] {
		sum = g.Add(sum, g.Scale(k.withValue[j], entry))
	}
	return sum
}

func fading(g algebra, axis graph.ID, a []graph.ID) graph.ID {
	return g.Apply(graph.Pace, g.Div(axis, a[0]))
}

func (g algebra) swinging(axis, period graph.ID) graph.ID {
	return g.Shift(2, g.Apply(graph.Sin, g.Mul(axis, g.Div(g.Const(2*math.Pi), period))))
}

// matern returns the transition of a value and its scaled derivatives: exp(x(N − I)), where N is nilpotent and x is √twiceOrder steps over the length.
func matern(twiceOrder float64, nilpotent [][]float64) func(algebra, graph.ID, []graph.ID) [][]graph.ID {
	size := max(len(nilpotent), 1)
	return func(g algebra, step graph.ID, a []graph.ID) (transition [][]graph.ID) {
		x := g.Mul(step, g.Div(g.Const(math.Sqrt(twiceOrder)), a[0]))
		for i := range size {
			row, term := make([]graph.ID, size), g.Apply(graph.Exp, g.Neg(x))
			power := make([]float64, size) // a row of Nᵏ
			power[i] = 1
			for j := range row {
				row[j] = g.Scale(power[j], term)
			}
			for k := 1; k < size; k++ {
				next := make([]float64, size)
				term = g.Mul(term, g.Scale(1/float64(k), x))
				for j := range row {
					for m, entry := range power {
						next[j] += entry * nilpotent[m][j]
					}
					row[j] = g.Add(row[j], g.Scale(next[j], term))
				}
				power = next
			}
			transition = append(transition, row)
		}
		return transition
	}
}

// oscillator is the transition of a damped one's position and scaled velocity. Under a quality of a half it creeps, and does not swing.
func oscillator(g algebra, step graph.ID, a []graph.ID) [][]graph.ID {
	const nearlyCritical = 1e-12 // which keeps the two forms from dividing by 0 where they meet
	x, damping := g.Mul(step, g.Div(g.Const(2*math.Pi), a[0])), g.Div(g.Const(0.5), a[1])
	excess := g.Complement(g.Square(damping))
	pitch := g.Apply(graph.Sqrt, g.Apply(graph.Hypot, excess, g.Const(nearlyCritical)))
	swings, angle := g.less(g.Const(0), excess), g.Mul(pitch, x)
	decay := g.Apply(graph.Exp, g.Mul(x, g.Neg(g.choose(swings, damping, g.Apply(graph.Recip, g.Add(damping, pitch))))))
	gap := g.Scale(-0.5, g.Apply(graph.Expm1, g.Scale(-2, angle)))
	even := g.Mul(decay, g.choose(swings, g.Apply(graph.Cos, angle), g.Complement(gap)))
	odd := g.Div(g.Mul(decay, g.choose(swings, g.Apply(graph.Sin, angle), gap)), pitch)
	return [][]graph.ID{{g.Add(even, g.Mul(damping, odd)), odd}, {g.Neg(odd), g.Sub(even, g.Mul(damping, odd))}}
}
