package anatomy

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/objective"
)

// findWaves lists the sines that have a frequency or a phase of their own.
func (b *body) findWaves() {
	places := map[graph.ID]int{}
	for slot, routes := range b.routes {
		r := routes[0]
		if r.wave == graph.None {
			continue
		}
		if _, ok := places[r.wave]; !ok {
			places[r.wave] = len(b.form.Waves)
			b.form.Waves = append(b.form.Waves, objective.Wave{Phase: -1})
		}
		place := places[r.wave]
		isOtherFrequency := func(other int) bool { return other != slot && b.routes[other][0].anchor == frequency }
		b.form.Warped = b.form.Warped || r.anchor == frequency && !b.g.HasProcedures() && slices.ContainsFunc(b.parameters(r.wave).list(), isOtherFrequency)
		wave := &b.form.Waves[place]
		if r.tone != nil && wave.Lookalikes == nil {
			wave.Lookalikes = func(x []float64) [][]float64 { return b.lookalikes(r, b.form.Waves[place], x) }
		}
		turn, isPhase := b.phaseTurn(slot)
		centre, isEpoch := b.epochCentre(r)
		switch {
		case isPhase:
			wave.Phase, wave.Centre, wave.Free = slot, centre, b.onlyIn(slot, r.wave)
			wave.Turn = func([]float64) float64 { return turn }
		case isEpoch && wave.Phase < 0 && b.onlyIn(slot, r.wave):
			slope := b.script(b.jacobian(r.wave, graph.Fast)[slot])
			wave.Phase, wave.Centre, wave.Free = slot, centre, true
			wave.Turn = func(x []float64) float64 { return new(reader).read(slope, x, 0) }
		case r.anchor == frequency && r.data.steps > 0 && r.degree == 1 && wave.Alias == nil:
			wave.Alias = func(x []float64, halves bool) bool { return b.lowestAlias(r, b.form.Waves[place], x, halves) }
		}
	}
}

// epochCentre reports whether a route's parameter is subtracted from the column in a wave's argument.
// If so, it returns the value that lies in the middle of the data.
func (b *body) epochCentre(r *route) (centre float64, isEpoch bool) {
	const rounding = 1e-6
	columns := slices.DeleteFunc(b.g.Reach(nil, r.wave), func(id graph.ID) bool { return b.g.At(id).Op != graph.Column })
	if r.anchor == frequency || r.group != nil || len(columns) != 1 {
		return 0, false
	}
	slope := b.jacobian(r.wave, graph.Fast)[r.slot]
	if b.g.At(slope).HasLanes() || b.parameters(slope).has(r.slot) {
		return 0, false
	}
	x, data := slices.Repeat([]float64{math.Sqrt2}, b.dim), b.feature(columns[0])
	at := func(id graph.ID, row int) float64 { return new(reader).read(b.script(id), x, row) }
	first, last, turn := at(r.wave, data.lowRow), at(r.wave, data.highRow), at(slope, 0)
	inData := (last - first) / (at(data.id, data.highRow) - at(data.id, data.lowRow))
	if math.Abs(turn) == 1 || !(math.Abs(turn+inData) < rounding*math.Abs(turn)) {
		return 0, false
	}
	return x[r.slot] - (first+last)/2/turn, true
}

// onlyIn reports whether F meets a parameter only through the sines and cosines of one argument, or of others that it turns alike.
func (b *body) onlyIn(slot int, argument graph.ID) bool {
	isWave := func(id graph.ID) bool {
		n := *b.g.At(id)
		if !n.Op.Is(graph.Periodic) || n.Args[0] == argument {
			return n.Op.Is(graph.Periodic)
		}
		return n.Free == 0 && b.parameters(n.Args[0]).has(slot) && b.jacobian(n.Args[0], graph.Fast)[slot] == b.jacobian(argument, graph.Fast)[slot]
	}
	return !slices.Contains(b.g.Reach(isWave, append([]graph.ID{b.rowTerm, b.penalty, b.prior}, b.Equations...)...), b.g.Param(slot))
}

func (b *body) lowestAlias(r *route, wave objective.Wave, x []float64, halves bool) bool {
	const rounding = 1e-9
	d := drawer{body: b, x: x}
	at := func(row int) float64 { return d.read(r.argument, x, row) }
	first, swept := at(r.data.lowRow), d.swept(r)
	turn := 2 * math.Pi * r.data.steps / either(halves, 2, 1)
	if !(math.Abs(swept) > turn/2*(1+rounding)) {
		return false
	}
	x[r.slot] = d.across(r, math.Remainder(swept, turn)/r.turn)
	if wave.Phase >= 0 {
		x[wave.Phase] += math.Remainder(first-at(r.data.lowRow), 2*math.Pi) / wave.Turn(x)
	}
	return true
}

func (b *body) lookalikes(r *route, wave objective.Wave, x []float64) (points [][]float64) {
	for _, echo := range r.tone.echoes() {
		for _, side := range [...]float64{-1, 1} {
			d := drawer{body: b, x: slices.Clone(x)}
			first := func() float64 { return d.read(r.argument, d.x, r.data.lowRow) }
			before := first()
			d.x[r.slot] = d.across(r, (d.swept(r)+side*2*math.Pi*echo.cycles)/r.turn)
			if wave.Phase >= 0 {
				d.x[wave.Phase] += math.Remainder(before-side*echo.angle-first(), 2*math.Pi) / wave.Turn(d.x)
			}
			points = append(points, d.x)
		}
	}
	return append(points, b.otherCycles(r, x)...)
}
