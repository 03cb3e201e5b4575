package graph

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/noise"
)

// Correlated returns the node that holds some noise. Its likeness is never computed: it is
// element-wise, has the noise's size, and shows what part each parameter plays in that.
func (g *Graph) Correlated(p *noise.Process, inputs []ID, likeness ID) ID {
	return g.procedure(correlated, enlist(&g.processes, p, same), g.List(inputs...), likeness)
}

// Noise undoes Correlated.
func (g *Graph) Noise(id ID) (p *noise.Process, inputs []ID) {
	return g.processes[g.At(id).Ref], g.Items(g.At(id).Args[0])
}

// OfNoise returns the Surprisal or the Innovation of some residuals.
func (g *Graph) OfNoise(op Op, noise, residuals ID) ID { return g.procedure(op, 0, noise, residuals) }

// SpreadOf returns the standard deviation of the innovations.
func (g *Graph) SpreadOf(noise ID) ID { return g.procedure(Spread, 0, noise) }

func (g *Graph) score(noise, residuals ID, which int) ID {
	return g.procedure(Score, which, noise, residuals)
}

// LeftOut returns each row's residual less what all the other rows predict, and the variance of that.
func (g *Graph) LeftOut(noise, residuals ID) (errors, variances ID) {
	solved := g.score(noise, residuals, 0)
	variances = g.Apply(Recip, g.Add(g.Scale(2, g.score(noise, residuals, 1)), g.Square(solved)))
	return g.Mul(solved, variances), variances
}

// turn returns the slopes of some noise's inputs in a leaf, or None if they are all 0.
func (d *deriver) turn(noise, leaf ID) ID {
	_, slopes := d.Noise(noise)
	for i, input := range slopes {
		slopes[i] = d.forward(input, leaf)
	}
	if !slices.ContainsFunc(slopes, func(slope ID) bool { return !d.Is(slope, 0) }) {
		return None
	}
	return d.List(slopes...)
}

func innovationSlope(d *deriver, id, leaf ID) ID {
	n, slope := *d.At(id), multilinearSlope(d, id, leaf)
	if turn := d.turn(n.Args[0], leaf); turn != None {
		slope = d.Add(slope, d.procedure(InnovationSlope, 0, n.Args[0], n.Args[1], turn))
	}
	return slope
}

func spreadSlope(d *deriver, id, leaf ID) ID {
	noise := d.At(id).Args[0]
	if turn := d.turn(noise, leaf); turn != None {
		return d.procedure(SpreadSlope, 0, noise, turn)
	}
	return d.Const(0)
}

// slopeOfNoiseSlope is NaN in a leaf of the noise, in which nothing needs a second derivative.
func slopeOfNoiseSlope(d *deriver, id, leaf ID) ID {
	if d.turn(d.At(id).Args[0], leaf) != None {
		return d.Mul(d.Const(math.NaN()), id)
	}
	return multilinearSlope(d, id, leaf)
}

func (g *Graph) surprisalOf(innovation, spread ID) ID {
	return g.Add(g.Apply(Log, spread), g.Scale(0.5, g.Square(g.Div(innovation, spread))))
}

func surprisalSlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	return d.forward(d.surprisalOf(d.OfNoise(Innovation, n.Args[0], n.Args[1]), d.SpreadOf(n.Args[0])), leaf)
}

// pullSurprisal is for a sum over the rows that weighs them all alike. One pass back along them then serves all the parameters.
func pullSurprisal(d *deriver, n Node, adjoint ID) {
	_, inputs := d.Noise(n.Args[0])
	for which, arg := range append([]ID{n.Args[1]}, inputs...) {
		if !d.At(arg).Varies {
			continue
		}
		term := d.times(adjoint, d.score(n.Args[0], n.Args[1], which))
		if !d.At(arg).HasLanes() {
			term = d.Total(term, Rows)
		}
		d.accumulate(arg, term)
	}
}

func sketchSecond(_ *sketcher, _ ID, args [3]ID) ID { return args[1] }

func sketchSpread(g *sketcher, _ ID, args [3]ID) ID { return g.At(args[0]).Args[1] }

func sketchSurprisal(g *sketcher, id ID, args [3]ID) ID {
	return g.surprisalOf(args[1], sketchSpread(g, id, args))
}

func ofSpread(m *Magnitudes, id ID) extent { return m.argument(m.g.At(id).Args[0], 1) }

func ofInnovation(m *Magnitudes, id ID) extent { return m.alike(m.argument(id, 1), ofSpread(m, id)) }

func ofSurprisal(m *Magnitudes, id ID) extent {
	ofInnovation(m, id)
	return extent{}
}
