package lower

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// Orthogonal distance regression moves each row's uncertain predictors to the nearest point of the curve. The graph finds that
// point by a few steps that have no derivative: at a minimum over the moves, their change does not affect the gradient.

// An Uncertain predictor has a standard deviation, which is an expression of columns.
type Uncertain struct {
	Place int
	Sigma *Source
}

// A foot is a point of the curve that is offered to a row.
type foot struct {
	moves    []graph.ID // of the predictors, in their standard deviations
	residual graph.ID   // weighted, at the moved predictors
	squares  graph.ID   // of both
	// These are the residual's first and second derivatives in each move.
	slopes, bends []graph.ID
}

// orthogonal returns a row's squared distance from the curve, and completes its response.
func (l *lowerer) orthogonal(r *syntax.Relation, plain Residual, response *Response) graph.ID {
	const steps, shrink = 7, 0.3
	g := algebra{l.g}
	residualAt := func(moves []graph.ID) graph.ID {
		return g.Mul(plain.Root, g.Sub(l.valueMoved(r.Right, moves), plain.Observed))
	}
	best := l.measureFoot(residualAt, constants(g, len(l.Uncertain), 0))
	for i, u := range l.Uncertain {
		if g.Is(best.slopes[i], 0) {
			syntax.Fail(r.Right.Where(), "Options.SigmaX names %s, but this does not use it outside a dot", l.header.Names[u.Place])
		}
	}
	length := g.Const(1)
	for range steps {
		moves := g.newtonStep(best)
		for i := range moves {
			moves[i] = g.Apply(graph.Hold, g.Add(best.moves[i], g.Mul(length, moves[i])))
		}
		trial := l.measureFoot(residualAt, moves)
		gains := g.atMost(trial.squares, best.squares)
		best, length = g.chooseFoot(gains, trial, best), g.choose(gains, g.Const(1), g.Scale(shrink, length))
	}
	for i, move := range best.moves {
		best.moves[i] = g.Apply(graph.Hold, move)
	}
	best.residual = residualAt(best.moves)
	offset, spread := g.tangent(best)
	spread = g.Apply(graph.Hold, spread)
	response.Residual = g.Div(g.Sub(best.residual, g.Apply(graph.Hold, offset)), g.Apply(graph.Sqrt, spread))
	response.Weight = g.Div(response.Weight, spread)
	distance := g.Add(g.Square(best.residual), g.InnerProduct(best.moves, best.moves))
	return g.choose(l.blurredWaves(plain.Expected), g.Const(math.Inf(1)), distance)
}

// blurredWaves counts the fitted waves that turn far within the error of a predictor.
// If one is tall, it passes close to any row, so that the distances have no minimum.
func (l *lowerer) blurredWaves(curve graph.ID) graph.ID {
	const mostTurn = 0.5 // radians in a standard deviation
	g := algebra{l.g}
	count := g.Const(0)
	for _, id := range g.Reach(nil, curve) {
		wave := *g.At(id)
		if !wave.Op.Is(graph.Sinusoidal) || wave.Free != 0 {
			continue
		}
		for _, u := range l.Uncertain {
			if slope := g.Slope(wave.Args[0], g.Column(l.numbers[u.Place]), graph.Careful); g.At(slope).Varies {
				turn := g.Apply(graph.Abs, g.Mul(slope, l.value(u.Sigma.terms[0], nil)))
				count = g.Add(count, g.SumAll(g.less(g.Const(mostTurn), turn), g.At(turn).Size))
			}
		}
	}
	return count
}

func constants(g algebra, count int, value float64) (ids []graph.ID) {
	for range count {
		ids = append(ids, g.Const(value))
	}
	return ids
}

// valueMoved lowers e with each uncertain predictor moved by so many standard deviations.
func (l *lowerer) valueMoved(e syntax.Expr, moves []graph.ID) graph.ID {
	moved, defined := map[int]graph.ID{}, l.defined
	for i, u := range l.Uncertain {
		moved[u.Place] = l.g.Add(l.column(u.Place, e.Where()), l.g.Mul(l.value(u.Sigma.terms[0], nil), moves[i]))
	}
	l.moved, l.defined = moved, map[*syntax.Definition]graph.ID{}
	defer func() { l.moved, l.defined = nil, defined }()
	return l.value(e, nil)
}

// measureFoot takes central differences. Where those do not exist, at the edge of the curve's domain, the predictor stays still.
func (l *lowerer) measureFoot(residualAt func([]graph.ID) graph.ID, moves []graph.ID) foot {
	const step = 1e-3
	g := algebra{l.g}
	f := foot{moves: moves, residual: residualAt(moves)}
	f.squares = g.Add(g.Square(f.residual), g.InnerProduct(moves, moves))
	for i, move := range moves {
		beside := func(distance float64) graph.ID {
			moves[i] = g.Shift(distance, move)
			defer func() { moves[i] = move }()
			return residualAt(moves)
		}
		left, right := beside(-step), beside(step)
		slope, bend := g.Const(0), g.Const(0)
		if left != right {
			exists := g.less(g.Apply(graph.Abs, g.Add(left, right)), g.Const(math.Inf(1)))
			slope = g.choose(exists, g.Scale(1/(2*step), g.Sub(right, left)), slope)
			bend = g.choose(exists, g.Scale(1/(step*step), g.Sub(g.Add(left, right), g.Scale(2, f.residual))), bend)
		}
		f.slopes, f.bends = append(f.slopes, slope), append(f.bends, bend)
	}
	return f
}

// tangent returns how much of the residual the moves account for, and the variance of the rest.
func (g algebra) tangent(f foot) (offset, spread graph.ID) {
	return g.InnerProduct(f.slopes, f.moves), g.Shift(1, g.InnerProduct(f.slopes, f.slopes))
}

// newtonStep is for the squared distance, whose Hessian is a diagonal plus the slopes' outer product.
func (g algebra) newtonStep(f foot) (step []graph.ID) {
	const leastStiffness = 0.25
	offset, spread := g.tangent(f)
	pull := g.Div(g.Sub(f.residual, offset), spread)
	var moves, slopes []graph.ID
	for i, bend := range f.bends {
		stiffness := g.Apply(graph.Max, g.Shift(1, g.Mul(pull, bend)), g.Const(leastStiffness))
		moves, slopes = append(moves, g.Div(f.moves[i], stiffness)), append(slopes, g.Div(f.slopes[i], stiffness))
	}
	left := g.Div(g.Sub(f.residual, g.InnerProduct(f.slopes, moves)), g.Shift(1, g.InnerProduct(f.slopes, slopes)))
	for i := range moves {
		step = append(step, g.Neg(g.Add(moves[i], g.Mul(left, slopes[i]))))
	}
	return step
}

func (g algebra) chooseFoot(condition graph.ID, yes, no foot) foot {
	each := func(yes, no []graph.ID) (chosen []graph.ID) {
		for i := range yes {
			chosen = append(chosen, g.choose(condition, yes[i], no[i]))
		}
		return chosen
	}
	return foot{each(yes.moves, no.moves), g.choose(condition, yes.residual, no.residual), g.choose(condition, yes.squares, no.squares),
		each(yes.slopes, no.slopes), each(yes.bends, no.bends)}
}
