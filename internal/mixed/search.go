package mixed

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/objective"
)

// Settings steer a fit. Points and matrices are over the fixed parameters.
type Settings struct {
	Seed    uint64
	Workers int
	Stop    func() bool
	// Bounds are those of all the parameters.
	Bounds objective.Bounds
	// Starts are the best minima of the population's model, with NaN for the parameters that it lacks. There is at least one.
	Starts [][]float64
	// Covariance is that of the first, up to a factor. It may be nil, or hold NaNs.
	Covariance [][]float64
}

// Heights are negative log likelihoods.
const (
	sameHeight  = 0.01
	rivalHeight = 2
)

// A fitter runs chains on a few of the rows, and finishes their best on all.
type fitter struct {
	*Model
	Settings
	bounds *region.Region
	few    []linalg.Component
	// spreads lists the places of the parameters of variance, and means those of the rest.
	spreads, means []int
}

// A chain descends from one start.
type chain struct {
	*fitter
	*marginal
	landscape.Minimum
	random    *rand.Rand
	descent   *local.SQP
	origin    int
	start     []float64
	axes      [][]float64
	converged bool
}

// Fit maximises the marginal likelihood.
func (m *Model) Fit(settings Settings) (*Estimate, error) {
	f := &fitter{Model: m, Settings: settings}
	if err := f.restrictBounds(); err != nil {
		return nil, err
	}
	all := make([]int, m.rows)
	for row := range all {
		all[row] = row
	}
	components := m.componentsOf(all)
	if err := checkSize(components); err != nil {
		return nil, err
	}
	f.few = components
	if rows := m.thin(rand.New(rand.NewPCG(f.Seed, math.MaxUint64))); len(rows) < m.rows && len(rows) > 0 {
		f.few = m.componentsOf(rows)
	}
	for i, slot := range m.Fixed {
		if math.IsNaN(f.Starts[0][i]) && (f.bounds.Limits(i) || f.Covariance != nil) || slices.Contains(m.Spreads, slot) {
			f.spreads = append(f.spreads, i)
		} else {
			f.means = append(f.means, i)
		}
	}
	chains, evidence := f.explore()
	if math.IsInf(chains[0].F, 1) {
		return nil, errors.New("the marginal likelihood is not finite at any point tried; random effects need a model that is smooth in them, and defined with all at their centres")
	}
	return f.finish(chains, evidence, components), nil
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
		if cells += c.Cells; c.Tail > mostCrossed {
			return fmt.Errorf("the groupings cross, and all but the largest have %d effects between them; the limit is %d", c.Tail, mostCrossed)
		}
	}
	return memory.Require(8 * copies * int64(cells))
}

// restrictBounds keeps those of the fixed parameters. A correlation stops just short of ±1, where its slope is 0 times ∞.
func (f *fitter) restrictBounds() (err error) {
	const nearlyOne = 1 - 1e-10
	whole, err := region.New(f.Bounds, f.dim)
	if err != nil {
		return err
	}
	own := objective.Bounds{Lower: pick(whole.Lower, f.Fixed), Upper: pick(whole.Upper, f.Fixed)}
	for _, i := range pick(f.placeOf, f.Correlations) {
		own.Lower[i], own.Upper[i] = max(own.Lower[i], -nearlyOne), min(own.Upper[i], nearlyOne)
	}
	for _, pair := range whole.Ordered {
		own.Ordered = append(own.Ordered, [2]int(pick(f.placeOf, pair[:])))
	}
	for _, simplex := range whole.Simplexes {
		own.Simplexes = append(own.Simplexes, pick(f.placeOf, simplex))
	}
	f.bounds, err = region.New(own, len(f.Fixed))
	return err
}

// explore scouts from each start, and then sends chains out around the best until enough agree. It returns them all, lowest first.
func (f *fitter) explore() (chains []*chain, evidence search.Evidence) {
	const mostChains = 32
	evidence = search.Evidence{Thorough: true}
	for count, best := len(f.Starts), -1; count > 0 && len(chains) < mostChains && (best < 0 || !f.Stop()); count = evidence.Lacking() {
		round := make([]*chain, count)
		parallel.For(count, f.Workers, func(_, i int) {
			origin := best
			if best < 0 {
				origin = i
			}
			round[i] = f.runChain(len(chains)+i, origin)
		})
		chains = append(chains, round...)
		slices.SortStableFunc(chains, func(a, b *chain) int { return cmp.Compare(a.F, b.F) })
		best, evidence.Agreeing, evidence.Dissenting = chains[0].origin, 0, 0
		for _, c := range chains {
			if c.F <= chains[0].F+sameHeight {
				evidence.Agreeing++
			} else if c.origin == best {
				evidence.Dissenting++
			}
		}
	}
	return chains, evidence
}

func (f *fitter) runChain(index, origin int) *chain {
	const tries = 3
	tellings := [...]float64{10, 1, 100, 3, 1000, 30, 0.3}
	c := &chain{fitter: f, marginal: f.newMarginal(f.few, 1), origin: origin, random: rand.New(rand.NewPCG(f.Seed, uint64(index)))}
	c.X = slices.Clone(f.Starts[origin])
	turn := max(index+1-len(f.Starts), 0)
	c.complete(c.X, f.bounds, tellings[turn%len(tellings)])
	c.reseat(c.X, c.random.Uint64(), tries)
	c.start, c.axes = slices.Clone(c.X), c.normalise(f.directions(c.X), c.X, f.bounds)
	if turn > 0 {
		c.stray()
	}
	c.setOut(c.axes)
	c.descend(tries)
	return c
}

// directions returns a basis for the fixed parameters. In the population's model, those of the means do not interfere with each other.
func (f *fitter) directions(fixed []float64) [][]float64 {
	const share = 0.1
	basis := f.bounds.NewFace().Basis()
	for _, direction := range basis {
		kernel.Affine(direction, direction, share*cmp.Or(math.Abs(kernel.Dot(direction, fixed)), 1), 0)
	}
	free := slices.DeleteFunc(slices.Clone(f.means), f.bounds.Limits)
	root := kernel.Matrix{Rows: len(free), Cols: len(free), Stride: len(free)}
	if f.Covariance == nil || len(basis) < len(fixed) {
		return basis
	}
	for _, i := range free {
		root.Data = append(root.Data, pick(f.Covariance[i], free)...)
	}
	if !linalg.Cholesky(root) {
		return basis
	}
	for k, i := range free {
		for j := k; j < len(free); j++ {
			basis[i][free[j]] = root.Row(j)[k]
		}
	}
	return basis
}

// stray moves the chain some standard errors from its start, as far as the likelihood stays finite.
func (c *chain) stray() {
	const reach = 3
	point := slices.Clone(c.X)
	for _, axis := range c.axes {
		kernel.AddScaled(point, axis, reach*c.random.NormFloat64(), point)
	}
	for _, i := range c.spreads {
		if point[i] = c.X[i]; slices.Contains(c.Correlations, c.Fixed[i]) {
			point[i] = c.random.Float64() - 0.5
		}
	}
	if c.bounds.Project(point); kernel.IsFinite(c.eval(nil, point)) {
		copy(c.X, point)
	}
}

// setOut starts a descent afresh, in the metric of some axes.
func (c *chain) setOut(axes [][]float64) {
	c.descent = local.NewSQP(func(grad, x []float64) float64 { return c.eval(grad, x) }, nil, c.bounds) // on whichever rows it has by then
	c.descent.Floor, c.descent.Stop = 1, c.Stop
	c.descent.SetAxes(scaled(axes, 1))
}

// descend goes on until neither other modes of the effects, nor a scale that leaves 0, would gain.
func (c *chain) descend(tries int) {
	const rounds, steps, finest = 6, 300, 1e-13
	const exactly, nearly = 1e-10, 1e-6 // gains in height that are worth a step
	grad, worthwhile := make([]float64, len(c.X)), nearly
	if c.isQuadratic && c.count == c.rows {
		worthwhile = exactly
	}
	for range rounds {
		outcome := c.descent.Descend(c.X, grad, local.To(max(worthwhile/float64(c.count), finest), steps))
		if c.F, c.converged = outcome.F, outcome.Converged; math.IsInf(c.F, 1) || c.Stop() {
			return
		}
		if c.snap(); c.leaveZero() || !c.converged {
			c.axes = c.normalise(c.axes, c.X, c.bounds)
			c.setOut(c.axes)
		} else if tries == 0 || !(c.reseat(c.X, c.random.Uint64(), tries) > sameHeight) {
			return
		}
	}
	c.F, c.converged = c.eval(nil, c.X), false
}

// snap puts a parameter of variance on a bound that is as good. The likelihood is level there, so a descent only comes near.
func (c *chain) snap() {
	const rounding, near = 1e-7, 0.05 // a height, and a share of the start
	for _, i := range c.spreads {
		for _, bound := range [...]float64{c.bounds.Lower[i], c.bounds.Upper[i]} {
			point := slices.Clone(c.X)
			if point[i] = bound; c.X[i] == bound || !(math.Abs(c.X[i]-bound) < near*math.Abs(c.start[i]-bound)) {
				continue
			}
			if f := c.eval(nil, point); f <= c.F+rounding {
				c.X, c.F = point, f
			}
		}
	}
}

// leaveZero tries each scale that is 0 at small sizes, with correlations of either sign, and reports whether that gained. At 0 its slope is 0, even on a saddle.
func (c *chain) leaveZero() bool {
	const gain, correlation = 1e-5, 0.9
	for _, i := range c.spreads {
		for try := 0; c.X[i] == 0 && c.bounds.Lower[i] == 0 && try < 6; try++ {
			point := slices.Clone(c.X)
			point[i] = c.start[i] * math.Pow(0.1, float64(try/2)+0.5)
			for _, j := range pick(c.placeOf, c.Correlations) {
				point[j] = c.bounds.Clamp(j, correlation*float64(1-try%2*2))
				if moved := slices.Concat(c.X[:j], point[j:j+1], c.X[j+1:]); c.eval(nil, moved) > c.F+gain {
					point[j] = c.X[j] // it is one that matters already
				}
			}
			if f := c.eval(nil, point); f < c.F-gain {
				c.X, c.F = point, f
				return true
			}
		}
	}
	return false
}
