package graph

import "math"

// Sketch returns roots with each procedure replaced by element-wise operations of the same anatomy: they have the same parameters,
// are linear in no more of them unless the procedure is Implicit, and lose a term when the same amplitudes are 0. Their values only hint at the real ones.
func (g *Graph) Sketch(roots ...ID) []ID {
	return g.rewrite(g.Reach(nil, roots...), roots, func(id ID, args [3]ID) ID {
		n := g.nodes[id]
		sketch := ops[n.Op].sketch
		switch {
		case sketch == nil:
			return None
		case n.Op.Is(Implicit):
			return sketch(g, n, args)
		}
		// Each has a factor of its own, so that e − lag(e) does not cancel.
		const distinct = 1e-3
		return g.Scale(1+distinct*math.Sin(float64(id)), sketch(g, n, args))
	})
}

func sketchFirst(_ *Graph, _ Node, args [3]ID) ID { return args[0] }

func sketchLag(g *Graph, _ Node, args [3]ID) ID { return g.Add(args[0], g.Scale(slight, args[1])) }

// slight is the weight of what matters in few rows.
const slight = 1e-3

func sketchProduct(g *Graph, _ Node, args [3]ID) ID { return g.Mul(args[0], args[1]) }

func sketchTrapezoids(g *Graph, n Node, args [3]ID) ID {
	if !g.At(args[1]).Varies {
		return args[0]
	}
	return sketchProduct(g, n, args)
}

func sketchInterpolation(g *Graph, _ Node, args [3]ID) ID {
	return g.Mul(args[2], g.Apply(Nearby, args[0], args[1]))
}

// sketchBody reads a body at a point a little off the middle of its limits, where nothing is likely to vanish.
func (g *Graph) sketchBody(n Node, args [3]ID) ID {
	share := 0.5123
	if n.Op == Root { // which is seldom near 0
		share += 0.1
	}
	point := g.Add(g.Scale(1-share, args[1]), g.Scale(share, args[2]))
	for _, limit := range [...]int{1, 2} {
		if value, ok := g.Constant(args[limit]); ok && math.IsInf(value, 0) {
			point = g.Shift(share, g.Apply(Max, args[3-limit], g.Neg(args[3-limit])))
		}
	}
	if value, ok := g.Constant(point); ok && math.IsInf(value, 0) {
		point = g.Const(share)
	}
	body := g.Assign(int(n.Ref), []ID{point}, args[0])[0]
	if g.At(point).Varies {
		return g.Mul(body, g.Apply(Abs, point))
	}
	return body
}

func sketchRecurred(g *Graph, _ Node, args [3]ID) ID {
	level, updates := g.Updates(args[0])
	sum, values := g.Const(0), make([]ID, len(updates))
	for i := range values {
		values[i] = g.Const(1 / (1 + slight + float64(i)))
	}
	for _, u := range updates {
		sum = g.Add(sum, g.Add(g.Assign(level, values, u.Next)[0], g.Scale(slight, u.First)))
	}
	return sum
}
