package model

import (
	"github.com/langevin/langevin/internal/lower"
	"github.com/langevin/langevin/table"
)

// Anatomy is what package fit needs to save a problem's columns and to predict from it. It is not for other callers.
func (p *Problem) Anatomy() (*lower.Binding, table.Selection) { return p.binding, p.needs }

// BindSparse is Bind for a LIBSVM table whose last features may be absent, so that names goes on past its own.
func (m *Model) BindSparse(t *table.Table, names []string) (*Problem, error) {
	p := &Problem{model: m, table: t, header: lower.NewHeader(names)}
	var err error
	if p.needs, err = m.needs(p.header); err != nil {
		return nil, err
	}
	return p, p.bind()
}
