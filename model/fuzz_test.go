package model_test

import (
	"math"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/table"
)

var specimens = []string{
	"y ~ a[site]*exp(-b*x) + c; b > 0; a[north] < a[south]",
	"y ~ sum(k=1..3, w[k]*normal(m[k], s[k])); m ~ normal(0, 1); m[1] = 2; q = sum(w^2)",
	"sum(i=1..4, sum(j=i+1..4, prod(k=1..2, p[i,k] - p[j,k]))) + sum(p^2); p[1,1] = a; p > 0",
	"f(t, d) = t*d; y ~ f(p, cauchy(a, 1)) + (1 - p)*uniform(lo, hi)",
	"conc ~ categorical_logit(k=0..4, b[k] + dot(w[k], x..y)); w[0,x] = 0; w ~ normal(0, s)",
	`r = if(site == "east" or not x < 2, voigt(x, s, g), kepler($1, e)); log(y) ~ r`,
	"conc ~ if(flag > 0, binomial(5, p[site]), poisson(a)); p ~ beta(u, 2); 0 < u < 3",
	"f(v, n) = sum(j=1..n, v[j]*sum(v^2)); y ~ sum(k=1..3, f(a, k)*u[site,k]*v[flag,k]); a[2] = c*a[1]",
	"y ~ sum(i=1..2, sum(j=i..3, w[i,j]*gamma(a[j], x))); sum(i=1..3, sum(j=1..i, a[i - j]*g)); g = sum(a)",
}

// exercise looks for panics, and for a value that depends on how it is asked for.
func exercise(t *testing.T, text string, data *table.Table) {
	defer func() {
		if failure := recover(); failure != nil {
			t.Errorf("%s: %v\n%s", text, failure, debug.Stack())
		}
	}()
	p, err := tryBind(text, nil, data)
	if err != nil {
		if err.Error() == "" {
			t.Error("the error says nothing")
		}
		return
	}
	_, dim := p.Size()
	x := make([]float64, dim)
	for i := range x {
		x[i] = 1 / (float64(i) + 2.1)
	}
	p.Definitions(x)
	p.Curves(x, langevin.Rows{Count: 1})
	alone, both := evalAt(t, p, nil, x), evalAt(t, p, make([]float64, dim), x)
	if math.IsNaN(alone) != math.IsNaN(both) {
		t.Errorf("%s: F is %v alone and %v with its gradient", text, alone, both)
	}
	if unrolled, ok := p.EvalUnrolled(nil, x); ok && math.Abs(alone) < 1e6 && math.Abs(unrolled) < 1e6 && !agree(alone, unrolled, 1e-6) {
		t.Errorf("%s: F is %v looped and %v unrolled", text, alone, unrolled)
	}
}

func FuzzModel(f *testing.F) {
	for _, text := range specimens {
		f.Add(text)
	}
	data := readTable(f, smallFile)
	f.Fuzz(func(t *testing.T, text string) { exercise(t, text, data) })
}

// Swapping whole names and terms gets past the parser far more often than changing bytes does.
func TestMangledModels(t *testing.T) {
	pieces := regexp.MustCompile(`\w+\([^()]*\)|\w+\[[^\]]*\]|\w+`)
	words := regexp.MustCompile(`\w+`)
	all := strings.Join(specimens, ";")
	spares := slices.Concat(pieces.FindAllString(all, -1), words.FindAllString(all, -1))
	data, r := readTable(t, smallFile), rand.New(rand.NewPCG(3, 0))
	for range 10 * *formulas {
		text := choose(r, specimens...)
		for range 1 + r.IntN(3) {
			at := choose(r, choose(r, pieces, words).FindAllStringIndex(text, -1)...)
			text = text[:at[0]] + choose(r, choose(r, spares...), choose(r, words.FindAllString(text, -1)...)) + text[at[1]:]
		}
		exercise(t, text, data)
	}
}
