package model_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func newTable(tb testing.TB, columns ...table.Column) *table.Table {
	tb.Helper()
	t, err := table.New(columns...)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func tryBind(text string, opts *model.Options, t *table.Table) (*model.Problem, error) {
	m, err := model.Compile(text, opts)
	if err != nil {
		return nil, err
	}
	return m.Bind(t)
}

func bind(tb testing.TB, text string, t *table.Table) *model.Problem {
	tb.Helper()
	p, err := tryBind(text, nil, t)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func randomPoint(random *rand.Rand, dim int, scale float64) []float64 {
	x := make([]float64, dim)
	for i := range x {
		x[i] = scale * random.NormFloat64()
	}
	return x
}

func near(a, b, tolerance float64) bool {
	return a == b || math.Abs(a-b) <= tolerance*max(math.Abs(a), math.Abs(b), 1e-3)
}
