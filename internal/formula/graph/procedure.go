package graph

import "slices"

// A procedure is an operation that no kernel can do lane by lane: an integral, a root, or one across rows.
// The first two and a recurrence bind variables, which are numbered by how deep their procedure lies within others.

// MaxLevels is how deep procedures that bind variables can lie within each other.
const MaxLevels = 8

// A Span says which rows an operation across them joins, and how far back it looks.
type Span struct {
	// By is the index column of the data whose values are kept apart, or Plain.
	By, Lag int
}

// Variable returns the ith that is bound at a level.
func (g *Graph) Variable(level, i int) ID {
	return g.intern(Node{Op: Variable, Shape: Shape{Size: 1, Space: Rows}, Ref: int32(i), Varies: true, Free: 1 << level})
}

// Across returns an operation across rows.
func (g *Graph) Across(op Op, span Span, args ...ID) ID {
	return g.procedure(op, enlist(&g.Spans, span, same), args...)
}

// Bind returns an Integral or a Root of a body, in the first variable of a level, between two limits.
func (g *Graph) Bind(op Op, level int, body, low, high ID) ID {
	return g.procedure(op, level, body, low, high)
}

// An Update is one equation of a recurrence: its variable is Next so many rows earlier, or First where there is no such row.
type Update struct {
	Next, First ID
	Span
}

// Recurrence returns the variables of a level, once they are solved for. All have one By.
func (g *Graph) Recurrence(level int, updates []Update) (solved []ID) {
	var parts []ID
	for _, u := range updates {
		parts = append(parts, g.procedure(update, enlist(&g.Spans, u.Span, same), u.Next, u.First))
	}
	system := g.procedure(recurrence, level, g.List(parts...))
	for i := range updates {
		solved = append(solved, g.procedure(Recurred, i, system))
	}
	return solved
}

// Updates undoes Recurrence, given the argument of a Recurred.
func (g *Graph) Updates(system ID) (level int, updates []Update) {
	for _, part := range g.Items(g.At(system).Args[0]) {
		n := g.At(part)
		updates = append(updates, Update{n.Args[0], n.Args[1], g.Spans[n.Ref]})
	}
	return int(g.At(system).Ref), updates
}

// List returns one node that holds many, which is how a procedure takes more than three arguments.
func (g *Graph) List(items ...ID) ID {
	list := g.Const(0)
	for _, item := range items {
		list = g.procedure(link, 0, list, item)
	}
	return list
}

// Items undoes List.
func (g *Graph) Items(list ID) (items []ID) {
	for ; g.At(list).Op == link; list = g.At(list).Args[0] {
		items = append(items, g.At(list).Args[1])
	}
	slices.Reverse(items)
	return items
}

// procedure takes factors out of what is linear, so that terms share their work, and an amplitude of 0 leaves nothing.
func (g *Graph) procedure(op Op, ref int, args ...ID) ID {
	for _, i := range ops[op].Linear {
		if g.Is(args[i], 0) {
			return args[i]
		}
		if s, v := g.Factor(args[i]); !g.Is(s, 1) && g.At(args[i]).Varies {
			rest := slices.Clone(args)
			rest[i] = v
			return g.Mul(s, g.procedure(op, ref, rest...))
		}
	}
	if op == Lag && g.Is(args[0], 0) && g.Is(args[1], 0) {
		return args[0]
	}
	n := Node{Op: op, Shape: Shape{Size: 1, Space: Rows}, Ref: int32(ref)}
	for i, arg := range args {
		n.Args[i], n.Varies, n.Free = arg, n.Varies || g.At(arg).Varies, n.Free|g.At(arg).Free
	}
	if op.Is(binding) {
		n.Free &^= 1 << ref
	}
	if op.Is(Procedure) && !op.Is(Across|Evolving) && n.Free == 0 && !g.readsRows(args) {
		n.Space = NoLanes
	}
	g.hasProcedures = true
	return g.intern(n)
}

// HasProcedures reports whether the graph has any.
func (g *Graph) HasProcedures() bool { return g.hasProcedures }

// readsRows reports whether some nodes differ from row to row, other than by their variables.
func (g *Graph) readsRows(ids []ID) bool {
	isClosed := func(id ID) bool { return g.At(id).Free == 0 && !g.At(id).Op.Is(holding) }
	return slices.ContainsFunc(g.Reach(isClosed, ids...), func(id ID) bool { return isClosed(id) && g.At(id).HasLanes() })
}

// rebuild returns a node with other arguments.
func (g *Graph) rebuild(n Node, args []ID) ID {
	if n.Op.Is(Procedure | holding) {
		return g.procedure(n.Op, int(n.Ref), args...)
	}
	return g.Apply(n.Op, args...)
}

// Assign rebuilds roots with values for the variables of a level.
func (g *Graph) Assign(level int, values []ID, roots ...ID) []ID {
	replace := map[ID]ID{}
	for i, value := range values {
		replace[g.Variable(level, i)] = value
	}
	return g.substitute(replace, func(id ID) bool { return !g.Binds(id, level) }, roots)
}

// Binds reports whether a node depends on the variables of a level.
func (g *Graph) Binds(id ID, level int) bool { return g.At(id).Free&(1<<level) != 0 }

// IsAffine reports whether a node is so in the variables of a level.
func (g *Graph) IsAffine(id ID, level int) bool {
	return !slices.ContainsFunc(g.Reach(func(id ID) bool { return !g.Binds(id, level) }, id), func(id ID) bool {
		switch n := g.At(id); n.Op {
		case Variable, Add:
			return false
		case Mul, MulZero:
			return g.Binds(n.Args[0], level) && g.Binds(n.Args[1], level)
		case Select:
			return g.Binds(n.Args[0], level)
		}
		return g.Binds(id, level)
	})
}

// Pair returns a complex value, or the real part if that is all.
func (g *Graph) Pair(re, im ID) ID {
	if g.Is(im, 0) {
		return re
	}
	n := Node{Op: Complex, Shape: scalar, Args: [3]ID{re, im}, Varies: g.At(re).Varies || g.At(im).Varies, Free: g.At(re).Free | g.At(im).Free}
	return g.intern(n)
}

// Parts undoes Pair.
func (g *Graph) Parts(z ID) (re, im ID) {
	if n := g.At(z); n.Op == Complex {
		return n.Args[0], n.Args[1]
	}
	return z, g.Const(0)
}

// Outside lists the largest parts of some bodies that have lanes, and depend on no variable that is bound at their level or within them.
func (g *Graph) Outside(level int, bodies ...ID) (parts []ID) {
	type visit struct {
		id    ID
		bound uint8
	}
	seen := map[visit]bool{}
	var walk func(id ID, bound uint8)
	walk = func(id ID, bound uint8) {
		n := g.At(id)
		if seen[visit{id, bound}] || !n.HasLanes() || n.Op == Ones {
			return
		}
		seen[visit{id, bound}] = true
		if n.Free&bound == 0 && !n.Op.Is(holding) {
			parts = append(parts, id)
			return
		}
		if n.Op.Is(binding) {
			bound |= 1 << n.Ref
		}
		for _, arg := range n.Operands() {
			walk(arg, bound)
		}
	}
	for _, body := range bodies {
		walk(body, 1<<level)
	}
	return slices.Compact(slices.Sorted(slices.Values(parts)))
}
