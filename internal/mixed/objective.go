package mixed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/objective"
)

// Settings steer a fit. Points and directions are over the fixed parameters.
type Settings struct {
	Seed    uint64
	Workers int
	Stop    func() bool
	Population
	// Restricted integrates the fixed effects out too.
	Restricted bool
}

// Population is what is known of the model with its effects at their centres. Its points have NaN for the parameters that it lacks.
type Population struct {
	// Minima has at least one. Guesses are other points that may be worth a descent.
	Minima, Guesses [][]float64
	// Axes are those of its curvature at the first, and Determined lists the parameters whose errors they give.
	Axes       [][]float64
	Determined []int
	// Centred lists the parameters of its means.
	Centred []int
	// Tidy, unless nil, returns the copy of a point that a person would write.
	Tidy func(x []float64) []float64
}

// Objective is the negative log marginal likelihood, as a function of the fixed parameters. Its terms are the sets of rows
// that share no effects. The first is Laplace's approximation on a sample of the groups, and refining leads to the truth on all.
type Objective struct {
	*job
	components []linalg.Component
	count      int // of rows
	choice
	// One that is refined has these. Its evaluators share the marginal, unless they are to serve several goroutines.
	whole       *sharedMarginal
	isParallel  bool
	restriction *restriction
	axes        [][]float64 // along which the sum has about unit curvature
	chosenAt    float64     // the sum at which its rules were last chosen
}

// A job is what the objectives of one fit share.
type job struct {
	*Model
	Settings
	all []linalg.Component
	// spreads lists the places of the parameters of variance, and means those of the rest.
	spreads, means []int
	starts         []func() start
	frame          *frame
	first, last    *Objective
}

type sharedMarginal struct {
	sync.Mutex
	*marginal
}

// Objective returns the first.
func (m *Model) Objective(settings Settings) (*Objective, error) {
	j := &job{Model: m, Settings: settings}
	rows := make([]int, m.rows)
	for row := range rows {
		rows[row] = row
	}
	j.all = m.componentsOf(rows)
	if err := checkSize(j.all); err != nil {
		return nil, err
	}
	if err := j.checkRestriction(); err != nil {
		return nil, err
	}
	j.first = &Objective{job: j, components: j.all, count: m.rows}
	if rows := m.thin(rand.New(rand.NewPCG(j.Seed, math.MaxUint64))); len(rows) < m.rows && len(rows) > 0 {
		j.first.components, j.first.count = m.componentsOf(rows), len(rows)
	}
	for i, slot := range m.Fixed {
		if math.IsNaN(j.Minima[0][i]) && (m.bounds.Limits(i) || j.Axes != nil) || slices.Contains(m.Spreads, slot) {
			j.spreads = append(j.spreads, i)
		} else {
			j.means = append(j.means, i)
		}
	}
	j.prepareStarts()
	return j.first, nil
}

func (m *Model) componentsOf(rows []int) []linalg.Component {
	components := linalg.Components(m.members[:m.effects], rows, m.dim)
	for _, c := range components {
		c.Until = m.until
	}
	return components
}

func checkSize(components []linalg.Component) error {
	const copies = 5
	cells := 0
	for _, c := range components {
		cells += c.Cells
		if c.Products > mostCrossed*mostCrossed*mostCrossed/6 {
			return fmt.Errorf("the groupings cross so much that their factor is like that of %.0f effects which all meet; the limit is %d", math.Cbrt(6*c.Products), mostCrossed)
		}
	}
	return memory.Require(8 * copies * int64(cells))
}

// isCoupled reports whether its terms cannot be had apart. It then has two, each of which is half of the whole.
func (o *Objective) isCoupled() bool {
	return len(o.components) == 1 || o.restriction != nil || o.joinsRows
}

// Size is that of [objective.Objective].
func (o *Objective) Size() (n, dim int) {
	if o.isCoupled() {
		return 2, len(o.Fixed)
	}
	return len(o.components), len(o.Fixed)
}

func (o *Objective) terms() float64 {
	n, _ := o.Size()
	return float64(n)
}

// Rows counts those that it has.
func (o *Objective) Rows() int { return o.count }

// Bounds is that of [objective.Bounded].
func (o *Objective) Bounds() objective.Bounds { return o.bounds.Bounds }

// Describe is that of [objective.Described].
func (o *Objective) Describe() objective.Description {
	d := objective.Description{Of: o, Parameters: o.names, Kind: objective.Likelihood, Coupled: o.isCoupled(), Cost: o.cost(), Forms: o.forms}
	d.NewConstraints, d.Equalities = o.domain.newConstraints, o.domain.equalities
	return d
}

// cost estimates the nanoseconds of a gradient.
func (o *Objective) cost() func(terms int) float64 {
	const passes, passesAtNode, perEffect, perProduct = 10, 1.5, 300, 0.12
	work := passes * o.programs[0][termsAndDerivatives]().Cost(o.count)
	if o.coarse != nil {
		work *= 1 + passesAtNode/passes*float64(o.coarse.count)
	}
	for _, c := range o.components {
		work += perEffect*float64(c.Size) + perProduct*c.Products
	}
	return func(terms int) float64 { return work * float64(terms) / o.terms() }
}

func (o *Objective) forms(objective.Bounds) (plain, whitened *objective.Form) {
	const rippled, roughly, nearly, exactly = 1e-3, 1e-4, 1e-7, 1e-10 // gains in the sum
	nested := objective.Nested{Starts: len(o.Minima), Guesses: len(o.Guesses), Start: o.drawStart, Accuracy: roughly, Axes: scaled(o.axes, math.Sqrt(o.terms())), Tidy: o.tidy, Refine: o.refine}
	if o != o.first {
		nested.Accuracy = nearly
		if o.isQuadratic {
			nested.Accuracy = exactly
		} else if o.coarse.isForKinks() {
			nested.Accuracy = rippled
		}
	}
	nested.Accuracy /= o.terms()
	size := float64(o.count) / o.terms()
	plain = &objective.Form{Nested: new(nested), Size: size, Magnitudes: o.frame.plainUnits}
	whitened = &objective.Form{Nested: &nested, Size: size, Magnitudes: o.frame.units, Coordinates: o.frame}
	nested.Axes = scaled(nested.Axes, 1)
	for _, axis := range nested.Axes {
		o.frame.solve(axis)
	}
	nested.Start = func(z []float64, start int, random *rand.Rand) {
		o.drawStart(z, start, random)
		o.frame.FromPlain(z)
	}
	return plain, whitened
}

// tidy takes the population's copy of x, if the effects do not tell the two apart.
func (o *Objective) tidy(x []float64) bool {
	const same = 1e-3
	if o.Tidy == nil {
		return false
	}
	other := o.Tidy(x)
	if slices.EqualFunc(other, x, func(a, b float64) bool { return math.Abs(a-b) <= same*math.Abs(a) }) || o.bounds.Outside(other) >= 0 {
		return false
	}
	value := func(x []float64) float64 {
		l := o.newRough(o.components, o.Workers)
		l.reseat(x, o.Seed)
		return l.eval(nil, x)
	}
	if !(value(other) <= value(x)+same) {
		return false
	}
	copy(x, other)
	return true
}

// refine returns the objective on all the rows, with a rule that suits them at x; or nil if o is that.
func (o *Objective) refine(x []float64) objective.Objective {
	next := *o
	if o == o.first {
		next.components, next.count, next.axes = o.all, o.rows, o.axesAt(x)
		next.whole = &sharedMarginal{marginal: o.newMarginal(o.all, o.Workers)}
		next.whole.reseat(x, o.Seed)
		next.restriction = o.newRestriction()
	}
	if o == o.first { // only the coarse rule matters, since the maximum is still to move
		next.choice = next.whole.chooseRules(x, checkWork, o.Stop)
	} else {
		next.choose(x)
	}
	if o != o.first && next.coarse == o.coarse {
		o.choice, o.chosenAt = next.choice, next.chosenAt
		return nil
	}
	next.whole.use(next.coarse)
	next.chosenAt = math.NaN()
	o.last = &next
	return o.last
}

func (o *Objective) choose(x []float64) {
	o.choice = o.whole.chooseRules(x, mostWork, o.Stop)
	o.whole.use(o.coarse)
	o.chosenAt = o.sum(o.whole.marginal, nil, x)
}

// axesAt returns directions along which the sum on all the rows has about unit curvature, as the first objective's rows show them; or nil.
func (j *job) axesAt(x []float64) [][]float64 {
	l := j.newRough(j.first.components, j.Workers)
	directions := scaled(j.frame.directions(j.bounds), 1/math.Sqrt(float64(l.count)))
	curvature := j.curvature(l, x, directions)
	if curvature == nil {
		return nil
	}
	for k, axis := range curvature.Axes {
		if value := curvature.Values[k]; value > 0 {
			kernel.Affine(axis, axis, math.Sqrt(l.share()/value), 0)
		}
	}
	return curvature.Axes
}

func scaled(axes [][]float64, factor float64) (copies [][]float64) {
	for _, axis := range axes {
		copies = append(copies, make([]float64, len(axis)))
		kernel.Affine(copies[len(copies)-1], axis, factor, 0)
	}
	return copies
}

// NewEvaluator is that of [objective.Objective].
func (o *Objective) NewEvaluator() objective.Evaluator {
	n, _ := o.Size()
	return &evaluator{Objective: o, rows: objective.Rows{Count: n}}
}

type evaluator struct {
	*Objective
	rows objective.Rows
	// These are made when first needed: of all the terms, and of some that are selected.
	own, some *sharedMarginal
}

func (e *evaluator) Select(rows objective.Rows) { e.rows, e.some = rows, nil }

// selected returns the marginal of the selected terms, locked, and how many it has.
func (e *evaluator) selected() (l *sharedMarginal, terms float64) {
	isAll := e.isCoupled() || e.rows.List == nil && e.rows.Count == len(e.components)
	switch {
	case isAll && e.whole != nil && !e.isParallel:
		l, terms = e.whole, e.terms()
	case isAll:
		if e.own == nil {
			e.own = e.marginalOf(e.components)
		}
		l, terms = e.own, e.terms()
	default:
		if e.some == nil {
			components := make([]linalg.Component, e.rows.Len())
			for i := range components {
				components[i] = e.components[e.rows.At(i)]
			}
			e.some = e.marginalOf(components)
		}
		l, terms = e.some, float64(e.rows.Len())
	}
	l.Lock()
	return l, terms
}

// marginalOf returns one that sets out from the best modes that are known.
func (o *Objective) marginalOf(components []linalg.Component) *sharedMarginal {
	if o == o.first {
		return &sharedMarginal{marginal: o.newRough(components, 1)}
	}
	l := o.newMarginal(components, 1)
	l.use(o.coarse)
	o.whole.Lock()
	defer o.whole.Unlock()
	l.adoptModes(o.whole.marginal)
	return &sharedMarginal{marginal: l}
}

func (e *evaluator) Eval(grad, x []float64) (float64, error) {
	l, terms := e.selected()
	defer l.Unlock()
	value := e.sum(l.marginal, grad, x)
	kernel.Affine(grad, grad, 1/terms, 0)
	return value / terms, nil
}

// sum is that of the terms, and overwrites grad unless it is nil.
func (o *Objective) sum(l *marginal, grad, x []float64) float64 {
	if o.restriction != nil {
		return o.restriction.eval(l, grad, x)
	}
	return l.eval(grad, x)
}
