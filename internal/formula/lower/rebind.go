package lower

import (
	"context"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/formula/vm"
)

// Template is a lowered model without rows, for any that have the same columns. It is safe for concurrent use.
type Template struct{ binding Binding }

// Template returns nil if the rows decided more than the data: labels choose the members of
// families, and a uniform distribution's data bound its limits. Call it before the binding is used.
func (b *Binding) Template() *Template {
	if !b.SuitsAnyRows() || b.layout.JoinsRows() {
		return nil
	}
	return &Template{b.detached()}
}

// HasCheckedWeights reports whether its own rows had weights of 0, which the model must allow.
func (template *Template) HasCheckedWeights() bool { return template.binding.layout.Weighing != nil }

// SuitsAnyRows reports whether other rows would give the same graph, parameters and bounds.
func (b *Binding) SuitsAnyRows() bool {
	return len(b.layout.labels) == 0 && b.layout.rates == nil && !b.boundsByRows && !b.classesByRows && b.layout.Order == nil
}

// IsBoundedByRows reports whether the values in the rows went into the bounds.
func (b *Binding) IsBoundedByRows() bool { return b.boundsByRows }

// CountsClasses reports whether they set the number of classes.
func (b *Binding) CountsClasses() bool { return b.classesByRows }

// detached returns a copy with a graph of its own, and with room for data but none in it.
func (b Binding) detached() Binding {
	y, looped := *b.layout, *b.Looped
	y.store = y.store.clone()
	y.table, y.Weights = nil, nil
	clear(y.Data.Columns)
	y.Data.Matrices = make([]vm.Matrix, len(y.Data.Matrices))
	looped.Module = &vm.Module{Graph: looped.Module.Graph.Clone(), Data: y.Data, Dim: y.dim}
	looped.Residuals, looped.Centres = slices.Clone(looped.Residuals), slices.Clone(looped.Centres)
	b.layout, b.Looped = &y, &looped
	return b
}

// Bind is Source.Bind without the lowering.
func (template *Template) Bind(t Table, weights []float64) (_ *Binding, err error) {
	defer syntax.Recover(template.binding.layout.text, &err)
	b := template.binding.detached()
	y, m := b.layout, b.Looped
	at := y.terms[0].Where()
	y.table, y.Weights, y.Data.Len = t, weights, t.Len()
	for place, i := range y.numbers {
		y.Data.Columns[i] = y.read(place, at)
	}
	if i, ok := y.codes["weights"]; ok {
		y.Data.Columns[i] = weights
	}
	for span, i := range y.matrices {
		y.Data.Matrices[i] = y.readMatrix(span[0], span[1], at)
	}
	for _, d := range b.demands {
		y.enforce(d, m.Module)
	}
	m.F = m.Assemble(m.RowTerm, m.Penalty, m.Prior) // the prior is shared out over the rows
	return &b, nil
}

// IsSlow reports whether one evaluation can take far longer than a pass over the rows.
func (b *Binding) IsSlow() (isSlow bool) {
	b.Looped.Module.Inspect(func(g *graph.Graph) { isSlow = g.HasProcedures() || len(g.Nests) > 0 })
	return isSlow
}

// Until returns a copy whose evaluations are abandoned when ctx ends.
func (b Binding) Until(ctx context.Context) *Binding {
	y, looped := *b.layout, *b.Looped
	y.store = y.store.clone()
	y.Until, y.Data.Until = ctx, ctx
	b.Looped.Module.Inspect(func(g *graph.Graph) { looped.Module = &vm.Module{Graph: g.Clone(), Data: y.Data, Dim: y.dim} })
	b.layout, b.Looped = &y, &looped
	return &b
}
