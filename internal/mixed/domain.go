package mixed

import (
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Domain is where the parameters of a standardised model may lie. None of it may speak of the effects.
type Domain struct {
	Bounds objective.Bounds
	// NewConstraints may be nil. So many Rows, from the first, have all of them.
	NewConstraints func() objective.Constraints
	Rows           int
	Equalities     []func(grad, x []float64) float64
}

// A fixedDomain is the same, over the fixed parameters.
type fixedDomain struct {
	newConstraints func() objective.Constraints
	equalities     []func(grad, x []float64) float64
}

// confine takes up a domain. A correlation stops just short of ±1, where its slope is 0 times ∞.
func (m *Model) confine(d Domain) (err error) {
	const nearlyOne = 1 - 1e-10
	whole, err := region.New(d.Bounds, m.dim)
	if err != nil {
		return err
	}
	own := objective.Bounds{Lower: pick(whole.Lower, m.Fixed), Upper: pick(whole.Upper, m.Fixed)}
	for _, i := range pick(m.placeOf, m.Correlations) {
		own.Lower[i], own.Upper[i] = max(own.Lower[i], -nearlyOne), min(own.Upper[i], nearlyOne)
	}
	for _, i := range pick(m.placeOf, m.Spreads) {
		if i >= 0 && own.Upper[i] > 0 {
			own.Lower[i] = max(own.Lower[i], 0)
		}
	}
	for _, pair := range whole.Ordered {
		own.Ordered = append(own.Ordered, [2]int(pick(m.placeOf, pair[:])))
	}
	for _, simplex := range whole.Simplexes {
		own.Simplexes = append(own.Simplexes, pick(m.placeOf, simplex))
	}
	for _, equality := range d.Equalities {
		m.domain.equalities = append(m.domain.equalities, m.ofFixed(equality))
	}
	if d.NewConstraints != nil {
		m.domain.newConstraints = func() objective.Constraints { return constraints{m, d.NewConstraints(), objective.Rows{Count: d.Rows}} }
	}
	m.bounds, err = region.New(own, len(m.Fixed))
	return err
}

// centred returns all the parameters, with the effects at 0.
func (m *Model) centred(fixed []float64) []float64 {
	x := make([]float64, m.dim)
	place(x, m.Fixed, fixed)
	return x
}

// ofFixed turns a function of all the parameters into one of the fixed ones.
func (m *Model) ofFixed(f func(grad, x []float64) float64) func(grad, fixed []float64) float64 {
	return func(grad, fixed []float64) float64 {
		if grad == nil {
			return f(nil, m.centred(fixed))
		}
		whole := make([]float64, m.dim)
		value := f(whole, m.centred(fixed))
		copy(grad, pick(whole, m.Fixed))
		return value
	}
}

// constraints hold for any choice of terms.
type constraints struct {
	model *Model
	all   objective.Constraints
	rows  objective.Rows
}

func (c constraints) Values(_ objective.Rows, fixed []float64) []float64 {
	return c.all.Values(c.rows, c.model.centred(fixed))
}

func (c constraints) Gradient(grad []float64, _ objective.Rows, i int, fixed []float64) {
	c.model.ofFixed(func(grad, x []float64) float64 { c.all.Gradient(grad, c.rows, i, x); return 0 })(grad, fixed)
}
