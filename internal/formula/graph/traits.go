package graph

import "slices"

// IsLinked reports whether a node depends on the parameters only through one that is affine in them, as a generalised linear model does.
func (g *Graph) IsLinked(id ID) bool {
	varies := func(id ID) bool { return g.At(id).Varies }
	isAffine := func(id ID) bool {
		return !slices.ContainsFunc(g.Reach(nil, id), func(id ID) bool {
			switch n := g.At(id); n.Op {
			case Param, Add, Take, Put, Gather, Dot:
				return false
			case Mul:
				return varies(n.Args[0]) && varies(n.Args[1])
			default:
				return n.Varies
			}
		})
	}
	for !isAffine(id) {
		moving := slices.Compact(slices.DeleteFunc(slices.Clone(g.At(id).Operands()), func(arg ID) bool { return !varies(arg) }))
		if len(moving) != 1 {
			return false
		}
		id = moving[0]
	}
	return true
}

// HasKinks reports whether the parameters move a kink or a jump in some nodes.
func (g *Graph) HasKinks(roots ...ID) bool {
	isSmooth := func(id ID) bool { return g.At(id).Op == correlated }
	return slices.ContainsFunc(g.Reach(isSmooth, roots...), func(id ID) bool {
		n := g.At(id)
		return n.Varies && (n.Op.Is(Threshold|Stepping) || n.Op == Abs)
	})
}

// HasCreases reports whether the parameters move an abs, min or max of rows that shows in a node's slope.
func (g *Graph) HasCreases(root ID) bool {
	hasNoSlope := func(id ID) bool { return g.At(id).Op == Hold || g.At(id).Op == Less || g.At(id).Op == LessEqual }
	return slices.ContainsFunc(g.Reach(hasNoSlope, root), func(id ID) bool {
		n := g.At(id)
		return n.Varies && n.HasLanes() && (n.Op == Abs || n.Op.Is(Extremum))
	})
}

// Exposure returns the factor of a mean that is data, and shares no column with the rest: the trials of n·p, or the time in exp(a + log(t)).
// It is 1 if there is none.
func (g *Graph) Exposure(mean ID) ID {
	var data, rest []ID
	var split func(id ID)
	split = func(id ID) {
		switch n := *g.At(id); {
		case !n.Varies:
			data = append(data, id)
		case n.Op == Mul:
			split(n.Args[0])
			split(n.Args[1])
		case n.Op == Exp:
			for _, term := range g.Terms(n.Args[0]) {
				if g.At(term).Varies {
					rest = append(rest, term)
				} else {
					data = append(data, g.Apply(Exp, term))
				}
			}
		default:
			rest = append(rest, id)
		}
	}
	split(mean)
	exposure, inRest := g.Const(1), g.Reach(nil, rest...)
	isShared := func(id ID) bool { return g.At(id).Op == Column && slices.Contains(inRest, id) }
	for _, factor := range data {
		if g.At(factor).HasLanes() && !slices.ContainsFunc(g.Reach(nil, factor), isShared) {
			exposure = g.Mul(exposure, factor)
		}
	}
	return exposure
}

// Smooths reports whether the graph has procedures other than those of correlated noise, which pass a fast wave as it is.
func (g *Graph) Smooths() bool {
	return slices.ContainsFunc(g.nodes, func(n Node) bool { return n.Op.Is(Procedure) && !n.Op.Is(Noisy) && n.Op != correlated })
}
