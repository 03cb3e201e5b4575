package planted

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin/table"
)

// A GroupKind is a small model that is fitted to many groups of rows, in the columns g, x, z and y.
type GroupKind struct {
	Name, Model string
	// Rows is the most that a group has.
	Rows int
	// Draw returns a group's curve, which gives the predictors and the mean of a row, and its noise, which gives a value about a mean.
	Draw func(d Dice) (curve func(row int) (x, z, mean float64), noise func(mean float64) float64)
	// Ragged says that groups lose some rows at random.
	Ragged bool
}

// Dice draws the values of a problem.
type Dice struct{ *rand.Rand }

func (d Dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

func (d Dice) logBetween(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

func (d Dice) normal(sd float64) func(float64) float64 {
	return func(mean float64) float64 { return mean + sd*d.NormFloat64() }
}

func (d Dice) poisson(mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: d.Rand}.Rand() }

type rowCurve = func(row int) (x, z, mean float64)

// over returns the curve of a function of one predictor, at some of its values.
func over(xs []float64, f func(x float64) float64) rowCurve {
	return func(row int) (x, z, mean float64) { return xs[row], 0, f(xs[row]) }
}

func evenly(first, last float64, count int) (xs []float64) {
	for i := range count {
		xs = append(xs, first+(last-first)*float64(i)/float64(count-1))
	}
	return xs
}

func geometrically(first, last float64, count int) []float64 {
	xs := evenly(math.Log(first), math.Log(last), count)
	for i, x := range xs {
		xs[i] = math.Exp(x)
	}
	return xs
}

var (
	doseSeries     = geometrically(0.003, 300, 12)
	inversionTimes = []float64{50, 150, 300, 500, 800, 1200, 2000, 3500}
	bValues        = []float64{0, 10, 20, 30, 50, 80, 120, 200, 400, 600, 800, 1000}
	samplingTimes  = []float64{0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 24}
)

// GroupKinds are those of the trials and benchmarks of many small fits.
var GroupKinds = []GroupKind{
	{Name: "plate", Model: "y ~ c + a/(1 + (x/m)^h)", Rows: 12, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a := 4.0
		if d.IntN(10) == 0 {
			a = 0
		}
		return over(doseSeries, func(x float64) float64 { return 1 + a/(1+math.Pow(x, 1.2)) }), d.normal(0.1)
	}},
	{Name: "screen", Model: "y ~ lo + (hi - lo)/(1 + (ec50/x)^h); pEC50 = -log10(ec50)", Rows: 12, Ragged: true, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		lo, rise, ec50, h := d.between(0, 10), d.between(-10, 100), d.logBetween(0.01, 100), d.logBetween(0.6, 2)
		return over(doseSeries, func(x float64) float64 { return lo + rise/(1+math.Pow(ec50/x, h)) }), d.normal(3)
	}},
	{Name: "spots", Model: "y ~ poisson(b + a*exp(-((x - mx)^2 + (z - mz)^2)/(2*s^2)))", Rows: 49, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, mx, mz, s := d.between(40, 200), d.between(2.3, 3.7), d.between(2.3, 3.7), d.between(1, 1.4)
		return func(row int) (x, z, mean float64) {
			x, z = float64(row%7), float64(row/7)
			return x, z, 10 + a*math.Exp(-((x-mx)*(x-mx)+(z-mz)*(z-mz))/(2*s*s))
		}, d.poisson
	}},
	{Name: "t1", Model: "y ~ A - B*exp(-x/T1)", Rows: 8, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, t1 := d.between(500, 1500), d.logBetween(300, 2000)
		return over(inversionTimes, func(x float64) float64 { return a * (1 - 1.9*math.Exp(-x/t1)) }), d.normal(15)
	}},
	{Name: "magnitude t1", Model: "y ~ abs(A - B*exp(-x/T1))", Rows: 8, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, t1 := d.between(500, 1500), d.logBetween(300, 2000)
		return over(inversionTimes, func(x float64) float64 { return a * (1 - 1.9*math.Exp(-x/t1)) }),
			func(signal float64) float64 { return math.Hypot(d.normal(15)(signal), d.normal(15)(0)) }
	}},
	{Name: "magnitude t1, bunched", Model: "y ~ abs(A - B*exp(-x/T1))", Rows: 8, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, b, t1 := d.between(400, 600), d.between(1.6, 2), d.logBetween(150, 2000)
		return over(inversionSchemes[0], func(x float64) float64 { return a * (1 - b*math.Exp(-x/t1)) }),
			func(signal float64) float64 { return math.Hypot(d.normal(15)(signal), d.normal(15)(0)) }
	}},
	{Name: "t2", Model: "y ~ S0*exp(-x/T2)", Rows: 8, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		s, t2 := d.between(500, 1500), d.logBetween(30, 200)
		return over(evenly(10, 150, 8), func(x float64) float64 { return s * math.Exp(-x/t2) }), d.normal(15)
	}},
	{Name: "perfusion", Model: "y ~ S0*(f*exp(-x*Dp) + (1 - f)*exp(-x*D)); 0 < f < 1; 0 < D < 0.004; 0.004 < Dp < 0.3", Rows: 12,
		Draw: func(d Dice) (rowCurve, func(float64) float64) {
			s, f, slow, fast := d.between(500, 1500), d.between(0.05, 0.35), d.between(0.0007, 0.002), d.logBetween(0.01, 0.08)
			return over(bValues, func(x float64) float64 { return s * (f*math.Exp(-x*fast) + (1-f)*math.Exp(-x*slow)) }), d.normal(8)
		}},
	{Name: "two decays", Model: "y ~ a1*exp(-x/t1) + a2*exp(-x/t2)", Rows: 40, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, b, fast, slow := d.between(30, 100), d.between(30, 100), d.logBetween(0.3, 0.8), d.logBetween(2, 5)
		return over(evenly(0, 10, 40), func(x float64) float64 { return a*math.Exp(-x/fast) + b*math.Exp(-x/slow) }), d.normal(1)
	}},
	{Name: "absorption", Model: "y ~ A*(exp(-ke*x) - exp(-ka*x))/(ka - ke)", Rows: 11, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, ka, ke := d.between(5, 20), d.logBetween(0.8, 3), d.logBetween(0.05, 0.25)
		return over(samplingTimes, func(x float64) float64 { return a * ka * (math.Exp(-ke*x) - math.Exp(-ka*x)) / (ka - ke) }), d.normal(0.3)
	}},
	{Name: "wandering peak", Model: "y ~ c + a*exp(-((x - m)/w)^2)", Rows: 60, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, m, w := d.logBetween(3, 30), d.between(3, 56), d.logBetween(1, 5)
		return over(evenly(0, 59, 60), func(x float64) float64 { return 2 + a*math.Exp(-(x-m)*(x-m)/(w*w)) }), d.normal(0.5)
	}},
	// One line is fitted where there are two, of much the same area.
	{Name: "rival lines", Model: "y ~ c + a/(1 + ((x - m)/w)^2)", Rows: 60, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, b, left, right := d.between(6, 10), d.between(6, 10), d.between(5, 25), d.between(35, 55)
		line := func(x float64) float64 { return 1 / (1 + x*x/4) }
		return over(evenly(0, 59, 60), func(x float64) float64 { return a*line(x-left) + b*line(x-right) }), d.normal(0.3)
	}},
	{Name: "two peaks", Model: "y ~ sum(k=1..2, a[k]*exp(-((x - m[k])/w[k])^2))", Rows: 60, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, b, left, gap, w := d.between(3, 10), d.between(3, 10), d.between(10, 30), d.between(7, 22), d.between(2, 4)
		bump := func(x float64) float64 { return math.Exp(-x * x / (w * w)) }
		return over(evenly(0, 59, 60), func(x float64) float64 { return a*bump(x-left) + b*bump(x-left-gap) }), d.normal(0.2)
	}},
	{Name: "growth", Model: "y ~ K/(1 + (K/N0 - 1)*exp(-r*x))", Rows: 25, Ragged: true, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		k, r := d.logBetween(0.2, 20), d.between(0.3, 0.9)
		return over(evenly(0, 24, 25), func(x float64) float64 { return k / (1 + 49*math.Exp(-r*x)) }), d.normal(0.02 * k)
	}},
	{Name: "broken line", Model: "y ~ a + b*x + c*max(x - k, 0)", Rows: 20, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		bend, k := d.between(0.5, 2), d.between(4, 15)
		return over(evenly(0, 19, 20), func(x float64) float64 { return 1 + 0.3*x - bend*max(x-k, 0) }), d.normal(0.4)
	}},
	{Name: "survivors", Model: "y ~ binomial_logit(40, h*(log(x) - m))", Rows: 12, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		h, m := d.between(0.5, 1.5), d.between(-2, 2)
		return over(doseSeries, func(x float64) float64 { return 1 / (1 + math.Exp(-h*(math.Log(x)-m))) }),
			func(p float64) float64 { return distuv.Binomial{N: 40, P: p, Src: d.Rand}.Rand() }
	}},
	{Name: "relative noise", Model: "y ~ normal(S0*exp(-x/T2), s*S0*exp(-x/T2))", Rows: 16, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		s, t2 := d.logBetween(5, 1500), d.logBetween(30, 200)
		return over(evenly(10, 160, 16), func(x float64) float64 { return s * math.Exp(-x/t2) }),
			func(mean float64) float64 { return d.normal(0.08 * mean)(mean) }
	}},
	{Name: "genes", Model: "y ~ neg_binomial_2_log(a + b*x, phi)", Rows: 24, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		level, change, precision := d.logBetween(30, 3000), d.between(-2, 2), d.logBetween(2, 20)
		return over(evenly(0, 1, 24), func(x float64) float64 { return level * math.Exp(change*x) }),
			func(mean float64) float64 {
				return d.poisson(distuv.Gamma{Alpha: precision, Beta: precision / mean, Src: d.Rand}.Rand())
			}
	}},
	{Name: "answers", Model: "y ~ bernoulli_logit((x - m)/w)", Rows: 80, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		m, w := d.between(3, 7), d.between(0.8, 2)
		return over(evenly(0, 10, 80), func(x float64) float64 { return 1 / (1 + math.Exp((m-x)/w)) }),
			func(p float64) float64 { return distuv.Bernoulli{P: p, Src: d.Rand}.Rand() }
	}},
	{Name: "fatigue", Model: "y ~ weibull(k, A*x^-n)", Rows: 24, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, n, k := d.logBetween(1e3, 1e6), d.between(1, 4), d.between(1.5, 4)
		return over(evenly(1, 5, 24), func(x float64) float64 { return a * math.Pow(x, -n) }),
			func(scale float64) float64 { return distuv.Weibull{K: k, Lambda: scale, Src: d.Rand}.Rand() }
	}},
	{Name: "outliers", Model: "y ~ student_t(4, c + a/(1 + (x/m)^h), s)", Rows: 36, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		m, h := d.logBetween(0.1, 10), d.logBetween(0.7, 1.5)
		return over(slices.Repeat(doseSeries, 3), func(x float64) float64 { return 5 + 90/(1+math.Pow(x/m, h)) }),
			func(mean float64) float64 { return distuv.StudentsT{Mu: mean, Sigma: 3, Nu: 2.5, Src: d.Rand}.Rand() }
	}},
	{Name: "lifetimes", Model: "y ~ poisson(b + conv(z, a1*exp(-x/t1) + a2*exp(-x/t2)))", Rows: 128, Draw: func(d Dice) (rowCurve, func(float64) float64) {
		a, b, fast, slow := d.between(300, 1000), d.between(100, 500), d.between(0.3, 0.6), d.between(2, 3.5)
		time := func(row int) float64 { return 0.1 * float64(row) }
		response := func(row int) float64 { return math.Exp(-math.Pow((time(row)-1)/0.2, 2)) / 3.5 }
		return func(row int) (x, z, mean float64) {
			for earlier := range min(row+1, 25) {
				mean += response(earlier) * (a*math.Exp(-time(row-earlier)/fast) + b*math.Exp(-time(row-earlier)/slow))
			}
			return time(row), response(row), 5 + mean
		}, d.poisson
	}},
}

// Table returns so many groups. Each depends on the seed and its own number alone.
func (k GroupKind) Table(groups int, seed uint64) *table.Table {
	const lostShare = 0.05
	var names []string
	var xs, zs, ys []float64
	for group := range groups {
		d, name := Dice{rand.New(rand.NewPCG(seed, uint64(group)))}, strconv.Itoa(group)
		curve, noise := k.Draw(d)
		for row := range k.Rows {
			if x, z, mean := curve(row); !k.Ragged || d.Float64() > lostShare {
				names, xs, zs, ys = append(names, name), append(xs, x), append(zs, z), append(ys, noise(mean))
			}
		}
	}
	t, err := table.New(table.Column{Name: "g", Labels: names}, table.Column{Name: "x", Numbers: xs}, table.Column{Name: "z", Numbers: zs}, table.Column{Name: "y", Numbers: ys})
	if err != nil {
		panic(err) // the columns are of one length
	}
	return t
}
