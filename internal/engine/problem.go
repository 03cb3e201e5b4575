package engine

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Problem is an objective with all that it offers, checked, and with a default for what it does not.
type Problem struct {
	N, Dim int
	Bounds *region.Region
	objective.Description
	// Plain and Whitened are set by Analyse. Both are nil if the objective has no structure.
	Plain, Whitened *objective.Form

	source objective.Objective
	// inherited says that the description is of an objective that the source embeds.
	inherited bool
}

// Resolve looks at an objective's optional interfaces, once. Bounds, unless nil, replace its own.
func Resolve(o objective.Objective, bounds *objective.Bounds) (p Problem, err error) {
	if o == nil {
		return p, errors.New("the objective is nil")
	}
	p.source = o
	p.N, p.Dim = o.Size()
	if p.N < 1 || p.N > math.MaxInt32 || p.Dim < 1 {
		return p, fmt.Errorf("the objective has %d terms and %d parameters; it needs at least one of each, and under 2³¹ terms", p.N, p.Dim)
	}
	if bounds == nil {
		bounds = new(objective.Bounds)
		if bounded, ok := o.(objective.Bounded); ok {
			*bounds = bounded.Bounds()
		}
	}
	if p.Bounds, err = region.New(*bounds, p.Dim); err != nil {
		return p, err
	}
	if described, ok := o.(objective.Described); ok {
		p.adopt(described.Describe())
	}
	if grouped, ok := o.(objective.Grouped); ok {
		p.Groups = grouped.Groups()
	}
	p.Groups = slices.DeleteFunc(slices.Clone(p.Groups), func(group []int) bool { return len(group) == 0 })
	if p.Cost == nil {
		p.Cost = GuessCost(p.Dim, p.NoGradient)
	}
	switch {
	case !AllBelow(slices.Concat(p.Groups...), p.Dim):
		return p, errors.New("a group names a parameter that does not exist")
	case !AllBelow(p.Scales, p.Dim):
		return p, errors.New("a scale names a parameter that does not exist")
	case p.Parameters != nil && len(p.Parameters) != p.Dim:
		return p, fmt.Errorf("the objective has %d names for %d parameters", len(p.Parameters), p.Dim)
	case p.Whole != nil && (p.inherited || p.Prior != nil):
		return p, NeedsAllRows("an objective that changes another")
	case p.Whole != nil && p.IsConstrained():
		return p, NeedsAllRows("an equation between parameters")
	case p.IsConstrained() && p.Dim > MostConstrained:
		return p, fmt.Errorf("constraints allow %d parameters, but there are %d", MostConstrained, p.Dim)
	}
	return p, nil
}

// IsInherited reports whether an objective has its description from another that it embeds.
func IsInherited(d objective.Description, o objective.Objective) bool {
	return d.Of != nil && reflect.TypeOf(d.Of) != reflect.TypeOf(o)
}

// adopt takes as much of a description as can be trusted.
func (p *Problem) adopt(d objective.Description) {
	p.inherited = IsInherited(d, p.source)
	if p.inherited {
		d.Kind, d.Abridged = objective.General, nil
		if n, dim := d.Of.Size(); n != p.N || dim != p.Dim {
			d = objective.Description{}
		}
	}
	p.Description = d
}

// GuessCost stands in for timing Go code, which would make results depend on the clock.
func GuessCost(dim int, differences bool) func(terms int) float64 {
	const perCall, perTerm, perParameter = 50, 10, 20
	cost := perTerm + perParameter*float64(dim)
	if differences {
		cost *= float64(dim)
	}
	return func(terms int) float64 { return perCall + float64(terms)*cost }
}

// Analyse asks for the objective's forms, which can be costly.
func (p *Problem) Analyse() error {
	if p.Forms == nil {
		return nil
	}
	p.Plain, p.Whitened = p.Forms(p.Bounds.Bounds)
	if p.Plain == nil {
		p.Whitened = nil
		return nil
	}
	same := p.Whitened == nil || p.Whitened == p.Plain
	if p.inherited || p.Prior != nil || p.IsConstrained() {
		p.Plain = p.asGuide(p.Plain)
		p.Whitened = p.asGuide(p.Whitened)
	}
	if same {
		p.Whitened = p.Plain
	}
	for _, form := range [...]*objective.Form{p.Plain, p.Whitened} {
		if err := checkForm(form, p.Dim); err != nil {
			return err
		}
		if err := checkSparsity(form, p.N, p.Dim); err != nil {
			return err
		}
	}
	return nil
}

// asGuide returns a copy of a form that claims nothing about the minimum of F.
func (p *Problem) asGuide(form *objective.Form) *objective.Form {
	if form == nil {
		return nil
	}
	guide := *form
	guide.Lopsided, guide.Scoring, guide.NewAbreast, guide.Complete = true, nil, nil, nil
	isOwn := !p.inherited && p.Prior == nil
	guide.Squares = isOwn && (form.Exact || form.Squares)
	guide.Exact, guide.Close, guide.NewEvaluator, guide.Waves = false, false, nil, slices.Clone(form.Waves)
	for i := range guide.Waves {
		guide.Waves[i].Free = isOwn && guide.Waves[i].Free
	}
	return &guide
}

func checkForm(form *objective.Form, dim int) error {
	named := slices.Concat(form.Fitted, form.Linear)
	for _, block := range form.Blocks {
		if len(block.Shape) == 0 {
			return errors.New("a block of the objective's form has no shape")
		}
		named = append(named, slices.Concat(block.Amplitudes, block.Shape, block.All)...)
	}
	switch {
	case !AllBelow(named, dim):
		return errors.New("the objective's form names a parameter that does not exist")
	case form.Magnitudes != nil && len(form.Magnitudes) != dim:
		return fmt.Errorf("the objective's form has %d magnitudes for %d parameters", len(form.Magnitudes), dim)
	case form.NewProbe == nil && (form.Statements > 0 || form.Guided):
		return errors.New("the objective's form has residuals or a guide, but no NewProbe")
	case form.Exact && form.Statements < 1:
		return errors.New("the objective's form is exact, but has no residuals")
	}
	return nil
}

// ParameterName returns what a message calls coordinate i.
func (p *Problem) ParameterName(i int) string {
	if p.Parameters == nil {
		return fmt.Sprintf("x[%d]", i)
	}
	return p.Parameters[i]
}

// TermName returns what a message calls term i.
func (p *Problem) TermName(i int) string {
	if p.Term == nil {
		return fmt.Sprintf("term %d", i)
	}
	return p.Term(i)
}

// IsLogarithmic reports whether a parameter is a positive rate or the like, which may lie in any decade, and so is drawn and moved by factors.
func IsLogarithmic(form *objective.Form, bounds *region.Region, slot int) bool {
	return form.Logarithmic && bounds.Lower[slot] > 0
}
