package anatomy

import (
	"math/rand/v2"
	"slices"
)

// A groupGuide draws the parameters of a grouped model, a group at a time, by the routes of their sources.
type groupGuide struct {
	*probe
	model  *Grouped
	group  feature   // has the rows of the group in hand
	point  []float64 // by source
	wanted []int     // sources
}

func (m *Grouped) newGuide(p *probe) *groupGuide {
	g := &groupGuide{probe: p, model: m, point: make([]float64, len(m.sources))}
	// The routes of indexed sources must lead to this guide's group, so it has copies.
	own := *p.body
	own.routes = slices.Clone(own.routes)
	for _, source := range m.pooled.unframed.list() {
		own.routes[source] = nil
		for _, shared := range p.routes[source] {
			r := *shared
			r.group = &g.group
			own.routes[source] = append(own.routes[source], &r)
		}
	}
	p.body = &own
	return g
}

func (g *groupGuide) Draw(x []float64, params []int, focus int, random *rand.Rand) {
	g.batch.Work += drawCost * float64(len(params))
	for len(params) > 0 {
		group, count := g.model.groupOf(params[0]), 1
		for count < len(params) && g.model.groupOf(params[count]) == group {
			count++
		}
		row := group
		if group < 0 {
			row = g.batch.Row(focus)
		}
		g.drawAt(x, params[:count], row, random)
		params = params[count:]
	}
}

// drawAt draws some parameters that a row has.
func (g *groupGuide) drawAt(x []float64, params []int, row int, random *rand.Rand) {
	m := g.model
	for i := range m.sources {
		g.point[i] = g.form.Magnitudes[i] // for a member that is no parameter
		if slot := m.sources[i].Slot(g.Module.Data.Indices, row); slot >= 0 {
			g.point[i] = x[slot]
		}
	}
	g.group.rows, g.wanted = m.rowsOf[params[0]], g.wanted[:0]
	for _, slot := range params {
		g.wanted = append(g.wanted, m.sourceOf[slot])
	}
	g.draw(g.point, g.wanted, row, random)
	for _, slot := range params {
		x[slot] = m.bounds.Fold(slot, g.point[m.sourceOf[slot]])
	}
}
