package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// An equation, or a bound with a formula on either side, is no face of a box. A descent follows it as a constraint.

func isConstraint(op syntax.Operator, a, b side) bool {
	return a.isFormula || b.isFormula || op == syntax.Equal && a.slots != nil && b.slots != nil
}

type constraint struct {
	*syntax.Comparison
	op        syntax.Operator
	low, high graph.ID
}

func (l *lowerer) addConstraints() {
	if l.surveying || l.fitted != nil {
		return
	}
	var all []constraint
	for _, c := range l.otherBounds() {
		for i, op := range c.Ops {
			low, high := c.Operands[i], c.Operands[i+1]
			if op == syntax.Greater || op == syntax.GreaterEqual {
				low, high = high, low
			}
			found := false
			attempt(func() graph.ID { found = isConstraint(op, l.side(low), l.side(high)); return graph.None })
			if found {
				all = append(all, constraint{c, op, l.limitValue(low, nil), l.limitValue(high, nil)})
			}
		}
	}
	for i, c := range all {
		// Two inequalities that face each other leave no room for a step, and so are an equation.
		opposite := slices.IndexFunc(all, func(other constraint) bool { return other.low == c.high && other.high == c.low })
		if opposite > i {
			c.op = syntax.Equal
		}
		if opposite < 0 || opposite >= i {
			l.addConstraint(c.Comparison, c.op, c.low, c.high)
		}
	}
}

// addConstraint lists an equation, or adds to the penalty a wall beyond which F is infinite.
func (l *lowerer) addConstraint(c *syntax.Comparison, op syntax.Operator, low, high graph.ID) {
	g := l.g
	excess := g.Sub(low, high)
	switch {
	case g.At(excess).HasLanes() && op == syntax.Equal:
		syntax.Fail(c.Span, "an equation between parameters cannot use a column; fit with ~")
	case g.At(excess).HasLanes():
		syntax.Fail(c.Span, "a bound cannot use a column; choose rows with Options.Where")
	case op == syntax.Equal:
		l.out.Equations = append(l.out.Equations, excess)
		return
	}
	l.constrain(low, high)
	l.out.BareVaries = true
	l.out.Penalty = g.Add(l.out.Penalty, g.Apply(graph.Select, g.Apply(graph.LessEqual, excess, g.Const(0)), g.Const(0), g.Const(math.Inf(1))))
}
