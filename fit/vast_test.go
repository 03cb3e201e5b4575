package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

const vastRows = 50_000

// narrowed is a vast kind with fewer columns, so that it is quick.
func narrowed(name string, width int) planted.Vast {
	kind := planted.VastKinds[slices.IndexFunc(planted.VastKinds, func(v planted.Vast) bool { return v.Name == name })]
	kind.Formula, kind.Width = strings.Replace(kind.Formula, fmt.Sprint("..x", kind.Width), fmt.Sprint("..x", width), 1), width
	return kind
}

func TestTheDynamicsFindWhatADescentFromTheirEndConfirms(t *testing.T) {
	for _, kind := range []planted.Vast{narrowed("phase retrieval", 24), narrowed("mixed lines", 5)} {
		columns, truth := kind.Generate(vastRows, 1)
		data := must(table.New(columns...))
		r := fitPlain(t, kind.Formula, data)
		expectOutcome(t, r, langevin.Confirmed)
		if r.Search.Method != langevin.SVRGLD || r.Search.Rows != 0 || !(float64(r.Objective) < truth) {
			t.Errorf("%s ends at %v, where the truth has %v, by %+v", kind.Name, r.Objective, truth, r.Search)
		}
		// At a minimum, Newton's step is far within the errors.
		p := must(must(model.Compile(kind.Formula, nil)).Bind(data))
		x, grad := make([]float64, len(r.Parameters)), make([]float64, len(r.Parameters))
		for i, parameter := range r.Parameters {
			x[i] = float64(parameter.Value)
		}
		must(p.NewEvaluator().Eval(grad, x))
		for i, parameter := range r.Parameters {
			if pull := vastRows * grad[i] * float64(parameter.Stderr); !(math.Abs(pull) < 1e-3) {
				t.Errorf("in %s, %s is %v standard errors from the minimum", kind.Name, parameter.Name, pull)
			}
		}
	}
}

func TestTheDynamicsDoNotDependOnUnitsOrWorkers(t *testing.T) {
	kind := narrowed("mixed lines", 5)
	kind.Formula = strings.Replace(kind.Formula, "dot(", "a[k] + dot(", 1)
	columns, _ := kind.Generate(vastRows, 2)
	want := fitPlain(t, kind.Formula, must(table.New(columns...)))
	alone := fitWith(t, kind.Formula, must(table.New(columns...)), nil, &fit.Options{Search: langevin.Options{Workers: 1}})
	if !slices.Equal(alone.Search.Ends, want.Search.Ends) {
		t.Errorf("one worker ends at %v, and all at %v", alone.Search.Ends, want.Search.Ends)
	}
	const unit = 1e-7
	for j, c := range columns {
		kernel.Affine(c.Numbers, c.Numbers, math.Pow(10, float64(2*j-3)), 40*math.Pow(10, float64(2*j-3)))
	}
	y := columns[kind.Width].Numbers
	kernel.Affine(y, y, unit/1e7, 0)
	got := fitPlain(t, kind.Formula, must(table.New(columns...)))
	expectOutcome(t, got, langevin.Confirmed)
	expect(t, "F", float64(got.Objective)-math.Log(unit), float64(want.Objective), 1e-7)
}

func TestAWideNetworkStopsAtLevelMinima(t *testing.T) {
	kind := narrowed("wide network", 6)
	kind.Formula = strings.Replace(kind.Formula, "1..32", "1..12", 1)
	columns, truth := kind.Generate(vastRows, 3)
	y := columns[kind.Width].Numbers
	kernel.Affine(y, y, 1e6, 3e9)
	r := fitPlain(t, kind.Formula, must(table.New(columns...)))
	if r.Status != langevin.Unconfirmed || !slices.Contains(codes(r), fit.LevelMinima) || !(float64(r.Objective) < 1.002e12*truth) {
		t.Errorf("it is %v at %v, where the truth has %v, with %v", r.Status, r.Objective, 1e12*truth, codes(r))
	}
}

func TestARunSaysThatItIsOnASaddle(t *testing.T) {
	kind := narrowed("phase retrieval", 4)
	columns, truth := kind.Generate(2000, 4)
	p := must(must(model.Compile(kind.Formula, nil)).Bind(must(table.New(columns...))))
	run := func(beta float64, isRandom bool) *fit.Result {
		chain := langevin.ChainOptions{Method: langevin.SVRGLD, StepSize: 0.01, Beta: beta, Batch: 64, Epoch: 30, RandomStart: isRandom}
		return must(fit.Run(t.Context(), p, fit.RunOptions{Chain: chain, Steps: 1000}))
	}
	expectOutcome(t, run(math.Inf(1), false), langevin.Done, fit.Saddle)
	for _, r := range []*fit.Result{run(1e5, false), run(math.Inf(1), true)} {
		expectOutcome(t, r, langevin.Done)
		expect(t, "F", r.Objective, truth, 0.01)
	}
}

func TestTheDynamicsFindUnequalSharesAndScales(t *testing.T) {
	shares, sds := []float64{0.6, 0.9, 1}, []float64{90, 300, 30}
	data := rowsOf(t, "x1,x2,x3,x4,x5,x6,x7,y", vastRows, func(_ int, random *rand.Rand) (row []float64) {
		k, _ := slices.BinarySearch(shares, random.Float64())
		y := 5000 + 300*float64(k) + sds[k]*random.NormFloat64()
		for j := range 7 {
			row = append(row, random.NormFloat64())
			y += 150 * math.Sin(float64(j*(k+1)+k)) * row[j]
		}
		return append(row, y)
	})
	r := fitPlain(t, "y ~ sum(k=1..3, p[k]*normal(c[k] + dot(w[k], x1..x7), s[k]))", data)
	found := []float64{valueOf(t, r, "s[1]"), valueOf(t, r, "s[2]"), valueOf(t, r, "s[3]")}
	slices.Sort(found)
	slices.Sort(sds)
	for k, sd := range sds {
		expect(t, "a scale", found[k], sd, 0.05)
	}
}

// Small weights all fall into a false minimum, that of the best straight line.
func TestAWaveAlongADotIsFoundAndHasTheErrorsOfItsJacobian(t *testing.T) {
	const rows, width = 4000, 24
	random := rand.New(rand.NewPCG(5, 0))
	columns, x, truth := make([]table.Column, width+1), mat.NewDense(rows, width, nil), make([]float64, width)
	for j := range width {
		truth[j], columns[j].Name = 0.4*random.NormFloat64(), fmt.Sprint("x", j+1)
		for row := range rows {
			x.Set(row, j, random.NormFloat64())
		}
		columns[j].Numbers = mat.Col(nil, j, x)
	}
	columns[width].Name = "y"
	for row := range rows {
		columns[width].Numbers = append(columns[width].Numbers, math.Sin(kernel.Dot(x.RawRowView(row), truth))+0.3*random.NormFloat64())
	}
	r := fitPlain(t, "y ~ sin(dot(w, x1..x24))", must(table.New(columns...)))
	expectOutcome(t, r, langevin.Confirmed)
	w := make([]float64, width)
	for j, parameter := range r.Parameters {
		if w[j] = float64(parameter.Value); math.Abs(w[j]-truth[j]) > 5*float64(parameter.Stderr) {
			t.Errorf("%s is %v, and not near %v", parameter.Name, w[j], truth[j])
		}
	}
	for row := range rows {
		slopes := x.RawRowView(row)
		kernel.Affine(slopes, slopes, math.Cos(kernel.Dot(slopes, w)), 0)
	}
	var gram, inverse mat.Dense
	gram.Mul(x.T(), x)
	if err := inverse.Inverse(&gram); err != nil {
		t.Fatal(err)
	}
	for j, parameter := range r.Parameters {
		expect(t, parameter.Name+"'s error", float64(parameter.Stderr), math.Sqrt(inverse.At(j, j)*float64(r.RSS)/(rows-width)), 1e-7)
	}
}
