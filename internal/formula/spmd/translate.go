package spmd

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/native"
)

// assemble reports false if the system forbids machine code.
func (c *compiler) assemble() bool {
	a := native.NewAssembler()
	a.Reserve(c.vectors)
	for i := range c.stages {
		within := func(kinds ...kind) []graph.ID {
			return slices.DeleteFunc(slices.Clone(c.order), func(id graph.ID) bool {
				return c.nodes[id].stage != i || !slices.Contains(kinds, c.nodes[id].kind)
			})
		}
		var updates []Update
		if i == len(c.stages)-1 {
			updates = c.direct
		}
		if ids := within(once); len(ids) > 0 {
			c.stages[i].once = a.Once(func(b *native.Body) { c.translate(b, ids, updates) })
		}
		if ids := within(eachRow, summed); len(ids) > 0 {
			c.stages[i].eachRow = a.EachRow(func(b *native.Body) { c.translate(b, ids, nil) })
		}
	}
	c.code = a.Finish()
	return c.code != nil
}

// A translator states the nodes of one routine.
type translator struct {
	*compiler
	body   *native.Body
	own    []graph.ID
	values map[graph.ID]native.Bundle
}

func (c *compiler) translate(b *native.Body, own []graph.ID, updates []Update) {
	t := translator{c, b, own, map[graph.ID]native.Bundle{}}
	for _, id := range own {
		switch state := c.nodes[id]; {
		case state.kind == summed:
			t.accumulate(state.home.index, c.g.At(id).Args[0])
		case state.home.area == inVector:
			b.SetVector(state.home.index, t.value(id))
		case state.home.area == inColumn:
			b.Store(state.home.index, t.value(id))
		}
	}
	// All are computed before any vector changes.
	var vectors []int
	var values []native.Bundle
	for _, u := range updates {
		vectors, values = append(vectors, u.Vector), append(values, t.value(u.Value))
	}
	for _, id := range own {
		if n := c.g.At(id); n.Op == graph.Filter {
			next := b.Apply(native.MulAdd, t.value(n.Args[1]), t.value(id), t.value(n.Args[0]))
			vectors, values = append(vectors, c.nodes[id].carry.index), append(values, next)
		}
	}
	for i, vector := range vectors {
		b.SetVector(vector, values[i])
	}
}

func (t *translator) isOwn(id graph.ID) bool {
	_, found := slices.BinarySearch(t.own, id)
	return found
}

// value states a node when it is first wanted, which keeps few registers in use.
func (t *translator) value(id graph.ID) native.Bundle {
	if t.values[id] == nil {
		t.values[id] = t.compute(id)
	}
	return t.values[id]
}

func (t *translator) compute(id graph.ID) native.Bundle {
	n, home := t.g.At(id), t.nodes[id].home
	if value, isConstant := t.constantOf(id); isConstant {
		return native.Bundle{t.body.Constant(value)}
	}
	switch {
	case !t.isOwn(id) && home.area == inColumn:
		return t.body.Load(home.index)
	case !t.isOwn(id):
		return t.body.Vector(home.index)
	case n.Op == graph.Filter:
		return t.body.Vector(t.nodes[id].carry.index)
	case n.Op == graph.Add:
		return t.add(n.Args[0], n.Args[1])
	}
	var args []native.Bundle
	for _, arg := range n.Operands() {
		args = append(args, t.value(arg))
	}
	return n.Op.Info().Inline.Apply(t.body, args)
}

// factors splits a product that this routine computes for one user, and so can fuse with it.
func (t *translator) factors(id graph.ID) (a, b graph.ID, isProduct bool) {
	n := t.g.At(id)
	return n.Args[0], n.Args[1], n.Op == graph.Mul && t.isOwn(id) && (t.nodes[id].uses == 1 || t.g.Is(n.Args[0], -1))
}

func (t *translator) add(x, y graph.ID) native.Bundle {
	if _, _, isProduct := t.factors(y); !isProduct {
		x, y = y, x
	}
	a, b, isProduct := t.factors(y)
	switch {
	case !isProduct:
		return t.body.Apply(native.Add, t.value(x), t.value(y))
	case !t.g.Is(a, -1):
		return t.body.Apply(native.MulAdd, t.value(a), t.value(b), t.value(x))
	}
	if u, v, isProduct := t.factors(b); isProduct {
		return t.body.Apply(native.SubProduct, t.value(u), t.value(v), t.value(x))
	}
	return t.body.Apply(native.Sub, t.value(x), t.value(b))
}

// accumulate adds a row's term to a vector. Rows past a problem's end repeat its last, so a factor of 0 removes them.
func (t *translator) accumulate(vector int, term graph.ID) {
	a, b, isProduct := t.factors(term)
	if !isProduct {
		a = term
	}
	x := t.value(a)
	if t.present.area != nowhere {
		if t.values[graph.None] == nil {
			t.values[graph.None] = t.body.Load(t.present.index)
		}
		x = t.body.Apply(native.Mul, x, t.values[graph.None])
	}
	if isProduct {
		t.body.SetVector(vector, t.body.Apply(native.MulAdd, x, t.value(b), t.body.Vector(vector)))
	} else {
		t.body.SetVector(vector, t.body.Apply(native.Add, x, t.body.Vector(vector)))
	}
}
