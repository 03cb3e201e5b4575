package move_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/mixed"
	"github.com/langevin/langevin/internal/move"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/table"
)

// Every move, where it serves, must keep to the bounds, and at times lead to another minimum.
func TestEachMoveLeavesABasin(t *testing.T) {
	chirp, mixture := planted.Cases[4], "y ~ sum(k=1..4, w[k]*normal(m[k], s[k])); s > 0.05"
	const grouped = "y ~ exp(-(x - m[g])^2*30) + exp(-(x - c)^2*30); 0 < m < 2.5; 0 < c < 2.5"
	const tied = "1 + sum(k=1..4, x[k]^2 - 10*cos(2*pi*x[k])); sum(x) == 0; -5 < x < 5"
	const signed = "y ~ c + a*sin(w*x + p); c + 9*a < 0.1"
	const kinked, recurring = "y ~ a + b*x + c*max(x - m, 0)", "y ~ y - e; e = y - a*lag(e, 1, 0) - b*lag(e, 2, 0) - c*lag(e, 3, 0)"
	const counted = "y ~ poisson(b[g] + a[g]*exp(-(x - m[g])^2*30))"
	const nested = "y ~ u[g]*sin(w*x + p); u ~ normal(m, s)"
	const network = "y ~ c + sum(k=1..3, v[k]*tanh(b[k] + w[k,1]*x + w[k,2]*sin(x) + w[k,3]*cos(3*x)))"
	problems := []string{chirp.Formula, planted.Cases[0].Formula, mixture, planted.Functions[1].Formula, planted.Functions[5].Formula, grouped, tied, signed,
		kinked, recurring, counted, network, nested}
	columns, err := chirp.Columns(200, 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range move.Default.Moves {
		strategy, escaped := move.Default, false
		strategy.Moves = []move.Move{m}
		for k := 0; k < len(problems) && !escaped; k++ {
			data := columns
			if problems[k][0] != 'y' {
				data = nil
			} else if problems[k] == grouped || problems[k] == nested {
				data = tonesInGroups()
			} else if problems[k] == recurring {
				data = []table.Column{{Name: "y", Numbers: columns[0].Numbers[:12]}}
			} else if problems[k] == counted {
				data = tonesInGroups()
				y := data[slices.IndexFunc(data, func(c table.Column) bool { return c.Name == "y" })].Numbers
				for i, v := range y {
					y[i] = math.Round(5 * math.Abs(v))
				}
			}
			survey := planted.Survey
			if problems[k] == nested {
				survey = surveyMarginal
			}
			l, err := survey(problems[k], data)
			if err != nil {
				t.Fatal(err)
			}
			kit := move.NewKit(l, strategy, 1, 0)
			kit.Halted = func() bool { return false }
			kit.Stop, kit.Doubt = kit.Halted, 1
			kit.UseVolleys()
			e, x := kit.Explore(l.Rows, l.Form.Exact), make([]float64, l.Dim)
			e.Start(x)
			f := e.Descend(x, local.To(1e-10, 500)).F
			for try := 0; try < 40 && !escaped; try++ {
				trial := slices.Clone(x)
				if moved, _ := e.Move(trial, f); !moved {
					continue
				}
				if i := l.Bounds.Outside(trial); i >= 0 {
					t.Fatalf("%s put x[%d] out of bounds in %s", m.Name, i, problems[k])
				}
				other := e.Descend(trial, local.To(1e-10, 500))
				escaped = (other.Converged || other.F < f) && math.Abs(other.F-f) > 1e-6*math.Abs(f)
			}
		}
		if !escaped {
			t.Errorf("%s never led to another minimum", m.Name)
		}
	}
}

// surveyMarginal integrates the random effects out. Its first start is far from the best frequency, and its guess is not.
func surveyMarginal(text string, columns []table.Column) (*landscape.Landscape, error) {
	bound, err := planted.Bind(text, columns)
	if err != nil {
		return nil, err
	}
	m, err := bound.Marginal(nil)
	if err != nil {
		return nil, err
	}
	at := func(frequency float64) [][]float64 {
		x := slices.Repeat([]float64{1}, len(m.Fixed))
		x[slices.Index(m.Fixed, slices.Index(bound.Parameters(), "w"))] = frequency
		return [][]float64{x}
	}
	marginal, err := m.Objective(mixed.Settings{Workers: 1, Stop: func() bool { return false }, Population: mixed.Population{Minima: at(1), Guesses: at(9)}})
	if err != nil {
		return nil, err
	}
	p, err := engine.Resolve(marginal, nil)
	if err == nil {
		err = p.Analyse()
	}
	if err != nil {
		return nil, err
	}
	return landscape.Survey(p, 1, nil, false)
}

func tonesInGroups() []table.Column {
	columns := []table.Column{{Name: "g"}, {Name: "x"}, {Name: "y"}}
	for row := range 30 * 25 {
		group, x := row/25, float64(row%25)/10
		columns[0].Labels = append(columns[0].Labels, strconv.Itoa(group))
		columns[1].Numbers = append(columns[1].Numbers, x)
		columns[2].Numbers = append(columns[2].Numbers, math.Sin(float64(9+group%7)*x)+math.Sin(float64(row*row)))
	}
	return columns
}
