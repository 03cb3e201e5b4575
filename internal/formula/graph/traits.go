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
	return slices.ContainsFunc(g.Reach(nil, roots...), func(id ID) bool {
		n := g.At(id)
		return n.Varies && (n.Op.Is(Threshold|Stepping) || n.Op == Abs)
	})
}
