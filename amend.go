package langevin

import (
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// WithPrior adds to an objective a term that counts once, however many it has: F becomes its mean plus prior/n.
// That is minus a log density, and is called as the function of [Func] is.
func WithPrior(o Objective, prior func(grad, x []float64) float64) Objective {
	return amended{o, func(d *objective.Description) {
		earlier := d.Prior
		d.Prior = prior
		if earlier != nil {
			d.Prior = func(grad, x []float64) float64 {
				own := slices.Clone(grad)
				value := earlier(grad, x) + prior(own, x)
				kernel.Add(grad, grad, own)
				return value
			}
		}
	}}
}

// WithInequality confines an objective to where g is at most 0, and it is evaluated nowhere else. g should be smooth and cheap.
// It is called as the function of [Func] is, but may leave grad alone, and differences then stand in.
func WithInequality(o Objective, g func(grad, x []float64) float64) Objective {
	return amended{o, func(d *objective.Description) { d.Inequalities = append(slices.Clip(d.Inequalities), g) }}
}

// WithEquality is [WithInequality] for where h is 0, to within 1e-12 of the size of its terms. The result cannot be sampled.
func WithEquality(o Objective, h func(grad, x []float64) float64) Objective {
	return amended{o, func(d *objective.Description) { d.Equalities = append(slices.Clip(d.Equalities), h) }}
}

// amended is an objective with more in its description.
type amended struct {
	Objective
	amend func(*objective.Description)
}

func (o amended) Bounds() (b Bounds) {
	if bounded, ok := o.Objective.(Bounded); ok {
		b = bounded.Bounds()
	}
	return b
}

func (o amended) Describe() (d objective.Description) {
	if described, ok := o.Objective.(objective.Described); ok {
		d = described.Describe()
	}
	if grouped, ok := o.Objective.(Grouped); ok {
		d.Groups = grouped.Groups()
	}
	o.amend(&d)
	return d
}

// original returns an objective as it was before any amendment.
func original(o Objective) Objective {
	if a, ok := o.(amended); ok {
		return original(a.Objective)
	}
	return o
}
