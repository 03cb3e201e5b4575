package kernel

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
)

var samples = flag.Int("samples", 100, "points in each range of TestAccuracy")

// A domain draws the arguments of a function; y is idle if there is only one.
type domain func(rng *rand.Rand) (x, y float64)

func uniform(lo, hi float64) domain {
	return func(rng *rand.Rand) (x, y float64) { return lo + (hi-lo)*rng.Float64(), 0 }
}

// binades draws from 2^lo to 2^hi, evenly in the exponent.
func binades(lo, hi int) domain {
	return func(rng *rand.Rand) (x, y float64) { return math.Ldexp(1+rng.Float64(), lo+rng.IntN(hi-lo)), 0 }
}

func (d domain) around(center float64) domain {
	return func(rng *rand.Rand) (x, y float64) {
		x, _ = d(rng)
		if rng.IntN(2) == 0 {
			x = -x
		}
		return center + x, 0
	}
}

func (d domain) signed() domain { return d.around(0) }

func (d domain) by(other domain) domain {
	return func(rng *rand.Rand) (x, y float64) {
		x, _ = d(rng)
		y, _ = other(rng)
		return x, y
	}
}

// powers pairs bases with exponents that spread the result over the whole range.
func (d domain) powers() domain {
	return func(rng *rand.Rand) (x, y float64) {
		x, _ = d(rng)
		return x, (2096*rng.Float64() - 1074) / math.Log2(x)
	}
}

// nearQuarterTurns draws the angles whose reduction cancels most.
func nearQuarterTurns(rng *rand.Rand) (x, y float64) {
	k, _ := binades(0, 60)(rng)
	return widePi().mul(widen(math.Round(k) / 2)).float(), 0
}

// hardestAngle is the float64 nearest to a multiple of π/2.
func hardestAngle(*rand.Rand) (x, y float64) { return 6381956970095103 * 0x1p797, 0 }

var (
	anySize = binades(-1074, 1023)
	tiny    = binades(-1074, -1).signed()
	small   = binades(-60, 0).signed()
	angles  = []domain{tiny, uniform(-7, 7), binades(0, 45).signed(), binades(44, 1023).signed(), nearQuarterTurns, hardestAngle}
	gammas  = []domain{tiny, small, uniform(0, 3), uniform(3, 12), binades(3, 1000)}
	voigt   = []domain{
		uniform(-8, 8).by(uniform(0, 8)), uniform(-8, 8).by(binades(-80, 0)), uniform(-26, 26).by(uniform(0, 0)),
		uniform(5, 26).by(binades(-900, 0)), binades(-30, 40).signed().by(binades(-30, 40)), binades(0, 400).by(binades(0, 400)),
	}
)

var accuracy = []struct {
	kernel  elementwise
	ulps    float64
	floor   float64 // results below it are judged by its ulp
	exact   func(x, y wide) wide
	domains []domain
}{
	{unary("Exp", plainExp, nil), 2, 0, func(x, _ wide) wide { return x.exp() },
		[]domain{small, uniform(-2, 2), uniform(-750, 709.78), uniform(-746, -707)}},
	{unary("Expm1", Expm1, nil), 2, 0, func(x, _ wide) wide { return x.expm1() },
		[]domain{tiny, small, uniform(-2, 2), uniform(-45, 45), uniform(700, 709.78)}},
	{unary("Sinh", Sinh, nil), 2, 0, func(x, _ wide) wide { return x.expm1().sub(x.neg().expm1()).over(2) },
		[]domain{tiny, small, uniform(-3, 3), uniform(-710.47, 710.47), uniform(709, 710.47)}},
	{unary("Cosh", Cosh, nil), 2, 0, func(x, _ wide) wide { return x.exp().add(x.neg().exp()).over(2) },
		[]domain{small, uniform(-3, 3), uniform(-710.47, 710.47), uniform(709, 710.47)}},
	{unary("Tanh", Tanh, nil), 2, 0, func(x, _ wide) wide { e := x.add(x).expm1(); return e.div(e.plus(2)) },
		[]domain{tiny, small, uniform(0.4, 0.7), uniform(-2, 2), uniform(-22, 22)}},
	{unary("Sigmoid", Sigmoid, nil), 3, 0, func(x, _ wide) wide { return x.neg().exp().plus(1).inverse() },
		[]domain{small, uniform(-5, 5), uniform(-750, 50)}},
	{unary("Softplus", Softplus, nil), 3, 0, func(x, _ wide) wide { return x.exp().log1p() },
		[]domain{small, uniform(-5, 5), uniform(-40, 40), uniform(-750, 750)}},

	{unary("Log", Log, nil), 2, 0, func(x, _ wide) wide { return x.log() },
		[]domain{anySize, binades(-1074, -1020), uniform(0.3, 3), binades(-52, -1).around(1)}},
	{unary("Log1p", Log1p, nil), 2, 0, func(x, _ wide) wide { return x.log1p() },
		[]domain{anySize, tiny, small, uniform(-1, 3)}},
	{unary("Log10", Log10, nil), 1, 0, func(x, _ wide) wide { return x.log().div(widen(10).log()) },
		[]domain{anySize, uniform(0.3, 3), binades(-52, -1).around(1)}},
	{binary("Pow", Pow, nil), 2, 0, func(x, y wide) wide { return x.log().mul(y).exp() },
		[]domain{uniform(0, 10).by(uniform(-10, 10)), anySize.powers(), uniform(0.6, 1.5).powers(), binades(-40, -1).around(1).powers()}},

	{unary("Sin", Sin, nil), 2, 0, func(x, _ wide) wide { sin, _ := x.sinCos(); return sin }, angles},
	{unary("Cos", Cos, nil), 2, 0, func(x, _ wide) wide { _, cos := x.sinCos(); return cos }, angles},
	{unary("Tan", Tan, nil), 4, 0, func(x, _ wide) wide { return wide.div(x.sinCos()) }, angles},
	{unary("Atan", Atan, nil), 3, 0, func(x, _ wide) wide { return wideAtan2(x, widen(1)) },
		[]domain{anySize.signed(), uniform(-1, 1), uniform(-5, 5)}},
	{binary("Atan2", Atan2, nil), 3, 0, wideAtan2,
		[]domain{uniform(-1, 1).by(uniform(-1, 1)), anySize.signed().by(anySize.signed()),
			binades(-1074, -1060).by(binades(-1074, -1060)), binades(1020, 1024).by(binades(1020, 1024))}},

	{unary("Erf", Erf, nil), 2, 0, func(x, _ wide) wide { return x.erfc().neg().plus(1) },
		[]domain{small, uniform(-1.5, 1.5), uniform(-6.5, 6.5)}},
	{unary("Erfc", Erfc, nil), 5, 0, func(x, _ wide) wide { return x.erfc() },
		[]domain{small, uniform(-6, 6), uniform(0, 2), uniform(6, 27.5)}},
	{unary("Lgamma", Lgamma, nil), 5, 1, func(x, _ wide) wide { y, _ := x.gammas(); return y }, gammas},
	{unary("Digamma", Digamma, nil), 5, 1, func(x, _ wide) wide { _, y := x.gammas(); return y }, gammas},
	{unary("LgammaReflected", Lgamma, nil), 5, 16, func(x, _ wide) wide { y, _ := x.gammas(); return y }, []domain{uniform(-30, 0)}},
	{unary("DigammaReflected", Digamma, nil), 8, 4, func(x, _ wide) wide { _, y := x.gammas(); return y }, []domain{uniform(-30, 0)}},

	{binary("FaddeevaRe", faddeevaRe, nil), 1e-12 * 0x1p52, 0, func(x, y wide) wide { re, _ := wideFaddeeva(x, y); return re }, voigt},
	{binary("FaddeevaIm", faddeevaIm, nil), 1e-12 * 0x1p52, 0, func(x, y wide) wide { _, im := wideFaddeeva(x, y); return im }, voigt},
	{binary("TrueAnomaly", TrueAnomaly, nil), 16, 0, wideTrueAnomaly, []domain{
		uniform(-7, 7).by(uniform(0, 1)), binades(0, 70).signed().by(uniform(0, 0.99)),
		binades(-60, 2).signed().by(func(rng *rand.Rand) (e, _ float64) { return 1 - math.Exp2(-53*rng.Float64()), 0 }),
	}},
}

// ulpsOff measures the error of got in units of the last place of want, or of floor if that is greater.
func ulpsOff(got float64, want wide, floor float64) float64 {
	if math.IsNaN(got) {
		return inf
	}
	if math.IsInf(got, 0) && got == want.float() {
		return 0
	}
	_, exponent := math.Frexp(max(math.Abs(want.float()), floor, 0x1p-1022))
	return math.Abs(widen(got).sub(want).ldexp(53 - exponent).float())
}

func TestAccuracy(t *testing.T) {
	for _, c := range accuracy {
		t.Run(c.kernel.name, func(t *testing.T) {
			rng := seeded()
			var xs, ys []float64
			var want []wide
			for _, draw := range c.domains {
				for range *samples {
					x, y := draw(rng)
					xs, ys, want = append(xs, x), append(ys, y), append(want, c.exact(widen(x), widen(y)))
				}
			}
			got := make([]float64, len(want))
			for _, set := range available() {
				using(set, func() { c.kernel.run(got, [][]float64{xs, ys}) })
				worst, at := 0.0, 0
				for i := range got {
					if off := ulpsOff(got[i], want[i], c.floor); off > worst {
						worst, at = off, i
					}
				}
				t.Logf("%v: %.2f ulp at (%v, %v): %v for %.20g", set, worst, xs[at], ys[at], got[at], want[at].Float)
				if worst > c.ulps {
					t.Errorf("%v: more than %v ulp", set, c.ulps)
				}
			}
		})
	}
}
