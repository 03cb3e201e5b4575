package lanes

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/spmd"
	"github.com/langevin/langevin/internal/kernel"
)

// A stepProgram evaluates the trial in the parameters' vectors, keeps it if F fell, and puts the next trial there.
type stepProgram struct {
	*spmd.Program
	// These are of the point that is kept. Weight is each parameter's in the damping.
	x, f, weight int
	damping      int
	// held is +Inf for a parameter that must stay still, and otherwise 0.
	held int
	// The trial should gain predicted, and an undamped step remaining.
	predicted, remaining int
}

// The damping is relative to each parameter's curvature, and follows Nielsen's rule.
const (
	fastestEasing = 0.1
	growth        = 8    // after a step that fails
	retryDamping  = 1e-6 // the least that it then grows from
	leastDamping  = 1e-14
	mostDamping   = 1e8
	// weightMemory is the share of its weight that a parameter keeps from step to step.
	weightMemory = 0.5
	// roundingOfF is the share by which F may rise in a step that is kept, so that the gradient has the last word.
	roundingOfF = 1e-14
)

func (m *Model) compileStep() *stepProgram { return m.newBuilder().stepOn(m.form) }

func (b *builder) stepOn(form form) *stepProgram {
	g, m, dim := b.g, b.Model, b.Dim
	p := &stepProgram{x: b.reserve(dim), f: b.reserve(1), weight: b.reserve(dim), damping: b.reserve(1), held: b.reserve(dim), predicted: b.reserve(1)}
	f, before := m.sum(form.term), g.Param(p.f)
	gradient, gram := m.scoringEquations(form)

	size := g.Apply(graph.Abs, f)
	for i, row := range gram {
		size = g.Add(size, row[i])
	}
	fell := g.Apply(graph.LessEqual, g.Sub(f, g.Scale(roundingOfF, g.Apply(graph.Abs, f))), before)
	fell = g.Mul(fell, g.Apply(graph.Less, size, g.Const(math.Inf(1))))
	x := b.keepIf(fell, p.x, b.read(0, dim)...)
	b.keepIf(fell, p.f, f)
	gradient = b.keepIf(fell, b.reserve(dim), gradient...)
	gram = unpack(b.keepIf(fell, b.reserve(len(gram.packed())), gram.packed()...))

	damping := m.nextDamping(g.Param(p.damping), fell, g.Div(g.Sub(before, f), g.Param(p.predicted)))
	weights, held, damped := b.read(p.weight, dim), b.read(p.held, dim), make([]graph.ID, dim)
	for i := range dim {
		weights[i] = g.Apply(graph.Max, gram[i][i], g.Scale(weightMemory, weights[i]))
		held[i] = g.Add(held[i], hold(g, m.presses(i, x[i], gradient[i])))
		damped[i] = g.Add(held[i], g.Mul(damping, weights[i]))
	}
	step, predicted := factor(g, gram, damped).solve(gradient)
	_, remaining := factor(g, gram, held).solve(gradient)
	for i := range dim {
		predicted = g.Add(predicted, g.Mul(g.Mul(damping, weights[i]), g.Square(step[i])))
		b.update(i, m.clamp(i, g.Sub(x[i], step[i])))
	}
	b.update(p.weight, weights...)
	b.update(p.damping, damping)
	b.update(p.predicted, predicted)
	p.remaining = b.output(remaining)
	p.Program = b.compile()
	return p
}

// nextDamping is given the gain of the last step, over what was predicted.
func (m *Model) nextDamping(damping, fell, ratio graph.ID) graph.ID {
	g := m.g
	greater := func(a graph.ID, b float64) graph.ID { // a NaN gives b
		return g.Apply(graph.Select, g.Apply(graph.Less, g.Const(b), a), a, g.Const(b))
	}
	quality := g.Shift(-1, g.Scale(2, greater(ratio, 0)))
	eased := g.Mul(damping, greater(g.Complement(g.Mul(quality, g.Square(quality))), fastestEasing))
	return g.Apply(graph.Select, fell, greater(eased, leastDamping), g.Scale(growth, greater(damping, retryDamping)))
}

// presses returns whether a parameter lies on a bound that its slope pushes it through.
func (m *Model) presses(slot int, x, slope graph.ID) graph.ID {
	g := m.g
	atLower, atUpper := m.atBounds(slot, x)
	return g.Add(g.Mul(atLower, g.Apply(graph.Less, g.Const(0), slope)), g.Mul(atUpper, g.Apply(graph.Less, slope, g.Const(0))))
}

// A Descent has a start in X, which becomes its end.
type Descent struct {
	Problem int
	X       Point
	// F is +Inf if the start was not finite.
	F         float64
	Converged bool
	Steps     int
	// Home is F at a minimum that is known, if the goal says to turn back.
	Home float64
}

// Goal says how far to descend.
type Goal struct {
	// Tolerance is the gain that is not worth another step: a share of a sum of squares, or an amount of a likelihood's F.
	Tolerance float64
	Steps     int
	// Damping is that of the first step.
	Damping float64
	// Held, unless nil, marks the parameters that stay still.
	Held []bool
	// TurnsBack ends a descent as soon as its quadratic model leads to the minimum that it was sent out from.
	TurnsBack bool
}

// The first damping of a descent from a screened shape, and of one that starts near its end.
const (
	RoughDamping = 1e-3
	FineDamping  = 1e-8
)

// Descend takes each start to the nearby minimum within the bounds. It takes no notice of orderings.
func (w *Workspace) Descend(descents []Descent, goal Goal) {
	w.descendBy(w.stepping(), descents, goal, nil)
}

// descendBy calls prepare, unless that is nil, as it puts each descent in a lane.
func (w *Workspace) descendBy(p *stepProgram, descents []Descent, goal Goal, prepare func(m *spmd.Machine, lane, task int)) {
	const roundingSquares = 1e-29 // the share of the data's squares that is left in an exact fit
	homeward := 0.02              // the share of the way by which the model may miss
	if w.IsSmooth {
		homeward = 0.2
	}
	m := w.machine(p.Program)
	for i := range w.Dim {
		clear(m.Vector(p.held + i))
		if goal.Held != nil && goal.Held[i] {
			kernel.Fill(m.Vector(p.held+i), math.Inf(1))
		}
	}
	f, damping, predicted, remaining := m.Vector(p.f), m.Vector(p.damping), m.Vector(p.predicted), m.Vector(p.remaining)
	var none Point
	begin := func(lane, task int) {
		d := &descents[task]
		m.Load(lane, &w.table, d.Problem)
		put(m, 0, lane, d.X[:w.Dim])
		put(m, p.weight, lane, none[:w.Dim])
		f[lane], damping[lane], predicted[lane] = math.Inf(1), goal.Damping/fastestEasing, 1
		if prepare != nil {
			prepare(m, lane, task)
		}
	}
	w.flow(m, len(descents), begin, func(lane, task, steps int) bool {
		d, worthwhile := &descents[task], goal.Tolerance
		if !w.IsLikelihood {
			worthwhile = goal.Tolerance*f[lane] + roundingSquares*w.Surveys[d.Problem].Size
		}
		switch {
		case f[lane] > math.MaxFloat64:
			d.F, d.Converged = math.Inf(1), false
		case remaining[lane] <= worthwhile: // the step that is left is too short to need a check
			d.F, d.Converged = f[lane]-remaining[lane], true
			get(m, 0, lane, d.X[:w.Dim])
		case steps >= goal.Steps || goal.TurnsBack && math.Abs(f[lane]-remaining[lane]-d.Home) < homeward*remaining[lane] || damping[lane] > mostDamping:
			d.F, d.Converged = f[lane], false
			get(m, p.x, lane, d.X[:w.Dim])
		default:
			return false
		}
		d.Steps += steps
		return true
	})
}
