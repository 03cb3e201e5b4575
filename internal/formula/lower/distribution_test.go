package lower

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
)

type logProber interface{ LogProb(y float64) float64 }

type negativeBinomial struct{ mean, precision float64 }

func (d negativeBinomial) LogProb(y float64) float64 {
	if y < 0 || y != math.Floor(y) {
		return math.Inf(-1)
	}
	ways := math.Gamma(y+d.precision) / math.Gamma(d.precision) / math.Gamma(y+1)
	p := d.mean / (d.mean + d.precision)
	return math.Log(ways) + y*math.Log(p) + d.precision*math.Log(1-p)
}

// A density is a formula from a textbook, which is 0 outside the support.
type density func(y float64) float64

func (d density) LogProb(y float64) float64 { return math.Log(d(y)) }

func ifPositive(y, density float64) float64 {
	if y > 0 {
		return density
	}
	return 0
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func skewNormal(a []float64) logProber {
	return density(func(y float64) float64 {
		return 2 * distuv.Normal{Mu: a[0], Sigma: a[1]}.Prob(y) * distuv.UnitNormal.CDF(a[2]*(y-a[0])/a[1])
	})
}

func extremeValue(a []float64) logProber {
	return density(func(y float64) float64 {
		base := 1 + a[2]*(y-a[0])/a[1]
		t := math.Pow(base, -1/a[2])
		return ifPositive(base, math.Pow(t, a[2]+1)*math.Exp(-t)/a[1])
	})
}

func vonMises(a []float64) logProber {
	height := func(y float64) float64 { return math.Exp(a[1] * math.Cos(y-a[0])) }
	return density(func(y float64) float64 { return height(y) / quad.Fixed(height, 0, 2*math.Pi, 60, nil, 0) })
}

func logLogistic(a []float64) logProber {
	return density(func(y float64) float64 {
		odds := math.Pow(y/a[0], a[1])
		return ifPositive(y, a[1]/y*odds/((1+odds)*(1+odds)))
	})
}

func betaBinomial(a []float64) logProber {
	return density(func(y float64) float64 {
		given := func(p float64) float64 {
			return distuv.Binomial{N: a[0], P: p}.Prob(y) * distuv.Beta{Alpha: a[1], Beta: a[2]}.Prob(p)
		}
		return quad.Fixed(given, 0, 1, 400, nil, 0)
	})
}

// twins gives each distribution some arguments, and its equal in another library.
var twins = map[string]struct {
	arguments []float64
	make      func(a []float64) logProber
}{
	"normal":             {[]float64{1, 2}, func(a []float64) logProber { return distuv.Normal{Mu: a[0], Sigma: a[1]} }},
	"lognormal":          {[]float64{1, 2}, func(a []float64) logProber { return distuv.LogNormal{Mu: a[0], Sigma: a[1]} }},
	"student_t":          {[]float64{4, 1, 2}, func(a []float64) logProber { return distuv.StudentsT{Nu: a[0], Mu: a[1], Sigma: a[2]} }},
	"cauchy":             {[]float64{1, 2}, func(a []float64) logProber { return distuv.StudentsT{Nu: 1, Mu: a[0], Sigma: a[1]} }},
	"double_exponential": {[]float64{1.5, 2}, func(a []float64) logProber { return distuv.Laplace{Mu: a[0], Scale: a[1]} }},
	"exponential":        {[]float64{2}, func(a []float64) logProber { return distuv.Exponential{Rate: a[0]} }},
	"gamma":              {[]float64{3, 2}, func(a []float64) logProber { return distuv.Gamma{Alpha: a[0], Beta: a[1]} }},
	"weibull":            {[]float64{3, 2}, func(a []float64) logProber { return distuv.Weibull{K: a[0], Lambda: a[1]} }},
	"beta":               {[]float64{3, 2}, func(a []float64) logProber { return distuv.Beta{Alpha: a[0], Beta: a[1]} }},
	"uniform":            {[]float64{-1, 3}, func(a []float64) logProber { return distuv.Uniform{Min: a[0], Max: a[1]} }},
	"logistic": {[]float64{1, 2}, func(a []float64) logProber {
		return density(func(y float64) float64 { return sigmoid((y-a[0])/a[1]) * sigmoid((a[0]-y)/a[1]) / a[1] })
	}},
	"gumbel":             {[]float64{1, 2}, func(a []float64) logProber { return distuv.GumbelRight{Mu: a[0], Beta: a[1]} }},
	"inv_gamma":          {[]float64{3, 2}, func(a []float64) logProber { return distuv.InverseGamma{Alpha: a[0], Beta: a[1]} }},
	"pareto":             {[]float64{0.6, 2}, func(a []float64) logProber { return distuv.Pareto{Xm: a[0], Alpha: a[1]} }},
	"skew_normal":        {[]float64{1, 2, 1.5}, skewNormal},
	"gev":                {[]float64{0.26, 0.9, 0.45}, extremeValue},
	"von_mises":          {[]float64{1, 2}, vonMises},
	"loglogistic":        {[]float64{2, 3}, logLogistic},
	"beta_binomial":      {[]float64{5, 4, 3}, betaBinomial},
	"poisson_log":        {[]float64{0.7}, func(a []float64) logProber { return distuv.Poisson{Lambda: math.Exp(a[0])} }},
	"binomial_logit":     {[]float64{5, 0.3}, func(a []float64) logProber { return distuv.Binomial{N: a[0], P: sigmoid(a[1])} }},
	"neg_binomial_2_log": {[]float64{0.7, 3}, func(a []float64) logProber { return negativeBinomial{math.Exp(a[0]), a[1]} }},
	"poisson":            {[]float64{2.5}, func(a []float64) logProber { return distuv.Poisson{Lambda: a[0]} }},
	"neg_binomial_2":     {[]float64{2.5, 3}, func(a []float64) logProber { return negativeBinomial{a[0], a[1]} }},
	"bernoulli":          {[]float64{0.3}, func(a []float64) logProber { return distuv.Bernoulli{P: a[0]} }},
	"bernoulli_logit":    {[]float64{0.3}, func(a []float64) logProber { return distuv.Bernoulli{P: 1 / (1 + math.Exp(-a[0]))} }},
	"binomial":           {[]float64{5, 0.3}, func(a []float64) logProber { return distuv.Binomial{N: a[0], P: a[1]} }},
}

// trialValues lie inside and outside each support.
var trialValues = []float64{-2, 0, 0.25, 1, 2, 7}

// tabulate returns whether each of ys is in the support, the log density there, and its slope in each argument.
func tabulate(d *distribution, arguments, ys []float64) (inside, logDensity []float64, slopes [][]float64) {
	return tabulateOf(d, arguments, ys, d.densityAt)
}

func tabulateOf(d *distribution, arguments, ys []float64, f func(g algebra, y graph.ID, a []graph.ID) graph.ID) (inside, values []float64, slopes [][]float64) {
	g := algebra{graph.New()}
	y, a := g.Column(0), []graph.ID{g.Param(0), g.Param(1), g.Param(2)}
	if d.link != nil {
		d.link(g, a)
	}
	_, _, supported := d.supportOf(g, y, a)
	value := f(g, y, a)
	roots := append([]graph.ID{supported, value}, g.Jacobian(value, len(arguments), graph.Careful)...)
	module := vm.Module{Graph: g.Graph, Dim: len(arguments), Data: &vm.Data{Len: len(ys), Columns: [][]float64{ys}}}
	columns := module.Evaluate(arguments, roots...)
	return columns[0], columns[1], columns[2:]
}

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}

func TestEveryDistributionMatchesItsTwin(t *testing.T) {
	for name, d := range distributions {
		if d.logDensity == nil {
			continue // see TestObjectives
		}
		twin := twins[name]
		if len(twin.arguments) != len(d.arguments) {
			t.Fatalf("%s%s has no twin to be checked against", name, d.usage())
		}
		inside, got, slopes := tabulate(d, twin.arguments, trialValues)
		for i, y := range trialValues {
			logProb := func(a []float64) float64 { return twin.make(a).LogProb(y) }
			want := logProb(twin.arguments)
			if inside[i] == 0 || math.IsInf(got[i], -1) {
				if want > math.Inf(-1) {
					t.Errorf("%s: the support leaves out %v", name, y)
				}
				continue
			}
			if !near(got[i], want, 1e-12) {
				t.Errorf("%s at %v = %v, want %v", name, y, got[i], want)
			}
			for k, want := range fd.Gradient(nil, logProb, twin.arguments, &fd.Settings{Formula: fd.Central}) {
				if !near(slopes[k][i], want, 1e-7) {
					t.Errorf("%s at %v: the slope in %s is %v, want %v", name, y, d.arguments[k].name, slopes[k][i], want)
				}
			}
		}
	}
}

// massOf adds up or integrates a twin's density from low, which is left out, to high.
func massOf(twin logProber, d *distribution, low, high float64) (mass float64) {
	const piece = 0.05 // so that one ends on every kink and limit of the twins
	probability := func(y float64) float64 { return math.Exp(twin.LogProb(y)) }
	for y := math.Floor(low) + 1; d.support.whole && y <= high; y++ {
		mass += probability(y)
	}
	for y := low; !d.support.whole && y < high-1e-9; y += piece {
		mass += quad.Fixed(probability, y, y+piece, 100, nil, 0)
	}
	return mass
}

func TestEveryTailMatchesItsTwin(t *testing.T) {
	const width = 1.5
	lows := []float64{-1.2, 0.25, 1, 2.6, 6}
	for name, d := range distributions {
		if d.logTail == nil {
			continue
		}
		twin := twins[name]
		_, got, slopes := tabulateOf(d, twin.arguments, lows, func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			return d.logMass(g, g.intersect(g.above(y, false), g.below(g.Shift(width, y), true)), false, a)
		})
		for i, low := range lows {
			logMass := func(a []float64) float64 { return math.Log(massOf(twin.make(a), d, low, low+width)) }
			if want := logMass(twin.arguments); got[i] != want && !near(got[i], want, 1e-8) {
				t.Errorf("%s from %v has the log mass %v, want %v", name, low, got[i], want)
			}
			for k, want := range fd.Gradient(nil, logMass, twin.arguments, &fd.Settings{Formula: fd.Central}) {
				isLimit := d.arguments[k].role == lowerLimitRole || d.arguments[k].role == upperLimitRole
				if !isLimit && got[i] > math.Inf(-1) && !near(slopes[k][i], want, 1e-6) {
					t.Errorf("%s from %v: the slope in %s is %v, want %v", name, low, d.arguments[k].name, slopes[k][i], want)
				}
			}
		}
	}
}

// TestFarTailsMatchTheDensity holds a tail's slope against the density, where both are far too small for float64.
func TestFarTailsMatchTheDensity(t *testing.T) {
	const step = 1e-6
	for name, d := range distributions {
		for _, y := range []float64{-300, 1e-120, 300} {
			if d.logTail == nil || d.support.whole || y == 1e-120 && d.support.lower != 0 {
				continue
			}
			inside, density, _ := tabulate(d, twins[name].arguments, []float64{y})
			_, tails, _ := tabulateOf(d, twins[name].arguments, []float64{y, y * (1 - step), y * (1 + step)}, func(g algebra, at graph.ID, a []graph.ID) graph.ID {
				return d.tailAnywhere(g, y > 1, at, a)
			})
			slope := math.Abs((tails[2] - tails[1]) / (2 * step * y))
			if inside[0] != 0 && density[0] > -1e9 && !near(math.Log(slope), density[0]-tails[0], 1e-5) {
				t.Errorf("%s at %v has the log tail %v with a slope of %v, but the log density %v", name, y, tails[0], slope, density[0])
			}
		}
	}
}

// TestRolesMeanWhatTheySay moves and stretches each location-scale family, which must leave its shape alone.
func TestRolesMeanWhatTheySay(t *testing.T) {
	const y, shift, stretch = 0.25, 3, 5
	for name, d := range distributions {
		location, scale := d.find(locationRole), d.find(scaleRole)
		if scale < 0 || d.logScale || d.joint != nil {
			continue
		}
		moved, movedY := slices.Clone(twins[name].arguments), stretch*y
		moved[scale] *= stretch
		if location >= 0 {
			moved[location], movedY = shift+stretch*moved[location], shift+movedY
		}
		_, before, _ := tabulate(d, twins[name].arguments, []float64{y})
		_, after, _ := tabulate(d, moved, []float64{movedY})
		if !near(after[0], before[0]-math.Log(stretch), 1e-12) {
			t.Errorf("%s: the log density goes from %v to %v", name, before[0], after[0])
		}
	}
}

func TestLossesMatchTheirDefinitions(t *testing.T) {
	const threshold = 1.5
	residuals := []float64{-4, -1, 0, 0.5, 2}
	for loss, rho := range map[Loss]func(z float64) float64{
		Squares: func(z float64) float64 { return z },
		Huber:   func(z float64) float64 { return min(z, max(1, 2*math.Sqrt(z)-1)) },
		SoftL1:  func(z float64) float64 { return 2 * (math.Sqrt(1+z) - 1) },
		Cauchy:  math.Log1p,
		Tukey:   func(z float64) float64 { return (1 - math.Pow(1-min(z, 1), 3)) / 3 },
	} {
		want := func(r float64) float64 { return threshold * threshold * rho(r*r/(threshold*threshold)) }
		values, halfSlopes, _ := loss.Curves(residuals, threshold)
		for i, r := range residuals {
			slope := fd.Derivative(want, r, &fd.Settings{Formula: fd.Central})
			if !near(values[i], want(r), 1e-13) || !near(2*halfSlopes[i], slope, 1e-7) {
				t.Errorf("loss %v at %v = %v with the slope %v, want %v and %v", loss, r, values[i], 2*halfSlopes[i], want(r), slope)
			}
		}
	}
}
