package engine

import (
	"errors"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// MostConstrained is the most parameters for which a descent can follow constraints, since its metric is dense.
const MostConstrained = 400

// An equality's error is measured against the size of its terms. A descent reduces it to Met, and F exists up to allowed.
const (
	Met     = 1e-13
	allowed = 1e-12
)

// IsConstrained reports whether the problem states inequalities or equalities.
func (p *Problem) IsConstrained() bool { return len(p.Inequalities)+len(p.Equalities) > 0 }

// HasEqualities reports whether F exists only on a surface.
func (p *Problem) HasEqualities() bool { return len(p.Equalities) > 0 }

// CheckHasVolume refuses a problem in which a random step can never land.
func (p *Problem) CheckHasVolume() error {
	if p.HasEqualities() {
		return errors.New("a chain cannot keep to an equation between parameters; solve it for one of them, and use that formula in its place")
	}
	return nil
}

// AllConstraints returns the equalities, the inequalities and the edges of the domain, in that order; or nil if there are none.
// An equality that is met to rounding has the value 0.
func (p *Problem) AllConstraints() objective.Constraints {
	if !p.IsConstrained() && p.NewConstraints == nil {
		return nil
	}
	all := &allConstraints{stated: p.newStated()}
	if p.NewConstraints != nil {
		all.domain = p.NewConstraints()
	}
	return all
}

// stated is the equalities and the inequalities, for one goroutine.
type stated struct {
	functions   []func(grad, x []float64) float64
	equalities  int
	bounds      *region.Region
	sizes       []float64 // of the parameters, or nil
	grad, point []float64
}

func (p *Problem) newStated() stated {
	s := stated{functions: slices.Concat(p.Equalities, p.Inequalities), equalities: len(p.Equalities), bounds: p.Bounds,
		grad: make([]float64, p.Dim), point: make([]float64, p.Dim)}
	if p.Plain != nil {
		s.sizes = p.Plain.Magnitudes
	}
	return s
}

func (s *stated) gradient(grad []float64, i int, x []float64) {
	clear(grad)
	s.functions[i](grad, x)
	if !slices.ContainsFunc(grad, func(slope float64) bool { return slope != 0 }) {
		takeDifferences(s.functions[i], s.bounds, grad, append(s.point[:0], x...))
	}
}

// value is that of one constraint, or 0 for an equality that is met within a tolerance.
func (s *stated) value(i int, x []float64, tolerance float64) float64 {
	const ofSize = 1e-3
	value := s.functions[i](nil, x)
	if i >= s.equalities || value == 0 {
		return value
	}
	s.gradient(s.grad, i, x)
	terms := 0.0
	for j, slope := range s.grad {
		terms += math.Abs(slope * x[j])
		if s.sizes != nil { // or a term whose solution is 0 could never be met
			terms += ofSize * math.Abs(slope*s.sizes[j])
		}
	}
	if math.Abs(value) <= tolerance*terms && !math.IsInf(terms, 0) {
		return 0
	}
	return value
}

type allConstraints struct {
	stated
	domain objective.Constraints // or nil
	values []float64
}

func (c *allConstraints) Values(rows Rows, x []float64) []float64 {
	if len(c.functions) == 0 {
		return c.domain.Values(rows, x)
	}
	c.values = c.values[:0]
	for i := range c.functions {
		c.values = append(c.values, c.value(i, x, Met))
	}
	if c.domain != nil {
		c.values = append(c.values, c.domain.Values(rows, x)...)
	}
	return c.values
}

func (c *allConstraints) Gradient(grad []float64, rows Rows, i int, x []float64) {
	if i < len(c.functions) {
		c.gradient(grad, i, x)
	} else {
		c.domain.Gradient(grad, rows, i-len(c.functions), x)
	}
}

// fenced is infinite where a stated constraint is broken.
type fenced struct {
	Evaluator
	stated
}

func (e *fenced) Eval(grad, x []float64) float64 {
	for i := range e.functions {
		if value := e.value(i, x, allowed); !(value == 0 || value < 0 && i >= e.equalities) {
			clear(grad)
			return math.Inf(1)
		}
	}
	return e.Evaluator.Eval(grad, x)
}
