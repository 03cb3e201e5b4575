package vm

import (
	"iter"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/graph"
)

// Module compiles programs from one graph and its data. What depends on the data
// alone it computes once, and shares among them.
// Once it is shared between goroutines, only Lazy may touch it or its graph.
type Module struct {
	Graph   *graph.Graph
	Data    *Data
	Dim     int
	hoisted map[graph.ID]column
	mutex   sync.Mutex
}

// keptCells is how much computed data a module may keep.
const keptCells = 2 << 20

// Compile returns the program for spec.
func (m *Module) Compile(spec Spec) *Program {
	if spec.Given == nil && !spec.Transient {
		m.hoist(spec.roots())
	}
	return m.compile(spec)
}

// lanesOf compiles some nodes for one use, and so keeps no columns for them.
func (m *Module) lanesOf(ids ...graph.ID) *Program { return m.compile(Spec{Lanes: ids}) }

// Stretches computes a node that depends on the data alone, some rows at a time, so that a long table
// needs little memory. It yields the first row of each stretch, and values that last until the next.
func (m *Module) Stretches(id graph.ID) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		const stretch = 1 << 14
		n := m.Data.Len
		machine, values := m.lanesOf(id).NewMachine(), make([]float64, min(n, stretch))
		var rows Batch
		for first := 0; first < n; first += len(values) {
			rows.Range(first, min(len(values), n-first))
			machine.Run(&rows, nil, [][]float64{values})
			if !yield(first, values[:rows.Len()]) {
				return
			}
		}
	}
}

func (m *Module) column(id graph.ID) (column, bool) {
	if n := m.Graph.At(id); n.Op == graph.Column {
		return column{2 * int(n.Ref), m.Data.Columns[n.Ref]}, true
	}
	c, ok := m.hoisted[id]
	return c, ok
}

func (m *Module) hoist(roots []graph.ID) {
	g := m.Graph
	settled := func(id graph.ID) bool {
		if g.At(id).Varies {
			return false
		}
		_, rest := g.Factor(id)
		return !g.At(rest).Batched
	}
	for _, id := range g.Frontier(settled, roots...) {
		_, id = g.Factor(id)
		m.Keep(id)
	}
	if !g.HasProcedures() {
		return
	}
	// An integral or a root varies with its own variable, even if it has no parameter.
	isParameter := func(id graph.ID) bool { return g.At(id).Op == graph.Param }
	for _, id := range g.Reach(nil, roots...) {
		n := g.At(id)
		isClosed := (n.Op == graph.Integral || n.Op == graph.Root) && n.Free == 0 && n.HasLanes()
		if isClosed && !slices.ContainsFunc(g.Reach(nil, id), isParameter) {
			m.Keep(id)
		}
	}
}

// Keep returns a node that depends on the data alone as a column that programs
// will read, or nil if there is no room for it.
func (m *Module) Keep(id graph.ID) []float64 {
	count := len(m.hoisted) + 1
	room := count*m.Data.Len <= keptCells
	if c, known := m.column(id); known || !room || m.Graph.At(id).Op == graph.Ones {
		return c.values[:min(len(c.values), m.Data.Len)]
	}
	if m.hoisted == nil {
		m.hoisted = map[graph.ID]column{}
	}
	var all Batch
	all.Range(0, m.Data.All())
	m.hoisted[id] = column{2*count - 1, m.Sample(id, &all)}
	return m.hoisted[id].values[:m.Data.Len]
}

// Sample computes a node that depends on the data alone, for the rows of a batch.
func (m *Module) Sample(id graph.ID, rows *Batch) []float64 {
	if c, ok := m.column(id); ok {
		return slices.Clone(rows.column(c))
	}
	values := make([]float64, rows.Len())
	m.lanesOf(id).NewMachine().Run(rows, nil, [][]float64{values})
	return values
}
