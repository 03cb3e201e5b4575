package lower

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A bound with a formula on either side is no face of a box. F is infinite beyond it, and a descent follows it as a constraint.

// isFormula reports whether a side of a bound is more than a number or some parameters.
func (l *lowerer) isFormula(e syntax.Expr) bool {
	if name, ok := e.(*syntax.Name); ok && l.families[name.Text] != nil {
		return false
	}
	id := l.value(e, nil)
	_, isConstant := l.g.Constant(id)
	return !isConstant && l.standing(id) == nil
}

// addInequalities adds a wall to the penalty for each such bound.
func (l *lowerer) addInequalities() {
	if l.surveying || l.fitted != nil {
		return
	}
	for _, c := range l.Source.bounds {
		for i, op := range c.Ops {
			low, high := c.Operands[i], c.Operands[i+1]
			if op == syntax.Greater || op == syntax.GreaterEqual {
				low, high = high, low
			}
			if attempt(func() graph.ID { return l.formulaIn(low, high) }) != graph.None {
				l.addInequality(c, l.value(low, nil), l.value(high, nil))
			}
		}
	}
}

// formulaIn returns a side that is one, or None.
func (l *lowerer) formulaIn(sides ...syntax.Expr) graph.ID {
	for _, e := range sides {
		if l.isFormula(e) {
			return l.value(e, nil)
		}
	}
	return graph.None
}

func (l *lowerer) addInequality(c *syntax.Comparison, low, high graph.ID) {
	g := l.g
	excess := g.Sub(low, high)
	switch {
	case g.At(excess).HasLanes():
		syntax.Fail(c.Span, "a bound cannot use a column; choose rows with Options.Where")
	case l.Treatment != Jointly:
		syntax.Fail(c.Span, "beside random effects, each side of a bound is a parameter or a number")
	}
	l.constrain(low, high)
	l.out.BareVaries = true
	l.out.Penalty = g.Add(l.out.Penalty, g.Apply(graph.Select, g.Apply(graph.LessEqual, excess, g.Const(0)), g.Const(0), g.Const(math.Inf(1))))
}
