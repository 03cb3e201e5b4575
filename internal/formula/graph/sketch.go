package graph

import "math"

// Sketch returns roots with each procedure replaced by element-wise operations of the same anatomy: they have the same parameters,
// are linear in no more of them unless the procedure is Implicit, and lose a term when the same amplitudes are 0. Their values only hint at the real ones, and not even that if sizes is nil.
func (g *Graph) Sketch(sizes *Magnitudes, roots ...ID) []ID {
	return g.rewrite(g.Reach(nil, roots...), roots, func(id ID, args [3]ID) ID {
		n := g.nodes[id]
		sketch := ops[n.Op].sketch
		switch {
		case sketch == nil:
			return None
		case n.Op.Is(Implicit):
			return sketch(&sketcher{g, sizes}, id, args)
		}
		// Each has a factor of its own, so that e − lag(e) does not cancel.
		const distinct = 1e-3
		return g.Scale(1+distinct*math.Sin(float64(id)), sketch(&sketcher{g, sizes}, id, args))
	})
}

type sketcher struct {
	*Graph
	sizes *Magnitudes
}

func sketchFirst(_ *sketcher, _ ID, args [3]ID) ID { return args[0] }

func sketchLag(g *sketcher, _ ID, args [3]ID) ID { return g.Add(args[0], g.Scale(slight, args[1])) }

// slight is the weight of what matters in few rows.
const slight = 1e-3

func sketchProduct(g *sketcher, _ ID, args [3]ID) ID { return g.Mul(args[0], args[1]) }

func sketchTrapezoids(g *sketcher, id ID, args [3]ID) ID {
	if !g.At(args[1]).Varies {
		return g.Scale(g.sizes.Of(g.At(id).Args[1]), args[0])
	}
	return sketchProduct(g, id, args)
}

func sketchInterpolation(g *sketcher, _ ID, args [3]ID) ID {
	return g.Mul(args[2], g.Apply(Nearby, args[0], args[1]))
}

// sketchBody reads a body where nothing is likely to vanish: a little off the middle of its limits, unless those lie far beyond its variable's size.
func sketchBody(g *sketcher, id ID, args [3]ID) ID {
	n, share, size := *g.At(id), 0.5123, g.sizes.ofVariable(id, 0)
	if n.Op == Root { // which is seldom near 0
		share += 0.1
	}
	low, isLowNumber := g.Constant(args[1])
	high, isHighNumber := g.Constant(args[2])
	point := g.Add(g.Scale(1-share, args[1]), g.Scale(share, args[2]))
	switch usual := share * size; {
	case isLowNumber && isHighNumber && low < usual && usual < high:
		point = g.Const(usual)
	case math.IsInf(high, 0) && isHighNumber:
		point = g.Shift(usual, g.Apply(Abs, args[1]))
	case math.IsInf(low, 0) && isLowNumber:
		point = g.Shift(-usual, args[2])
	}
	body := g.Assign(int(n.Ref), []ID{point}, args[0])[0]
	if g.At(point).Varies {
		body = g.Mul(body, g.Scale(1/size, g.Apply(Abs, point)))
	}
	return g.Scale(g.sizes.ofVariable(id, 1), body)
}

func sketchRecurred(g *sketcher, id ID, args [3]ID) ID {
	level, updates := g.Updates(args[0])
	sum, values := g.Const(0), make([]ID, len(updates))
	for i := range values {
		values[i] = g.Const(g.sizes.ofVariable(g.At(id).Args[0], i) / (1 + slight + float64(i)))
	}
	for _, u := range updates {
		sum = g.Add(sum, g.Add(g.Assign(level, values, u.Next)[0], g.Scale(slight, u.First)))
	}
	return sum
}
