package lower

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A Level is some parameters with a normal or lognormal prior whose scale has parameters too.
type Level struct {
	Members         []int
	Location, Scale graph.ID
	Logarithmic     bool
	// NonCentred says that the members are standard normal instead, and that the model multiplies them by the scale and adds the location.
	NonCentred bool
}

func (l *lowerer) noteLevel(level Level) {
	const mostLevels = 64 // since each costs a pass over all the parameters
	isScalar := func(id graph.ID) bool { return l.g.At(id).Size == 1 && !l.g.At(id).HasLanes() }
	if l.bounds != nil && l.g.At(level.Scale).Varies && isScalar(level.Location) && isScalar(level.Scale) && len(l.out.Levels) < mostLevels {
		l.out.Levels = append(l.out.Levels, level)
	}
}

// noteNonCentred makes a level of a family with the prior normal(0, 1), if the model has it as in mu + tau*z[g].
func (l *lowerer) noteNonCentred(members []int, prior syntax.Expr) {
	stated, in := l.expand(prior, nil)
	d := l.distributionOf(stated)
	if d == nil || !d.gaussian || d.logScale || len(members) < 2 {
		return
	}
	args := l.values(stated.(*syntax.Call).Args, in)
	if !l.g.Is(args[0], 0) || !l.g.Is(args[1], 1) {
		return
	}
	hasMember := func(e syntax.Expr) bool {
		return slices.ContainsFunc(operandsOf(e, syntax.Times), func(factor syntax.Expr) bool {
			m, ok := factor.(*syntax.Member)
			return ok && l.families[m.Family.Text] != nil && slices.Contains(l.families[m.Family.Text].slot, int32(members[0]))
		})
	}
	scale := l.companion(syntax.Times, hasMember)
	if scale == nil {
		return
	}
	level := Level{Members: members, Location: args[0], Scale: l.value(scale, nil), NonCentred: true}
	isPlain := func(e syntax.Expr) bool { return hasMember(e) && len(operandsOf(e, syntax.Times)) == 2 }
	if location := l.companion(syntax.Plus, isPlain); location != nil {
		level.Location = l.value(location, nil)
	}
	l.noteLevel(level)
}

// companion returns the one single parameter that an operator joins to the expressions which pass a test, or nil.
func (l *lowerer) companion(op syntax.Operator, passes func(syntax.Expr) bool) (found *syntax.Name) {
	isAlone := true
	for _, s := range l.Source.statements {
		syntax.Walk(s, func(e syntax.Expr) {
			operands := operandsOf(e, op)
			if !slices.ContainsFunc(operands, passes) {
				return
			}
			for _, operand := range operands {
				name, ok := operand.(*syntax.Name)
				if ok && l.families[name.Text] != nil && len(l.families[name.Text].dimensions) == 0 {
					isAlone = isAlone && (found == nil || found.Text == name.Text)
					found = name
				}
			}
		})
	}
	if !isAlone {
		return nil
	}
	return found
}

// operandsOf returns the terms of a sum or the factors of a product. Anything else is its own only operand.
func operandsOf(e syntax.Expr, op syntax.Operator) []syntax.Expr {
	if b, ok := e.(*syntax.Binary); ok && b.Op == op {
		return append(operandsOf(b.X, op), operandsOf(b.Y, op)...)
	}
	return []syntax.Expr{e}
}
