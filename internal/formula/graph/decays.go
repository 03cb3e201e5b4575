package graph

// At even times, a convolution with a decay is a recursive filter, which takes two operations a row.

// Spacing returns the first value of some data and the step between its rows, if that is even.
type Spacing func(data ID) (first, step float64, isEven bool)

// FilterDecays rebuilds roots with a filter for each convolution in which one side is a sum of decays at even times.
func (g *Graph) FilterDecays(spacing Spacing, roots ...ID) []ID {
	return g.rewrite(g.Reach(nil, roots...), roots, func(id ID, args [3]ID) ID {
		n := *g.At(id)
		if n.Op != Convolve || g.Spans[n.Ref].By != Plain {
			return None
		}
		if filtered := g.filter(spacing, args[0], args[1]); filtered != None {
			return filtered
		}
		return g.filter(spacing, args[1], args[0])
	})
}

// filter returns None unless decays is such a sum.
func (g *Graph) filter(spacing Spacing, response, decays ID) ID {
	height, shape := g.Factor(decays)
	switch n := *g.At(shape); {
	case !n.Varies || !n.HasLanes():
	case n.Op == Add:
		a, b := g.filter(spacing, response, n.Args[0]), g.filter(spacing, response, n.Args[1])
		if a != None && b != None {
			return g.Mul(height, g.Add(a, b))
		}
	case n.Op == Exp:
		rate, time := g.Factor(n.Args[0])
		if g.At(time).Varies {
			break
		}
		if first, step, isEven := spacing(time); isEven {
			ratio := g.Apply(Exp, g.Scale(step, rate))
			earlier := g.Across(Filter, Span{By: Plain}, response, ratio)
			return g.Mul(g.Mul(height, g.Apply(Exp, g.Scale(first, rate))), g.Add(response, g.Mul(ratio, earlier)))
		}
	}
	return None
}

func filterSlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	input, ratio := n.Args[0], n.Args[1]
	byRatio := d.Mul(d.forward(ratio, leaf), id)
	return d.Add(d.procedure(Filter, int(n.Ref), d.forward(input, leaf), ratio), d.procedure(Filter, int(n.Ref), byRatio, ratio))
}
