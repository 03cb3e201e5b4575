package model_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func TestABinderAgreesWithBind(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	columns := []table.Column{{Name: "u"}, {Name: "v"}, {Name: "w"}, {Name: "y"}, {Name: "g"}}
	for range 40 {
		for i := range 4 {
			columns[i].Numbers = append(columns[i].Numbers, 0.1+random.Float64())
		}
		columns[4].Labels = append(columns[4].Labels, fmt.Sprint("g", random.IntN(5)))
	}
	columns[3].Numbers[21] = -1
	data, err := table.New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	// All that a problem shows, or why there is none.
	describe := func(p *model.Problem, err error) []any {
		if err != nil {
			return []any{err.Error()}
		}
		_, dim := p.Size()
		x, grad := make([]float64, dim), make([]float64, dim)
		for i := range x {
			x[i] = 1.5 + float64(i)
		}
		f, err := p.NewEvaluator().Eval(grad, x)
		return []any{fmt.Sprint(f, grad, err, p.RowSum(x), p.Definitions(x)), p.Parameters(), p.Bounds()}
	}
	for text, options := range map[string]*model.Options{
		"y ~ a*log(u) + b*exp(-v); c = a*b":                       {Sigma: "w", Where: "u > 0.2"},
		"y ~ dot(b, u..w)":                                        {Loss: model.Huber},
		"y ~ lognormal(a*sqrt(u), s); a ~ normal(0, 2)":           {Weights: "w"},
		"y ~ sum(k=1..3, a[k]*sin(k*u)); a ~ normal(0, 1); z = 2": nil,
		"y ~ a[g]*u":             nil,
		"y ~ uniform(low, high)": nil,
	} {
		m, err := model.Compile(text, options)
		if err != nil {
			t.Fatal(err)
		}
		bind := m.Binder()
		for _, rows := range [][]int{{0, 1, 2, 3, 4}, {5, 6, 7, 8, 9, 10, 11, 12}, {20, 21, 22}, {30, 31, 32, 33}} {
			part := data.Subset(rows)
			if got, want := describe(bind(part)), describe(m.Bind(part)); !reflect.DeepEqual(got, want) {
				t.Errorf("%s on %v:\ngot  %v\nwant %v", text, rows, got, want)
			}
		}
	}
}
