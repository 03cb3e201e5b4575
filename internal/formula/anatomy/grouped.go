package anatomy

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Grouped is a model whose rows pick members of families. It is analysed as one row sees it, with a
// source in place of each such member, and what is found holds for every group. Its Jacobian is sparse.
type Grouped struct {
	pooled  *analysis // whose parameters are the sources
	plain   *body     // of pooled
	sources []graph.Source
	bounds  *region.Region // of the model's own parameters

	sparsity *objective.Sparsity
	fitted   []int
	columns  []int   // of each source, as Linearise numbers them; -1 if no residual has it
	slots    [][]int // of each source
	// By parameter:
	sourceOf []int
	rowsOf   [][]int // the rows that pick it; nil for a plain one

	groups int
}

// MaxSteps bounds the work of writing a model out.
const MaxSteps = 50_000

// NewGrouped returns nil unless a looped model has groups, and nothing else joins them.
func NewGrouped(model *lower.Lowered, squares bool, bounds *region.Region) *Grouped {
	if len(model.Module.Data.Indices) == 0 || len(bounds.Ordered)+len(bounds.Simplexes) > 0 {
		return nil
	}
	pooled, sources := pool(model)
	if pooled == nil {
		return nil
	}
	m := &Grouped{sources: sources, bounds: bounds}
	if !m.findMembers(model.Module.Data, model.Module.Dim) {
		return nil
	}
	m.pooled = newAnalysis(pooled, len(sources), squares, m.pooledBounds())
	for i, slots := range m.slots {
		if m.rowsOf[slots[0]] != nil {
			m.pooled.unframed = m.pooled.unframed.with(i)
		}
	}
	m.findSparsity()
	partition := linalg.NewPartition(m.sparsity, m.fitted, model.Module.Dim)
	m.groups = len(partition.Groups)
	if m.groups == 0 || !m.isCheapToSolve(partition) {
		return nil
	}
	m.plain = m.pooled.body(m.pooled.plain)
	return m
}

// pool returns a model in terms of its sources, in a graph of its own; or nil.
func pool(model *lower.Lowered) (*lower.Lowered, []graph.Source) {
	var g *graph.Graph
	model.Module.Inspect(func(shared *graph.Graph) { g = shared.Clone() })
	if !g.Is(model.Penalty, 0) || !g.Is(model.Prior, 0) {
		return nil, nil
	}
	out := *model
	out.Module = &vm.Module{Graph: g, Data: model.Module.Data, Dim: model.Module.Dim}
	out.Residuals, out.Centres = slices.Clone(model.Residuals), slices.Clone(model.Centres)
	var places []*graph.ID
	for _, residuals := range [...][]lower.Residual{out.Residuals, out.Centres} {
		for i := range residuals {
			places = append(places, &residuals[i].Expected, &residuals[i].Difference)
		}
	}
	places = append(places, &out.RowTerm)
	out.Responses = slices.Clone(model.Responses)
	if hasDeviance(&out) {
		places = append(places, &out.Responses[0].Deviance, &out.Responses[0].Information)
	}
	roots := make([]graph.ID, len(places))
	for i, place := range places {
		roots[i] = *place
	}
	pooled := g.Pool(MaxSteps, roots...)
	if pooled == nil || len(pooled.Sources) > MaxParameters || !isScriptable(out.Module, pooled.Roots) {
		return nil, nil
	}
	for i, place := range places {
		*place = pooled.Roots[i]
	}
	return &out, pooled.Sources
}

// isScriptable reports whether scripts can read all the data under roots. They can read anything that is kept as a column.
func isScriptable(m *vm.Module, roots []graph.ID) bool {
	isLeaf := func(id graph.ID) bool { return !m.Graph.At(id).Op.ElementWise() }
	for _, id := range m.Graph.Reach(isLeaf, m.Graph.Sketch(nil, roots...)...) {
		n := *m.Graph.At(id)
		if !isLeaf(id) || n.Op == graph.Const || n.Op == graph.Param {
			continue
		}
		if !n.HasLanes() || m.Keep(id) == nil {
			return false
		}
	}
	return true
}

// findMembers matches sources with parameters, and reports whether each of either has some of the other.
func (m *Grouped) findMembers(data *vm.Data, dim int) bool {
	m.sourceOf, m.rowsOf = slices.Repeat([]int{-1}, dim), make([][]int, dim)
	m.slots = make([][]int, len(m.sources))
	for i, source := range m.sources {
		if source.Index == graph.Plain {
			m.slots[i] = []int{source.Slot(nil, 0)}
			continue
		}
		members := source.Members(data.Indices, data.Len)
		m.slots[i] = linalg.Distinct(members, dim)
		for row, slot := range members {
			if slot >= 0 && (m.sourceOf[slot] < 0 || m.sourceOf[slot] == i) {
				m.sourceOf[slot], m.rowsOf[slot] = i, append(m.rowsOf[slot], row)
			}
		}
	}
	for i, slots := range m.slots {
		if len(slots) == 0 {
			return false
		}
		if m.sourceOf[slots[0]] < 0 {
			m.sourceOf[slots[0]] = i
		}
	}
	return !slices.Contains(m.sourceOf, -1)
}

// pooledBounds gives each source the bounds of its first parameter.
func (m *Grouped) pooledBounds() *region.Region {
	var bounds objective.Bounds
	for _, slots := range m.slots {
		bounds.Lower = append(bounds.Lower, m.bounds.Lower[slots[0]])
		bounds.Upper = append(bounds.Upper, m.bounds.Upper[slots[0]])
	}
	pooled, _ := region.New(bounds, len(m.slots)) // they were checked as the model's
	return pooled
}

func (m *Grouped) findSparsity() {
	s, data := m.pooled, m.pooled.Module.Data
	m.sparsity, m.columns = new(objective.Sparsity), slices.Repeat([]int{-1}, len(m.sources))
	absent := slices.Repeat([]int32{-1}, data.Len)
	for _, i := range s.parametersOf(s.plain.residuals...).list() {
		m.fitted = append(m.fitted, m.slots[i]...)
		if m.sources[i].Index == graph.Plain {
			m.columns[i] = m.slots[i][0]
			m.sparsity.Dense = append(m.sparsity.Dense, m.slots[i][0])
			continue
		}
		var members []int32
		for _, residual := range s.plain.residuals {
			if s.parameters(residual).has(i) {
				members = append(members, m.sources[i].Members(data.Indices, data.Len)...)
			} else {
				members = append(members, absent...)
			}
		}
		m.columns[i] = s.Module.Dim + len(m.sparsity.Indexed)
		m.sparsity.Indexed = append(m.sparsity.Indexed, members)
	}
	slices.Sort(m.fitted)
	m.fitted = slices.Compact(m.fitted)
}

// isCheapToSolve reports whether a step of Levenberg-Marquardt costs few enough gradients to
// beat L-BFGS. It does not where large groupings cross, as in a factorisation.
func (m *Grouped) isCheapToSolve(p linalg.Partition) bool {
	const productsPerEntry = 200 // of the Jacobian
	products := len(m.fitted) * len(p.Shared) * len(p.Shared)
	return len(p.Shared) <= MaxParameters && products <= productsPerEntry*len(m.sources)*m.pooled.Module.Data.Len
}

// BeatsUnrolling reports whether the groups are many, and the model has nothing that
// only an unrolled one can use: a wave, or a term of all the rows that can be screened.
func (m *Grouped) BeatsUnrolling() bool {
	const manyGroups = 24  // below which dense vector kernels are as fast
	const manyIfScored = 8 // since dense ones cannot compare the likelihoods of groups one by one
	if m.groups < manyGroups && (m.groups < manyIfScored || !hasDeviance(m.pooled.Lowered)) {
		return false
	}
	form := m.plain.form
	isScreened := func(b objective.Block) bool {
		return b.Amplitudes != nil && !setOf(b.Amplitudes...).meets(m.pooled.unframed)
	}
	return form.Waves == nil && !slices.ContainsFunc(form.Blocks, isScreened)
}

// BeatsGradients reports whether the forms are worth their cost to a model that cannot be unrolled. Residuals
// that only stand in for F are so where they have both amplitudes to solve for and a curve to place.
func (m *Grouped) BeatsGradients() bool {
	form := m.plain.form
	return form.Exact || setOf(form.Linear...).meets(m.pooled.unframed) && len(form.Linear) < len(form.Fitted)
}

// Forms returns the model's two forms.
func (m *Grouped) Forms() (plain, whitened *objective.Form) {
	plain = m.lift(m.plain)
	if m.pooled.g.HasProcedures() {
		return plain, plain
	}
	plain.Scoring = m.devianceForm()
	m.pooled.feeds = m.feeds
	b := m.pooled.centre().whitenedBody()
	if b == nil {
		return plain, plain
	}
	whitened = m.lift(b)
	whitened.Scoring = plain.Scoring
	whitened.Coordinates = m.liftCoordinates(b.form.Coordinates.(*coordinates))
	return plain, whitened
}

// lift returns the form in the model's own parameters, given that in its sources.
func (m *Grouped) lift(b *body) *objective.Form {
	form := &objective.Form{
		Exact: b.form.Exact, Squares: b.form.Squares, Size: b.form.Size, Variation: b.form.Variation, Guided: true, Statements: b.form.Statements,
		Fitted: m.fitted, Linear: m.liftLinear(setOf(b.form.Linear...)), Sparsity: m.sparsity,
	}
	for _, source := range m.sourceOf {
		form.Magnitudes = append(form.Magnitudes, b.form.Magnitudes[source])
	}
	form.Blocks = m.liftBlocks(b.form.Blocks, form.Linear)
	b.full, b.linear = m.newSystem(b, b.form.Fitted), m.newSystem(b, b.form.Linear)
	form.NewProbe = func() objective.Probe {
		p := b.startProbe()
		return objective.Probe{Residuals: p, Guide: m.newGuide(p)}
	}
	return form
}

// liftLinear returns the parameters for which only linear sources stand.
func (m *Grouped) liftLinear(linear set) []int {
	curved := make([]bool, len(m.sourceOf))
	for i, slots := range m.slots {
		for _, slot := range slots {
			curved[slot] = curved[slot] || !linear.has(i)
		}
	}
	return slices.DeleteFunc(slices.Clone(m.fitted), func(slot int) bool { return curved[slot] })
}

// liftBlocks splits each block into one for its plain parameters, and one for each group. None has amplitudes.
func (m *Grouped) liftBlocks(pooled []objective.Block, linear []int) (blocks []objective.Block) {
	type key struct{ pooled, group int }
	placed, kinds := make([]bool, len(m.sourceOf)), map[key]int{}
	for _, slot := range linear {
		placed[slot] = true
	}
	for number, original := range pooled {
		places := map[int]int{} // by group
		for _, source := range original.All {
			for _, slot := range m.slots[source] {
				if placed[slot] {
					continue
				}
				placed[slot] = true
				group := m.groupOf(slot)
				if _, ok := places[group]; !ok {
					if _, ok := kinds[key{original.Kind, group}]; !ok {
						kinds[key{original.Kind, group}] = len(kinds)
					}
					block := objective.Block{Phase: -1, Position: slot, Kind: kinds[key{original.Kind, group}], Cells: original.Cells}
					if group >= 0 {
						block.Role = number + 1
					}
					places[group], blocks = len(blocks), append(blocks, block)
				}
				block := &blocks[places[group]]
				block.Shape = append(block.Shape, slot)
				block.All = block.Shape
				if source == original.Position {
					block.Position = slot
				}
			}
		}
	}
	return blocks
}

// groupOf names a parameter's group by its first row, or returns -1 for a plain one.
func (m *Grouped) groupOf(slot int) int {
	if m.rowsOf[slot] == nil {
		return -1
	}
	return m.rowsOf[slot][0]
}

// newSystem returns one for the columns of some sources.
func (m *Grouped) newSystem(b *body, sources []int) (s system) {
	for _, i := range sources {
		s.slots = append(s.slots, m.columns[i])
	}
	pooled := &graph.Pooled{Roots: b.residuals, Sources: m.sources}
	program := func(care graph.Care) func() *vm.Program {
		return b.Module.Lazy(func() (spec vm.Spec) {
			spec.Hot = care == graph.Fast
			for statement := range b.residuals {
				value, columns := b.g.RowJacobian(pooled, statement, care)
				spec.Lanes = append(spec.Lanes, value)
				for _, i := range sources {
					spec.Lanes = append(spec.Lanes, columns[i])
				}
			}
			return spec
		})
	}
	s.fast, s.careful = program(graph.Fast), program(graph.Careful)
	return s
}
