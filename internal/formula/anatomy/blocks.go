package anatomy

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/objective"
)

// findLinear finds a large set of parameters in which the residuals are jointly affine.
func (b *body) findLinear() {
	// A parameter clashes with each that its derivative depends on.
	clashes := make([]set, b.dim)
	isGiven := func(id graph.ID) bool { return slices.Contains(b.given, id) }
	for _, id := range b.g.Reach(isGiven, slices.Concat(b.residuals, b.extras)...) {
		n := *b.g.At(id)
		left, right := b.parameters(id), b.parameters(id)
		switch n.Op {
		case graph.Param, graph.Add:
			continue
		case graph.Mul, graph.MulZero:
			left, right = b.parameters(n.Args[0]), b.parameters(n.Args[1])
		case graph.Select:
			left = b.parameters(n.Args[0])
		}
		for _, slot := range left.list() {
			clashes[slot] = clashes[slot].union(right)
		}
		for _, slot := range right.list() {
			clashes[slot] = clashes[slot].union(left)
		}
	}
	for _, slot := range b.implicit.list() {
		clashes[slot] = clashes[slot].union(b.implicit)
	}
	candidates := slices.DeleteFunc(slices.Clone(b.form.Fitted), func(slot int) bool { return clashes[slot].has(slot) || b.bounds.Ties(slot) })
	// Those that shut out the fewest others go first.
	open := setOf(candidates...)
	slices.SortStableFunc(candidates, func(i, j int) int {
		return len(clashes[i].intersect(open).list()) - len(clashes[j].intersect(open).list())
	})
	var linear set
	for _, slot := range candidates {
		if !clashes[slot].meets(linear) {
			linear = linear.with(slot)
		}
	}
	b.form.Linear, b.clashes = linear.list(), clashes
}

// switches returns, for each parameter, the amplitudes that take away all its effect when they are 0.
func (b *body) switches() []set {
	g := b.g
	nodes := g.Reach(nil, b.laned()...)
	vanishes := make([]set, g.Len()) // the parameters at whose 0 a node is 0
	var amplitudes set
	for _, id := range nodes {
		switch n := g.At(id); n.Op {
		case graph.Param:
			vanishes[id] = b.parameters(id)
		case graph.Mul, graph.MulZero:
			// A factor that comes twice has no slope at 0, so it cannot be screened for.
			twice := b.parameters(n.Args[0]).intersect(b.parameters(n.Args[1]))
			vanishes[id] = vanishes[n.Args[0]].union(vanishes[n.Args[1]]).minus(twice)
		case graph.Add:
			vanishes[id] = vanishes[n.Args[0]].intersect(vanishes[n.Args[1]])
			for _, term := range n.Operands() {
				if g.At(term).HasLanes() && !b.isIndicated(term) {
					amplitudes = amplitudes.union(vanishes[term])
				}
			}
		}
	}
	above := make([]set, g.Len())
	for _, id := range slices.Backward(nodes) {
		above[id] = vanishes[id]
		if len(b.users[id]) > 0 {
			common := everything
			for _, user := range b.users[id] {
				common = common.intersect(above[user])
			}
			above[id] = above[id].union(common)
		}
	}
	switches := make([]set, b.dim)
	for slot := range switches {
		if id := g.Param(slot); int(id) < len(above) {
			switches[slot] = above[id].intersect(amplitudes).minus(b.implicit.with(slot))
		}
	}
	return switches
}

// findBlocks gives each parameter that is not linear to the innermost amplitude that
// switches it off; or else to a block with the others that the same linear ones depend on.
func (b *body) findBlocks() {
	const mostAmplitudes = 6
	b.switchedBy = b.switches()
	linear, switches := setOf(b.form.Linear...), b.switchedBy
	innermost := func(slot int) (amplitude int) {
		options := switches[slot].list()
		// An amplitude must not itself be switched off by what it switches, as b is in a*b*x.
		options = slices.DeleteFunc(options, func(a int) bool { return switches[a].has(slot) && !linear.has(a) })
		if len(options) == 0 {
			return -1
		}
		return slices.MaxFunc(options, func(i, j int) int { return len(switches[i].list()) - len(switches[j].list()) })
	}
	var inner set
	for slot := range b.dim {
		if a := innermost(slot); a >= 0 && !linear.has(slot) && !linear.has(a) {
			inner = inner.with(a)
		}
	}
	type kin struct {
		amplitudes set
		group      int // the first row of the group that has the parameter to itself, from 1
	}
	known, roles := map[kin]int{}, map[set]int{}
	for slot := range b.dim {
		if linear.has(slot) || inner.has(slot) {
			continue
		}
		amplitudes, a := b.clashes[slot].intersect(linear), innermost(slot)
		if a >= 0 && inner.has(a) {
			amplitudes = setOf(a)
		}
		key, role := kin{amplitudes: amplitudes}, 0
		if !slices.Contains(b.form.Fitted, slot) && amplitudes.empty() {
			key.amplitudes = everything
		}
		if group := b.routes[slot][0].group; group != nil && group.rows != nil {
			roles[key.amplitudes] = cmp.Or(roles[key.amplitudes], len(roles)+1)
			key.group, role = group.rows[0]+1, roles[key.amplitudes]
		}
		if _, ok := known[key]; !ok {
			known[key] = len(b.form.Blocks)
			b.form.Blocks = append(b.form.Blocks, objective.Block{Amplitudes: amplitudes.list(), Inner: amplitudes.meets(inner), Phase: -1, Role: role})
		}
		block := &b.form.Blocks[known[key]]
		block.Shape = append(block.Shape, slot)
	}
	owners := make([]int, b.dim) // how many blocks have each amplitude to themselves
	for _, block := range b.form.Blocks {
		if len(block.Amplitudes) == 1 {
			owners[block.Amplitudes[0]]++
		}
	}
	kinds := map[string]int{}
	for i := range b.form.Blocks {
		block := &b.form.Blocks[i]
		shared := len(block.Amplitudes) > 1 && slices.ContainsFunc(block.Amplitudes, func(a int) bool { return owners[a] > 0 })
		if shared || block.Role != 0 || len(block.Amplitudes) > mostAmplitudes || b.form.Statements > 0 && !b.screenable(block) {
			if block.Inner {
				block.Shape = setOf(block.Shape...).union(setOf(block.Amplitudes...)).list()
			}
			block.Amplitudes, block.Inner = nil, false
		}
		block.All = setOf(block.Shape...).union(setOf(block.Amplitudes...)).list()
		b.describe(block, kinds)
	}
	depth := func(block objective.Block) int { return len(switches[block.Shape[0]].list()) }
	slices.SortStableFunc(b.form.Blocks, func(p, q objective.Block) int { return depth(p) - depth(q) })
}

// without returns the residuals with a block's amplitudes at 0.
func (b *body) without(block *objective.Block, ids ...graph.ID) []graph.ID {
	zeros := map[graph.ID]graph.ID{}
	for _, a := range block.Amplitudes {
		zeros[b.g.Param(a)] = b.g.Const(0)
	}
	return b.g.Substitute(zeros, ids...)
}

// screenable reports whether a block's shape has no effect but through its amplitudes.
func (b *body) screenable(block *objective.Block) bool {
	shape := setOf(block.Shape...)
	if len(block.Amplitudes) == 1 && !slices.ContainsFunc(block.Shape, func(slot int) bool { return !b.switchedBy[slot].has(block.Amplitudes[0]) }) {
		return true
	}
	return len(block.Amplitudes) > 0 && !b.parametersOf(b.without(block, b.residuals...)...).meets(shape)
}

// describe finds a block's phase, its position, its kind, and how hard its shape is to hit.
func (b *body) describe(block *objective.Block, kinds map[string]int) {
	const (
		plainCells, fewestCells, mostCells = 32, 8, 1e6
		cellsPerRow                        = 2.0 / 3 // since a few rows tell few shapes apart
		toneCells                          = 2       // times those of a plain shape, where a periodogram finds the frequency
		// Each parameter past those of a plain shape multiplies the cells, up to a limit.
		plainShape, growth, mostGrowth = 3, 1.5, 12
	)
	signature, cells, frequencies := "", 1.0, 0
	for _, slot := range block.Shape {
		r := b.routes[slot][0]
		signature += fmt.Sprint(" ", r.anchor)
		if r.anchor == frequency {
			cells *= math.Sqrt(r.data.distinct*max(r.data.cells, r.data.distinct)) / 2
			block.Periodic = block.Periodic || r.tone != nil
			frequencies++
		}
		if turn, ok := b.phaseTurn(slot); ok && len(block.Amplitudes) == 1 && b.multiplies(r.wave, block.Amplitudes[0]) && !b.constrained(slot) {
			block.Phase, block.Turn = slot, turn
		}
	}
	rank := func(slot int) anchor {
		if a := b.routes[slot][0].anchor; a != phase {
			return a
		}
		return unanchored
	}
	block.Position = slices.MaxFunc(block.Shape, func(i, j int) int { return cmp.Compare(rank(i), rank(j)) })
	if r := b.routes[block.Position][0]; r.data != nil && r.data.distinct > fewRows {
		block.Pliant = r.anchor >= location || r.anchor >= exponent && block.Amplitudes != nil
	}
	plain := min(plainCells, max(float64(b.Module.Data.Len)*cellsPerRow, fewestCells))
	plain *= min(math.Pow(growth, float64(max(len(block.Shape)-plainShape, 0))), mostGrowth)
	if block.Periodic && frequencies == 1 && block.Amplitudes != nil && !block.Inner {
		cells = min(cells, toneCells*plain)
	}
	block.Cells = int(min(max(cells, plain), mostCells))
	if _, ok := kinds[signature]; !ok {
		kinds[signature] = len(kinds)
	}
	block.Kind = kinds[signature]
}

// phaseTurn returns the radians that a unit of a parameter adds to a sine, if that is all it does.
func (b *body) phaseTurn(slot int) (turn float64, ok bool) {
	r := b.routes[slot][0]
	turn = r.turn
	if r.anchor != phase || r.group != nil {
		return 0, false
	}
	for _, s := range r.steps {
		if s.op != graph.Mul || len(s.sibling) != 1 || s.sibling[0].op != graph.Const {
			return 0, false
		}
		turn *= s.sibling[0].value
	}
	return turn, true
}

// multiplies reports whether the one sine of an argument is a factor of the amplitude's term.
func (b *body) multiplies(argument graph.ID, amplitude int) bool {
	users := b.users[argument]
	if len(users) != 1 || !b.g.At(users[0]).Op.Is(graph.Sinusoidal) {
		return false
	}
	for id := users[0]; len(b.users[id]) == 1; {
		id = b.users[id][0]
		if n := b.g.At(id); n.Op != graph.Mul || n.Args[0] == n.Args[1] {
			return false
		}
		if b.parameters(id).has(amplitude) {
			return true
		}
	}
	return false
}
