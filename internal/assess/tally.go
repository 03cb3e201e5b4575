package assess

import (
	"cmp"
	"encoding/gob"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// A newtonTally is one pass of Newton's method over a sum of N terms, for several points at once.
type newtonTally struct {
	N      int
	Bounds objective.Bounds
	Units  []float64
	Size   float64
	// UsesForms says that the parts' structure is worth finding. Without a Jacobian, gradients are differenced over this Rise in F.
	UsesForms bool
	Rise      float64

	Sums    []*wholeSums
	Spent   local.Tally
	workers int
}

func init() { gob.Register(new(newtonTally)) }

// wholeSums are F at a point, its gradient, and the upper half of its Hessian along some axes, of which there may be none.
type wholeSums struct {
	X    []float64
	Axes [][]float64

	F       float64
	Grad    []float64
	Hessian []float64
	// Flat is the least curvature along the axes that rounding cannot explain.
	Flat float64
	// Undefined names a term that is not finite, if there is one.
	Undefined string
}

func (t *newtonTally) Add(o objective.Objective, rows engine.Rows) {
	problem, err := engine.Resolve(o, &t.Bounds)
	engine.Must(err)
	if t.UsesForms {
		engine.Must(problem.Analyse())
	}
	l := landscape.New(problem, t.Units, t.Size)
	p := &polisher{Landscape: l, Control: Control{Workers: max(t.workers, 1), Stop: func() bool { return false }}, form: l.Plain, rows: rows}
	p.slope = l.NewLBFGS(l.Plain, rows, t.Units, p.Workers)
	for _, s := range t.Sums {
		t.addTo(s, p)
	}
	t.Spent.Add(p.slope.Spent())
}

func (t *newtonTally) addTo(s *wholeSums, p *polisher) {
	const flatOfSquares, flatOfDifferences = 1e-14, 1e-9
	share, grad := float64(p.rows.Count)/float64(t.N), make([]float64, p.Dim)
	f := p.slope.Eval(grad, s.X)
	if !kernel.IsFinite(f+kernel.Sum(grad)) && s.Undefined == "" {
		s.Undefined = p.TermName(max(p.slope.Sum.FirstUndefined(s.X), p.rows.First))
	}
	s.F += share * f
	kernel.AddScaled(s.Grad, grad, share, s.Grad)
	if s.Undefined != "" || len(s.Axes) == 0 {
		return
	}
	var bend func(i, j int) float64
	if p.form.Exact || p.form.Squares {
		columns := p.triangle(s.X, s.Axes)
		bend = func(i, j int) float64 { return 2 * kernel.Dot(columns[i], columns[j]) / float64(p.rows.Count) }
		s.Flat = max(s.Flat, flatOfSquares)
	} else {
		changes := t.differences(p, s)
		bend = func(i, j int) float64 {
			return (kernel.Dot(changes[i], s.Axes[j]) + kernel.Dot(changes[j], s.Axes[i])) / 2
		}
		s.Flat = flatOfDifferences
	}
	for i := range s.Axes {
		for j := range i + 1 {
			s.Hessian[j*len(s.Axes)+i] += share * bend(i, j)
		}
	}
}

// differences returns the change in a part's gradient along each axis.
func (t *newtonTally) differences(p *polisher, s *wholeSums) (changes [][]float64) {
	gradient := func(grad, x []float64) bool {
		return p.Bounds.Outside(x) < 0 && kernel.IsFinite(p.slope.Eval(grad, x)+kernel.Sum(grad))
	}
	d := newDifferencer(gradient, s.X, t.Units)
	for _, axis := range s.Axes {
		d.difference(axis, math.Sqrt(2*t.Rise))
		changes = append(changes, slices.Clone(d.change))
	}
	return changes
}

func (t *newtonTally) Join(next objective.Tally) {
	other := next.(*newtonTally)
	t.Spent.Add(other.Spent)
	for i, s := range t.Sums {
		more := other.Sums[i]
		s.F, s.Flat, s.Undefined = s.F+more.F, max(s.Flat, more.Flat), cmp.Or(s.Undefined, more.Undefined)
		kernel.Add(s.Grad, s.Grad, more.Grad)
		kernel.Add(s.Hessian, s.Hessian, more.Hessian)
	}
}

// curvature returns nil if the sums are not finite.
func (s *wholeSums) curvature() *Curvature {
	k := len(s.Axes)
	if s.Undefined != "" || !kernel.IsFinite(kernel.Sum(s.Hessian)) {
		return nil
	}
	if k == 0 {
		return &Curvature{}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(mat.NewSymDense(k, s.Hessian), true) {
		return nil
	}
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	flat := max(s.Flat, -3*values[0])
	for i, v := range values {
		if v < min(flat, 1e-3) {
			values[i] = 0
		}
	}
	return assemble(values, &vectors, s.Axes, slices.Repeat([]float64{1}, k))
}
