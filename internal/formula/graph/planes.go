package graph

import (
	"math/bits"
	"slices"
)

// Axes is a set of counters that span planes. The highest varies fastest.
type Axes uint64

// MaxAxes is the number of different axes that one graph can hold.
const MaxAxes = 64

type axis struct{ depth, extent int }

// Axis returns the axis of a counter that takes extent values inside depth other
// counters, or false if the graph has no room for it. Sums that stand side by side
// share an axis, and so their common terms.
func (g *Graph) Axis(depth, extent int) (Axes, bool) {
	i := enlist(&g.axes, axis{depth, extent}, same)
	return 1 << i, i < MaxAxes
}

// Planes returns the number of planes that axes span.
func (g *Graph) Planes(axes Axes) int {
	planes := 1
	for ; axes != 0; axes &= axes - 1 {
		planes *= g.axes[bits.TrailingZeros64(uint64(axes))].extent
	}
	return planes
}

// Stride returns how many planes of axes lie between two turns of one of them, or 0 if it is absent.
func (g *Graph) Stride(axes, one Axes) int {
	if axes&one == 0 {
		return 0
	}
	return g.Planes(axes &^ (one<<1 - 1))
}

// Tabulate returns, for each plane of axes, base plus each axis's turn times its step.
func (g *Graph) Tabulate(axes Axes, base int, step func(Axes) int) []int32 {
	table := []int32{int32(base)}
	for ; axes != 0; axes &= axes - 1 {
		one := axes & -axes
		extent, by := g.Planes(one), step(one)
		next := make([]int32, 0, len(table)*extent)
		for _, start := range table {
			for turn := range extent {
				next = append(next, start+int32(turn*by))
			}
		}
		table = next
	}
	return table
}

// Consecutive reports whether each entry of table is one more than the last.
func Consecutive(table []int32) bool {
	for i, entry := range table {
		if entry != table[0]+int32(i) {
			return false
		}
	}
	return true
}

// enlist returns the place of entry in list, which gains it if need be.
func enlist[T any](list *[]T, entry T, equal func(a, b T) bool) int {
	i := slices.IndexFunc(*list, func(old T) bool { return equal(old, entry) })
	if i < 0 {
		i = len(*list)
		*list = append(*list, entry)
	}
	return i
}

func same[T comparable](a, b T) bool { return a == b }

func (g *Graph) table(planes []int32) int { return enlist(&g.Tables, planes, slices.Equal) }

// Take returns the planes of x that table lists, laid out along axes.
func (g *Graph) Take(x ID, table []int32, axes Axes) ID {
	n := *g.At(x)
	switch {
	case n.Size == 1:
		return x // a single plane stands for any number
	case n.Op == Param && len(table) == 1:
		return g.Param(int(n.Ref + table[0]))
	case n.Op == Vector && len(table) == 1:
		return g.Const(g.Vectors[n.Ref][table[0]])
	case n.Axes == axes && n.Size == len(table) && Consecutive(table):
		return x
	case n.Op == Param && n.Size > longFamily:
		// The derivative of a Take is as long as what it takes from, so a few neighbours are cut out first.
		if first, last := slices.Min(table), slices.Max(table); int(last-first) < n.Size/smallShare {
			shifted := make([]int32, len(table))
			for i, plane := range table {
				shifted[i] = plane - first
			}
			return g.Take(g.Params(int(n.Ref+first), int(last-first)+1), shifted, axes)
		}
	}
	return g.take(x, table, axes)
}

// Members are cut out of a family longer than longFamily if they span under 1/smallShare of it.
const longFamily, smallShare = 1 << 10, 16

// Join returns some scalars as one flat vector. It joins halves, so that each is copied few times.
func (g *Graph) Join(scalars []ID) ID {
	size, half := len(scalars), len(scalars)/2
	if size == 1 {
		return scalars[0]
	}
	padded := func(from, to int) ID {
		return g.add(Put, Shape{Size: size}, g.table(consecutive(from, to-from)), g.Join(scalars[from:to]))
	}
	return g.Add(padded(0, half), padded(half, size))
}

func consecutive(first, count int) []int32 {
	table := make([]int32, count)
	for i := range table {
		table[i] = int32(first + i)
	}
	return table
}

func (g *Graph) take(x ID, table []int32, axes Axes) ID {
	return g.add(Take, Shape{axes, len(table), g.At(x).Space}, g.table(table), x)
}

// expand repeats the planes of x until it has all those of shape.
func (g *Graph) expand(x ID, shape Shape) ID {
	switch n := *g.At(x); {
	case n.Size == shape.Size:
		return x
	case n.Size == 1:
		return g.take(x, make([]int32, shape.Size), shape.Axes)
	default:
		return g.take(x, g.project(shape.Axes, n.Axes), shape.Axes)
	}
}

// project maps each plane of from to the plane of onto that agrees with it.
func (g *Graph) project(from, onto Axes) []int32 {
	return g.Tabulate(from, 0, func(one Axes) int { return g.Stride(onto, one) })
}

// put adds each plane of x into the plane of the result that table gives for it.
func (g *Graph) put(x ID, table []int32, axes Axes, size int) ID {
	if s, v := g.Factor(x); !g.Is(s, 1) && g.At(s).Size == 1 {
		return g.Mul(s, g.put(v, table, axes, size))
	}
	if size == len(table) && Consecutive(table) {
		return g.Take(x, table, axes)
	}
	return g.add(Put, Shape{axes, size, g.At(x).Space}, g.table(table), x)
}

// Sum adds up x along one axis.
func (g *Graph) Sum(x ID, along Axes) ID {
	n := *g.At(x)
	if n.Axes&along == 0 {
		return g.Scale(float64(g.Planes(along)), x)
	}
	if s, v := g.Factor(x); !g.Is(s, 1) && g.At(s).Axes&along == 0 {
		return g.Mul(s, g.Sum(v, along))
	}
	if id := g.pairDot(n); id != None {
		return id
	}
	rest := n.Axes &^ along
	return g.put(x, g.project(n.Axes, rest), rest, g.Planes(rest))
}

// SumAll adds up the size planes of x, which may hold one that stands for them all.
func (g *Graph) SumAll(x ID, size int) ID {
	if g.At(x).Size == 1 {
		return g.Scale(float64(size), x)
	}
	return g.put(x, make([]int32, size), 0, 1)
}

// Fold combines the turns of x along one axis with a commutative op.
func (g *Graph) Fold(op Op, x ID, along Axes) ID {
	axes := g.At(x).Axes | along
	x = g.expand(x, Shape{Axes: axes, Size: g.Planes(axes)})
	// With the axis slowest, halving is cutting a flat vector in two.
	rest := axes &^ along
	inner := g.Tabulate(rest, 0, func(one Axes) int { return g.Stride(axes, one) })
	var order []int32
	for turn := range g.Planes(along) {
		for _, plane := range inner {
			order = append(order, plane+int32(turn*g.Stride(axes, along)))
		}
	}
	x = g.Take(x, order, 0)
	turns := func(first, count int, axes Axes) ID {
		return g.Take(x, consecutive(first*len(inner), count*len(inner)), axes)
	}
	result := None
	for count := g.Planes(along); count > 0; count /= 2 {
		if count%2 == 1 {
			if last := turns(count-1, 1, rest); result == None {
				result = last
			} else {
				result = g.Apply(op, result, last)
			}
		}
		if half := count / 2; half > 0 {
			x = g.Apply(op, turns(0, half, 0), turns(half, half, 0))
		}
	}
	return result
}

// Plane returns one plane of a node, or the node itself if that is the same in all.
func (g *Graph) Plane(id ID, plane int32) ID {
	if g.At(id).Size == 1 {
		return id
	}
	return g.Take(id, []int32{plane}, 0)
}
