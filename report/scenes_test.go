package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A scene is a result with the table that it came from.
type scene struct {
	result *fit.Result
	table  *table.Table
}

// awkward is text that would be markup if it were not escaped.
const awkward = `</script><b id="leak">&amp; µ`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func generated(name string, n int, value func(i int, noise float64) float64) table.Column {
	random, c := rand.New(rand.NewPCG(uint64(n), uint64(name[0]))), table.Column{Name: name}
	for i := range n {
		c.Numbers = append(c.Numbers, value(i, random.NormFloat64()))
	}
	return c
}

func stepping(name string, n int, step float64) table.Column {
	return generated(name, n, func(i int, _ float64) float64 { return step * float64(i) })
}

func labelled(name string, n int, label func(i int) string) table.Column {
	c := table.Column{Name: name}
	for i := range n {
		c.Labels = append(c.Labels, label(i))
	}
	return c
}

func fitScene(t *testing.T, text string, opts *model.Options, columns ...table.Column) scene {
	data := must(table.New(columns...))
	return scene{must(fit.Fit(t.Context(), must(must(model.Compile(text, opts)).Bind(data)), nil)), data}
}

func bell(x, centre, width float64) float64 { return math.Exp(-math.Pow((x-centre)/width, 2)) }

func peaksScene(t *testing.T) scene {
	return fitScene(t, "y ~ c + d*x + sum(k=1..3, a[k]*exp(-((x - m[k])/s[k])^2))", nil, stepping("x", 200, 0.5),
		generated("y", 200, func(i int, noise float64) float64 {
			x := float64(i) / 2
			return 2 + 0.02*x + 9*bell(x, 30, 7) + 6*bell(x, 44, 6) + 4*bell(x, 75, 9) + 0.3*noise
		}))
}

func decayScene(t *testing.T) scene {
	return fitScene(t, "$2 ~ a*exp(-k*$1) + c; half_life = log(2)/k", &model.Options{Sigma: "sd"}, stepping(awkward, 14, 1),
		generated("Δ λ (нм)", 14, func(i int, noise float64) float64 { return 10*math.Exp(-0.3*float64(i)) + 1 + 0.5*noise }),
		generated("sd", 14, func(int, float64) float64 { return 0.5 }))
}

func doseColumns(groups int) []table.Column {
	dose := func(i int) float64 { return min(float64(i%12), 1) * math.Pow(3, float64(i%12)) / 1000 }
	return []table.Column{
		labelled("well", 12*groups, func(i int) string { return fmt.Sprint("w", i/12+1) }),
		generated("dose", 12*groups, func(i int, _ float64) float64 { return dose(i) }),
		generated("y", 12*groups, func(i int, noise float64) float64 { return 100/(1+dose(i)*float64(1+i/12)/4) + 3*noise }),
	}
}

// groupsScene has an awkward name in its first group, and no usable row in its second.
func groupsScene(t *testing.T, groups int) scene {
	columns := doseColumns(groups)
	for i := range 12 {
		columns[0].Labels[i], columns[2].Numbers[12+i] = awkward, math.NaN()
	}
	data := must(table.New(columns...))
	return scene{must(fit.ByGroup(t.Context(), must(model.Compile("y ~ top/(1 + dose/ec50); ec50 > 0", nil)), data, fit.GroupOptions{By: "well"})), data}
}

func mixtureScene(t *testing.T, left string, inverse func(float64) float64) scene {
	return fitScene(t, left+" ~ sum(k=1..2, w[k]*normal(m[k], s[k]))", nil,
		generated("y", 600, func(i int, noise float64) float64 { return inverse(3*float64(min(i%3, 1)) + 0.6*noise) }))
}

func drawsScene(t *testing.T, text string) scene {
	data := must(table.New(stepping("x", 30, 1), generated("y", 30, func(i int, noise float64) float64 { return 1 + 0.2*float64(i) + noise })))
	return scene{must(fit.Sample(t.Context(), must(must(model.Compile(text, &model.Options{Posterior: true})).Bind(data)), nil)), data}
}

// longScene has one wild row. Its result comes from other rows, since only the drawing is tested.
func longScene(t *testing.T, n int) scene {
	columns := func(n int) []table.Column {
		return []table.Column{stepping("x", n, 10/float64(n)), generated("y", n, func(i int, noise float64) float64 { return 5*math.Exp(-4*float64(i)/float64(n)) + 0.2*noise })}
	}
	s, long := fitScene(t, "y ~ a*exp(-k*x)", nil, columns(100)...), columns(n)
	long[1].Numbers[n/2+1] = 7.25
	s.table, s.result.Rows = must(table.New(long...)), n
	return s
}

func scenes(t *testing.T) map[string]scene {
	u, v := generated("u", 300, func(_ int, z float64) float64 { return z }), generated("v", 300, func(_ int, z float64) float64 { return z })
	sum := generated("y", 300, func(i int, noise float64) float64 { return 2*u.Numbers[i] - v.Numbers[i] + noise })
	sign := generated("y", 300, func(i int, _ float64) float64 { return max(math.Copysign(1, sum.Numbers[i]), 0) })
	rugged := must(must(model.Compile("sum(i=1..4, x[i]^2 + 10 - 10*cos(2*pi*x[i])); -5 < x < 5", nil)).Bind(nil))
	rivalled := decayScene(t)
	rivalled.result.Status, rivalled.result.Rivals = langevin.Unconfirmed, []fit.Rival{{Objective: 1.5, Values: []fit.Number{11, 0.2, 0}}}
	rivalled.result.Warnings = []fit.Warning{{Code: fit.RivalMinimum, Message: "a different minimum fits almost as well as " + awkward}}
	return map[string]scene{
		"peaks": peaksScene(t), "rivals": rivalled, "groups": groupsScene(t, 9), "draws": drawsScene(t, "y ~ a + b*x"), "long": longScene(t, 20_000),
		"mixture":   mixtureScene(t, "y", func(v float64) float64 { return v }),
		"labels":    fitScene(t, "y ~ top/(1 + dose/ec50[well]); ec50 > 0", nil, doseColumns(3)...),
		"plane":     fitScene(t, "y ~ a*u + b*v", nil, u, v, sum),
		"logistic":  fitScene(t, "y ~ bernoulli_logit(a*u + b*v)", nil, u, v, sign),
		"threshold": fitScene(t, "y ~ bernoulli_logit(a*u + b)", nil, u, sign),
		"improper":  drawsScene(t, "y ~ a + c + b*x"),
		"bare":      fitScene(t, "(y - a*u)^4", nil, u, sum),
		"counts":    fitScene(t, "y ~ poisson(rate)", nil, generated("y", 200, func(_ int, z float64) float64 { return math.Round(max(4+2*z, 0)) })),
		"two":       fitScene(t, "y ~ a*u; v ~ b*u + c", nil, u, v, sum),
		"one row":   fitScene(t, "y ~ a*x", nil, table.Column{Name: "x", Numbers: []float64{2e-30}}, table.Column{Name: "y", Numbers: []float64{3e40}}),
		"no data":   {result: must(fit.Minimize(t.Context(), rugged, nil))},
		"no search": {result: &fit.Result{Command: "run", Model: "x^2", Parameters: []fit.Parameter{{Name: "x", Value: 0.1}}}},
	}
}
