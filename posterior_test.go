package langevin_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/table"
)

// byQuadrature returns the mean and the standard deviation of a density between two limits.
func byQuadrature(low, high float64, logDensity func(x float64) float64) (mean, sd float64) {
	const cells = 200_000
	points, weights := make([]float64, cells), make([]float64, cells)
	for i := range points {
		points[i] = low + (high-low)*(float64(i)+0.5)/cells
		weights[i] = math.Exp(logDensity(points[i]))
	}
	return stat.PopMeanStdDev(points, weights)
}

func columnOf(name string, n int, value func(i int) float64) table.Column {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = value(i)
	}
	return table.Column{Name: name, Numbers: numbers}
}

func labelsOf(name string, n, groups int) table.Column {
	c := table.Column{Name: name}
	for i := range n {
		c.Labels = append(c.Labels, fmt.Sprint("g", i%groups))
	}
	return c
}

func TestSampleTakesAnInfiniteDensityOfFiniteMass(t *testing.T) {
	successes := columnOf("y", 12, func(int) float64 { return 1 })
	p := confirmedDraws(t, posteriorOf(t, "y ~ bernoulli(p); p ~ beta(0.5, 0.5)", successes), langevin.SampleOptions{})
	exact := distuv.Beta{Alpha: 12.5, Beta: 0.5}
	checkMoments(t, p.Marginals[0], exact.Mean(), exact.StdDev(), 0.12)
}

func TestSampleWeighsModesOfEqualHeight(t *testing.T) {
	y := columnOf("y", 6, func(int) float64 { return 0.4 })
	mean, sd := byQuadrature(0, 9, func(a float64) float64 { return -3 * math.Pow((0.4-a/(1+a*a))/0.04, 2) })
	p := confirmedDraws(t, posteriorOf(t, "y ~ normal(a/(1 + a^2), 0.04); 0 < a < 9", y), langevin.SampleOptions{})
	checkMoments(t, p.Marginals[0], mean, sd, 0.08)
}

// With the rates exchanged, the amplitude and its error are five times as large, and so is the mass.
func TestSampleWeighsExchangedRates(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x := columnOf("x", 30, func(i int) float64 { return 0.3 * float64(i+1) })
	y := columnOf("y", 30, func(i int) float64 {
		return 5*(math.Exp(-0.3*x.Numbers[i])-math.Exp(-1.5*x.Numbers[i])) + 0.02*random.NormFloat64()
	})
	problem := posteriorOf(t, "y ~ D*p/(p - q)*(exp(-q*x) - exp(-p*x)); 0 < p < 8; 0 < q < 8; 0 < D < 90", x, y)
	for seed := range uint64(4) {
		p := confirmedDraws(t, problem, langevin.SampleOptions{Options: langevin.Options{Seed: seed}})
		if share := shareOfDraws(p, func(x []float64) bool { return x[0] > 10 }); math.Abs(share-5.0/6) > 0.04 {
			t.Errorf("seed %d: the second mode has a share of %.3f", seed, share)
		}
	}
}

func TestSampleFindsASlabAroundASpike(t *testing.T) {
	y := columnOf("y", 16, func(i int) float64 { return float64(i%2) - 0.5 })
	spike, slab := distuv.Normal{Sigma: 0.002}, distuv.Normal{Sigma: 2}
	mean, sd := byQuadrature(-2, 2, func(b float64) float64 { return math.Log(spike.Prob(b)+slab.Prob(b)) - 8*b*b })
	p := confirmedDraws(t, posteriorOf(t, "y ~ normal(b, 1); b ~ 0.5*normal(0, 0.002) + 0.5*normal(0, 2)", y), langevin.SampleOptions{})
	checkMoments(t, p.Marginals[0], mean, sd, 0.15)
}

// If the bound renormalises the prior of u, that integrates to 1 whatever m is, and m keeps its own prior.
func TestABoundRenormalisesAPrior(t *testing.T) {
	p := confirmedDraws(t, posteriorOf(t, "m ~ normal(0, 1); u ~ normal(m, 1); u > 0"), langevin.SampleOptions{})
	checkMoments(t, p.Marginals[0], 0, 1, 0.07)
}

func TestSampleStraightensNealsFunnel(t *testing.T) {
	p := confirmedDraws(t, posteriorOf(t, "v ~ normal(0, 3); x[1] ~ normal(0, exp(v/2)); x[2] ~ normal(0, exp(v/2)); x[3] ~ normal(0, exp(v/2))"), langevin.SampleOptions{})
	checkMoments(t, p.Marginals[0], 0, 3, 0.07)
}

// The effects integrate out of a normal hierarchy, which leaves one dimension. It is tried with weak data and with strong.
func TestSampleMatchesTheMarginalOfAHierarchy(t *testing.T) {
	const groups = 10
	for _, noise := range []float64{3, 0.05} {
		random := rand.New(rand.NewPCG(5, 6))
		y := columnOf("y", groups, func(int) float64 { return math.Hypot(1, noise) * random.NormFloat64() })
		mean, sd := byQuadrature(0, 12, func(tau float64) float64 {
			total := -tau * tau / 8
			for _, v := range y.Numbers {
				total += distuv.Normal{Sigma: math.Hypot(tau, noise)}.LogProb(v)
			}
			return total
		})
		text := fmt.Sprintf("y ~ normal(u[g], %v); u[g] ~ normal(0, tau); tau ~ normal(0, 2)", noise)
		p := confirmedDraws(t, posteriorOf(t, text, y, labelsOf("g", groups, groups)), langevin.SampleOptions{})
		checkMoments(t, p.Marginals[groups], mean, sd, 0.08)

		text = fmt.Sprintf("y ~ normal(tau*z[g], %v); z ~ normal(0, 1); tau ~ normal(0, 2); tau > 0", noise)
		p = confirmedDraws(t, posteriorOf(t, text, y, labelsOf("g", groups, groups)), langevin.SampleOptions{})
		checkMoments(t, p.Marginals[0], mean, sd, 0.08)
		if perDraw := p.Steps / int64(len(p.Draws)*len(p.Draws[0])); perDraw > 12 {
			t.Errorf("with a noise of %v, the non-centred form took %d steps for each draw", noise, perDraw)
		}
	}
}

// Members that the data fix exactly leave their correlation with the likelihood of a bivariate normal.
func TestMultiNormalLearnsACorrelation(t *testing.T) {
	const groups = 12
	random := rand.New(rand.NewPCG(7, 8))
	y := columnOf("y", groups, func(int) float64 { return random.NormFloat64() })
	z := columnOf("z", groups, func(i int) float64 { return 1 + 2*(0.6*y.Numbers[i]+0.8*random.NormFloat64()) })
	mean, sd := byQuadrature(-1, 1, func(r float64) (total float64) {
		for i, a := range y.Numbers {
			b := (z.Numbers[i] - 1) / 2
			total -= (a*a-2*r*a*b+b*b)/(2*(1-r*r)) + math.Log(1-r*r)/2
		}
		return total
	})
	problem := posteriorOf(t, "y ~ normal(a[g], 0.001); z ~ normal(b[g], 0.001); (a[g], b[g]) ~ multi_normal((0, 1), (1, 2))", y, z, labelsOf("g", groups, groups))
	p := confirmedDraws(t, problem, langevin.SampleOptions{})
	checkMoments(t, p.Marginals[slices.Index(problem.Parameters(), "cor[a,b]")], mean, sd, 0.1)
}

// Under flat priors on a mean and on the noise, the mean has Student's distribution with n − 2 degrees of freedom.
func TestSampleEstimatesTheNoiseOfLeastSquares(t *testing.T) {
	const n = 20
	random := rand.New(rand.NewPCG(9, 10))
	y := columnOf("y", n, func(int) float64 { return 3 + 0.01*random.NormFloat64() }).Numbers
	o := langevin.LeastSquares(n, 1, func(i int, grad, x []float64) float64 {
		if grad != nil {
			grad[0] = 1
		}
		return x[0] - y[i]
	})
	mean, variance := stat.PopMeanVariance(y, nil)
	checkMoments(t, confirmedDraws(t, o, langevin.SampleOptions{}).Marginals[0], mean, math.Sqrt(variance/(n-4)), 0.08)
}

func TestGroupsWhoseDataTieAreNotPutInOrder(t *testing.T) {
	counts := columnOf("k", 6, func(i int) float64 { return []float64{5, 5, 5, 9, 2, 12}[i] })
	problem := posteriorOf(t, "k ~ binomial_logit(20, a + u[g]); u ~ normal(0, tau); a ~ normal(0, 2); tau ~ normal(0, 1)", counts, labelsOf("g", 6, 6))
	p := confirmedDraws(t, problem, langevin.SampleOptions{})
	if share := shareOfDraws(p, func(x []float64) bool { return x[1] < x[2] }); p.Aligned || math.Abs(share-0.5) > 0.05 {
		t.Errorf("%s is below %s in %v of the draws", problem.Parameters()[1], problem.Parameters()[2], share)
	}
}

func TestAHierarchyWithFlatPriorsIsProperInAnyUnits(t *testing.T) {
	var medians []float64
	for _, unit := range []float64{1, 1e9, 1e-9} {
		random := rand.New(rand.NewPCG(3, 4))
		y := columnOf("y", 40, func(i int) float64 { return unit * (math.Sin(float64(i%8*(i%8))) + 0.5*random.NormFloat64()) })
		text := fmt.Sprintf("y ~ normal(a + tau*z[g], %v); z ~ normal(0, 1); tau > 0", unit/2)
		p := confirmedDraws(t, posteriorOf(t, text, y, labelsOf("g", 40, 8)), langevin.SampleOptions{})
		medians = append(medians, p.Marginals[1].Median/unit)
	}
	if slices.Max(medians) > 1.1*slices.Min(medians) {
		t.Errorf("the medians of tau are %v", medians)
	}
}
