package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// A sum of like terms, such as a network, has far fewer traps with a few terms to spare.
// So this move lends it some, descends, and then takes out those that are worth least.

// A grower descends on a form that has spare terms after the model's own parameters.
type grower struct {
	*local.LevenbergMarquardt
	// blocks has the model's own like terms, and then the spare ones.
	blocks []objective.Block
	own    int
	probe  *grownProbe
	point  []float64
	held   []bool
	worth  []float64
}

// growable lists the like terms that have so many parameters that a redraw seldom lands well.
func (e *Explorer) growable() (terms []objective.Block) {
	const fewestTerms, fewestShape = 2, 4
	isPlain := len(e.Bounds.Ordered)+len(e.Bounds.Simplexes) == 0 && e.Form.Sparsity == nil && !e.Iterates && e.Form.Magnitudes != nil
	for _, b := range e.kin {
		if isPlain && b.Amplitudes != nil && !b.Inner && !b.Periodic && len(b.Shape) >= fewestShape && (terms == nil || areAlike(b, &terms[0])) {
			terms = append(terms, *b)
		}
	}
	if len(terms) < fewestTerms {
		return nil
	}
	return terms
}

// Grows reports whether the explorer lends its model spare terms. Such a walk pays only if it is long.
func (e *Explorer) Grows() bool { return canGrow(e) }

func canGrow(e *Explorer) bool { return e.squares != nil && e.squares.canGrow }

func (e *Explorer) newGrower() *grower {
	const mostSpare = 4
	terms := e.growable()
	g := &grower{blocks: slices.Clone(terms), own: len(terms)}
	g.probe = &grownProbe{Residuals: e.Form.NewProbe(), form: e.Form, base: make([]float64, e.Dim), columns: make([][]float64, e.Dim)}
	form := &objective.Form{Statements: e.Form.Statements, Extras: 2 * e.Form.Extras, Size: e.Form.Size,
		Fitted: slices.Clone(e.Form.Fitted), Linear: slices.Clone(e.Form.Linear)}
	bounds, units := objective.Bounds{Lower: slices.Clone(e.Bounds.Lower), Upper: slices.Clone(e.Bounds.Upper)}, slices.Clone(e.Units)
	for _, host := range terms[:min(len(terms), mostSpare)] {
		var spare objective.Block
		for _, slot := range slices.Concat(host.Amplitudes, host.Shape) {
			own := len(units)
			g.probe.hosts, form.Fitted, spare.All = append(g.probe.hosts, slot), append(form.Fitted, own), append(spare.All, own)
			bounds.Lower, bounds.Upper, units = append(bounds.Lower, bounds.Lower[slot]), append(bounds.Upper, bounds.Upper[slot]), append(units, units[slot])
		}
		spare.Amplitudes, spare.Shape = spare.All[:len(host.Amplitudes)], spare.All[len(host.Amplitudes):]
		form.Linear, g.blocks = append(form.Linear, spare.Amplitudes...), append(g.blocks, spare)
		g.probe.amplitudes = append(g.probe.amplitudes, host.Amplitudes...)
	}
	form.Blocks = g.blocks
	wide, _ := region.New(bounds, len(units)) // they are copies of valid ones
	g.LevenbergMarquardt = local.NewLevenbergMarquardt(form, wide, e.squares.quickRows, local.NewJacobian(form, objective.Probe{Residuals: g.probe}, len(units)))
	g.Units, g.Stop = units, e.Stop
	g.point, g.held, g.worth = make([]float64, len(units)), make([]bool, len(units)), make([]float64, len(g.blocks))
	return g
}

// grow is the move.
func (e *Explorer) grow(x []float64, _ float64) bool {
	const (
		grownSteps, prunedSteps = 8, 2
		tolerance               = 1e-4
		doubt                   = 1 // in the logarithm of a term's worth. Without it the spare ones mostly go again.
	)
	s := e.squares
	if s.grower == nil {
		s.grower = e.newGrower()
	}
	g := s.grower
	copy(g.point, x)
	copy(g.probe.base, x)
	clear(g.held)
	lent := 1 + e.Random.IntN(len(g.blocks)-g.own)
	for k, spare := range g.blocks[g.own:] {
		if k < lent {
			e.drawSpare(spare, x)
		}
		g.takeOut(g.own+k, k >= lent)
	}
	for steps := grownSteps; lent > 0; steps, lent = prunedSteps, lent-1 {
		if !kernel.IsFinite(g.Descend(g.point, local.To(tolerance, steps)).F) {
			return false
		}
		g.Worth(g.worth, g.point)
		weakest, least := -1, math.Inf(1)
		for b, worth := range g.worth {
			if worth *= math.Exp(doubt * e.Random.NormFloat64()); !g.isOut(b) && (weakest < 0 || worth < least) {
				weakest, least = b, worth
			}
		}
		g.takeOut(weakest, true)
	}
	g.shrink(x)
	return true
}

// drawSpare gives a spare term the shape of a donor's, or else a gentle one, which can still turn any way.
func (e *Explorer) drawSpare(spare objective.Block, x []float64) {
	const borrowed, gentlest, steepest = 0.4, 0.4, 2
	g := e.squares.grower
	like := g.blocks[e.Random.IntN(g.own)]
	copy(e.next, x)
	if len(e.Donors) > 0 && e.Chance(borrowed) {
		copy(e.next, e.Donor(lendingRank))
	} else {
		size := e.LogUniform(gentlest, steepest)
		for _, slot := range like.Shape {
			e.next[slot] = e.Bounds.Clamp(slot, size*e.Form.Magnitudes[slot]*e.Random.NormFloat64())
		}
	}
	for i, slot := range slices.Concat(like.Amplitudes, like.Shape) {
		g.point[spare.All[i]] = e.next[slot]
	}
}

func (g *grower) isOut(b int) bool { return g.held[g.blocks[b].All[0]] }

func (g *grower) takeOut(b int, out bool) {
	for _, slot := range g.blocks[b].All {
		g.held[slot] = out
	}
	for _, slot := range g.blocks[b].Amplitudes {
		if out {
			g.point[slot] = 0
		}
	}
	g.Hold(g.held)
}

// shrink writes the terms that are left into the model's own places.
func (g *grower) shrink(x []float64) {
	copy(x, g.point)
	spare := g.own
	for b, block := range g.blocks[:g.own] {
		if !g.isOut(b) {
			continue
		}
		for g.isOut(spare) {
			spare++
		}
		for i, slot := range slices.Concat(block.Amplitudes, block.Shape) {
			x[slot] = g.point[g.blocks[spare].All[i]]
		}
		spare++
	}
}

// A grownProbe evaluates the model twice: as it stands, and with the spare terms in the places of some of its own.
type grownProbe struct {
	objective.Residuals
	form *objective.Form
	// hosts has the place of each spare parameter, and amplitudes those of them that multiply a term.
	hosts, amplitudes []int
	base              []float64
	rows              int
	columns, room     [][]float64
}

func (p *grownProbe) Select(rows objective.Rows) {
	p.Residuals.Select(rows)
	p.rows = rows.Count
}

func (p *grownProbe) Linearise(r []float64, columns [][]float64, x []float64, want objective.Want) {
	dim, rows := len(p.base), p.form.Statements*p.rows
	length := rows + p.form.Extras
	p.Residuals.Linearise(r[:length], columns[:dim], x[:dim], want)
	for _, column := range columns[:dim] {
		if column != nil {
			clear(column[length:][:p.form.Extras])
		}
	}
	for len(p.room) <= len(p.hosts) {
		p.room = append(p.room, make([]float64, length))
	}
	for i, slot := range p.hosts {
		p.base[slot], p.columns[slot] = x[dim+i], p.room[i]
	}
	second := p.room[len(p.hosts)]
	p.Residuals.Linearise(second, p.columns, p.base, want)
	copy(r[length:], second[rows:])
	for _, slot := range p.amplitudes {
		kernel.AddScaled(r[:rows], p.columns[slot], p.base[slot], r)
	}
	for i, column := range columns[dim:] {
		if column != nil {
			copy(column, p.room[i][:rows])
			clear(column[rows:length])
			copy(column[length:], p.room[i][rows:])
		}
	}
}
