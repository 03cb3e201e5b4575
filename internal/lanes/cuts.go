package lanes

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/spmd"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
)

// A cutProgram steps with each row held to one side of every kink: that on which its switch lies at an anchor, less a level.
type cutProgram struct {
	*stepProgram
	anchor, levels int
	switches       *vm.Program
}

func (m *Model) compileCuts() *cutProgram {
	const mostKinks = 4
	if m.IsSmooth {
		return nil
	}
	g, b, form := m.g, m.newBuilder(), m.exact
	var switches []graph.ID
	rewrite(form.parts(), func(roots ...graph.ID) (branched []graph.ID) {
		branched, switches = g.Branch(roots...)
		return branched
	})
	if switches == nil || len(switches) > mostKinks {
		return nil
	}
	p := &cutProgram{anchor: b.reserve(m.Dim), levels: b.reserve(len(switches))}
	atAnchor, shifted := map[graph.ID]graph.ID{}, map[graph.ID]graph.ID{}
	for slot := range m.Dim {
		atAnchor[g.Param(slot)] = g.Param(p.anchor + slot)
	}
	for k, held := range switches {
		shifted[held] = g.Sub(g.Substitute(atAnchor, g.At(held).Args[0])[0], g.Param(p.levels+k))
	}
	rewrite(form.parts(), func(roots ...graph.ID) []graph.ID { return g.Substitute(shifted, roots...) })
	p.stepProgram, p.switches = b.stepOn(form), m.module.Compile(vm.Spec{Lanes: switches, Transient: true})
	return p
}

// A cut is a level for one kink, at the minimum that is to be improved.
type cut struct {
	home, kink int
	level      float64
}

// A cutter is the scratch space of Recut.
type cutter struct {
	machine  *vm.Machine
	batch    vm.Batch
	switches [][]float64
	levels   []float64
	cuts     []cut
	trials   []Descent
}

// Recut moves each end of a descent to the lowest minimum that other cuts of its kinks lead to. Ends of one problem must lie together.
func (w *Workspace) Recut(ends []Descent) {
	p, c, goal := w.cutting(), &w.cutter, w.RoughGoal()
	if p == nil {
		return
	}
	c.cuts, c.trials = c.cuts[:0], c.trials[:0]
	for i := range ends {
		if firstAlike(ends, i) == i && kernel.IsFinite(ends[i].F) {
			w.appendCuts(p, ends, i)
		}
	}
	w.descendBy(p.stepProgram, c.trials, goal, func(m *spmd.Machine, lane, task int) {
		put(m, p.anchor, lane, c.trials[task].X[:w.Dim])
		for k := range c.switches {
			m.Vector(p.levels + k)[lane] = 0
		}
		m.Vector(p.levels + c.cuts[task].kink)[lane] = c.cuts[task].level
	})
	lower := 0
	for i, trial := range c.trials {
		if trial.F < ends[c.cuts[i].home].F {
			c.trials[lower], c.cuts[lower] = trial, c.cuts[i]
			lower++
		}
	}
	w.Descend(c.trials[:lower], goal)
	for i, trial := range c.trials[:lower] {
		home := ends[c.cuts[i].home]
		for k := c.cuts[i].home; trial.F < home.F && k < len(ends) && ends[k].Problem == home.Problem; k++ {
			if isAlike(&ends[k], &home) {
				ends[k].X, ends[k].F, ends[k].Converged = trial.X, trial.F, trial.Converged
			}
		}
	}
}

func isAlike(a, b *Descent) bool {
	const share = 1e-4
	return math.Abs(a.F-b.F) <= share*math.Abs(b.F)
}

// firstAlike returns the first end of the same problem that lies as high as one does.
func firstAlike(ends []Descent, i int) (first int) {
	first = i
	for k := i - 1; k >= 0 && ends[k].Problem == ends[i].Problem; k-- {
		if isAlike(&ends[k], &ends[i]) {
			first = k
		}
	}
	return first
}

func (w *Workspace) appendCuts(p *cutProgram, ends []Descent, home int) {
	c, end := &w.cutter, &ends[home]
	if c.machine == nil {
		c.machine, c.switches = p.switches.NewMachine(), make([][]float64, p.switches.Lanes())
	}
	rows := w.rows[w.table.Starts[end.Problem]:w.table.Starts[end.Problem+1]]
	for k, values := range c.switches {
		c.switches[k] = slices.Grow(values[:0], len(rows))[:len(rows)]
	}
	c.batch.List(rows, w.module.Data.Len)
	c.machine.Run(&c.batch, end.X[:w.Dim], c.switches)
	for kink, values := range c.switches {
		c.levels = local.AppendCuts(c.levels[:0], values, 0.5)
		for _, level := range c.levels {
			c.cuts, c.trials = append(c.cuts, cut{home, kink, level}), append(c.trials, Descent{Problem: end.Problem, X: end.X})
		}
	}
}
