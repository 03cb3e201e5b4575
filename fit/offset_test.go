package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

const (
	year, wavelength, julian, unix = 2000, 6560, 2459000, 1.7e9
	largeResponse                  = 1e10
)

// An offsetCase is fitted with t from 0 to 60, and again with offsets on t and y.
type offsetCase struct {
	name, text string
	curve      func(t float64, group int) float64
	t, y       float64 // the offsets
	// same lists the parameters that the offsets leave alone.
	same   string
	groups int
	loss   model.Loss
}

func (c offsetCase) table(tb testing.TB, tOffset, yOffset float64) *table.Table {
	const span, noise, grain = 60, 0.05, 1 << 16 // multiples of 1/grain take any of the offsets exactly
	random, groups := rand.New(rand.NewPCG(1, 2)), max(c.groups, 1)
	var text strings.Builder
	text.WriteString("t,y,g,err\n")
	for i := range max(120, 12*groups) {
		t := math.Round(span*random.Float64()*grain) / grain
		y := math.Round((c.curve(t, i%groups)+noise*random.NormFloat64())*grain) / grain
		fmt.Fprintf(&text, "%v,%v,g%d,%v\n", t+tOffset, y+yOffset, i%groups, 0.02+0.01*float64(i%3))
	}
	return parseTable(tb, text.String())
}

func offsetWave(t float64, g int) float64   { return float64(g) + math.Sin(2*math.Pi*t/7.3+1) }
func offsetTrend(t float64, g int) float64  { return offsetWave(t, g) + t/20 }
func offsetStep(t float64, g int) float64   { return float64(g) + 1 + 3/(1+math.Exp(-(t-25)/4)) }
func offsetBump(t float64, _ int) float64   { return 1 + 2*math.Exp(-(t-35)*(t-35)/18) }
func offsetArch(t float64, g int) float64   { return float64(g) + t/10 - t*t/500 }
func offsetCubic(t float64, g int) float64  { return offsetArch(t, g) + t*t*t/4e4 }
func offsetPeak(t float64, g int) float64   { return offsetCubic(t, g) + offsetBump(t, g) }
func offsetSlopes(t float64, g int) float64 { return float64(g) + t/float64(10+g) }
func offsetTones(t float64, g int) float64 {
	return offsetWave(t, g) + 0.4*math.Sin(4*math.Pi*t/7.3)
}

var offsetCases = []offsetCase{
	{name: "period", text: "y ~ normal(c + a*sin(2*pi*t/P + ph), s)", curve: offsetWave, t: julian, same: "c a P s"},
	{name: "frequency", text: "y ~ student_t(4, c + a*cos(2*pi*f*t + ph), s)", curve: offsetWave, t: unix, same: "c a f s"},
	{name: "bounded period", text: "y ~ normal(c[g] + a*sin(2*pi*t/P + ph), sqrt(err^2 + s^2)); 2 < P < 30", curve: offsetWave, t: julian, groups: 3, same: "a P"},
	{name: "epoch", text: "y ~ normal(c[g] + a*sin(2*pi*(t - t0)/P), s); P > 1.5", curve: offsetWave, t: unix, groups: 2, same: "P s"},
	{name: "harmonics", text: "y ~ normal(c + a*sin(2*pi*t/P + p) + b*sin(4*pi*t/P + q), s)", curve: offsetTones, t: julian, same: "a b P s"},
	{name: "quadrature", text: "y ~ normal(c + a*sin(w*t) + b*cos(w*t), s)", curve: offsetWave, t: julian, same: "c w s"},
	{name: "wave on a trend", text: "y ~ normal(c[g] + b*t + a*sin(2*pi*t/P + ph), s)", curve: offsetTrend, t: unix, groups: 3, same: "a b P s"},
	{name: "robust wave", text: "y ~ c[g] + b*t + a*sin(w*t + ph)", curve: offsetTrend, t: julian, groups: 2, same: "a b w", loss: model.Huber},
	{name: "years", text: "y ~ c + b*t + a*sin(2*pi*t/P + ph)", curve: offsetTrend, t: year, same: "a b P", loss: model.Cauchy},
	{name: "bump", text: "y ~ normal(c + a*exp(-((t - m)/w)^2), s)", curve: offsetBump, t: unix, same: "c a w s"},
	{name: "slopes", text: "y ~ normal(a[g] + b[g]*t, s)", curve: offsetSlopes, t: unix, groups: 3, same: "b[g1] s"},
	{name: "many slopes", text: "y ~ a[g] + b[g]*t", curve: offsetSlopes, t: unix, groups: 30, same: "b[g1]"},
	{name: "many slopes, likelihood", text: "y ~ normal(a[g] + b[g]*t, s)", curve: offsetSlopes, t: julian, groups: 30, same: "b[g1] s"},

	{name: "quadratic", text: "y ~ b0 + b1*t + b2*t^2", curve: offsetArch, t: julian, same: "b2"},
	{name: "quadratic by group", text: "y ~ normal(c[g] + b1*t + b2*t^2, s)", curve: offsetArch, t: julian, groups: 3, same: "b2 s"},
	{name: "Horner", text: "y ~ b0 + t*(b1 + t*(b2 + t*b3))", curve: offsetCubic, t: wavelength, same: "b3"},
	{name: "sextic", text: "y ~ sum(k=0..6, b[k]*t^k)", curve: offsetCubic, t: year, same: "b[6]"},
	{name: "robust quartic", text: "y ~ sum(k=0..4, b[k]*(t/1000)^k)", curve: offsetCubic, t: wavelength, same: "b[4]", loss: model.Huber},
	{name: "baseline", text: "y ~ b0 + b1*t + b2*t^2 + b3*t^3 + a*exp(-((t - m)/w)^2)", curve: offsetPeak, t: wavelength, same: "b3 a w"},
	{name: "baseline, likelihood", text: "y ~ normal(sum(k=0..4, b[k]*t^k) + a*exp(-((t - m)/w)^2), s)", curve: offsetPeak, t: wavelength, same: "a w s"},

	{name: "step", text: "y ~ c + a/(1 + exp(-k*(t - m)))", curve: offsetStep, y: largeResponse, same: "a k m"},
	{name: "two levels", text: "y ~ lo + (hi - lo)/(1 + exp(-k*(t - m))); k > 0", curve: offsetStep, y: largeResponse, t: julian, same: "k"},
	{name: "weighed levels", text: "u = 1/(1 + exp(-k*(t - m))); y ~ lo*(1 - u) + hi*u; k > 0", curve: offsetStep, y: largeResponse, same: "k m"},
	{name: "bounded level", text: "y ~ c + a*exp(-((t - m)/w)^2); c > 0", curve: offsetBump, y: largeResponse, same: "a m w"},
	{name: "bounded level, likelihood", text: "y ~ normal(c + a*exp(-((t - m)/w)^2), s); c > 0", curve: offsetBump, y: largeResponse, same: "a m w s"},
	{name: "level, likelihood", text: "y ~ normal(c[g] + a*sin(w*t + ph), s)", curve: offsetWave, y: largeResponse, groups: 3, same: "a w ph s"},
	{name: "level, robust", text: "y ~ c + a*exp(-((t - m)/w)^2)", curve: offsetBump, y: -largeResponse, same: "a m w", loss: model.Tukey},
	{name: "many levels", text: "y ~ c[g] + a/(1 + exp(-k*(t - m))); k > 0", curve: offsetStep, y: largeResponse, groups: 30, same: "a k m"},
	{name: "many levels, likelihood", text: "y ~ normal(c[g] + a/(1 + exp(-k*(t - m))), s); k > 0", curve: offsetStep, y: largeResponse, groups: 30, same: "a k m s"},
	{name: "mixture", text: "y ~ p*normal(m1, s1) + (1 - p)*normal(m2, s2); p > 0.5", curve: func(_ float64, g int) float64 { return float64(g / 2) }, y: largeResponse, groups: 3, same: "p s1 s2"},
}

func TestOffsetsCostNothing(t *testing.T) {
	// Every mixture has spikes, which a search meets or not by chance.
	lasting := func(r *fit.Result) []fit.Code {
		return slices.DeleteFunc(codes(r), func(c fit.Code) bool { return c == fit.NoMaximum })
	}
	for _, c := range offsetCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			setup := &model.Options{Loss: c.loss}
			want := fitWith(t, c.text, c.table(t, 0, 0), setup, nil)
			for seed := range uint64(2) {
				got := fitWith(t, c.text, c.table(t, c.t, c.y), setup, &fit.Options{Search: langevin.Options{Seed: seed}})
				if got.Status != langevin.Confirmed || !slices.Equal(lasting(got), lasting(want)) {
					t.Errorf("the fit is %v with %v; without the offset it warns of %v", got.Status, got.Warnings, codes(want))
				}
				expectSameFit(t, got, want, c.same)
			}
		})
	}
}

func TestCoefficientsThatFloat64CannotHold(t *testing.T) {
	for _, c := range []offsetCase{
		{name: "cubic", text: "y ~ b0 + b1*t + b2*t^2 + b3*t^3", curve: offsetCubic, t: 10 * julian, same: "b3"},
		{name: "quadratic", text: "y ~ normal(b0 + b1*t + b2*t^2, s)", curve: offsetArch, t: unix, same: "b2 s"},
		{name: "sextic", text: "y ~ normal(sum(k=0..6, b[k]*t^k), s)", curve: offsetCubic, t: julian, same: "b[6] s"},
		{name: "robust", text: "y ~ sum(k=0..4, b[k]*t^k)", curve: offsetCubic, t: julian, loss: model.Huber},
		{name: "baseline", text: "y ~ sum(k=0..4, b[k]*t^k) + a*exp(-((t - m)/w)^2)", curve: offsetPeak, t: julian, same: "a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			setup := &model.Options{Loss: c.loss}
			got := fitWith(t, c.text, c.table(t, c.t, 0), setup, nil)
			if got.Status == langevin.Confirmed || !slices.Equal(codes(got), []fit.Code{fit.Unrepresentable}) {
				t.Fatalf("the fit is %v with %v", got.Status, got.Warnings)
			}
			if message := got.Warnings[0].Message; !strings.Contains(message, "write (t - ") {
				t.Errorf("there is no advice in %q", message)
			}
			if c.same != "" {
				expectSameFit(t, got, fitWith(t, c.text, c.table(t, 0, 0), setup, nil), c.same)
			}
		})
	}
}

func expectSameFit(t *testing.T, got, want *fit.Result, same string) {
	t.Helper()
	if gap := math.Abs(float64(got.LogLikelihood - want.LogLikelihood)); !(gap < 1e-3) {
		t.Errorf("the log likelihood is %v, and without the offset %v", got.LogLikelihood, want.LogLikelihood)
	}
	for name := range strings.FieldsSeq(same) {
		i := slices.IndexFunc(want.Parameters, func(p fit.Parameter) bool { return p.Name == name })
		g, w := got.Parameters[i], want.Parameters[i]
		if !(math.Abs(float64(g.Value-w.Value)) < 0.02*float64(w.Stderr) && math.Abs(float64(g.Stderr/w.Stderr)-1) < 0.01) {
			t.Errorf("%s is %v ± %v, and without the offset %v ± %v", name, g.Value, g.Stderr, w.Value, w.Stderr)
		}
	}
}
