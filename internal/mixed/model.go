// Package mixed integrates random effects out of a model, which leaves an objective like any other.
//
// The effects are standardised, so that each has a standard normal prior. Given the fixed parameters, Newton's
// method finds their mode, and Laplace's approximation or adaptive quadrature about it gives the marginal likelihood.
package mixed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/region"
)

// Limits on a model.
const (
	mostFixed   = 200
	mostInRow   = 24   // effects
	mostCrossed = 6100 // effects that all meet each other, or as much work
	mostSteps   = 50_000
)

// Model is the rows' terms as functions of the fixed parameters and the standardised effects. It is safe to share.
type Model struct {
	*lower.Hierarchy
	// Fixed lists the parameters that are no effects.
	Fixed []int
	// FixedEffects lists the places among those that the means of a linear model are linear in.
	FixedEffects func() []int

	names     []string // of the fixed ones
	bounds    *region.Region
	domain    fixedDomain
	joinsRows bool // whether parameters pass through an operation across rows
	// constants are the values of members that are defined, such as reference levels. They count as further slots, and as further places.
	constants []float64
	until     context.Context
	rows, dim int
	placeOf   []int // of each parameter among the fixed ones, or -1

	// A source is what a row's term is differentiated in. Effects come first among those that vary by row.
	members     [][]int32 // the parameter of each such source in each row
	effects     int
	plain       []plainSource
	pairs       [][2]int // of effects
	sources     int
	isQuadratic bool // in the effects
	hasExcess   bool
	shapes      []int // the parameters that only the excesses have
	prior       *vm.Function
	naturals    []natural
	// Fast programs come first, and careful ones take over where those give a NaN.
	programs [2]programs
}

// A plainSource is a fixed parameter that all rows have.
type plainSource struct{ source, place int }

// A natural is a parameter's own value, with the sources that it depends on.
type natural struct {
	slots   []int32 // by row
	sources [][]int32
}

// New returns an error that says why, if the effects of a standardised model cannot be integrated out.
func New(lowered *lower.Lowered, h *lower.Hierarchy, names []string, domain Domain) (*Model, error) {
	data, g := new(*lowered.Module.Data), lowered.Module.Graph
	m := &Model{Hierarchy: h, until: data.Until, rows: data.Len, dim: lowered.Module.Dim, placeOf: make([]int, lowered.Module.Dim)}
	for _, slot := range h.Effects {
		m.placeOf[slot] = -1
	}
	for slot := range m.placeOf {
		if m.placeOf[slot] == 0 {
			m.placeOf[slot], m.Fixed = len(m.Fixed), append(m.Fixed, slot)
		}
	}
	if len(m.Fixed) > mostFixed {
		return nil, fmt.Errorf("the model has more than %d other parameters", mostFixed)
	}
	if prior := g.Add(lowered.Prior, g.Scale(float64(m.rows), lowered.Penalty)); !g.Is(prior, 0) {
		if h.AreIn(g, prior) {
			return nil, errors.New("a prior or a penalty uses them")
		}
		m.prior = lowered.Module.NewFunction(prior)
	}
	if err := m.confine(domain); err != nil {
		return nil, err
	}
	m.names = pick(names, m.Fixed)
	m.joinsRows = slices.ContainsFunc(g.Reach(nil, lowered.RowTerm), func(id graph.ID) bool { return g.At(id).Op.Is(graph.Across) && g.At(id).Varies })
	g = g.Clone()
	roots := []graph.ID{lowered.RowTerm}
	for _, n := range lowered.Natural {
		for plane := range int32(g.At(n.Standard).Size) {
			roots = append(roots, g.Plane(n.Standard, plane), g.Plane(n.Value, plane), g.Plane(n.Excess, plane))
		}
	}
	pooled := g.Pool(mostSteps, roots...)
	if pooled == nil {
		return nil, errors.New("a row's term is too long a sum")
	}
	order, err := m.sortSources(pooled.Sources, &vm.Module{Graph: g, Data: data, Dim: m.dim})
	if err == nil {
		m.compile(&compiler{Model: m, module: &vm.Module{Graph: g, Data: data, Dim: m.sources}, g: g, pooled: pooled, order: order})
	}
	return m, err
}

// naturalRoots is how many each natural has, after the row's term: its standard number, its value and its excess.
const naturalRoots = 3

// sortSources returns those that vary by row, effects first.
func (m *Model) sortSources(sources []graph.Source, module *vm.Module) (order []int, err error) {
	data := module.Data
	m.sources = len(sources)
	for i, source := range sources {
		if slot := source.Slot(data.Indices, 0); source.Index == graph.Plain && m.placeOf[slot] >= 0 {
			m.plain = append(m.plain, plainSource{i, m.placeOf[slot]})
			continue
		}
		members, at := source.Members(data.Indices, data.All()), len(order)
		if members[0] >= 0 && m.placeOf[members[0]] < 0 {
			at = m.effects
			m.effects++
		} else if slices.Contains(members, -1) {
			m.addConstants(members, source.Value(), module)
		}
		order, m.members = slices.Insert(order, at, i), slices.Insert(m.members, at, members)
	}
	if m.effects == 0 || m.effects > mostInRow {
		return nil, fmt.Errorf("a row must have from 1 to %d of them, and has %d (an operation across rows has them all, unless by= keeps the groups apart)", mostInRow, m.effects)
	}
	for a := range m.effects {
		for b := range a + 1 {
			m.pairs = append(m.pairs, [2]int{a, b})
		}
	}
	return order, nil
}

// addConstants gives each member that is no parameter a slot with its value. If parameters define it, the term does not read that.
func (m *Model) addConstants(members []int32, value graph.ID, module *vm.Module) {
	var all vm.Batch
	all.Range(0, len(members))
	for row, v := range module.EvaluateOn(&all, make([]float64, m.dim), value)[0] {
		if members[row] >= 0 {
			continue
		}
		if !kernel.IsFinite(v) {
			v = 0
		}
		if !slices.Contains(m.constants, v) {
			m.constants, m.placeOf = append(m.constants, v), append(m.placeOf, len(m.Fixed)+len(m.constants))
		}
		members[row] = int32(m.dim + slices.Index(m.constants, v))
	}
}

func pick[T any](from []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = from[place]
	}
	return picked
}

// natural returns the parameters that a standardised point stands for, and the gradient of each.
func (m *Model) natural(standard []float64) (x []float64, gradients []linalg.Sparse) {
	w, all := m.newWorker(), new(vm.Batch)
	all.Range(0, m.rows)
	w.setFixed(pick(standard, m.Fixed))
	withConstants := slices.Concat(standard, m.constants)
	for i, members := range m.members {
		kernel.Gather(w.input(i, m.rows), withConstants, members[:m.rows])
	}
	if m.joinsRows {
		w.setThroughout(withConstants)
	}
	lanes := w.run(naturalValues, all)
	x, gradients = slices.Clone(standard), make([]linalg.Sparse, m.dim)
	isDone := make([]bool, m.dim)
	for _, n := range m.naturals {
		for row, slot := range n.slots {
			if slot < 0 || isDone[slot] {
				continue
			}
			x[slot], isDone[slot] = lanes[0][row], true
			for i, members := range n.sources {
				if members[row] >= 0 {
					gradients[slot].Add(int(members[row]), lanes[1+i][row])
				}
			}
		}
		lanes = lanes[1+len(n.sources):]
	}
	for slot := range gradients {
		if !isDone[slot] {
			gradients[slot].Add(slot, 1)
		}
	}
	return x, gradients
}
