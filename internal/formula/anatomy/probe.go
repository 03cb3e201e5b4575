package anatomy

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/periodogram"
	"github.com/langevin/langevin/objective"
)

// A system computes the residuals and their derivatives in some parameters. Its lanes are,
// for each statement, the residual and then a column for each. Its values are the extra
// residuals, and then their entries.
type system struct {
	slots         []int
	entries       []entry
	fast, careful func() *vm.Program
}

// An entry is a derivative of an extra residual that is not always 0.
type entry struct{ extra, slot int }

// A screen is a block's two programs: one for all that its shape does not touch, and one for the rest.
type screen struct {
	frozen, columns func() *vm.Program
}

// prepare gives the form of an unrolled model its programs.
func (b *body) prepare() *objective.Form {
	b.f = b.Module.NewFunction(b.Assemble(b.rowTerm, b.penalty, b.prior))
	b.filterDecays()
	b.full, b.linear = b.newSystem(b.form.Fitted), b.newSystem(b.form.Linear)
	b.form.Branched = b.branched()
	for i := range b.form.Blocks {
		b.screens = append(b.screens, b.newScreen(&b.form.Blocks[i]))
	}
	b.form.NewProbe = func() objective.Probe {
		p := b.startProbe()
		return objective.Probe{Residuals: p, Guide: p}
	}
	return b.form
}

// filterDecays makes the residuals cheaper. Unless they are F's own, it may also move them a little.
func (b *body) filterDecays() {
	if !b.hasProcedures {
		return
	}
	allowed := vm.FewDigits
	if b.form.Squares {
		allowed = vm.Rounding
	}
	b.residuals = b.g.FilterDecays(b.Module.Spacing(nil, allowed), b.residuals...)
}

func (s *analysis) jacobian(root graph.ID, care graph.Care) []graph.ID {
	key := derivative{root, care}
	if s.jacobians[key] == nil {
		s.jacobians[key] = s.g.Jacobian(root, s.dim, care)
	}
	return s.jacobians[key]
}

type derivative struct {
	of   graph.ID
	care graph.Care
}

func (b *body) newSystem(slots []int) system {
	s := system{slots: slots}
	for i, extra := range b.extras {
		for _, slot := range b.parameters(extra).intersect(setOf(slots...)).list() {
			s.entries = append(s.entries, entry{i, slot})
		}
	}
	program := func(care graph.Care) func() *vm.Program {
		return b.Module.Lazy(func() vm.Spec {
			spec := vm.Spec{Values: slices.Clone(b.extras), Inputs: b.given, Hot: care == graph.Fast && b.given == nil, Transient: b.given != nil}
			for _, residual := range b.residuals {
				spec.Lanes = append(spec.Lanes, residual)
				for _, slot := range slots {
					spec.Lanes = append(spec.Lanes, b.jacobian(residual, care)[slot])
				}
			}
			for _, e := range s.entries {
				spec.Values = append(spec.Values, b.jacobian(b.extras[e.extra], care)[e.slot])
			}
			return spec
		})
	}
	s.fast, s.careful = program(graph.Fast), program(graph.Careful)
	return s
}

func (b *body) newScreen(block *objective.Block) screen {
	g := b.g
	var lanes, given []graph.ID
	frozen := b.Module.Lazy(func() vm.Spec {
		for _, a := range block.Amplitudes {
			for _, residual := range b.residuals {
				lanes = append(lanes, b.jacobian(residual, graph.Fast)[a])
			}
		}
		lanes = b.without(block, lanes...)
		if block.Phase >= 0 {
			phase := g.Param(block.Phase)
			lanes = append(lanes, g.Substitute(map[graph.ID]graph.ID{phase: g.Shift(math.Pi/2/block.Turn, phase)}, lanes...)...)
		}
		shape := setOf(block.Shape...)
		given = append([]graph.ID{}, g.Frontier(func(id graph.ID) bool { return !b.parameters(id).meets(shape) }, lanes...)...)
		return vm.Spec{Lanes: given}
	})
	// The data stay within reach, since the places at which an integral is cut may need other columns than its body does.
	return screen{frozen, b.Module.Lazy(func() vm.Spec { return vm.Spec{Lanes: lanes, Inputs: given, Hot: true, Transient: true} })}
}

type probe struct {
	drawer
	batch        vm.Batch
	full, linear runners
	screens      [][2]vm.Runner
	screening    *vm.Machine
	lanes        [][]float64
	spare        [][]float64 // for columns that the caller does not want
	frozen       [][]float64
	inputs       [][]float64 // for the nodes that are given
	scanner      periodogram.Scanner
}

type runners struct {
	*system
	fast, careful vm.Runner
}

func (b *body) startProbe() *probe {
	start := func(s *system) runners { return runners{s, vm.Runner{Program: s.fast}, vm.Runner{Program: s.careful}} }
	p := &probe{drawer: drawer{body: b}, full: start(&b.full), linear: start(&b.linear)}
	for _, s := range b.screens {
		p.screens = append(p.screens, [2]vm.Runner{{Program: s.frozen}, {Program: s.columns}})
	}
	p.batch.Range(0, b.Module.Data.Len)
	return p
}

func (p *probe) Select(rows engine.Rows) { choose(&p.batch, rows, p.Module.Data.Len) }

func choose(batch *vm.Batch, rows engine.Rows, n int) {
	batch.Range(rows.First, rows.Count)
	if rows.List != nil {
		batch.List(rows.List, n)
	}
}

// Estimated nanoseconds, for drawing a parameter and for reading a line of a script.
const drawCost, lineCost = 100, 5

func (p *probe) Work() float64 { return p.batch.Work + p.scanner.Work + lineCost*float64(p.lines) }

// Restart lets a probe serve another chain. Procedures remember their last point, and so cannot.
func (p *probe) Restart() bool {
	p.drawer, p.batch, p.scanner.Work = drawer{body: p.body}, vm.Batch{}, 0
	p.batch.Range(0, p.Module.Data.Len)
	return !p.hasProcedures
}

func (p *probe) Draw(x []float64, params []int, focus int, random *rand.Rand) {
	p.batch.Work += drawCost * float64(len(params))
	p.draw(x, params, p.batch.Row(focus), random)
}

// buffer returns entry i of a list of scratch columns, as long as the batch.
func (p *probe) buffer(list *[][]float64, i int) []float64 {
	for len(*list) <= i {
		*list = append(*list, nil)
	}
	(*list)[i] = slices.Grow((*list)[i][:0], p.batch.Len())[:p.batch.Len()]
	return (*list)[i]
}

func (p *probe) Linearise(r []float64, columns [][]float64, x []float64, want objective.Want) {
	s, count := &p.full, p.batch.Len()
	if want == objective.LinearColumns {
		s = &p.linear
	}
	p.lanes = p.lanes[:0]
	for statement := range p.residuals {
		p.lanes = append(p.lanes, r[statement*count:])
		for i, slot := range s.slots {
			if columns[slot] == nil {
				p.lanes = append(p.lanes, p.buffer(&p.spare, i))
			} else {
				p.lanes = append(p.lanes, columns[slot][statement*count:])
			}
		}
	}
	runner := &s.fast
	if want == objective.CarefulColumns {
		runner = &s.careful
	}
	m := runner.Machine()
	m.Give(p.inputs)
	m.Run(&p.batch, x, p.lanes)
	if len(p.extras) == 0 {
		return
	}
	// Each row carries the whole penalty.
	first, weight := len(p.residuals)*count, math.Sqrt(float64(count))
	for i := range p.extras {
		r[first+i] = weight * m.Value(i)
	}
	for _, slot := range s.slots {
		if columns[slot] != nil {
			clear(columns[slot][first:][:len(p.extras)])
		}
	}
	for i, e := range s.entries {
		if columns[e.slot] != nil {
			columns[e.slot][first+e.extra] = weight * m.Value(len(p.extras)+i)
		}
	}
}

func (p *probe) Freeze(block int, x []float64) {
	m := p.screens[block][0].Machine()
	for i := range m.Program().Lanes() {
		p.buffer(&p.frozen, i)
	}
	m.Run(&p.batch, x, p.frozen)
	p.screening = p.screens[block][1].Machine()
	p.screening.Give(p.frozen)
}

func (p *probe) Columns(columns [][]float64, x []float64) {
	p.lanes = p.lanes[:0]
	for _, column := range columns {
		for statement := range p.residuals {
			p.lanes = append(p.lanes, column[statement*p.batch.Len():])
		}
		clear(column[len(p.residuals)*p.batch.Len():])
	}
	defer p.Tolerate(p.batch.Slack)
	p.Tolerate(vm.Rough)
	p.screening.Run(&p.batch, x, p.lanes)
}

func (p *probe) Tolerate(slack float64) { p.batch.Slack = slack }

// An evaluator gives F in a form's coordinates.
type evaluator struct {
	f     *vm.Evaluator
	batch vm.Batch
	rows  int
}

func (b *body) newEvaluator() objective.Evaluator {
	return &evaluator{f: b.f.NewEvaluator(), rows: b.Module.Data.Len}
}

func (e *evaluator) Select(rows objective.Rows) { choose(&e.batch, rows, e.rows) }

func (e *evaluator) Eval(grad, z []float64) (float64, error) { return e.f.Eval(&e.batch, grad, z), nil }
