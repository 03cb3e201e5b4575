package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func trial(t *testing.T, kind string, number int) *planted.Trial {
	return need(planted.Kinds[slices.IndexFunc(planted.Kinds, func(k planted.Kind) bool { return k.Name == kind })].Trial(number))(t)
}

// leastOfMagnitudes restores the signs in every way, and fits a line to each recovery time of a grid.
func leastOfMagnitudes(times, signal []float64) float64 {
	least, signed, decay := math.Inf(1), slices.Clone(signal), make([]float64, len(times))
	for cut := range times {
		for t1 := 30.0; t1 < 30_000; t1 *= 1.01 {
			for i, at := range times {
				decay[i] = math.Exp(-at / t1)
			}
			r := stat.Correlation(decay, signed, nil)
			least = min(least, (1-r*r)*stat.Variance(signed, nil)*float64(len(times)-1))
		}
		signed[cut] *= -1
	}
	return least
}

func TestEveryCutOfAMagnitudeIsTried(t *testing.T) {
	const groups = 100
	kind := groupKind("magnitude t1, bunched")
	data, m := kind.Table(groups, 1), must(model.Compile(kind.Model, nil))
	times, signal := must(data.Column("x")).Numbers, must(data.Column("y")).Numbers
	for _, r := range []*fit.Result{must(fit.ByGroup(t.Context(), m, data, fit.GroupOptions{By: "g"})), oneByOne(m, data, nil)} {
		for i, g := range r.Groups {
			if want := leastOfMagnitudes(times[:kind.Rows], signal[i*kind.Rows:][:kind.Rows]); float64(g.RSS) > want*(1+1e-6) {
				t.Errorf("group %d is %v at %v, where a grid finds %v", i, g.Status, g.RSS, want)
			}
		}
	}
}

func TestAFlatValleyIsFollowed(t *testing.T) {
	for number := range 6 {
		r := must(fit.Minimize(t.Context(), trial(t, "chains of squares", number).Problem, nil))
		if r.Objective > 1e-9 || r.Status != langevin.Confirmed {
			t.Errorf("%s is %v at %v, not 0", r.Model, r.Status, r.Objective)
		}
	}
}

// The curve is a little more peaked than any with two rates, so they fit best where they are equal.
func TestEqualRatesHaveTheirLimitAndErrors(t *testing.T) {
	data := curveTable(t, 14, 0.3, 0.8, 0.01, func(x float64) float64 { return math.Pow(x, 1.15) * math.Exp(-x/2) })
	limit := fitPlain(t, "y ~ D*k*x*exp(-k*x)", data)
	for _, text := range []string{
		"y ~ D*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))",
		"y ~ D*(exp(-ke*x) - exp(-ka*x))/(1 - ke/ka)",
		"A = D*ka/(ka - ke); y ~ A*exp(-ke*x) - A*exp(-ka*x)",
		"y ~ ka/(V*ka - CL)*(exp(-CL/V*x) - exp(-ka*x)); ke = CL/V",
		"y ~ D*te/(te - ta)*(exp(-x/te) - exp(-x/ta)); ke = 1/te",
	} {
		var errors []float64
		for seed := range uint64(6) {
			r := fitWith(t, text, data, nil, &fit.Options{Search: langevin.Options{Seed: seed}})
			expect(t, text+": RSS", r.RSS, float64(limit.RSS), 1e-7)
			ke := parameter(t, r, "ke")
			expect(t, text+": ke", ke.Value, valueOf(t, limit, "k"), 1e-3)
			errors = append(errors, float64(ke.Stderr))
		}
		if least, most := slices.Min(errors), slices.Max(errors); !(most < 1.05*least && most < valueOf(t, limit, "k")) {
			t.Errorf("%s: by seed, the error of ke is %v", text, errors)
		}
	}
}

func TestADifferenceOfEqualDecaysRunsAway(t *testing.T) {
	data := curveTable(t, 14, 0.3, 0.8, 0.01, func(x float64) float64 { return math.Pow(x, 1.15) * math.Exp(-x/2) })
	if r := fitPlain(t, "y ~ A*(exp(-ke*x) - exp(-ka*x))", data); r.Status != langevin.Unconfirmed || !slices.Contains(codes(r), fit.Unbounded) {
		t.Errorf("it is %v with %v", r.Status, r.Warnings)
	}
}

func TestSeparationIsUnboundedInAnySpelling(t *testing.T) {
	for number := range 8 {
		data := rowsOf(t, "x,y", 6+number, func(i int, random *rand.Rand) []float64 {
			return []float64{float64(i) + random.Float64(), min(float64(i/4), 1)}
		})
		for _, chance := range []string{"1/(1 + exp(-(x - m)/s))", "Phi(a + b*x)", "1 - exp(-exp(a + b*x))"} {
			if r := fitPlain(t, "y ~ bernoulli("+chance+")", data); r.Status == langevin.Confirmed {
				t.Errorf("%s is confirmed on %d rows, with %v", chance, data.Len(), r.Warnings)
			}
		}
	}
}

func TestAFlatBottomIsNoRunaway(t *testing.T) {
	expectOutcome(t, minimizeText(t, "abs(x - 1) + abs(x - 3)"), langevin.Confirmed, fit.Undetermined)
}

// A few groups have only successes, and so run away. The slope must still get its sign.
func TestASharedSlopePassesThroughZero(t *testing.T) {
	data := rowsOf(t, "id,x,k", 1500, func(i int, random *rand.Rand) []float64 {
		x, hits := random.NormFloat64(), 0.0
		for range 4 {
			if random.Float64() < 1/(1+math.Exp(0.7*x-math.Sin(float64(i/5)))) || i < 50 {
				hits++
			}
		}
		return []float64{float64(1 + i/5), x, hits}
	})
	got, want := fitPlain(t, "k ~ binomial_logit(4, b*(x - a[id]))", data), fitPlain(t, "k ~ binomial_logit(4, b*x + a[id])", data)
	expect(t, "b", valueOf(t, got, "b"), valueOf(t, want, "b"), 1e-3)
}

func TestRareEventsShowNoPattern(t *testing.T) {
	data := longColumns(20_000, []string{"x", "y"}, func(_ int, random *rand.Rand) []float64 {
		x := random.NormFloat64()
		return []float64{x, math.Floor(random.Float64() + 0.002*math.Exp(x/2))}
	})
	if r := fitPlain(t, "y ~ poisson(exp(a + b*x))", data); len(r.Warnings) > 0 {
		t.Error(r.Warnings)
	}
}

func TestAFastToneOfALongUnevenTableIsFound(t *testing.T) {
	const frequency = 333.3
	for _, jitter := range []float64{0, 1} {
		data := longColumns(300_000, []string{"t", "y"}, func(i int, random *rand.Rand) []float64 {
			at := (float64(i+i/9) + jitter*random.Float64()) / 1000
			return []float64{at, math.Sin(2*math.Pi*frequency*at) + 0.2*math.Sin(at) + random.NormFloat64()/2}
		})
		expect(t, "f", valueOf(t, fitPlain(t, "y ~ a*sin(2*pi*f*t + p)", data), "f"), frequency, 1e-6)
	}
}

func TestAQuarterTurnIsACopy(t *testing.T) {
	const angle, long, short = 0.6, 2.4, 1.3
	data := rowsOf(t, "x,y,z", 121, func(i int, random *rand.Rand) []float64 {
		x, y := float64(i%11)-5, float64(i/11)-5
		u, w := (x*math.Cos(angle)+y*math.Sin(angle))/long, (y*math.Cos(angle)-x*math.Sin(angle))/short
		return []float64{x, y, 100*math.Exp(-(u*u+w*w)/2) + random.NormFloat64()}
	})
	const axes = "u = (x - x0)*cos(th) + (y - y0)*sin(th); w = (y - y0)*cos(th) - (x - x0)*sin(th); "
	for seed := range uint64(4) {
		opts := &fit.Options{Search: langevin.Options{Seed: seed}}
		r := fitWith(t, axes+"z ~ A*exp(-u^2/(2*sx^2) - w^2/(2*sy^2))", data, nil, opts)
		expectOutcome(t, r, langevin.Confirmed)
		expect(t, "th", valueOf(t, r, "th"), angle, 0.03)
		expectOutcome(t, fitWith(t, axes+"z ~ A*exp(-(u^2 + (q*w)^2)/(2*s^2))", data, nil, opts), langevin.Confirmed)
	}
}

func TestANeighbourAtZeroKeepsItsError(t *testing.T) {
	data := rowsOf(t, "arm,y", 30, func(i int, _ *rand.Rand) []float64 {
		return []float64{float64(1 + i/10), map[bool]float64{true: 1}[i%10 < []int{7, 5, 10}[i/10]]}
	})
	r := fitPlain(t, "y ~ bernoulli_logit(a[arm])", data)
	expectOutcome(t, r, langevin.Unconfirmed, fit.Unbounded)
	expect(t, "the error of a[2]", parameter(t, r, "a[2]").Stderr, 1/math.Sqrt(10*0.5*0.5), 1e-4)
}

// The decay is a little slower in its tail than first order, which no finite Km can be.
func TestARunawayOfAnEquationNamesItsRatio(t *testing.T) {
	data := curveTable(t, 15, 0.5, 0.5, 0.01, func(x float64) float64 { return 10 * math.Exp(-math.Pow(0.4*x, 0.95)) })
	r := fitPlain(t, "dS/dt = -V*S/(Km + S); S(0) = 10; y ~ S(x); V > 0; Km > 0", data)
	expectOutcome(t, r, langevin.Unconfirmed, fit.Unbounded)
	rate := valueOf(t, fitPlain(t, "y ~ 10*exp(-k*x)", data), "k")
	if want := fmt.Sprintf("only V/Km, at %.5g", rate); !strings.Contains(r.Warnings[0].Message, want[:len(want)-1]) {
		t.Errorf("%q lacks %q", r.Warnings[0].Message, want)
	}
}

func expectTrialsToBeatTheirTruth(t *testing.T, kind string, count int) {
	t.Helper()
	for number := range count {
		p := trial(t, kind, number)
		r := must(fit.Fit(t.Context(), p.Problem, nil))
		if truth := must(p.NewEvaluator().Eval(nil, p.Truth)); float64(r.Objective) > truth || r.Status != langevin.Confirmed {
			t.Errorf("trial %d is %v at %v, and the truth has %v", number, r.Status, r.Objective, truth)
		}
	}
}

func TestCountedSpotsShareAWidth(t *testing.T) { expectTrialsToBeatTheirTruth(t, "counted spots", 3) }

// Two short seasons lie far apart, so one cycle more or less between them fits about as well.
func TestANeighbouringPeriodIsARival(t *testing.T) {
	const gap, period = 1000, 3.7
	data := rowsOf(t, "t,y", 60, func(i int, random *rand.Rand) []float64 {
		at := gap*float64(i%2) + 20*random.Float64()
		return []float64{at, math.Sin(2*math.Pi*at/period) + 0.3*random.NormFloat64()}
	})
	r := fitPlain(t, "y ~ normal(K*sin(2*pi*(t - t0)/P), s); P > 1", data)
	slot := slices.IndexFunc(r.Parameters, func(p fit.Parameter) bool { return p.Name == "P" })
	if !slices.ContainsFunc(r.Rivals, func(rival fit.Rival) bool {
		return math.Abs(gap*math.Abs(float64(1/rival.Values[slot]-1/r.Parameters[slot].Value))-1) < 0.05
	}) {
		t.Errorf("P = %v has the rivals %v", r.Parameters[slot].Value, r.Rivals)
	}
}

func TestDecaysUnderOneAmplitudeAreSampledInOrder(t *testing.T) {
	data := curveTable(t, 60, 0, 0.17, 0.03, func(x float64) float64 { return 3*math.Exp(-x/0.5) + 2*math.Exp(-x/4) })
	r := sampleWith(t, "y ~ A*(f*exp(-x/t1) + (1 - f)*exp(-x/t2)); 0 < f < 1; 0 < t1 < 50; 0 < t2 < 50", data, nil)
	expect(t, "t1", parameter(t, r, "t1").Mean, 0.5, 0.1)
	expect(t, "t2", parameter(t, r, "t2").Mean, 4, 0.1)
}

func longColumns(rows int, names []string, row func(i int, random *rand.Rand) []float64) *table.Table {
	random, columns := rand.New(rand.NewPCG(5, 5)), make([]table.Column, len(names))
	for i := range rows {
		for j, v := range row(i, random) {
			columns[j].Name, columns[j].Numbers = names[j], append(columns[j].Numbers, v)
		}
	}
	return must(table.New(columns...))
}

// The peak is 12 errors high in all the rows, and 3 in the usual sample of them.
func TestAFaintPeakOfALongTableIsFound(t *testing.T) {
	data := longColumns(250_000, []string{"x", "y"}, func(_ int, random *rand.Rand) []float64 {
		x := 10 * random.Float64()
		return []float64{x, 0.2*math.Exp(-(x-6)*(x-6)/0.01) + random.NormFloat64()}
	})
	r := fitPlain(t, "y ~ c + a*exp(-((x - m)/s)^2)", data)
	expectOutcome(t, r, langevin.Confirmed)
	expect(t, "m", valueOf(t, r, "m"), 6, 0.01)
}

func TestTheFewRowsThatPartTwoFlagsAreKept(t *testing.T) {
	data := longColumns(200_000, []string{"f", "g", "y"}, func(i int, random *rand.Rand) []float64 {
		f, g := float64(i%2), float64(i%2)
		if i%40_000 == 777 {
			g = 0
		}
		return []float64{f, g, 100*f + 500*g + random.NormFloat64()}
	})
	r := fitWith(t, "y ~ b*f + c*g", data, &model.Options{Loss: model.Tukey, Scale: 1}, nil)
	expectOutcome(t, r, langevin.Confirmed)
	expect(t, "b", valueOf(t, r, "b"), 100, 0.02)
}

// One label has only zeros. The other's level is the logarithm of its mean.
func TestARunawayLeavesTheRestOfAStreamExact(t *testing.T) {
	var total, count float64
	data := longColumns(600_000, []string{"g", "y"}, func(i int, random *rand.Rand) []float64 {
		if i%200_000 == 99 {
			return []float64{2, 0}
		}
		y := float64(random.IntN(3))
		total, count = total+y, count+1
		return []float64{1, y}
	})
	r := must(fit.Fit(t.Context(), must(streamed(t, must(model.Compile("y ~ poisson_log(a*(g == 1) + b*(g == 2))", nil)), data)), nil))
	expectOutcome(t, r, langevin.Unconfirmed, fit.Unbounded)
	expect(t, "the mean", math.Exp(valueOf(t, r, "a")), total/count, 1e-8)
	expect(t, "the error", parameter(t, r, "a").Stderr, 1/math.Sqrt(total), 1e-4)
}

func TestARemainderShowsItsPeriod(t *testing.T) { expectTrialsToBeatTheirTruth(t, "transits", 2) }

// A Laplace location has the error s/√n.
func TestTheErrorsOfALongLaplaceFitAreItsInformation(t *testing.T) {
	const rows = 200_000
	data := longColumns(rows, []string{"x", "y"}, func(i int, random *rand.Rand) []float64 {
		x := float64(2*(i%2) - 1)
		return []float64{x, 2 + x + random.ExpFloat64() - random.ExpFloat64()}
	})
	m := must(model.Compile("y ~ double_exponential(c + b*x, s)", nil))
	for seed, p := range []*model.Problem{must(m.Bind(data)), must(m.Bind(data)), must(streamed(t, m, data))} {
		r := must(fit.Fit(t.Context(), p, &fit.Options{Search: langevin.Options{Seed: uint64(seed)}}))
		expect(t, "the error of c", parameter(t, r, "c").Stderr, 1/math.Sqrt(rows), 0.06)
		expect(t, "the error of b", parameter(t, r, "b").Stderr, 1/math.Sqrt(rows), 0.06)
	}
}

func TestANarrowLineOfALongTableBeatsABroadHump(t *testing.T) {
	const rows, centre, width = 400_000, 0.71234, 2e-5
	data := longColumns(rows, []string{"x", "y"}, func(i int, random *rand.Rand) []float64 {
		x := float64(i) / rows
		return []float64{x, 0.35*math.Exp(-math.Pow((x-0.3)/0.1, 2)) + 60*math.Exp(-math.Pow((x-centre)/width, 2)) + random.NormFloat64()}
	})
	for seed := range uint64(3) {
		r := fitWith(t, "y ~ c + a*exp(-((x - m)/w)^2)", data, nil, &fit.Options{Search: langevin.Options{Seed: seed}})
		expect(t, "the centre", valueOf(t, r, "m"), centre, 1e-5)
		expect(t, "the width", valueOf(t, r, "w"), width, 0.05)
	}
}
