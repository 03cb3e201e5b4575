//go:build unix

package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A formula is a model of y on x, which runs from 0 to 1. Its gradient is timed where every parameter is ½.
type formula struct {
	name, text string
	// kernels are the fewest calls that give its value and gradient. Work on the data alone, such as log(y), is free.
	kernels string
	loss    model.Loss
	// draw returns a y, given u = (x + 1)/2. If it is nil, y is the curve at ½ with noise.
	draw func(u float64, r *rand.Rand) float64
}

// function is y ~ f(u). Beside f and its slope, it takes u, the residual, and their sums.
func function(name, text, kernels string) formula {
	text = strings.ReplaceAll(text, "U", "a*x + b")
	return formula{name: "function/" + name, text: "y ~ " + text, kernels: "affine " + kernels + " add dot moments"}
}

func distribution(text, kernels string, draw func(u float64, r *rand.Rand) float64) formula {
	name, _, _ := strings.Cut(text, "(")
	return formula{name: "distribution/" + name, text: "y ~ " + strings.ReplaceAll(text, "U", "a*x + b"), kernels: kernels, draw: draw}
}

func loss(l model.Loss, kernels string) formula {
	return formula{"loss/" + l.String(), "y ~ exp(a*x + b)", "affine exp add " + kernels + " moments", l, func(u float64, r *rand.Rand) float64 {
		if r.IntN(20) == 0 {
			return 10 * r.Float64()
		}
		return math.Exp(u) + 0.1*r.NormFloat64()
	}}
}

func gaussian(u float64, r *rand.Rand) float64 { return u + 0.3*r.NormFloat64() }

func student(nu float64) func(float64, *rand.Rand) float64 {
	return func(u float64, r *rand.Rand) float64 {
		return distuv.StudentsT{Mu: u, Sigma: 0.3, Nu: nu, Src: r}.Rand()
	}
}

func successes(trials float64) func(float64, *rand.Rand) float64 {
	return func(u float64, r *rand.Rand) float64 {
		return distuv.Binomial{N: trials, P: 1 / (1 + math.Exp(-u)), Src: r}.Rand()
	}
}

var formulas = []formula{
	function("exp", "exp(U)", "exp"),
	function("expm1", "expm1(U)", "expm1 affine"),
	function("log", "log(U)", "log div"),
	function("log1p", "log1p(U)", "log1p affine div"),
	function("log10", "log10(U)", "log10 div"),
	function("sqrt", "sqrt(U)", "sqrt div"),
	function("abs", "abs(U - 0.7)", "abs sign"),
	function("power", "(U)^(3*c)", "log exp div dot"),
	function("sin", "sin(U)", "sin cos"),
	function("cos", "cos(U)", "cos sin"),
	function("tan", "tan(U)", "tan square"),
	function("atan", "atan(U)", "atan square div"),
	function("atan2", "atan2(U, x - 0.5)", "atan2 square div"),
	function("sinh", "sinh(U)", "sinh cosh"),
	function("cosh", "cosh(U)", "cosh sinh"),
	function("tanh", "tanh(U)", "tanh square"),
	function("erf", "erf(U)", "erf square exp"),
	function("erfc", "erfc(U)", "erfc square exp"),
	function("lgamma", "lgamma(U)", "lgamma digamma"),
	function("sigmoid", "sigmoid(U)", "sigmoid square"),
	function("softplus", "softplus(U)", "softplus sigmoid"),
	function("min", "min(U, 1.5*c)", "min less sum"),
	function("max", "max(U, 1.5*c)", "min less sum"),
	function("if", "if(x > 0.5, U, c)", "select sum"),
	function("voigt", "voigt(4*(x - m), s, g)", "faddeeva mul add dot dot"),
	function("kepler", "kepler(U, e)", "anomaly cos sin affine mul dot"),

	distribution("normal(U, s)", "affine add moments", gaussian),
	distribution("cauchy(U, s)", "affine add square log sum div moments", student(1)),
	distribution("student_t(nu, U, s)", "affine add square log sum div moments", student(4)),
	distribution("double_exponential(U, s)", "affine add sign moments", student(4)),
	distribution("lognormal(U, s)", "affine add moments", func(u float64, r *rand.Rand) float64 { return math.Exp(gaussian(u, r)) }),
	distribution("gamma(k, exp(U))", "affine exp moments", func(u float64, r *rand.Rand) float64 {
		return distuv.Gamma{Alpha: 3, Beta: math.Exp(u), Src: r}.Rand()
	}),
	distribution("weibull(k, exp(U))", "affine add exp moments", func(u float64, r *rand.Rand) float64 {
		return distuv.Weibull{K: 2, Lambda: math.Exp(u), Src: r}.Rand()
	}),
	distribution("exponential(exp(U))", "affine exp moments", func(u float64, r *rand.Rand) float64 { return r.ExpFloat64() / math.Exp(u) }),
	distribution("beta(exp(U), k)", "affine exp affine lgamma lgamma digamma digamma add add add sum sum moments", func(u float64, r *rand.Rand) float64 {
		return min(distuv.Beta{Alpha: math.Exp(u), Beta: 3, Src: r}.Rand(), 0.999)
	}),
	distribution("uniform(0, U)", "affine less log sum div moments", func(u float64, r *rand.Rand) float64 { return u * r.Float64() }),
	distribution("poisson(exp(U))", "affine exp moments", func(u float64, r *rand.Rand) float64 {
		return distuv.Poisson{Lambda: math.Exp(u), Src: r}.Rand()
	}),
	distribution("neg_binomial_2(exp(U), k)", "affine exp affine log affine lgamma digamma div add sum moments moments", func(u float64, r *rand.Rand) float64 {
		return distuv.Poisson{Lambda: math.Exp(u) * r.ExpFloat64(), Src: r}.Rand()
	}),
	distribution("binomial(10, sigmoid(U))", "affine exp log1p div sum moments", successes(10)),
	distribution("bernoulli(sigmoid(U))", "affine exp log1p div sum moments", successes(1)),
	distribution("bernoulli_logit(U)", "affine exp log1p div sum moments", successes(1)),
	distribution("categorical_logit(k=0..2, a[k]*x + b[k]); a[0] = 0; b[0] = 0", "affine affine exp exp add log1p sum div moments moments", successes(2)),
	{name: "distribution/mixture", text: "y ~ p*normal(a, s) + (1 - p)*normal(b, t)", kernels: "affine affine square square add exp log1p div add sum moments moments",
		draw: func(_ float64, r *rand.Rand) float64 { return gaussian(2*float64(r.IntN(2)), r) }},

	loss(model.Squares, "dot"),
	loss(model.Huber, "min min add dot"),
	loss(model.SoftL1, "square sqrt sum div"),
	loss(model.Cauchy, "square log sum div"),
	loss(model.Tukey, "square min mul dot mul"),
}

// formulaRows times each formula's value and gradient, and a whole fit of it.
func formulaRows(n int) (rows []row) {
	for _, f := range formulas {
		rows = append(rows, row{"gradient/" + f.name, func(*lab) trial { return f.on(n).gradient() }})
		if f.name != "distribution/uniform" { // its optimum is on a cliff, where a search spends its whole budget
			rows = append(rows, row{"fit/" + f.name, func(l *lab) trial { return f.on(share(n, 10)).fit(l, fit.Options{}) }})
		}
	}
	return rows
}

// share is a part of a large size, or the whole of a small one.
func share(n, parts int) int { return max(n/parts, min(n, 250)) }

// A dataset is a formula with rows that were drawn from it.
type dataset struct {
	formula
	n       int
	columns []table.Column
	pass    func()
}

func (f formula) on(n int) dataset {
	r := seeded()
	x := column("x", n, func(int) float64 { return r.Float64() })
	var y table.Column
	if f.draw != nil {
		y = column("y", n, func(i int) float64 { return f.draw((x.Numbers[i]+1)/2, r) })
	} else {
		p := bind(f.text, model.Options{}, []table.Column{x, {Name: "y", Numbers: x.Numbers}})
		curve := p.Curves(atHalf(p), langevin.Rows{Count: n})[0].Expected
		y = column("y", n, func(i int) float64 { return curve[i] + 0.01*r.NormFloat64() })
	}
	return dataset{f, n, []table.Column{x, y}, pass(f.kernels, x.Numbers, y.Numbers)}
}

func atHalf(p *model.Problem) []float64 { return slices.Repeat([]float64{0.5}, len(p.Parameters())) }

func (d dataset) problem() *model.Problem {
	return bind(d.text, model.Options{Loss: d.loss}, d.columns)
}

func (d dataset) gradient() trial {
	p := d.problem()
	e, x, grad := p.NewEvaluator(), atHalf(p), atHalf(p)
	return trial{library: func() { must(e.Eval(grad, x)) }, floor: floor{{d.kernels, 1, d.pass}}, rows: d.n}
}

// solve takes the command's default seed, so that both routes do the same work.
func (d dataset) solve(opts fit.Options) *fit.Result {
	opts.Search.Seed = 1
	return must(fit.Fit(context.Background(), d.problem(), &opts))
}

// fit has for its floor the rows that the search says it evaluated.
func (d dataset) fit(l *lab, opts fit.Options) trial {
	path, reading := l.save(d.columns)
	return trial{
		library: func() { d.solve(opts) },
		floor:   floor{passes(d.solve(fit.Options{}).Search.GradientEvaluations, d.n, d.pass)},
		args:    []string{"fit", d.text, path, "--loss", d.loss.String()},
		besides: reading,
	}
}
