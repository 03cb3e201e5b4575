package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// rowsOf makes a table with a heading such as "x,y", a row at a time.
func rowsOf(t testing.TB, heading string, n int, row func(i int, random *rand.Rand) []float64) *table.Table {
	random, text := rand.New(rand.NewPCG(7, 7)), new(strings.Builder)
	fmt.Fprintln(text, heading)
	for i := range n {
		fmt.Fprintln(text, strings.ReplaceAll(strings.Trim(fmt.Sprint(row(i, random)), "[]"), " ", ","))
	}
	return parseTable(t, text.String())
}

func valueOf(t testing.TB, r *fit.Result, name string) float64 {
	t.Helper()
	p, found := r.Parameter(name)
	if !found {
		t.Fatalf("there is no %s", name)
	}
	return float64(p.Value)
}

func expectOutcome(t testing.TB, r *fit.Result, status langevin.Status, warnings ...fit.Code) {
	t.Helper()
	got := slices.DeleteFunc(codes(r), func(c fit.Code) bool { return c == fit.CorrelatedResiduals })
	if r.Status != status || !slices.Equal(got, warnings) {
		t.Errorf("%s is %v with %v; want %v with %v", r.Model, r.Status, r.Warnings, status, warnings)
	}
}

func minimizeText(t testing.TB, text string) *fit.Result {
	return need(fit.Minimize(t.Context(), need(planted.Bind(text, nil))(t), nil))(t)
}

func TestAnyFrequencyThatTheRowsCanHold(t *testing.T) {
	for _, c := range []struct {
		rows   int
		cycles float64
		uneven bool
	}{{60000, 29000.3, false}, {3000, 9000.7, true}, {70, 800.2, true}} {
		data := rowsOf(t, "x,y", c.rows, func(i int, random *rand.Rand) []float64 {
			x := float64(i) / float64(c.rows)
			if c.uneven {
				x = random.Float64()
			}
			return []float64{x, 2*math.Sin(2*math.Pi*c.cycles*x+1) + 0.5*math.Sin(2*math.Pi*c.cycles/3*x) + 0.1*random.NormFloat64()}
		})
		r := fitPlain(t, "y ~ sum(k=1..2, a[k]*sin(2*pi*f[k]*x + p[k]))", data)
		expectOutcome(t, r, langevin.Confirmed)
		if low, high := valueOf(t, r, "f[1]"), valueOf(t, r, "f[2]"); math.Abs(low-c.cycles/3)+math.Abs(high-c.cycles) > 0.1 {
			t.Errorf("%+v: the frequencies are %v and %v", c, low, high)
		}
	}
}

func TestAnEpochLiesAmongTheData(t *testing.T) {
	data := curveTable(t, 200, julian, 0.37, 0.05, func(x float64) float64 { return math.Sin(2 * math.Pi * (x - julian - 2) / 7.3) })
	for _, text := range []string{"y ~ a*sin(2*pi*(x - t0)/P)", "y ~ a*sin(2*pi*(x - t0)/7.3)", "y ~ normal(a*sin(w*(x - t0)), s)"} {
		since := valueOf(t, fitPlain(t, text, data), "t0") - julian
		if since < 0 || since > 74 || math.Abs(math.Remainder(since-2, 7.3)) > 0.05 {
			t.Errorf("%s: the epoch is %v after the first row", text, since)
		}
	}
}

func absorption(x, dose, in, out float64) float64 {
	return dose * in / (in - out) * (math.Exp(-out*x) - math.Exp(-in*x))
}

func TestATwinIsARival(t *testing.T) {
	data := curveTable(t, 30, 0.3, 0.8, 0.02, func(x float64) float64 { return absorption(x, 10, 1.2, 0.15) })
	r := fitPlain(t, "y ~ D*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))", data)
	expectOutcome(t, r, langevin.Confirmed, fit.RivalMinimum)
	dose, in, out := valueOf(t, r, "D"), valueOf(t, r, "ka"), valueOf(t, r, "ke")
	if len(r.Rivals) != 1 || in < out {
		t.Fatalf("ka is %v and ke %v, with the rivals %v", in, out, r.Rivals)
	}
	for i, want := range []float64{dose * in / out, out, in} {
		expect(t, "the twin's "+r.Parameters[i].Name, r.Rivals[0].Values[i], want, 1e-5)
	}
	expectOutcome(t, minimizeText(t, "(x - 1)^2*(x + 2)^2"), langevin.Confirmed, fit.RivalMinimum)
}

func TestACopyIsNoRival(t *testing.T) {
	data := curveTable(t, 60, 0.3, 0.4, 0.02, func(x float64) float64 { return absorption(x, 10, 1.2, 0.15) })
	for _, text := range []string{"y ~ A*(exp(-ke*x) - exp(-ka*x))", "y ~ a*exp(-k*x) + b*exp(-m*x)"} {
		expectOutcome(t, fitPlain(t, text, data), langevin.Confirmed)
	}
	for _, text := range []string{"(x^2 - 4)^2", "(x*y - 2)^2 + (x + y - 3)^2", "sin(x); -20 < x < 20"} {
		expectOutcome(t, minimizeText(t, text), langevin.Confirmed)
	}
}

func TestEveryGroupHasTheSameTwin(t *testing.T) {
	for _, groups := range []int{5, 40} {
		data := rowsOf(t, "g,x,y", 12*groups, func(i int, random *rand.Rand) []float64 {
			g, x := float64(i/12), 0.25*math.Pow(1.5, float64(i%12))
			return []float64{g + 1, x, absorption(x, 8+math.Sin(g), 1.3+math.Cos(g)/3, 0.1) + 0.05*random.NormFloat64()}
		})
		r := fitPlain(t, "y ~ D[g]*ka[g]/(ka[g] - ke[g])*(exp(-ke[g]*x) - exp(-ka[g]*x))", data)
		expectOutcome(t, r, langevin.Confirmed, fit.RivalMinimum)
		for g := 1; g <= groups; g++ {
			if in, out := valueOf(t, r, fmt.Sprintf("ka[%d]", g)), valueOf(t, r, fmt.Sprintf("ke[%d]", g)); in < out {
				t.Errorf("of %d groups, number %d has ka = %v and ke = %v", groups, g, in, out)
			}
		}
	}
}

func TestARunawayIsDiagnosedAtOnce(t *testing.T) {
	parabola := rowsOf(t, "x,y", 15, func(i int, random *rand.Rand) []float64 {
		return []float64{float64(i), 100 + float64(i*i)/9 + random.NormFloat64()}
	})
	lifetimes := rowsOf(t, "t,failed", 8, func(i int, _ *rand.Rand) []float64 { return []float64{float64(10 + i), float64(i / 7)} })
	for _, r := range []*fit.Result{
		fitPlain(t, "1 ~ ((x - x0)/a)^2 + ((y - y0)/b)^2", parabola),
		fitPlain(t, "z = (t/s)^k; z - failed*log(k/t*z)", lifetimes),
		minimizeText(t, "(a - 1)^2 + 1/(1 + b^2)"),
	} {
		if r.Status == langevin.Confirmed || !slices.Contains(codes(r), fit.Unbounded) || r.Search.Chains > 100 {
			t.Errorf("%s is %v after %d chains, with %v", r.Model, r.Status, r.Search.Chains, r.Warnings)
		}
	}
}

func TestWallsAreGotPastOrNamed(t *testing.T) {
	// Each of these overflows as it is written, from an argument of 710 on.
	for _, text := range []string{"(x - 900)^2/1e4 + log(1 + exp(x)) - x", "(x - 900)^2/1e4 + sinh(x)/cosh(x)", "(x - 900)^2/1e4 + log(exp(-x)) + x"} {
		r := minimizeText(t, text)
		expectOutcome(t, r, langevin.Confirmed)
		expect(t, text, valueOf(t, r, "x"), 900, 1e-6)
	}
	expectOutcome(t, minimizeText(t, "(x - 900)^2/1e4 + 1e-320*sqrt(2 + exp(x))"), langevin.Unconfirmed, fit.AtLimit)
}

func TestTheEdgeOfADomainIsABound(t *testing.T) {
	// With the probability at x = 2 held at 1, the likelihood is p^2 (1 − p^2)^3 · p^2 (1 − p), in the probability p at x = 1.
	data := parseTable(t, "x,y\n0,0\n0,0\n0,0\n0,1\n1,1\n1,1\n1,0\n2,1\n2,1\n2,1\n2,1\n")
	r := fitPlain(t, "y ~ bernoulli(exp(a + b*x))", data)
	expectOutcome(t, r, langevin.Confirmed, fit.AtBound)
	expect(t, "the probability at x = 1", math.Exp(valueOf(t, r, "a")+valueOf(t, r, "b")), (math.Sqrt(177)-1)/22, 1e-6)
}

func TestAKinkHasAnExactMinimum(t *testing.T) {
	// The row at 5 lies beyond where the two lines meet, which holds the break on it.
	data := rowsOf(t, "x,y", 11, func(i int, _ *rand.Rand) []float64 {
		return []float64{float64(i), math.Abs(float64(i)-5) - 0.5*float64(1-min(1, (i-5)*(i-5))) + 0.01*float64(i%3)}
	})
	r := fitPlain(t, "y ~ c + if(x < m, a*(x - m), b*(x - m))", data)
	expect(t, "the break", valueOf(t, r, "m"), 5, 1e-7)
	expect(t, "the RSS", r.RSS, float64(fitPlain(t, "y ~ c + if(x < 5, a*(x - 5), b*(x - 5))", data).RSS), 1e-8)
}

func TestAShapeCanRunIntoAPole(t *testing.T) {
	data := rowsOf(t, "x", 150, func(i int, random *rand.Rand) []float64 {
		return []float64{math.Ceil(distuv.Weibull{K: 4, Lambda: float64(10 + 25*(i%2)), Src: random}.Rand())}
	})
	for _, text := range []string{"x ~ p*weibull(k1, s1) + (1 - p)*weibull(k2, s2)", "x ~ p*gamma(k1, s1) + (1 - p)*gamma(k2, s2)"} {
		if r := fitPlain(t, text, data); r.Status != langevin.Confirmed || math.Abs(valueOf(t, r, "p")-0.5) > 0.1 {
			t.Errorf("%s is %v at %v", text, r.Status, r.Parameters)
		}
	}
}

func TestAModelThatIsSeldomFinite(t *testing.T) {
	data := curveTable(t, 40, 1, 1, 0.001, func(x float64) float64 { return math.Sqrt(0.01 - math.Pow(x/500-0.04, 2)) })
	r := fitPlain(t, "y ~ sqrt(0.01 - (x/a - b)^2) + 0*log(1e-4 - (c - 77.7)^2) + (c - 77.7)", data)
	if r.RSS > 1e-4 {
		t.Errorf("the RSS is %v at %v", r.RSS, r.Parameters)
	}
}

func TestANarrowWellIsFound(t *testing.T) {
	r := minimizeText(t, "(x - 1)^2 + (y - 2)^2 - 90*exp(-((x + 3)^2 + (y + 2.5)^2)/0.01); -5 < x < 5; -5 < y < 5")
	expectOutcome(t, r, langevin.Confirmed)
	expect(t, "x", valueOf(t, r, "x"), -3, 1e-3)
}

// Counts that vary less than Poisson's have no best precision.
func TestAPrecisionThatRunsOffIsUnbounded(t *testing.T) {
	for seed := range uint64(6) {
		data := curveTable(t, 18, 0.1*float64(seed), 0.5, 0, func(x float64) float64 { return math.Round(11 + 225*math.Exp(-1.1*x) + 2*math.Sin(7*x*x)) })
		r := fitWith(t, "y ~ neg_binomial_2(a*exp(-k*x) + c, phi)", data, nil, &fit.Options{Search: langevin.Options{Seed: seed}})
		expectOutcome(t, r, langevin.Unconfirmed, fit.Unbounded)
	}
}

// A line fits these nearly as well, and is the limit as k falls to 0 while a and c run apart.
func TestAProfileThatRunsThroughInfinityIsOpen(t *testing.T) {
	data := curveTable(t, 11, 0, 0.7, 0, func(x float64) float64 { return math.Round(7 + 47*math.Exp(-0.14*x) + 3*math.Sin(9*x)) })
	if k := parameter(t, fitPlain(t, "y ~ poisson(a*exp(-k*x) + c)", data), "k"); !(k.Value > 0 && k.Lower < 0) {
		t.Errorf("k is %v, and its interval starts at %v", k.Value, k.Lower)
	}
}

// All the rows of one label are successes, and the predictors' offset puts the other intercepts far below 0.
func TestASeparatedLabelIsUnbounded(t *testing.T) {
	data := rowsOf(t, "g,x1,x2,x3,x4,x5,y", 3000, func(i int, random *rand.Rand) []float64 {
		row := []float64{float64(min(i/999, 3)), 30 + random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), 0}
		if row[0] == 3 || random.Float64()*(1+math.Exp(15-row[1]/2)) < 1 {
			row[6] = 1
		}
		return row
	})
	r := fitPlain(t, "y ~ bernoulli_logit(c[g] + dot(v, x1..x5))", data)
	expectOutcome(t, r, langevin.Unconfirmed, fit.Unbounded)
	expect(t, "the slope", parameter(t, r, "v[x1]").Value, 0.5, 0.3)
}

func TestParametersThatAnOrderingJoinsKeepTheirCommonError(t *testing.T) {
	data := curveTable(t, 40, 0, 0.25, 0.1, func(x float64) float64 { return 2*x + math.Floor(x/5) })
	joined, line := fitPlain(t, "y ~ a*(x < 5) + c*(x >= 5) + b*x; c < a", data), fitPlain(t, "y ~ a + b*x", data)
	for _, name := range []string{"a", "c"} {
		expect(t, "the error of "+name, parameter(t, joined, name).Stderr, float64(parameter(t, line, "a").Stderr), 0.02)
	}
}

func TestTheSolverMeetsAPeakInAState(t *testing.T) {
	data := curveTable(t, 40, 1, 2.5, 0.01, func(x float64) float64 { return 0.02*x + 1 + math.Erf((x/2-35)/0.1/math.Sqrt2) })
	for _, peak := range []string{"gaussian(T, 55, 0.1)", "exp(-(T - 55)^2/0.02)/sqrt(0.02*pi)", "5/cosh(10*(T - 55))^2", "5*sigmoid(100*(T - 54.9))*sigmoid(100*(55.1 - T))"} {
		r := fitPlain(t, "dT/dt = 0.5; T(0) = 20; dH/dt = b + a/2*"+peak+"; y ~ H(x)", data)
		if a := parameter(t, r, "a"); !(math.Abs(float64(a.Value)-2) < 0.1 && a.Stderr < 0.1) {
			t.Errorf("%s has an area of %v ± %v", peak, a.Value, a.Stderr)
		}
	}
}

func TestAMixtureWithItsSharesSwappedIsNoRival(t *testing.T) {
	data := rowsOf(t, "z", 200, func(i int, random *rand.Rand) []float64 {
		return []float64{3 + 5*float64(min(i%4, 1)) + random.NormFloat64()}
	})
	expectOutcome(t, fitPlain(t, "z ~ p*normal(a, s) + (1 - p)*normal(b, s)", data), langevin.Confirmed)
}

// A few nights over years have an alias at one day, on whose far side the period lies.
func TestFewNightsFindAPeriodUnderADay(t *testing.T) {
	const period = 0.9116
	data := rowsOf(t, "x,y", 28, func(i int, random *rand.Rand) []float64 {
		x := float64(35*i+random.IntN(35)) + 0.3*random.Float64()
		return []float64{x, 10*math.Sin(2*math.Pi*x/period) + 2*random.NormFloat64()}
	})
	for _, bound := range []string{"P > 0", "0.5 < P < 100"} {
		expect(t, bound, valueOf(t, fitPlain(t, "y ~ c + K*sin(2*pi*x/P + phase); "+bound, data), "P"), period, 1e-3)
	}
}

func TestAnEpochAmongJulianDatesIsConfirmed(t *testing.T) {
	data := rowsOf(t, "x,y", 28, func(i int, random *rand.Rand) []float64 {
		x := 2458000 + float64(35*i+random.IntN(35)) + 0.3*random.Float64()
		return []float64{x, 10*math.Sin(2*math.Pi*x/2.846) + 2*random.NormFloat64()}
	})
	expectFound(t, fitPlain(t, "y ~ c + K*sin(2*pi*(x - t0)/P)", data), map[string]float64{"P": 2.846, "K": 10})
}

// A shallow transit can end as a triangle, in which the min is idle and only d/w counts.
func TestATrapezoidDoesNotStayATriangle(t *testing.T) {
	const text = "y ~ 1 - d*max(0, min(1, (T/2 - abs(x - t0))/w)); w > 0; d > 0"
	data := curveTable(t, 300, 0, 0.01, 1e-3, func(x float64) float64 { return 1 - 0.005*max(0, min(1, (0.1-math.Abs(x-1.3))/0.05)) })
	p := need(need(model.Compile(text, nil))(t).Bind(data))(t)
	solve := func(search langevin.Options) *fit.Result {
		return need(fit.Fit(t.Context(), p, &fit.Options{Search: search}))(t)
	}
	best := solve(langevin.Options{Start: need(fit.Start(p, map[string]float64{"d": 0.005, "T": 0.2, "t0": 1.3, "w": 0.05}, 0))(t)})
	for seed := range uint64(8) {
		expect(t, "the sum of squares", solve(langevin.Options{Seed: seed}).RSS, float64(best.RSS), 2e-3)
	}
}
