package lower

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
)

type logProber interface{ LogProb(y float64) float64 }

type negativeBinomial struct{ mean, precision float64 }

func (d negativeBinomial) LogProb(y float64) float64 {
	ways := math.Gamma(y+d.precision) / math.Gamma(d.precision) / math.Gamma(y+1)
	p := d.mean / (d.mean + d.precision)
	return math.Log(ways) + y*math.Log(p) + d.precision*math.Log(1-p)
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
	g := algebra{graph.New()}
	y, a := g.Column(0), []graph.ID{g.Param(0), g.Param(1), g.Param(2)}
	_, _, supported := d.supportOf(g, y, a)
	density := d.logDensity(g, y, a[0], a[1], a[2])
	roots := append([]graph.ID{supported, density}, g.Jacobian(density, len(arguments), graph.Fast)...)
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
			if inside[i] == 0 {
				// The negative binomial's twin is a bare formula, which takes any y.
				if want > math.Inf(-1) && name != "neg_binomial_2" {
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

// TestRolesMeanWhatTheySay moves and stretches each location-scale family, which must leave its shape alone.
func TestRolesMeanWhatTheySay(t *testing.T) {
	const y, shift, stretch = 0.25, 3, 5
	for name, d := range distributions {
		location, scale := d.find(locationRole), d.find(scaleRole)
		if scale < 0 || d.logScale {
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
