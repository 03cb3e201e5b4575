package vm

import (
	"math"
	"sync"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
)

// Lazy returns a function that compiles a program when it is first wanted. Such functions
// may be called from any goroutine, and build may add to the graph.
func (m *Module) Lazy(build func() Spec) func() *Program {
	return sync.OnceValue(func() *Program {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		return m.Compile(build())
	})
}

// Evaluate returns the values of some nodes at x in every row. It may be called from any goroutine.
func (m *Module) Evaluate(x []float64, ids ...graph.ID) [][]float64 {
	var all Batch
	all.Range(0, m.Data.Len)
	return m.EvaluateOn(&all, x, ids...)
}

// EvaluateOn is Evaluate for the rows of a batch.
func (m *Module) EvaluateOn(rows *Batch, x []float64, ids ...graph.ID) [][]float64 {
	lanes := make([][]float64, len(ids))
	for i := range lanes {
		lanes[i] = make([]float64, rows.Len())
	}
	m.mutex.Lock()
	program := m.lanesOf(ids...)
	m.mutex.Unlock()
	program.NewMachine().Run(rows, x, lanes)
	return lanes
}

// Function is a scalar node with its gradient. It is safe to share.
type Function struct {
	value, gradient, careful func() *Program
}

// NewFunction prepares to evaluate f.
func (m *Module) NewFunction(f graph.ID) *Function {
	g := m.Graph
	withGradient := func(care graph.Care) func() *Program {
		return m.Lazy(func() Spec {
			return Spec{Values: []graph.ID{f}, Partials: g.Gradient(f, care), Hot: care == graph.Fast}
		})
	}
	return &Function{m.Lazy(func() Spec { return Spec{Values: []graph.ID{f}, Hot: true} }), withGradient(graph.Fast), withGradient(graph.Careful)}
}

// Cost estimates the nanoseconds of a gradient over some rows.
func (f *Function) Cost(rows int) float64 { return f.gradient().Cost(rows) }

// Runner holds the machine of a program that may never be needed.
type Runner struct {
	Program func() *Program
	machine *Machine
}

// Machine returns the machine, which it makes the first time.
func (r *Runner) Machine() *Machine {
	if r.machine == nil {
		r.machine = r.Program().NewMachine()
	}
	return r.machine
}

// Evaluator evaluates a Function for one goroutine.
type Evaluator struct{ value, gradient, careful Runner }

// NewEvaluator returns an evaluator of f.
func (f *Function) NewEvaluator() *Evaluator {
	return &Evaluator{Runner{Program: f.value}, Runner{Program: f.gradient}, Runner{Program: f.careful}}
}

// Eval returns the value over batch at x, and overwrites grad unless it is nil.
// Where the fast derivatives fail at a finite value, it takes the careful ones.
func (e *Evaluator) Eval(batch *Batch, grad, x []float64) float64 {
	if grad == nil {
		m := e.value.Machine()
		m.Run(batch, x, nil)
		return m.Value(0)
	}
	m := e.gradient.Machine()
	m.Run(batch, x, nil)
	m.Gradient(grad)
	value := m.Value(0)
	if kernel.IsFinite(value) && math.IsNaN(0*kernel.Sum(grad)) {
		m = e.careful.Machine()
		m.Run(batch, x, nil)
		m.Gradient(grad)
	}
	return value
}
