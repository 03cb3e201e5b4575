package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// dosedTwice has subjects who each take two doses by mouth, 6 apart.
func dosedTwice(t *testing.T, subjects int) *table.Table {
	random, text := rand.New(rand.NewPCG(1, 2)), "ID,TIME,AMT,DV\n"
	for id := range subjects {
		ka, ke := 1.5, 0.2*math.Exp(0.3*random.NormFloat64())
		after := func(time float64) float64 {
			return 10 * ka / (ka - ke) * (math.Exp(-ke*max(time, 0)) - math.Exp(-ka*max(time, 0)))
		}
		for _, time := range []float64{0, 0.5, 1, 3, 6, 7, 9, 14} {
			if time == 0 || time == 6 {
				text += fmt.Sprintf("%d,%g,100,\n", id, time)
			} else {
				text += fmt.Sprintf("%d,%g,0,%g\n", id, time, after(time)+after(time-6)+0.2*random.NormFloat64())
			}
		}
	}
	return need(table.Read(t.Context(), strings.NewReader(text), nil))(t)
}

const oral = "dgut/dt = -ka*gut; dblood/dt = ka*gut - ke*blood; doses(gut); DV ~ normal(blood(TIME)/V, s); "

func TestAPopulationWithDosesEqualsItsClosedForm(t *testing.T) {
	const effects = "ke = exp(u[ID]); u ~ normal(m, w); ka > 0.5; V > 0"
	const closed = "f(d) = 100*ka/(ka - ke)*(exp(-ke*d) - exp(-ka*d)); DV ~ normal((f(TIME) + f(max(TIME - 6, 0)))/V, s); "
	data := dosedTwice(t, 12)
	got, want := fitPlain(t, oral+effects, data), fitPlain(t, closed+effects, data)
	if math.Abs(float64(got.LogLikelihood-want.LogLikelihood)) > 1e-3 {
		t.Errorf("the log likelihood is %g, want %g", got.LogLikelihood, want.LogLikelihood)
	}
}

func TestChosenRowsKeepTheirDoses(t *testing.T) {
	data := dosedTwice(t, 2)
	r := fitPlain(t, oral+"ka > ke; ke > 0", data)
	all := need(fit.Predict(t.Context(), r, data))(t).Curves[0].Fitted
	some := need(fit.PredictAmong(t.Context(), r, data, data.Subset([]int{5, 15})))(t).Curves[0].Fitted
	if len(some) != 2 || some[0] != all[5] || some[1] != all[15] || !(some[0] > 1) {
		t.Errorf("got %v of %v", some, all)
	}
	drawn := need(fit.Simulate(t.Context(), r, data, nil))(t).Responses[0].Simulated[0]
	for row, amount := range column(t, data, "AMT") {
		if math.IsNaN(drawn[row]) != (amount > 0) {
			t.Errorf("row %d has the amount %g and the response %g", row, amount, drawn[row])
		}
	}
}

func TestGroupsNeverPartReadingsFromTheirDoses(t *testing.T) {
	data, m := dosedTwice(t, 2), need(model.Compile(oral+"ka > ke; ke > 0", nil))(t)
	if r, err := fit.ByGroup(t.Context(), m, data, fit.GroupOptions{By: "ID"}); err != nil || r.GroupCount() != 2 {
		t.Errorf("by subject: %v", err)
	}
	if _, err := fit.ByGroup(t.Context(), m, data, fit.GroupOptions{By: "AMT"}); err == nil || !strings.Contains(err.Error(), "from their doses") {
		t.Errorf("by amount: %v", err)
	}
}

func TestAPopulationsTroughsDoNotDependOnRounding(t *testing.T) {
	logLikelihood := func(first float64) float64 {
		random, text := rand.New(rand.NewPCG(1, 2)), "ID,TIME,AMT,II,ADDL,DV\n"
		for id := range 8 {
			k := 0.1 * math.Exp(0.2*random.NormFloat64())
			text += fmt.Sprintf("%d,%.2f,100,12,2,\n", id, first)
			for _, since := range []float64{1, 5, 12} {
				text += fmt.Sprintf("%d,%.2f,0,0,0,%g\n", id, first+since, 100*math.Exp(-k*since)+random.NormFloat64())
			}
		}
		return float64(fitPlain(t, "dA/dt = -exp(u[ID])*A; u ~ normal(m, w); doses(A); DV ~ normal(A(TIME), s)", parseTable(t, text)).LogLikelihood)
	}
	if got, want := logLikelihood(8.01), logLikelihood(8); !(math.Abs(got-want) < 1e-4) {
		t.Errorf("the log likelihood is %g, want %g", got, want)
	}
}

// saturated has subjects whose one dose is cleared at a rate that levels off, and who are read at times of their own.
func saturated(t *testing.T, subjects int) *table.Table {
	random, text := rand.New(rand.NewPCG(1, 2)), "ID,TIME,AMT,DV,dose\n"
	for id := range subjects {
		dose, most := 50+10*float64(id%5), 10*math.Exp(0.2*random.NormFloat64())
		text += fmt.Sprintf("%d,0,%g,,%[2]g\n", id, dose)
		left, time := dose, 0.0
		for range 5 {
			next := left * (0.5 + 0.3*random.Float64())
			time, left = time+(left-next+20*math.Log(left/next))/most, next
			text += fmt.Sprintf("%d,%g,0,%g,%g\n", id, time, left+random.NormFloat64(), dose)
		}
	}
	return need(table.Read(t.Context(), strings.NewReader(text), nil))(t)
}

func TestSubjectsInLanesAgreeWithTheClosedForm(t *testing.T) {
	const equations = "dA/dt = -Vm*A/(K + A); doses(A); DV ~ normal(A(TIME), s); K > 0; "
	const closed = "DV ~ normal(K*lambertw(dose/K*exp((dose - Vm*TIME)/K)), s); 1 < K < 1e3; "
	for subjects, rate := range map[int]string{40: "0 < Vm < 100", 9: "Vm = exp(u[ID]); u ~ normal(m, w)"} {
		data := saturated(t, subjects)
		got, want := fitPlain(t, equations+rate, data), fitPlain(t, closed+rate, data)
		expect(t, "the log likelihood", got.LogLikelihood, float64(want.LogLikelihood), 1e-5)
		expect(t, "the error of K", parameter(t, got, "K").Stderr, float64(parameter(t, want, "K").Stderr), 0.01)
	}
}

func TestALaggedRepeatComesBeforeAReadingInAPopulationToo(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), "ID,TIME,AMT,II,ADDL,DV\n"
	for id := range 8 {
		k := 0.1 * math.Exp(0.2*random.NormFloat64())
		text += fmt.Sprintf("%d,0,100,12,1,\n", id)
		for _, time := range []float64{2, 5, 13, 20} {
			left := 100 * (math.Exp(-k*(time-1)) + math.Floor(time/13)*math.Exp(-k*(time-13)))
			text += fmt.Sprintf("%d,%g,0,0,0,%g\n", id, time, left+random.NormFloat64())
		}
	}
	r := fitPlain(t, "dA/dt = -exp(u[ID])*A; u ~ normal(m, w); doses(A, lag=1); DV ~ normal(A(TIME), s)", parseTable(t, text))
	if s := valueOf(t, r, "s"); !(s < 2) {
		t.Errorf("the noise is %g, and was made with 1", s)
	}
}
