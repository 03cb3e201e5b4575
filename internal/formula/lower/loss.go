package lower

import (
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
)

// Loss mirrors model.Loss.
type Loss uint8

// The losses.
const (
	Squares Loss = iota
	Huber
	SoftL1
	Cauchy
	Tukey
)

// Term returns C²ρ((r/C)²), which is near r² for r well below the threshold C.
func (loss Loss) Term(g *graph.Graph, r graph.ID, threshold float64) graph.ID {
	if loss == Squares {
		return g.Square(r)
	}
	u := g.Scale(1/threshold, r)
	var rho graph.ID
	switch z := g.Square(u); loss {
	case Huber:
		size := g.Apply(graph.Abs, u)
		inner := g.Apply(graph.Min, size, g.Const(1))
		rho = g.Mul(inner, g.Sub(g.Scale(2, size), inner))
	case SoftL1:
		rho = g.Div(g.Scale(2, z), g.Shift(1, g.Apply(graph.Sqrt, g.Shift(1, z))))
	case Cauchy:
		rho = g.Apply(graph.Log1p, z)
	case Tukey:
		z = g.Apply(graph.Min, z, g.Const(1))
		rho = g.Mul(z, g.Shift(1, g.Mul(z, g.Shift(-1, g.Scale(1.0/3, z)))))
	}
	return g.Scale(threshold*threshold, rho)
}

// score gives a residual the curvature of the parabola that touches the loss there, and lies above it elsewhere.
func (loss Loss) score(g *graph.Graph, r graph.ID, threshold float64) Score {
	z := g.Square(g.Scale(1/threshold, r))
	var weight graph.ID
	switch loss {
	case Huber:
		weight = g.Apply(graph.Recip, g.Apply(graph.Sqrt, g.Apply(graph.Max, z, g.Const(1))))
	case SoftL1:
		weight = g.Apply(graph.Recip, g.Apply(graph.Sqrt, g.Shift(1, z)))
	case Cauchy:
		weight = g.Apply(graph.Recip, g.Shift(1, z))
	case Tukey:
		weight = g.Square(g.Complement(g.Apply(graph.Min, z, g.Const(1))))
	}
	weight = g.Scale(2, weight)
	return Score{Of: r, Slope: g.Mul(weight, r), Information: weight}
}

// Curves returns the loss of each residual, and half its first and second derivatives.
func (loss Loss) Curves(residuals []float64, threshold float64) (rho, psi, slope []float64) {
	g, n := graph.New(), len(residuals)
	term := loss.Term(g, g.Add(g.Param(0), g.Column(0)), threshold)
	first := g.Scale(0.5, g.Jacobian(term, 1, graph.Fast)[0])
	module := vm.Module{Graph: g, Data: &vm.Data{Len: n, Columns: [][]float64{residuals}}, Dim: 1}
	curves := module.Evaluate([]float64{0}, term, first, g.Jacobian(first, 1, graph.Fast)[0])
	return curves[0], curves[1], curves[2]
}
