package graph

import "slices"

// Affine is Base plus the sum of each counter of a nest times its step.
type Affine struct {
	Base  int
	Steps []int // outermost first; missing ones are 0
}

// Step returns the step of one counter.
func (a Affine) Step(counter int) int {
	if counter < len(a.Steps) {
		return a.Steps[counter]
	}
	return 0
}

// At evaluates a at the given counters.
func (a Affine) At(counters []int) int {
	value := a.Base
	for i, step := range a.Steps {
		value += step * counters[i]
	}
	return value
}

// Plus returns a + factor·b.
func (a Affine) Plus(factor int, b Affine) Affine {
	sum := Affine{Base: a.Base + factor*b.Base}
	for i := range max(len(a.Steps), len(b.Steps)) {
		sum.Steps = append(sum.Steps, a.Step(i)+factor*b.Step(i))
	}
	for len(sum.Steps) > 0 && sum.Steps[len(sum.Steps)-1] == 0 {
		sum.Steps = sum.Steps[:len(sum.Steps)-1]
	}
	return sum
}

func (a Affine) equal(b Affine) bool { return a.Base == b.Base && slices.Equal(a.Steps, b.Steps) }

// Limits are the first and last values of a counter, in terms of those outside it.
type Limits struct{ First, Last Affine }

func (a Limits) equal(b Limits) bool { return a.First.equal(b.First) && a.Last.equal(b.Last) }

// Nest is a set of nested counters, outermost first.
type Nest []Limits

// Walk calls visit for each turn of the outer counters in which the innermost has
// values, with that one at its first, until visit returns false. It works in counters.
func (nest Nest) Walk(counters []int, visit func(length int) bool) {
	nest.walk(0, counters, visit)
}

func (nest Nest) walk(depth int, counters []int, visit func(length int) bool) bool {
	first, last := nest[depth].First.At(counters), nest[depth].Last.At(counters)
	if depth == len(nest)-1 {
		counters[depth] = first
		return last < first || visit(last-first+1)
	}
	for counters[depth] = first; counters[depth] <= last; counters[depth]++ {
		if !nest.walk(depth+1, counters, visit) {
			return false
		}
	}
	return true
}

// NewSpace returns the space with a lane for each turn of nest.
func (g *Graph) NewSpace(nest Nest) Space {
	equal := func(a, b Nest) bool { return slices.EqualFunc(a, b, Limits.equal) }
	return Rows + 1 + Space(enlist(&g.Nests, nest, equal))
}

// Nest returns the counters of a space above Rows.
func (g *Graph) Nest(space Space) Nest { return g.Nests[space-Rows-1] }

// Lookup gives a position for each lane and plane: the lane's part plus the plane's offset.
type Lookup struct {
	Index   int    // over Rows: which of the data's index columns holds the lane's part
	Affine  Affine // over a nest: the lane's part
	Offsets []int32
}

func (g *Graph) lookup(l Lookup) int {
	return enlist(&g.Lookups, l, func(a, b Lookup) bool {
		return a.Index == b.Index && a.Affine.equal(b.Affine) && slices.Equal(a.Offsets, b.Offsets)
	})
}

// Counter returns an affine function of the counters of a space.
func (g *Graph) Counter(space Space, value Affine) ID {
	return g.add(Counter, Shape{Size: 1, Space: space}, g.lookup(Lookup{Affine: value}))
}

// Gather returns the members of a flat vector at the positions of l.
func (g *Graph) Gather(members ID, space Space, l Lookup, axes Axes) ID {
	if g.At(members).Size == 1 {
		return members
	}
	return g.add(Gather, Shape{axes, len(l.Offsets), space}, g.lookup(l), members)
}

// Dot returns, for each row of one of the data's matrices, its inner product with
// the weights of each plane of axes. Weights is a flat vector, plane after plane.
func (g *Graph) Dot(weights ID, matrix, width int, axes Axes) ID {
	weights = g.expand(weights, Shape{Size: width * g.Planes(axes)})
	return g.add(Dot, Shape{axes, g.Planes(axes), Rows}, matrix, weights)
}

// Pairing is the two lookups of a PairDot, each with consecutive offsets.
// In a PairBack, the first is where the sums go.
type Pairing [2]int32

func (g *Graph) pairing(p Pairing) int { return enlist(&g.Pairings, p, same) }

// pairDot recognises the sum over k of u[i,k]·v[j,k], the heart of a factorisation.
func (g *Graph) pairDot(product Node) ID {
	if product.Op != Mul || product.Space != Rows || product.Axes&(product.Axes-1) != 0 {
		return None
	}
	u, v := *g.At(product.Args[0]), *g.At(product.Args[1])
	for _, n := range [...]Node{u, v} {
		if n.Op != Gather || n.Size != product.Size || !Consecutive(g.Lookups[n.Ref].Offsets) {
			return None
		}
	}
	return g.add(PairDot, Shape{Size: 1, Space: Rows}, g.pairing(Pairing{u.Ref, v.Ref}), u.Args[0], v.Args[0])
}

// Total sums x over the lanes of a space.
func (g *Graph) Total(x ID, space Space) ID {
	n := *g.At(x)
	s, v := g.Factor(x)
	switch {
	case !n.HasLanes():
		return g.Mul(x, g.Count(space))
	case n.Op == Ones:
		return g.Count(space)
	case !g.Is(s, 1):
		return g.Mul(s, g.Total(v, space))
	case n.Op == Add && !g.At(n.Args[0]).HasLanes():
		return g.Add(g.Total(n.Args[0], space), g.Total(n.Args[1], space))
	}
	return g.add(Total, Shape{Axes: n.Axes, Size: n.Size}, 0, x)
}
