package graph

// Branch returns roots with each row held to one side of every kink that the parameters move. The side is told by a switch,
// which is a held node that is positive on one and negative on the other. A program may be given other values for those.
func (g *Graph) Branch(roots ...ID) (branched, switches []ID) {
	branched = g.rewrite(g.Reach(nil, roots...), roots, func(id ID, args [3]ID) ID {
		n := *g.At(id)
		choose := func(by, above, below ID) ID {
			switches = append(switches, g.Apply(Hold, by))
			return g.Apply(Select, g.Apply(Less, g.Const(0), switches[len(switches)-1]), above, below)
		}
		switch {
		case !n.Varies || !n.HasLanes() || n.Op == Hold:
			return id
		case n.Op == Abs:
			return choose(n.Args[0], args[0], g.Neg(args[0]))
		case n.Op == Max:
			return choose(g.Sub(n.Args[0], n.Args[1]), args[0], args[1])
		case n.Op == Min:
			return choose(g.Sub(n.Args[0], n.Args[1]), args[1], args[0])
		}
		return None
	})
	return branched, switches
}
