package lanes

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/spmd"
)

// A profileProgram takes a step of Venzon and Moolgavkar (1988): to the point at which a quantity is furthest to one side,
// among those where the quadratic model of F has a given level.
type profileProgram struct {
	*spmd.Program
	level, side int
	// choice is 1 for the quantity, and 0 for the other parameters and definitions.
	choice int
	// The step has the square length size, in standard errors, and leaves the quantity at value.
	size, value int
}

func (m *Model) compileProfile() *profileProgram {
	g, b := m.g, m.newBuilder()
	x := b.read(0, m.Dim)
	quantities := append(x[:m.Dim:m.Dim], m.definitions...)
	p := &profileProgram{level: b.reserve(1), side: b.reserve(1), choice: b.reserve(len(quantities))}
	quantity := g.Const(0)
	for i, q := range quantities {
		quantity = g.Add(quantity, g.Apply(graph.MulZero, g.Param(p.choice+i), q))
	}
	direction := g.Jacobian(quantity, b.spec.Vectors, graph.Careful)[:m.Dim]
	gradient, gram := m.scoringEquations(m.form)
	f := factor(g, gram, zeros(g, m.Dim))
	newton, gain := f.solve(gradient)
	outward, variance := f.solve(direction)
	room := g.Apply(graph.Max, g.Add(g.Sub(g.Param(p.level), m.sum(m.term)), gain), g.Const(0))
	reach := g.Mul(g.Param(p.side), g.Apply(graph.Sqrt, g.Div(room, variance)))
	step := make([]graph.ID, m.Dim)
	for i := range step {
		step[i] = g.Sub(g.Mul(reach, outward[i]), newton[i])
	}
	share := m.shareInside(x, step)
	for i := range step {
		b.update(i, g.Add(x[i], g.Mul(share, step[i])))
	}
	// A point at which F is not finite leaves no room, which must not pass for the end.
	p.size = b.output(g.Div(gram.quadratic(g, step), g.Apply(graph.Sign, room)))
	p.value = b.output(g.Add(quantity, g.InnerProduct(direction, step)))
	p.Program = b.compile()
	return p
}

// mostOfWay is how far toward a bound a step may go, since F is often infinite there.
const mostOfWay = 0.7

// shareInside returns that of a step which keeps to it.
func (m *Model) shareInside(x, step []graph.ID) graph.ID {
	g, excess := m.g, m.g.Const(1)
	for i := range x {
		for _, bound := range [...]float64{m.Bounds.Lower[i], m.Bounds.Upper[i]} {
			if !math.IsInf(bound, 0) {
				excess = g.Apply(graph.Max, excess, g.Div(step[i], g.Scale(mostOfWay, g.Sub(g.Const(bound), x[i]))))
			}
		}
	}
	return g.Apply(graph.Recip, excess)
}

// Toward moves a point along a step, but as a step of a profile would, stops short of the bounds.
func (m *Model) Toward(x, step *Point) {
	excess := 1.0
	for i, along := range step[:m.Dim] {
		if along != 0 {
			excess = max(excess, along/(mostOfWay*(m.Bounds.Lower[i]-x[i])), along/(mostOfWay*(m.Bounds.Upper[i]-x[i])))
		}
	}
	for i, along := range step[:m.Dim] {
		x[i] += along / excess
	}
}

// A Limit is one end of a profile interval.
type Limit struct {
	Problem int
	// Quantity is a parameter, or after those a definition. Side is −1 or 1.
	Quantity int
	Side     float64
	// Level is F at the end, and X a point near it.
	Level float64
	X     Point
	// Value is the result, or NaN if the steps left the bounds or did not settle.
	Value float64
}

// Profile finds the value of each limit, to about a thousandth of a standard error.
func (w *Workspace) Profile(limits []Limit) {
	const mostSteps = 16
	settled := 4e-3
	if !w.IsExponential { // whose information is further from the curvature, so that more is left after a short step
		settled = 1e-4
	}
	p := w.profiling()
	m := w.machine(p.Program)
	level, side, size, value := m.Vector(p.level), m.Vector(p.side), m.Vector(p.size), m.Vector(p.value)
	var none [MostParameters + MostDefinitions]float64
	begin := func(lane, task int) {
		l := &limits[task]
		m.Load(lane, &w.table, l.Problem)
		put(m, 0, lane, l.X[:w.Dim])
		put(m, p.choice, lane, none[:w.Dim+w.Definitions])
		level[lane], side[lane], m.Vector(p.choice + l.Quantity)[lane] = l.Level, l.Side, 1
	}
	w.flow(m, len(limits), begin, func(lane, task, steps int) bool {
		if size[lane] > settled && steps < mostSteps {
			return false
		}
		l := &limits[task]
		get(m, 0, lane, l.X[:w.Dim])
		l.Value = value[lane]
		if !(size[lane] <= settled) || w.Bounds.Outside(l.X[:w.Dim]) >= 0 {
			l.Value = math.NaN()
		}
		return true
	})
}
