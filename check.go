package langevin

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
)

// GradientError says where an objective's gradient disagrees with its values.
type GradientError struct {
	Parameter int
	Term      int     // one in which they disagree, or -1 if only the mean does
	Got, Want float64 // from the objective, and from differences
	where     string
}

func (e *GradientError) Error() string {
	hint := ""
	switch ratio := e.Got / e.Want; {
	case e.Got == 0:
		hint = " (is it ever set?)"
	case math.Abs(ratio+1) < 1e-4:
		hint = " (the sign is wrong)"
	case isFinite(ratio):
		hint = fmt.Sprintf(" (%.4g times too much)", ratio)
	}
	return fmt.Sprintf("the derivative %s is %.8g, but differences give %.8g%s", e.where, e.Got, e.Want, hint)
}

// CheckGradient compares the objective's gradient at x with central differences of
// its values. If they disagree it returns a *[GradientError] that names the parameter and the term.
func CheckGradient(objective Objective, x []float64) (err error) {
	defer guard(&err)
	if _, err := regionOf(objective, nil); err != nil {
		return err
	}
	n, dim := objective.Size()
	if len(x) != dim {
		return fmt.Errorf("x has %d values for %d parameters", len(x), dim)
	}
	c := checker{evaluator: evaluators(objective)(), x: slices.Clone(x), grad: make([]float64, dim)}
	all := engine.Rows{Count: n}
	if value := c.choose(all); !isFinite(value) {
		return fmt.Errorf("F is %g at x, so its gradient cannot be checked there", value)
	}
	for i := range dim {
		wrong := c.compare(i)
		if wrong == nil {
			continue
		}
		wrong.where = "in " + parameterName(objective, i)
		if narrowed := c.narrow(all, i); narrowed != nil && n > 1 {
			narrowed.where = "of " + termName(objective, narrowed.Term) + " " + wrong.where
			wrong = narrowed
		}
		return wrong
	}
	return nil
}

type checker struct {
	evaluator engine.Evaluator
	x, grad   []float64
}

func (c *checker) eval(grad []float64) float64 { return c.evaluator.Eval(grad, c.x) }

func (c *checker) choose(rows engine.Rows) float64 {
	c.evaluator.Select(rows)
	return c.eval(c.grad)
}

// compare tries steps of many sizes, since the right one depends on units that it cannot know.
func (c *checker) compare(i int) *GradientError {
	centre := c.x[i]
	defer func() { c.x[i] = centre }()
	wrong := &GradientError{Parameter: i, Term: -1, Got: c.grad[i], Want: math.NaN()}
	last, least := math.NaN(), math.Inf(1)
	for step := 0.01 * max(math.Abs(centre), 1); step > 1e-13*cmp.Or(math.Abs(centre), 1e-6); step /= 4 {
		c.x[i] = centre + step
		above, high := c.eval(nil), c.x[i]
		c.x[i] = centre - step
		below := c.eval(nil)
		slope := (above - below) / (high - c.x[i])
		rounding := 1e-15 * (math.Abs(above) + math.Abs(below)) / step
		if doubt := math.Abs(slope-last) + rounding; doubt < least {
			wrong.Want, least = slope, doubt
		}
		if last = slope; math.Abs(wrong.Got-wrong.Want) <= 1e-6*math.Abs(wrong.Want) || rounding > least {
			break
		}
	}
	if math.Abs(wrong.Got-wrong.Want) <= 1e-6*math.Abs(wrong.Want)+10*least {
		return nil
	}
	return wrong
}

// narrow bisects rows for one term whose derivative i is wrong.
func (c *checker) narrow(rows engine.Rows, i int) *GradientError {
	c.choose(rows)
	wrong := c.compare(i)
	if wrong == nil || rows.Count == 1 {
		if wrong != nil {
			wrong.Term = rows.First
		}
		return wrong
	}
	half := rows.Count / 2
	if wrong := c.narrow(rows.Part(0, half), i); wrong != nil {
		return wrong
	}
	return c.narrow(rows.Part(half, rows.Count-half), i)
}
