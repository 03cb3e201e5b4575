package fit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func hasNoSignal(g *fit.Result) bool { return slices.Contains(codes(g), fit.NoSignal) }

func groupsOf(t *testing.T, text string, data *table.Table) []*fit.Result {
	return must(fit.ByGroup(t.Context(), must(model.Compile(text, nil)), data, fit.GroupOptions{By: "g"})).Groups
}

// Counts that follow their trials or their exposure are no signal.
func TestAConstantRateIsNoSignal(t *testing.T) {
	const rows = 10
	binomial := func(n, p float64, random *rand.Rand) float64 { return distuv.Binomial{N: n, P: p, Src: random}.Rand() }
	poisson := func(n, p float64, random *rand.Rand) float64 {
		return distuv.Poisson{Lambda: n * p, Src: random}.Rand()
	}
	for text, draw := range map[string]func(n, p float64, random *rand.Rand) float64{
		"y ~ binomial_logit(n, a + b*x)":      binomial,
		"y ~ binomial(n, sigmoid(h*(x - m)))": binomial,
		"y ~ poisson(n*a*exp(-k*x))":          poisson,
		"y ~ poisson_log(a + b*x + log(n))":   poisson,
	} {
		for _, groups := range []int{12, 60} { // one by one, and in lanes
			data := rowsOf(t, "g,x,n,y", groups*rows, func(i int, random *rand.Rand) []float64 {
				group, x := i/rows, float64(i%rows)
				n, p := 400-38*x, 0.3
				if group%2 == 1 {
					p = 1 / (1 + math.Exp(0.4*(x-3)))
				}
				return []float64{float64(group), x, n, draw(n, p, random)}
			})
			var flagged [2]int
			for i, g := range groupsOf(t, text, data) {
				if hasNoSignal(g) {
					flagged[i%2]++
				}
			}
			if flagged[0] < groups/2*4/5 || flagged[1] > 0 {
				t.Errorf("%s: %d of %d constant rates have no signal, and %d falling ones", text, flagged[0], groups/2, flagged[1])
			}
		}
	}
}

func TestALevelResponseIsNoSignal(t *testing.T) {
	for _, groups := range []int{6, 40} {
		data := decayGroups(groups, func(c map[string][]float64, row, group int) {
			if group == 2 {
				c["y"][row] = 4095.1 // as from a saturated detector
			}
		})
		if g := groupsOf(t, "y ~ c + a*exp(-x/T)", data)[2]; !hasNoSignal(g) || g.Status == langevin.Confirmed {
			t.Errorf("among %d groups, it is %v with %v", groups, g.Status, g.Warnings)
		}
	}
}

// Noise has twins of its own, and none of those that matter.
func TestLanesLearnFromAFewSignalsAmongNoise(t *testing.T) {
	const rows, groups, flat = 12, 120, 100
	data := rowsOf(t, "g,x,y", groups*rows, func(i int, random *rand.Rand) []float64 {
		x, y := math.Pow(1.5, float64(i%rows))/4, 0.05*random.NormFloat64()
		if i/rows >= flat {
			y += 10 * (math.Exp(-0.15*x) - math.Exp(-1.2*x))
		}
		return []float64{float64(i / rows), x, y}
	})
	for text, rivals := range map[string]int{"y ~ A*ka*(exp(-ke*x) - exp(-ka*x))/(ka - ke)": 1, "y ~ A*exp(-(log(x) - m)^2/w^2)": 0} {
		inLanes := 0
		for _, g := range groupsOf(t, text, data)[flat:] {
			if g.Status != langevin.Confirmed || len(g.Rivals) != rivals {
				t.Errorf("%s: group %s is %v with the rivals %v", text, g.Group, g.Status, g.Rivals)
			}
			if wasInLanes(g) {
				inLanes++
			}
		}
		if inLanes < (groups-flat)/2 {
			t.Errorf("%s: lanes settled %d of the groups with a signal", text, inLanes)
		}
	}
}

// The samples meet none of the odd groups, whose narrow peak explains more than the broad one that all have.
func TestARareShapeIsFoundAmongManyAlike(t *testing.T) {
	const rows, groups, period = 100, 600, 149
	narrowAt := func(group int) float64 { return float64(70 + group%23) }
	data := rowsOf(t, "g,x,y", groups*rows, func(i int, random *rand.Rand) []float64 {
		group, x := i/rows, float64(i%rows)
		y := 2*math.Exp(-math.Pow((x-30)/8, 2)) + 0.3*random.NormFloat64()
		if group%period == period-1 {
			y += 9 * math.Exp(-math.Pow((x-narrowAt(group))/0.9, 2))
		}
		return []float64{float64(group), x, y}
	})
	all := groupsOf(t, "y ~ c + a*exp(-((x - m)/w)^2)", data)
	for group := period - 1; group < groups; group += period {
		expect(t, "the place of the peak", valueOf(t, all[group], "m"), narrowAt(group), 0.01)
	}
	if !wasInLanes(all[0]) {
		t.Error("lanes were not used")
	}
}

// With a slope that may be 0, the interval of a median dose has no ends, by Fieller's theorem.
func TestARatioWithAPoleHasAnOpenInterval(t *testing.T) {
	data := parseTable(t, "x,y\n1,9\n2,11\n4,8\n8,12\n16,10\n32,9\n64,12\n128,11\n")
	r := fitPlain(t, "y ~ binomial_logit(20, a + b*log(x)); ld50 = exp(-a/b)", data)
	if b := parameter(t, r, "b"); !(b.Lower < 0 && b.Upper > 0) {
		t.Fatalf("the slope is %+v", b)
	}
	if d := parameter(t, r, "ld50"); d.Lower > 0 || d.Upper.Exists() {
		t.Errorf("got %+v", d)
	}
}

// Under noise that grows with the mean, squares see little of a fall by a factor of 1,000.
func TestAFallThroughDecadesIsASignal(t *testing.T) {
	for _, groups := range []int{5, 200} {
		data := rowsOf(t, "g,x,y", 12*groups, func(i int, random *rand.Rand) []float64 {
			x := []float64{0, 0.5, 1, 2, 4, 8}[i%6]
			return []float64{float64(i / 12), x, math.Exp(-0.9*x) * (random.ExpFloat64() + random.ExpFloat64())}
		})
		flat := slices.DeleteFunc(groupsOf(t, "y ~ gamma(shape, shape/(a*exp(-k*x)))", data), func(g *fit.Result) bool { return !hasNoSignal(g) })
		if len(flat) > groups/100 {
			t.Errorf("%d of %d groups have no signal", len(flat), groups)
		}
	}
}
