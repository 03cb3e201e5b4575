package langevin_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/table"
)

// must(f())(t) returns f's value, or ends the test with its error.
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func minimize(t *testing.T, o langevin.Objective, opts *langevin.Options) *langevin.Result {
	t.Helper()
	return must(langevin.Minimize(t.Context(), o, opts))(t)
}

func TestFindsPlantedMinimaAndPrintsThemAlike(t *testing.T) {
	for _, c := range planted.Cases {
		t.Run(c.Name, func(t *testing.T) {
			p, truth, err := c.Problem(400, 7)
			if err != nil {
				t.Fatal(err)
			}
			first, second := minimize(t, p, &langevin.Options{Seed: 1}), minimize(t, p, &langevin.Options{Seed: 2})
			if first.F > truth || first.Status != langevin.Confirmed {
				t.Errorf("F = %g, %v; the truth has %g", first.F, first.Status, truth)
			}
			if !slices.EqualFunc(first.X, second.X, func(a, b float64) bool { return math.Abs(a-b) <= 1e-5*(math.Abs(a)+0.01) }) {
				t.Errorf("two seeds give\n%.6g and\n%.6g", first.X, second.X)
			}
		})
	}
}

func TestUnitsOffsetsAndRowOrderDoNotMatter(t *testing.T) {
	for i, c := range planted.Cases {
		t.Run(c.Name, func(t *testing.T) {
			columns := must(c.Columns(400, 3))(t)
			want := minimize(t, must(planted.Bind(c.Formula, columns))(t), &langevin.Options{Start: c.Truth}).F
			random := rand.New(rand.NewPCG(uint64(i), 0))
			order := random.Perm(400)
			scales := []float64{math.Pow10(random.IntN(13) - 6), math.Pow10(random.IntN(13) - 6)}
			for k, column := range columns {
				scale, offset := scales[min(k, 1)], 1e5
				switch {
				case k == 0 && c.Name == "logsum":
					scale, offset = 1, 0
				case k == 0:
					offset, want = 0, want*scale*scale
				case c.Name == "decays" || c.Name == "ringdown":
					offset = 10 // any more, and the amplitudes leave float64
				}
				columns[k].Numbers = nil
				for _, row := range order {
					columns[k].Numbers = append(columns[k].Numbers, (column.Numbers[row]+offset)*scale)
				}
			}
			if got := minimize(t, must(planted.Bind(c.Formula, columns))(t), nil).F; got > want*(1+1e-5) {
				t.Errorf("F = %g, but %g in the plain units", got, want)
			}
		})
	}
}

func TestNamesAndOrderOfTermsDoNotMatter(t *testing.T) {
	columns := must(planted.Cases[2].Columns(300, 5))(t)
	want := minimize(t, must(planted.Bind(planted.Cases[2].Formula, columns))(t), nil).F
	text := "y ~ sin(q4 + x*z)*A + B*cos(2*pi*x/period + e) - cos(2*pi*(f*x + turn))*D + level + sin(rate*(x - x0))*E"
	if got := minimize(t, must(planted.Bind(text, columns))(t), nil).F; math.Abs(got/want-1) > 1e-8 {
		t.Errorf("F = %g, but %g as first written", got, want)
	}
}

// plain hides all that an objective knows but its values and gradients.
type plain struct{ langevin.Objective }

func TestFunctionsAsFormulasAndAsPlainGo(t *testing.T) {
	for _, f := range planted.Functions[:6] {
		t.Run(f.Name, func(t *testing.T) {
			p := must(planted.Bind(f.Formula, nil))(t)
			bounds := p.Bounds()
			for _, o := range []langevin.Objective{p, plain{p}} {
				if r := minimize(t, o, &langevin.Options{Bounds: &bounds}); math.Abs(r.F-f.Least) > 1e-6*max(1, math.Abs(f.Least)) {
					t.Errorf("as %T: F = %g, want %g", o, r.F, f.Least)
				}
			}
		})
	}
}

func TestOneSeedGivesOneResultOnAnyWorkers(t *testing.T) {
	small, _, _ := planted.Cases[0].Problem(300, 1)
	long, _, _ := planted.Cases[9].Problem(80_000, 1)
	for _, o := range []langevin.Objective{small, long, must(planted.Bind(planted.Functions[2].Formula, nil))(t)} {
		want := minimize(t, o, &langevin.Options{Seed: 5, Workers: 1})
		for _, workers := range []int{2, 7} {
			got := minimize(t, o, &langevin.Options{Seed: 5, Workers: workers})
			got.Elapsed = want.Elapsed
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%d workers give\n%+v, but one\n%+v", workers, got, want)
			}
		}
	}
}

func TestEachMethodFindsANarrowPeakInManySortedRows(t *testing.T) {
	p, truth, _ := needle.Problem(60_000, 1)
	for method := range langevin.SVRGLD + 1 {
		r := minimize(t, p, &langevin.Options{Method: method})
		if r.F > truth || method != 0 && r.Method != method || (r.Rows == 60_000) != (method == langevin.GLD) {
			t.Errorf("%v: F = %g against %g, by %v on %d rows", method, r.F, truth, r.Method, r.Rows)
		}
	}
}

func TestLeastSquaresInGo(t *testing.T) {
	// The data are exact, so the minimum is the truth.
	want := []float64{2400, 0.037}
	r := minimize(t, langevin.LeastSquares(30, 2, func(i int, grad, x []float64) float64 {
		at := 3 * float64(i)
		decay := math.Exp(-x[1] * at)
		if grad != nil {
			grad[0], grad[1] = decay, -x[0]*at*decay
		}
		return x[0]*decay - want[0]*math.Exp(-want[1]*at)
	}), nil)
	if math.Abs(r.X[0]/want[0]-1) > 1e-10 || math.Abs(r.X[1]/want[1]-1) > 1e-10 || r.Status != langevin.Confirmed {
		t.Errorf("got %v, %v; want %v", r.X, r.Status, want)
	}
}

func TestBoundsHoldAtEveryPointEvaluated(t *testing.T) {
	bounds := langevin.Bounds{Lower: []float64{-1, -9, -9, 0, 0, 0.1}, Upper: []float64{1, 9, 9, 1, 1, 1}, Ordered: [][2]int{{1, 2}}, Simplexes: [][]int{{3, 4, 5}}}
	centre, want := []float64{3, 2, 1, 0.9, 0.3, -1}, []float64{1, 1.5, 1.5, 0.75, 0.15, 0.1}
	var strays atomic.Int64
	r := minimize(t, langevin.Func(6, func(grad, x []float64) (f float64) {
		for i := range x {
			if x[i] < bounds.Lower[i] || x[i] > bounds.Upper[i] || x[1] > x[2] || math.Abs(x[3]+x[4]+x[5]-1) > 1e-9 {
				strays.Add(1)
			}
			f += (x[i] - centre[i]) * (x[i] - centre[i])
			if grad != nil {
				grad[i] = 2 * (x[i] - centre[i])
			}
		}
		return f
	}), &langevin.Options{Bounds: &bounds})
	if strays.Load() > 0 {
		t.Errorf("%d evaluations were outside the bounds", strays.Load())
	}
	if !slices.EqualFunc(r.X, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-7 }) || !slices.Equal(r.AtBound, []int{0, 1, 2, 5}) {
		t.Errorf("got %v with %v on bounds, want %v", r.X, r.AtBound, want)
	}
}

func TestBoundedAmplitudesAndOrderedPositions(t *testing.T) {
	c := planted.Cases[0]
	columns := must(c.Columns(400, 2))(t)
	want := minimize(t, must(planted.Bind(c.Formula, columns))(t), nil)
	got := minimize(t, must(planted.Bind(c.Formula+"; a > 0; s > 0.1; m[6] < m[5] < m[4] < m[3] < m[2] < m[1]", columns))(t), nil)
	if math.Abs(got.F/want.F-1) > 1e-9 || math.Abs(got.X[8]-want.X[13]) > 1e-5 {
		t.Errorf("got %g at %.5g, want %g with the peaks of %.5g reversed", got.F, got.X, want.F, want.X)
	}
	line := []table.Column{{Name: "x", Numbers: []float64{0, 1, 2, 3}}, {Name: "y", Numbers: []float64{4, 3, 2, 1}}}
	if r := minimize(t, must(planted.Bind("y ~ a + b*x; b > 0", line))(t), nil); math.Abs(r.X[0]-2.5) > 1e-12 || r.X[1] != 0 || !slices.Equal(r.AtBound, []int{1}) {
		t.Errorf("got %v with %v on bounds, want the mean and no slope", r.X, r.AtBound)
	}
}

func TestHighWallsDoNotBlurTheMinima(t *testing.T) {
	const cluster = "r(i,j) = sum(k=1..3, (x[i,k] - x[j,k])^2); sum(i=1..18, sum(j=i+1..19, %s*(r(i,j)^-6 - r(i,j)^-3))); -%s < x < %[2]s"
	for text, want := range map[string]float64{
		// Wales and Doye (1997) give the energy of 19 atoms.
		fmt.Sprintf(cluster, "4", "1.7"):                             -72.659782,
		fmt.Sprintf(cluster, "4e-21", "1.7"):                         -72.659782e-21,
		"sum(i=1..8, x[i]^4 - 16*x[i]^2 + 5*x[i])/2; -1e4 < x < 1e4": -39.16616570377142 * 8,
		"sum(i=1..4, cosh(x[i]) - 9*cos(3*x[i])^2); -40 < x < 45":    -32,
	} {
		if r := minimize(t, must(planted.Bind(text, nil))(t), nil); math.Abs(r.F/want-1) > 1e-7 || r.Evidence.Tolerance > 1e-3*math.Abs(want) {
			t.Errorf("%s: %v at %v, give or take %v; want %v", text, r.Status, r.F, r.Evidence.Tolerance, want)
		}
	}
}

func TestManyOrderings(t *testing.T) {
	// The least squares under a₀ ≤ a₁ ≤ … are at the largest, over stretches that start by i, of the least mean of one that goes on to i or beyond.
	const n = 60
	text, sums := fmt.Sprintf("sum(i=0..%d, (a[i] - sin(i) - i/12)^2)", n-1), []float64{0}
	for i := range n {
		sums = append(sums, sums[i]+math.Sin(float64(i))+float64(i)/12)
		if i > 0 {
			text += fmt.Sprintf("; a[%d] < a[%d]", i-1, i)
		}
	}
	r := minimize(t, must(planted.Bind(text, nil))(t), nil)
	for i, got := range r.X {
		want := math.Inf(-1)
		for first := range i + 1 {
			least := math.Inf(1)
			for end := i + 1; end <= n; end++ {
				least = min(least, (sums[end]-sums[first])/float64(end-first))
			}
			want = max(want, least)
		}
		if math.Abs(got-want) > 1e-6 || r.Status != langevin.Confirmed {
			t.Fatalf("a[%d] is %v, want %v (%v)", i, got, want, r.Status)
		}
	}
}

func TestACuspIsNoPole(t *testing.T) {
	for _, text := range []string{"abs(x^2 - 2)^0.1", "1e20*abs(x^2 - 2)", "log(1e-20 + (x^2 - 2)^2)"} {
		if r := minimize(t, must(planted.Bind(text, nil))(t), nil); r.Status != langevin.Confirmed || math.Abs(math.Abs(r.X[0])-math.Sqrt2) > 1e-9 {
			t.Errorf("%s: %v at %v, with %v unbounded", text, r.Status, r.X, r.Unbounded)
		}
	}
}

func TestNoMinimumIsNeverConfirmed(t *testing.T) {
	for _, text := range []string{"x", "x^3", "exp(-x) + y^2", "1/(1 + x^2)", "-log(x); x > 1", "log(x^2)", "log(abs(x - 0.3)) + y^2", "-1/(x - 3e5)^2"} {
		if r := minimize(t, must(planted.Bind(text, nil))(t), nil); r.Status == langevin.Confirmed || !slices.Equal(r.Unbounded, []int{0}) {
			t.Errorf("%s: %v at %v, with %v unbounded", text, r.Status, r.X, r.Unbounded)
		}
	}
}

func TestCancellingReturnsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	lowest := math.Inf(1)
	r, err := langevin.Minimize(ctx, must(planted.Bind(planted.Functions[6].Formula, nil))(t), &langevin.Options{Progress: func(p langevin.Progress) {
		lowest = p.F
		if p.F < -90 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || r == nil || r.Status != langevin.Interrupted || r.F > lowest+1e-9 {
		t.Errorf("got %+v, %v, after seeing %g", r, err, lowest)
	}
}

type failingObjective struct {
	langevin.Objective
	calls *atomic.Int64
}

type failingEvaluator struct {
	langevin.Evaluator
	calls *atomic.Int64
}

var errDisk = errors.New("the disk is gone")

func (o failingObjective) NewEvaluator() langevin.Evaluator {
	return failingEvaluator{o.Objective.NewEvaluator(), o.calls}
}

func (e failingEvaluator) Eval(grad, x []float64) (float64, error) {
	if e.calls.Add(1) > 500 {
		return 0, errDisk
	}
	return e.Evaluator.Eval(grad, x)
}

func TestABadObjectiveEndsInAnErrorAndLeavesNoGoroutine(t *testing.T) {
	defer leavesNoGoroutine(t)()
	var calls, more atomic.Int64
	for want, o := range map[string]langevin.Objective{
		"the disk is gone": failingObjective{must(planted.Bind(planted.Functions[0].Formula, nil))(t), &calls},
		"panicked: boom": langevin.Func(2, func(grad, x []float64) float64 {
			if more.Add(1) > 100 {
				panic("boom")
			} else if grad != nil {
				grad[0] = 2 * x[0]
			}
			return x[0] * x[0]
		}),
		"not finite at any point": langevin.Func(5, func(_, _ []float64) float64 { return math.NaN() }),
		"term 3 is not finite":    langevin.Terms(9, 1, func(i int, _, x []float64) float64 { return x[0] / float64(i-3) }),
		"at least one":            langevin.Func(0, nil),
	} {
		if r, err := langevin.Minimize(t.Context(), o, &langevin.Options{Workers: 4}); r != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want an error with %q", r, err, want)
		}
	}
}

// Past the size at which a model is written out, its dots are whitened as wholes.
func TestRawColumnsServeALargeModelAsWellAsStandardOnes(t *testing.T) {
	const n, width = 1500, 270
	random := rand.New(rand.NewPCG(1, 2))
	y, shared := make([]float64, n), make([]float64, n)
	standard, raw := []table.Column{{Name: "y", Numbers: y}}, []table.Column{{Name: "y", Numbers: y}}
	for j := range width {
		a, b := make([]float64, n), make([]float64, n)
		scale, offset, weight := math.Pow10(random.IntN(9)-4), 1000*random.Float64(), 0.1*random.NormFloat64()
		for i := range n {
			a[i] = random.NormFloat64()
			shared[i] += a[i]
			b[i], y[i] = scale*(offset+shared[i]), y[i]+weight*a[i]
		}
		name := "x" + strconv.Itoa(j+1)
		standard, raw = append(standard, table.Column{Name: name, Numbers: a}), append(raw, table.Column{Name: name, Numbers: b})
	}
	for i := range y {
		y[i] = math.Tanh(y[i]) + 0.3*random.NormFloat64()
	}
	const text = "y ~ tanh(b + dot(w, x1..x270))"
	want, got := minimize(t, must(planted.Bind(text, standard))(t), nil), minimize(t, must(planted.Bind(text, raw))(t), nil)
	if math.Abs(got.F/want.F-1) > 1e-7 || got.GradientEvaluations > 3*want.GradientEvaluations {
		t.Errorf("raw columns give F = %g in %d gradients, standard ones %g in %d", got.F, got.GradientEvaluations, want.F, want.GradientEvaluations)
	}
}

func TestPeaksUnderOtherLikelihoodsAndLosses(t *testing.T) {
	const peaks = "c + sum(k=1..3, a[k]*exp(-((x - m[k])/s[k])^2))"
	truth := []float64{5, 40, 15, 80, 20, 45, 70, 2, 6, 1.5}
	columns := must(planted.Case{Formula: "y ~ " + peaks, Truth: truth, Noise: 0.1}.Columns(300, 1))(t)
	for i, y := range columns[0].Numbers {
		columns[0].Numbers[i] = math.Round(max(y, 0))
		if i%23 == 0 {
			columns[0].Numbers[i] += 12
		}
	}
	for _, right := range []string{"poisson(%s)", "student_t(3, %s, sd)", "double_exponential(%s, sd)"} {
		r := minimize(t, must(planted.Bind("y ~ "+fmt.Sprintf(right, peaks), columns))(t), nil)
		if !slices.EqualFunc(r.X[4:7], truth[4:7], func(a, b float64) bool { return math.Abs(a-b) < 0.5 }) || r.Status != langevin.Confirmed {
			t.Errorf("%s: %v at %.4g, want %v", right, r.Status, r.X, truth)
		}
	}
}

func TestParametersByGroup(t *testing.T) {
	const subjects, absorption = 15, 1.5
	columns := []table.Column{{Name: "subject"}, {Name: "t"}, {Name: "y"}}
	for subject := range subjects {
		volume, elimination := 0.3+0.03*float64(subject), 0.12-0.005*float64(subject)
		for _, at := range []float64{0.25, 0.5, 1, 2, 4, 7, 12, 24} {
			level := absorption / (volume * (absorption - elimination)) * (math.Exp(-elimination*at) - math.Exp(-absorption*at))
			for k, v := range []float64{float64(subject), at, level} {
				columns[k].Numbers = append(columns[k].Numbers, v)
			}
		}
	}
	r := minimize(t, must(planted.Bind("y ~ ka/(v[subject]*(ka - ke[subject]))*(exp(-ke[subject]*t) - exp(-ka*t))", columns))(t), nil)
	if math.Abs(r.X[0]-absorption) > 1e-8 || r.Status != langevin.Confirmed {
		t.Errorf("%v at %.4g, want ka = %v", r.Status, r.X, absorption)
	}
}
