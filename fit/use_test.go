package fit_test

import (
	"context"
	"fmt"
	"log"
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

func ExampleFit() {
	data, err := table.New(
		table.Column{Name: "time", Numbers: []float64{0, 1, 2, 3, 4, 6, 8}},
		table.Column{Name: "level", Numbers: []float64{99, 72, 49, 36, 24, 13, 6}})
	if err != nil {
		log.Fatal(err)
	}
	m, err := model.Compile("level ~ a*exp(-k*time); half_life = log(2)/k", nil)
	if err != nil {
		log.Fatal(err)
	}
	problem, err := m.Bind(data)
	if err != nil {
		log.Fatal(err)
	}
	result, err := fit.Fit(context.Background(), problem, nil)
	if err != nil {
		log.Fatal(err)
	}
	half := result.Definitions[0]
	fmt.Printf("%s = %.2f ± %.2f, %v\n", half.Name, half.Value, half.Stderr, result.Status)

	later, _ := table.New(table.Column{Name: "time", Numbers: []float64{10}})
	prediction, err := fit.Predict(context.Background(), result, later)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("at 10: %.1f\n", prediction.Curves[0].Fitted[0])
	// Output:
	// half_life = 2.01 ± 0.03, confirmed
	// at 10: 3.2
}

const doseResponse = "y ~ lo + (hi - lo)/(1 + (dose/ed50)^slope)"

// plates has curves of 12 doses each, and returns the sum of squares of each at its truth.
func plates(tb testing.TB, curves int) (data *table.Table, truths []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	columns := []table.Column{{Name: "well"}, {Name: "dose"}, {Name: "y"}}
	for curve := range curves {
		lo, hi, ed50, slope, rss := 10*random.Float64(), 80+40*random.Float64(), math.Pow(10, 2*random.Float64()-1), 0.7+1.5*random.Float64(), 0.0
		for k := range 12 {
			dose, noise := 0.005*math.Pow(2.6, float64(k)), 3*random.NormFloat64()
			columns[0].Labels = append(columns[0].Labels, fmt.Sprint("w", curve))
			columns[1].Numbers = append(columns[1].Numbers, dose)
			columns[2].Numbers = append(columns[2].Numbers, lo+(hi-lo)/(1+math.Pow(dose/ed50, slope))+noise)
			rss += noise * noise
		}
		truths = append(truths, rss)
	}
	return need(table.New(columns...))(tb), truths
}

func fitPlates(tb testing.TB, data *table.Table, truths []float64) *fit.Result {
	r := need(fit.ByGroup(tb.Context(), need(model.Compile(doseResponse, nil))(tb), data, fit.GroupOptions{By: "well"}))(tb)
	for i, g := range r.Groups {
		if g.Error != "" || float64(g.RSS) > truths[i] {
			tb.Errorf("%s: %s %v, above the truth's %g", g.Group, g.Error, g.Statistics, truths[i])
		}
	}
	return r
}

func BenchmarkByGroup(b *testing.B) {
	data, truths := plates(b, 5000)
	for b.Loop() {
		fitPlates(b, data, truths)
	}
}

func TestGroupsAreIndependentFits(t *testing.T) {
	data, truths := plates(t, 30)
	r := reread(t, fitPlates(t, data, truths))
	alone := fitWith(t, doseResponse, data, &model.Options{Where: `well == "w7"`}, nil)
	expect(t, "ed50", r.Groups[7].Parameters[2].Value, float64(alone.Parameters[2].Value), 1e-7)
	p := need(fit.Predict(t.Context(), r, parseTable(t, fmt.Sprintf("dose,well\n1,w2\n%v,w7\n", alone.Parameters[2].Value))))(t)
	expect(t, "the response at ed50", p.Curves[0].Fitted[1], float64(alone.Parameters[0].Value+alone.Parameters[1].Value)/2, 1e-7)
}

func TestAFailingGroupDoesNotStopTheRest(t *testing.T) {
	data := parseTable(t, "g,x,y\na,1,2\na,2,3\na,4,4.1\nb,0,1\nb,2,3\nb,3,3\n,1,1\n")
	r := need(fit.ByGroup(t.Context(), need(model.Compile("y ~ c + d*log(x)", nil))(t), data, fit.GroupOptions{By: "g"}))(t)
	if r.Groups[0].Status != langevin.Confirmed || !strings.Contains(r.Groups[1].Error, "line 5") || r.Status == langevin.Confirmed || !slices.Contains(codes(r), fit.RowsDropped) {
		t.Errorf("got %+v with %+v", r, r.Groups[1])
	}
}

func TestPredictKeepsTheMeaningOfNames(t *testing.T) {
	// y is exactly 2·u − v, plus 10 in the group b.
	data := parseTable(t, "id,u,v,g,y\n1,1,0,a,2\n2,0,1,a,-1\n3,2,5,b,9\n4,3,1,b,15\n5,1,1,c,1\n6,4,2,a,6\n")
	r := reread(t, fitPlain(t, "$5 ~ level[g] + dot(w, u..v); level[a] = 0; double = 2*u", data))
	p := need(fit.Predict(t.Context(), r, parseTable(t, "v,w,g,u\n1,7,b,5\n,7,a,1\n3,7,b,0\n")))(t)
	if !slices.Equal(p.Rows, []int{0, 2}) || p.Curves[0].Observed != nil || !slices.Equal(p.Definitions[0].Numbers, []float64{10, 0}) {
		t.Fatalf("got %+v", p)
	}
	expect(t, "the first", p.Curves[0].Fitted[0], 19, 1e-9)
	expect(t, "the second", p.Curves[0].Fitted[1], 7, 1e-9)
	for text, want := range map[string]string{"u,v,g\n1,1,z\n": `never saw "z" in g`, "U,v,g\n1,1,a\n": "column u, which the file lacks (it has U)"} {
		if _, err := fit.Predict(t.Context(), r, parseTable(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPredictClassifies(t *testing.T) {
	// With one indicator, the fitted probabilities are the two groups' shares.
	r := fitPlain(t, "y ~ bernoulli_logit(a + dot(w, x1..x1))", parseTable(t, "1 1:1\n1 1:1\n1 1:1\n0 1:1\n0\n0\n1\n"))
	c := need(fit.Predict(t.Context(), r, parseTable(t, "1 1:1\n1\n")))(t).Classes
	expect(t, "p(1)", c.Probabilities[1][0], 0.75, 1e-7)
	expect(t, "p(0)", c.Probabilities[0][1], 2.0/3, 1e-7)
	if !slices.Equal(c.Predicted, []float64{1, 0}) || c.Accuracy != 0.5 {
		t.Errorf("got %+v", c)
	}
}

func TestCompare(t *testing.T) {
	data := curveTable(t, 30, 0, 0.2, 0.3, func(x float64) float64 { return 1 + x + 0.08*x*x })
	line, parabola := fitPlain(t, "y ~ a + b*x", data), fitPlain(t, "y ~ a + b*x + c*x^2", data)
	c := need(fit.Compare([]string{"line", "parabola"}, []*fit.Result{line, parabola}))(t)
	// For one added linear term, F is the square of its t.
	added := parabola.Parameters[2]
	expect(t, "F", c.Tests[0].F, math.Pow(float64(added.Value/added.Stderr), 2), 1e-8)
	if excludesZero := added.Lower > 0; c.Models[0].Name != "parabola" || excludesZero != (c.Tests[0].P < 0.05) {
		t.Errorf("got %+v", c)
	}
	if _, err := fit.Compare([]string{"a", "b"}, []*fit.Result{line, fitPlain(t, "log(y + 5) ~ a + b*x", data)}); err == nil {
		t.Error("fits to different responses were compared")
	}
}
